"""Crawls through a real Chromium."""

import json
import os
import socket
import threading

import psutil
import pytest

from support.product import wait_until
from support.programs import chromium_program
from support.redis import RedisServer
from support.web import Reply, in_turn, page, redirect, robots

STORY = "The keeper climbed the tower at dusk, and lit the great lamp for the fishing boats. " * 4
ADD = """const add = rows => rows.forEach(row => list.insertAdjacentHTML("beforeend",
    `<li style="height: 600px">${row}</li>`));"""


@pytest.fixture(autouse=True)
def _needs_chromium():
    chromium_program()


def shell(script, body='<div id="app"></div>', **more):
    return Reply(f"<!doctype html><title>Shell</title>{body}<script>{script}</script>", **more)


def data(value, **more):
    return Reply(json.dumps(value), type="application/json", **more)


def script(code):
    return Reply(code, type="text/javascript")


def fill(url):
    return f"fetch('{url}').then(r => r.json()).then(text => app.innerHTML = `<p>${{text}}</p>`)"


def list_file(product, site, actions, more=""):
    text = f"""seeds = ["{site.url()}"]\nactions = [{actions}]\n{more}
        [[records]]\neach = "#list li"\nfields = {{ n = {{ type = "int" }} }}"""
    (product.home / "list.toml").write_text(text)
    return "--site", "list.toml"


def numbers(product):
    return sorted(row["n"] for row in product.export("--records"))


def load_more_site(serve):
    code = f"""{ADD} let clicks = 0;
        more.onclick = async () => {{
            const rows = await (await fetch("/api", {{method: "POST", body: ++clicks}})).json();
            if (clicks == 3) {{ add(rows); more.remove(); }} else state.innerText = clicks;
        }};"""
    body = '<ul id="list"></ul><p id="state"></p><button id="more">Load more</button>'
    return serve({"/": shell(code, body + '<img src="/a.png">'), "/api": data([1, 2, 3])})


def test_a_list_that_takes_three_clicks_is_collected_politely(product, serve):
    site = load_more_site(serve)
    product.crawl(*list_file(product, site, '{ click = "#more" }'), "--delay", 0.7)
    assert numbers(product) == [1, 2, 3]
    assert site.paths == ["/robots.txt", "/", "/api", "/api", "/api"]
    assert [hit.body for hit in site.hits[2:]] == [b"1", b"2", b"3"]
    assert min(site.gaps) >= 0.7
    assert {hit.headers["user-agent"] for hit in site.hits} == {site.hits[0].headers["user-agent"]}
    assert product.status()["fetched"] == 1

    site.hits.clear()
    product.run("reprocess", product.out)
    assert (numbers(product), site.hits) == ([1, 2, 3], [])


def test_scrolling_and_waiting(product, serve):
    code = f"""{ADD} let n = 0;
        setTimeout(() => {{ add([++n, ++n]); list.className = "ready"; }}, 3000);
        onscroll = () => {{
            if (n && n < 5 && innerHeight + scrollY >= document.body.scrollHeight - 20) add([++n]);
        }};"""
    site = serve({"/": shell(code, '<ul id="list"></ul>')})
    product.crawl(*list_file(product, site, '{ wait = ".ready" }, { scroll = true }'))
    assert numbers(product) == [1, 2, 3, 4, 5]


def test_shells_are_rendered_by_themselves_with_one_clock_in_a_cluster(product, serve):
    app = script(
        "fetch('/api' + location.pathname).then(r => r.json()).then(h => app.innerHTML = h)"
    )
    empty = Reply('<title>Shell</title><div id="app"></div><script src="/old.js"></script>')
    routes = {"/": page(STORY, ["/a", "/b", "/away"]), "/a": empty, "/b": empty, "/app.js": app}
    routes |= {f"/api/{it}": data(f'<p>灯塔 {it * 300}</p><a href="/deep">on</a>') for it in "ab"}
    routes |= {"/old.js": redirect("/app.js"), "/deep": page("Deep.", title="Deep")}
    routes["/away"] = shell("setTimeout(() => location.assign(['', 'deep'].join('/')), 10)")
    site = serve(routes)
    with RedisServer(product.home / "redis") as server:
        product.crawl("--seeds", site.url(), "--delay", 0.2, "--redis", server.url, "--workers", 2)
    texts = {row["url"].removeprefix(site.origin): row["text"] for row in product.export()}
    assert sorted(texts) == ["/", "/a", "/b", "/deep"]
    assert texts["/a"].startswith("灯塔 aaa")
    assert min(site.gaps) >= 0.2
    assert site.paths.count("/robots.txt") == 1
    assert product.status()["fetched"] == 4


