"""Lists behind a POST or a form: through a kill, a recrawl, and a cluster with a login."""

import json
import re
import threading
import zlib
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from support.cluster import Cluster
from support.members import PASSWORD, Members, all_bytes, cookie
from support.product import wait_until
from support.redis import RedisServer
from support.web import Reply, redirect

KEY = "key-5f1d0c77"
ENV = {"CLUB": PASSWORD, "KEY": KEY}
HTML_ROWS = (
    '[[records]]\neach = "li"\nkey = "n"\nfields = { n = "a", url = { css = "a", type = "url" } }'
)


class Lists:
    """Routes for lists of three pages, with two rows on each."""

    def __init__(self):
        self.edition = "a"
        self._tokens = {}

    def rows(self, name, number):
        return [f"{name}{self.edition}{number}{half}" for half in "xy" if 1 <= number <= 3]

    def html(self, name, number):
        items = "".join(f'<li><a href="{it}.html">{it}</a>' for it in self.rows(name, number))
        return Reply(f"<html><head></head><ul>{items}</ul>", headers={"ETag": '"same"'})

    def gbk(self, hit):
        sent = dict(parse_qsl(hit.body.decode(), encoding="gbk"))
        assert sent.keys() <= {"word", "p"}
        number = min(int(sent.get("p", 1)), 3)  # past the end, the last page comes again
        return self.html(sent["word"].replace("绿茶", "gbk"), number)

    def json(self, hit):
        sent = json.loads(hit.body)
        number = sent["page"]["number"]
        assert sent == {"key": KEY, "tags": ["茶"], "page": {"number": number, "size": 2}}
        assert hit.headers["content-type"] == "application/json"
        rows = [{"n": it} for it in self.rows("json", number + 1)]
        return Reply(json.dumps({"rows": rows, "pages": 3}), type="application/json")

    def form(self, hit):
        token = f"token{len(self._tokens)}"
        self._tokens[token] = cookie(hit, "sid")
        return Reply(
            f"""<form action="/found/results" method="post"><input name="q"><select name="year">
            <option>2020<option selected>2021</select>
            <input type="hidden" name="t" value="{token}">""",
            headers={"ETag": '"form"'},
        )

    def results(self, hit):
        sent = dict(parse_qsl(hit.body.decode()))
        assert self._tokens[sent["t"]] == cookie(hit, "sid")
        self._tokens[sent["t"]] = "used"
        return redirect(f"/shown/?{sent['q']}{sent['year']}={sent.get('p', 1)}", 303)

    def __call__(self, hit):
        address = urlsplit(hit.path)
        if address.path == "/shown/":
            [(name, number)] = parse_qsl(address.query)
            return self.html(name, int(number))
        routes = {"/gbk": self.gbk, "/json": self.json, "/find": self.form}
        return (routes | {"/found/results": self.results})[address.path](hit)

    def expected(self, *names):
        return sorted(row for name in names for page in (1, 2, 3) for row in self.rows(name, page))


def json_file(url):
    return f"""next_page = {{ parameter = "page.number", start = 0, total = "pages" }}
        [[search]]\nurl = "{url("/json")}"
        json = {{ key = "${{KEY}}", tags = ["茶"], page = {{ number = 0, size = 2 }} }}
        [[records]]\neach = "$.rows"\nkey = "n"\nfields = {{ n = "n" }}"""


def form_file(url):
    searches = (f'[[search]]\nurl = "{url("/find")}"\nfields = {{ q = "{it}" }}\n' for it in "uv")
    return f'next_page = {{ parameter = "p" }}\n{"".join(searches)}{HTML_ROWS}'


def gbk_file(url):
    return f"""encoding = "gbk"\nnext_page = {{ parameter = "p" }}
        [search]\nurl = "{url("/gbk")}"\ndata = {{ word = "绿茶" }}\n{HTML_ROWS}"""


def names_in(product):
    return sorted(row["n"] for row in product.export("--records"))