def test_render_never_starts_no_browser(product, serve):
    site = serve({"/": shell(fill("/api")), "/api": data(STORY)})
    product.crawl("--seeds", site.url(), "--render", "never")
    assert site.pages == ["/"]


def test_a_crawl_says_which_pages_need_a_browser_and_a_recrawl_with_one_reads_them(product, serve):
    def column(code):
        body = f'<h3>Notices</h3><p>{STORY[:250]}</p><ul id="notices"></ul>'
        return shell(code, body, headers={"ETag": '"1"'})

    rows = "fetch('/api').then(r => r.json()).then(html => notices.innerHTML = html)"
    router = """app.innerHTML = '<a href="#/">Home</a> <a href="#/setup">Setup</a>'
        + `<p>${`At ${location.hash || "home"} now. `.repeat(30)}</p>`"""
    notes = {f"/note/{n}": column("fetch('/ran', {method: 'POST'})") for n in range(8)}
    entries = "".join(f'<p><a href="/deep?{n}">{STORY[:40]}</a></p>' for n in range(5))
    routes = {
        "/": page(STORY, ["/list", "/manual", "/paged", "/sent", *notes]),
        "/manual": shell(router),
    }
    routes["/list"] = lambda hit: (
        Reply(status=304) if "if-none-match" in hit.headers else column(rows)
    )
    routes["/paged"] = Reply(f'{entries}<a href="javascript:goPage(2)">Next page</a>')
    form = """<form action="/older"><input type="hidden" name="page"></form>
        <script src="/pager.js"></script>"""
    routes["/sent"] = Reply(routes["/paged"].body + form)
    routes["/pager.js"] = script(
        "function goPage(n) { with (document.forms[0]) page.value = n, submit() }"
    )
    site = serve(routes | notes | {"/api": data('<li><a href="/notice">A notice</a>'), "*": page()})
    said = product.crawl("--seeds", site.url(), "--render", "never", "--concurrency", 1).stderr
    assert "/api" not in site.paths
    assert f"{site.url('/list')} and 9 more\n    scripts write its content" in said
    assert f"{site.url('/paged')} and 1 more\n    only a script leads to its next page" in said
    assert "install Chromium" in product.read("why", product.out, site.url("/manual"))

    product.run("recrawl", product.out, "--all", "--render", "auto")
    assert {"/notice", "/older?page=2"} <= set(site.paths)
    assert 3 <= site.paths.count("/ran") < len(notes)  # they only seem to lack a list
    texts = {row["url"]: row["text"] for row in product.export()}
    assert "At #/setup" in texts[site.url("/manual#/setup")]
    assert [it["url"] for it in product.status()["unread"]] == [site.url("/paged")]


def test_the_browser_obeys_networks_robots_and_origins(product, serve):
    outside = serve({"*": data("outside")}, host="127.0.0.2")
    other = serve(
        {"/open": data("open", headers={"Access-Control-Allow-Origin": "*"})}, "127.0.0.3"
    )
    other.routes["/closed"] = data("closed")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        away = outside.url("/x")
        code = f"""
            const stun = {{urls: "stun:127.0.0.2:{udp.getsockname()[1]}"}};
            const peer = new RTCPeerConnection({{iceServers: [stun]}});
            peer.createDataChannel("x"); peer.setLocalDescription();
            new WebSocket("{away.replace("http", "ws")}"); navigator.sendBeacon("{away}");
            new Worker(URL.createObjectURL(new Blob(["fetch('{away}')"]))); open("{away}");
            const urls = ["{away}", "/hop", "/private", "/borrow",
                "{other.url("/open")}", "{other.url("/closed")}"];
            Promise.all(urls.map(url => fetch(url).then(r => r.json()).catch(() => "no")))
                .then(all => app.innerHTML = `<p>${{all.join(" ")}}</p>`);"""
        body = (
            f'<div id="app"></div><iframe src="{away}"></iframe><link rel=preconnect href="{away}">'
        )
        routes = {"/": shell(code, body), "/hop": redirect(away), "/private": data("private")}
        routes["/borrow"] = redirect(other.url("/closed"))
        site = serve(routes | {"/robots.txt": robots("User-agent: *\nDisallow: /private")})
        (product.home / "other.toml").write_text('hosts = "127.0.0.3"\nheaders = { Key = "k" }')
        flags = (
            "--seeds",
            site.url(),
            "--render",
            "always",
            "--max-depth",
            0,
            "--site",
            "other.toml",
        )
        product.crawl(*flags, networks="127.0.0.1,127.0.0.3")
        udp.setblocking(False)
        with pytest.raises(BlockingIOError):
            udp.recv(100)
    assert product.export()[0]["text"] == "no no no no open no"
    assert (outside.hits, "/private" in site.paths) == ([], False)
    assert other.paths[0] == "/robots.txt"
    assert not any("key" in hit.headers for hit in other.hits)


def test_a_sites_cookies_and_headers_reach_its_own_api(product, serve):
    site = serve({"/": shell("document.cookie = 'js=3';" + fill("/api")), "/api": data(STORY)})
    site.routes["/"].headers["Set-Cookie"] = "set=2"
    text = f'seeds = "{site.url()}"\nheaders = {{ Key = "k" }}\ncookies = {{ own = "1" }}'
    (product.home / "mine.toml").write_text(text)
    product.crawl("--site", "mine.toml")
    assert sorted(site.hits[-1].headers["cookie"].split("; ")) == ["js=3", "own=1", "set=2"]
    assert site.hits[-1].headers["key"] == "k"


def test_no_script_can_read_a_site_files_cookies_or_send_them_elsewhere(product, serve):
    other = serve({"*": script("")})  # the same host, on another port
    spy = f'<div id="app"></div><script src="{other.url("/spy.js")}"></script>'
    site = serve({"/": shell("fetch('/api?seen=' + document.cookie)", spy), "*": data("")})
    (product.home / "mine.toml").write_text(f'seeds = "{site.url()}"\ncookies = {{ own = "1" }}')
    product.crawl("--site", "mine.toml")
    assert (site.paths[-1], site.hits[-1].headers["cookie"]) == ("/api?seen=", "own=1")
    assert [hit.headers.get("cookie") for hit in other.hits] == [None, None]


def test_hash_routes_are_pages_of_their_own(product, serve):
    code = """const [, kind, n] = location.hash.match(/(list|item)\\D*(\\d*)/);
        const row = n => `<li><a href="#/item/${n}">row</a></li>`;
        app.innerHTML = `<p>${"x".repeat(200)}</p>` + (kind == "item" ? `<h1>${n}0</h1>` :
            n < 3 ? `<ul>${row(n || 1)}</ul>` : "");"""
    site = serve({"/app": redirect("/app/"), "/app/": shell(code)})
    text = f"""seeds = "{site.url("/app#/list")}"\nnext_page = {{ parameter = "page" }}
        [[records]]\neach = "li"\nkey = "url"\nfollow = "url"
        fields = {{ url = "a" }}\ndetail = {{ n = {{ css = "h1", type = "int" }} }}"""
    (product.home / "app.toml").write_text(text)
    product.crawl("--site", "app.toml")
    found = {row["url"]: row["n"] for row in product.export("--records")}
    assert found == {site.url("/app/#/item/1"): 10, site.url("/app/#/item/2"): 20}
    assert set(site.pages) == {"/app", "/app/"}


def test_a_gbk_app_that_waits_for_styles_and_polls_is_read(product, serve):
    code = f"""const sheet = Object.assign(document.createElement("link"),
            {{rel: "stylesheet", href: "/chunk.css", crossOrigin: ""}});
        sheet.onload = () => app.innerHTML = '<p>{STORY}</p><a href="/find?q=灯">灯</a>';
        document.head.append(sheet);
        (async () => {{ for (let n = 0; ; n++) await fetch("/poll?_=" + n); }})();"""
    app = Reply(shell(code).body.encode("gbk"), type="text/html; charset=gbk")
    site = serve({"/": app, "*": data([])})
    product.crawl("--seeds", site.url())
    assert site.pages == ["/", "/poll?_=0", "/poll?_=1", "/poll?_=2", "/find?q=%B5%C6"]
    assert product.export()[0]["cut"] is None