def ever_written(redis_folder):
    """Redis's append-only file has every change, with the workers' reports packed by zlib."""
    commands = all_bytes(redis_folder)
    reports = []
    for found in re.finditer(rb"\$(\d+)\r\n(?=x)", commands):
        with suppress(zlib.error):
            reports.append(zlib.decompress(commands[found.end() : found.end() + int(found[1])]))
    for data in (commands, *reports):  # a page is a gzip member of the archive already
        for found in re.finditer(rb"\x1f\x8b\x08", data):
            with suppress(zlib.error):
                reports.append(zlib.decompressobj(wbits=31).decompress(data[found.start() :]))
    return b"".join([commands, *reports])


def test_searches_survive_a_kill_and_are_sent_again_by_a_recrawl(serve, product, tmp_path):
    lists, go_on, flags = Lists(), threading.Event(), []

    def held_at_page_three(hit):
        if b"p=3" in hit.body:
            go_on.wait(60)
        return lists(hit)

    sites = [serve({"*": held_at_page_three}, host=f"127.0.0.{number}") for number in (1, 2, 3)]
    for site, text_for in zip(sites, (gbk_file, json_file, form_file), strict=True):
        flags += ["--site", path := tmp_path / f"{text_for.__name__}.toml"]
        path.write_text(text_for(site.url), encoding="utf-8")
    first = product.start_crawl(*flags, "--processes", 0, "--index", "no", env=ENV)
    wait_until(lambda: any(b"p=3" in hit.body for hit in sites[0].hits))
    first.kill()
    first.communicate()
    go_on.set()
    product.crawl(env=ENV)
    assert names_in(product) == lists.expected("gbk", "json", "u2021", "v2021")
    assert [hit.body for hit in sites[0].hits].count(b"word=%C2%CC%B2%E8") == 1
    assert sites[0].hits[-1].body.endswith(b"p=5")
    [row] = (it for it in product.export("--records") if it["n"] == "u2021a2x")
    assert row["url"] == sites[2].url("/shown/u2021a2x.html")
    assert "#:~:page=2" in product.read("why", product.out, row["_sources"][0]["url"])

    lists.edition = "b"
    product.run("recrawl", product.out, "--all", env=ENV)
    assert names_in(product) == lists.expected("gbk", "json", "u2021", "v2021")
    assert not any("if-none-match" in hit.headers for site in sites for hit in site.hits)
    assert KEY.encode() not in all_bytes(product.out)


def test_each_worker_logs_in_and_searches_and_redis_sees_no_secret(serve, product, tmp_path):
    lists, club = Lists(), Members(serve, ends_at=["/5"])
    club.pages["/6"] = club.echo
    club.pages |= dict.fromkeys(("/find", "/found/results"), lists)
    club.pages |= {f"/shown/?{q}2021={n}": lists for q in "uv" for n in (1, 2, 3, 4)}
    api = serve({"*": lists}, host="127.0.0.2")
    (tmp_path / "api.toml").write_text(json_file(api.url), encoding="utf-8")
    more = 'allow = ["*"]\n' + form_file(club.url).replace(
        'each = "li"', 'urls = "*/find*"\neach = "li"'
    )
    with RedisServer(tmp_path / "redis", "appendonly yes") as server, server.client() as client:
        cluster = Cluster(product, server.url, client)
        sites = ("--site", club.site_file(tmp_path, more=more), "--site", tmp_path / "api.toml")
        cluster.start_control(*sites, "--deny", "*.html", "--delay", 0.02, "--index", "no")
        club.site.routes["/robots.txt"] = lambda hit: cluster.joined(2) or Reply(status=404)
        for _ in range(2):
            cluster.start_worker("--name", cluster.name, "--processes", 0, env=ENV)
        said = "".join(cluster.finish())
    assert names_in(product) == lists.expected("json", "u2021", "v2021")
    assert {club.url(f"/{number}") for number in range(7)} <= {it["url"] for it in product.export()}
    assert min(club.site.gaps) >= 0.02
    commands = ever_written(tmp_path / "redis")
    assert club.pages["/5"].body.encode() in commands
    written = commands + all_bytes(product.out) + said.encode()
    assert [it for it in (KEY, "gr33n", *club.issued) if it.encode() in written] == []