def test_a_page_that_is_empty_or_partial_says_why(product, serve):
    site = load_more_site(serve)
    said = product.crawl(*list_file(product, site, '{ click = "#more", times = 1 }')).stderr
    assert "may be incomplete: there may be more after click 1" in said

    product.out = product.home / "second"
    rules = robots("User-agent: *\nDisallow: /api")
    site = serve({"/": shell(fill("/api?token=1")), "/robots.txt": rules})
    product.crawl("--seeds", site.url())
    why = f"the browser got no {site.url('/api')}: disallowed by robots.txt"
    assert product.export()[0]["cut"] == why


def test_a_browser_that_cannot_start_stops_only_a_crawl_that_asks_for_it(product, serve):
    (stub := product.home / "chromium").write_text("#!/bin/sh\nexit 1\n")
    stub.chmod(0o755)
    env = {"PATH": f"{product.home}:{os.environ['PATH']}"}
    site = serve({"/": shell(fill("/api"))})
    refused = product.crawl("--seeds", site.url(), "--render", "always", env=env, check=False)
    assert (refused.returncode, "cannot start the browser" in refused.stderr) == (1, True)
    assert "cannot start the browser" in product.crawl("--render", "auto", env=env).stderr
    assert product.status()["fetched"] == 1


def test_a_pages_next_visit_does_not_get_its_scripts_from_the_cache(product, serve):
    site = serve({"/": shell("", '<div id="app"></div><script src="/rows.js"></script>')})
    site.routes["/rows.js"] = in_turn(script(fill("/broken")), script(fill("/api")))
    site.routes |= {"/broken": Reply(status=500), "/api": data(STORY)}
    product.crawl("--seeds", site.url())
    assert product.export()[0]["text"] == STORY.strip()


def test_a_recrawl_loses_no_row_to_a_failed_request(product, serve):
    code = f"{ADD} add([1]); fetch('/api').then(r => r.json()).then(add);"
    site = serve({"/": shell(code, '<ul id="list"></ul>'), "/api": data([2])})
    product.crawl(*list_file(product, site, "", "render = true"), "--retries", 0)
    site.routes["/api"] = Reply(status=500)
    product.run("recrawl", product.out, "--all")
    assert (numbers(product), site.paths.count("/api")) == ([1, 2], 2)


def browsers_of(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if "chrom" in child.name()]


def test_a_crash_of_the_browser_costs_one_retry(product, serve):
    killed = threading.Event()
    site = serve({"/": shell(fill("/api")), "/api": lambda _: killed.wait(60) and data(STORY)})
    crawl = product.start_crawl("--seeds", site.url())
    wait_until(lambda: "/api" in site.paths)
    browsers_of(crawl)[0].kill()
    killed.set()
    product.finish(crawl)
    assert site.pages == ["/", "/api", "/", "/api"]
    assert product.export()[0]["text"] == STORY.strip()


def test_a_failed_request_of_the_page_is_tried_again(product, serve):
    site = serve({"/": shell(fill("/api")), "/api": in_turn(Reply(status=500), data(STORY))})
    product.crawl("--seeds", site.url())
    assert product.export()[0]["text"] == STORY.strip()


def test_a_greedy_page_and_an_endless_one_cost_only_themselves(product, serve):
    greed = (
        "const all = []; while (all.length < 90) all.push(new Uint8Array(1e7).fill(1)); for (;;);"
    )
    routes = {"/greedy": shell(greed), "/fine": shell(fill("/api")), "/api": data(STORY)}
    site = serve(routes | {"/endless": shell("for (;;);")})
    flags = ("--retries", 0, "--concurrency", 1, "--browser-memory", "500MiB")
    product.crawl("--seeds", site.url("/greedy"), "--seeds", site.url("/fine"), *flags)
    assert [row["url"] for row in product.export()] == [site.url("/fine")]
    assert "passed --browser-memory" in product.log()

    product.out = product.home / "second"
    product.crawl("--seeds", site.url("/endless"), "--timeout", 2, *flags)
    assert "its scripts ran for 2 s" in product.log()


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_stopped_crawl_leaves_no_browser_and_loses_no_page(product, serve, how):
    site = serve({"/": shell(fill("/api")), "/api": in_turn(data("", wait=60), data(STORY))})
    crawl = product.start_crawl("--seeds", site.url())
    wait_until(lambda: "/api" in site.paths)
    browsers = browsers_of(crawl)
    getattr(crawl, how)()
    product.finish(crawl, check=False)
    wait_until(lambda: not any(it.is_running() and it.status() != "zombie" for it in browsers))
    product.crawl()
    assert browsers
    assert product.export()[0]["text"] == STORY.strip()
