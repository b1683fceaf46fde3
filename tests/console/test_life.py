"""A crawl's whole life in Chromium: seeds, failures, recrawls, logins, renaming and deletion."""

import csv
import io
import json
import re
import socket
from contextlib import closing
from urllib.parse import urlsplit
from zipfile import ZipFile

from playwright.sync_api import expect

from support.console import Console, download, downloaded, exported, open_menu, open_view, press
from support.members import PASSWORD, Members, all_bytes
from support.web import Reply, page, robots

FLAG = re.compile(r"--[a-z]|`")


def dated(title, day, *lines):
    head = f'<title>{title}</title><meta property="article:published_time" content="{day}">'
    return Reply(f"{head}<article>{''.join(f'<p>{line}</p>' for line in lines)}</article>")


def test_from_a_forbidden_seed_to_deletion(tab, console, serve):
    prices = ["Oolong costs this much:", "30 yuan", "Longjing costs this much:", "45 yuan"]
    years = {
        f"/{n}": dated(f"Harvest {n}", f"{n}-05-01", f"In {n} we picked. " * 9)
        for n in range(2010, 2021)
    }
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/": page("The front page.", [*years, "/prices", "/flaky"]),
            "/prices": dated("Old prices", "2021-03-04", *prices, "今年的绿茶比去年更便宜。"),
            **years,
        }
    )
    open_view(tab, console, "new")
    tab.get_by_label("Seeds").first.fill(site.url("/private"))
    tab.get_by_label("Name", exact=True).fill("绿茶\u3000研究")
    tab.get_by_label("Delay").fill("0")
    press(tab, "中文")
    expect(tab.get_by_label("间隔")).to_have_value("0")
    press(tab, "开始")
    expect(tab.locator(".finding")).to_contain_text("被 robots.txt 禁止")
    press(tab, "English")
    expect(tab.locator(".finding")).to_contain_text("Start from another page")
    expect(tab.locator(".named .pill")).to_have_text("Not finished")
    assert not FLAG.search(tab.locator("main").inner_text())

    tab.get_by_role("link", name="Change the seeds").click()
    press(tab, "Remove", ".seeds")
    press(tab, "Remove", "dialog")
    expect(tab.locator("dialog .problem")).to_contain_text("A crawl needs a seed")
    tab.keyboard.press("Escape")
    tab.get_by_label("Add seeds").fill(site.url())
    press(tab, "Save")
    expect(tab.locator(".seeds tbody tr")).to_have_count(2)
    press(tab, "Remove", ".seeds tr:has-text('private')")
    press(tab, "Remove", "dialog")
    expect(tab.locator(".seeds tbody a")).to_have_text([site.url()])
    press(tab, "Try again")
    expect(tab.locator(".named .pill")).to_have_text("Finished, 1 failed")

    site.routes["/flaky"] = page("It is there after all.", title="Flaky")
    tab.get_by_role("link", name="URLs").click()
    expect(tab.locator("tbody td")).to_have_text([site.url("/flaky"), "HTTP 404"])
    press(tab, "Retry these")
    expect(tab.locator(".named .pill")).to_have_text("Finished")
    assert "Flaky" in [row["title"] for row in exported(tab)]

    prices[1], prices[3] = prices[3], prices[1]
    site.routes["/prices"] = dated("New prices", "2022-07-08", *prices, "今年的红茶比去年更便宜。")
    site.routes["/"] = page("The front page.", [*years, "/prices", "/flaky", "/news"])
    site.routes |= {"/news": page("We have a new kiln.", title="News"), "/flaky": Reply(status=410)}
    tab.get_by_role("link", name="Changes").click()
    press(tab, "Recrawl", ".blank")
    press(tab, "Start", "dialog")
    for title, kind in ("New prices", "Changed"), ("News", "New"), ("Flaky", "Gone"):
        expect(tab.locator(f"tr:has(a:text-is('{title}')) .pill")).to_have_text(kind)
    changes = csv.DictReader(io.StringIO(downloaded(tab, "Download all changes")))
    found = {row["title"]: row["status"] for row in changes if row["url"] != site.url()}
    assert found == {"New prices": "changed", "News": "new", "Flaky": "gone"}
    tab.get_by_role("link", name="New prices").click()
    expect(tab.locator(".article del")).to_have_text(["Old", "30", "45", "绿"])
    expect(tab.locator(".article ins")).to_have_text(["New", "45", "30", "红"])
    tab.get_by_role("button", name="Version 1").click()
    expect(tab.locator(".article > p.dim")).to_contain_text("2021-03-04")

    name = "绿茶 研究"
    console.await_end(name)
    open_view(tab, console, f"c/{name}/search?offset=200")
    expect(tab.locator(".hit")).to_have_count(14)
    tab.locator(".facets summary").click()
    for picked, year in enumerate(("2010", "2022"), 1):
        tab.locator(".facets a", has_text=year).click()
        expect(tab.locator(".hit")).to_have_count(picked)
    open_view(tab, console, f"c/{name}/search")
    expect(tab.locator(".hit")).to_have_count(14)
    tab.get_by_label("Published from").fill("2012-05-01")
    tab.get_by_label("Up to").fill("2014-05-01")
    press(tab, "Narrow")
    expect(tab.locator(".hit > a")).to_have_count(3)

    press(tab, "Recrawl")
    tab.get_by_label("on a schedule").check()
    tab.get_by_label("How often").select_option(label="Weekly")
    press(tab, "Start", "dialog")
    expect(tab.get_by_text("The next is due")).to_be_visible()
    expect(tab.locator(".named .pill")).to_have_text("On a schedule")
    assert console.get(f"crawls/{name}")["options"]["interval"] == 7 * 86_400
    assert console.request("DELETE", f"/api/crawls/{name}").status == 409
    tab.get_by_role("link", name="Settings").click()
    tab.get_by_label("Add seeds").fill(site.url("/later"))
    press(tab, "Save")
    expect(tab.locator(".toast")).to_contain_text("A schedule takes up no new seed")

    open_menu(tab, "More")
    tab.keyboard.press("Escape")
    expect(tab.locator(".menu[open]")).to_have_count(0)
    open_menu(tab, "More")
    press(tab, "Rename")
    tab.locator("dialog input").fill("site-files")
    tab.keyboard.press("Enter")
    expect(tab.locator("dialog .problem")).to_contain_text("is taken")
    tab.locator("dialog input").fill("tea notes")
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text("tea notes")
    expect(tab.get_by_role("button", name="Resume the schedule")).to_be_visible()
    expect(tab.get_by_role("button", name="Continue")).to_be_visible()
    open_menu(tab, "Download")
    with ZipFile(download(tab, "Pages as Markdown")) as archive:
        texts = [archive.read(file).decode() for file in archive.namelist()]
    assert (len(texts), sum("# New prices" in text for text in texts)) == (14, 1)

    for choice, is_left in ("Cancel", True), ("Delete", False):
        open_menu(tab, "More")
        press(tab, "Delete")
        press(tab, choice, "dialog")
        expect(tab.locator("dialog")).to_have_count(0)
        assert (console.folder / "tea notes").exists() == is_left
    expect(tab.locator("h1")).to_have_text("Crawls")
    assert not [*console.folder.glob(".deleted*"), *console.folder.glob(name)]


def test_a_list_that_breaks_off_and_a_site_that_dies(tab, console, serve):
    def rows(number):
        items = "".join(f'<li><a href="/tea/{number}{n}">Tea {number}{n}</a>' for n in range(3))
        pager = f'<a rel="next" href="/{number + 1}">next</a>'
        return Reply(f"<title>List {number}</title><ul>{items}</ul>{pager}")

    site = serve({"/1": rows(1), "/2": Reply("no", 403)})
    (console.folder / "site-files").mkdir(exist_ok=True)
    (console.folder / "site-files/teas.toml").write_text(
        f'seeds = ["{site.url("/1")}"]\nnext_page = "a[rel=next]"\n[[records]]\neach = "li"\n'
        'fields = { name = "a", link = { css = "a::attr(href)", type = "url" } }'
    )
    console.post("crawls", name="teas", sites=["teas"], delay=0)
    console.await_end("teas")
    open_view(tab, console, "c/teas/records?offset=500")
    expect(tab.locator(".finding")).to_contain_text("These records may be incomplete")
    expect(tab.locator(".finding")).to_contain_text(f"broke off at {site.url('/2')} (HTTP 403)")
    assert tab.locator("td a.url").first.get_attribute("href") == site.url("/tea/10")
    open_menu(tab, "Download")
    expect(tab.locator(".menu[open] button").first).to_have_text("Records as CSV")
    assert downloaded(tab, "Records as CSV").startswith('"name","link",')

    def last_answer(hit):
        site.close()
        site.routes["*"] = Reply(raw=lambda connection: None)
        return rows(2)

    site.routes["/2"] = last_answer
    tab.get_by_role("link", name="Live").click()
    press(tab, "Continue")
    expect(tab.locator(".finding", has_text="goes on by itself")).to_contain_text(site.origin)
    press(tab, "Stop")
    expect(tab.locator(".finding")).to_contain_text("Continue when the site answers again")
    assert not FLAG.search(tab.locator("main").inner_text())


def test_a_poor_result_is_explained_in_both_languages(tab, console, serve):
    site = serve(
        {
            "/robots.txt": robots("User-agent: *\nDisallow: /private"),
            "/": page("Green tea and coffee are sold here. " * 9, ["/private/2"], "Shop"),
        }
    )
    topics = [{"name": "tea", "keywords": ["tea"], "exclude": ["coffee"]}]
    seeds = [site.url(), site.url("/private/1")]
    console.post("crawls", name="poor", topics=topics, seeds=seeds, delay=0)
    console.await_end("poor")
    open_view(tab, console, "c/poor")
    causes = [f"{seeds[1]}: disallowed by robots.txt", "excluded word coffee", "2 URLs refused"]
    expect(tab.locator(".finding")).to_contain_text(causes)
    tab.get_by_role("link", name="Change the seeds").first.click()
    tab.get_by_label("Excluded words").fill("")
    press(tab, "Save")
    expect(tab.locator(".named .pill[data-tone=warn]")).to_have_text("Finished, 2 refused")
    assert [row["title"] for row in exported(tab)] == ["Shop"]

    site.close()
    press(tab, "Recrawl")
    press(tab, "Start", "dialog")
    tab.get_by_text("has made").wait_for()
    press(tab, "Stop")
    expect(tab.get_by_text("It is not finished, so more may have changed.")).to_be_visible()

    press(tab, "中文")
    open_view(tab, console, "c/poor/urls?host=a b")
    expect(tab.locator(".problem")).to_contain_text("不是主机名")
    open_view(tab, console, "new")
    tab.get_by_label("联系方式").fill("张三")
    press(tab, "开始")
    expect(tab.locator(".problem")).to_contain_text("只能包含 ASCII 字符")
    refused = console.request("PATCH", "/api/crawls/poor", {"contact": "张三"})
    assert refused.data["error_code"]["code"] == "text"  # no part of it is taken for a reason


def test_every_state_of_a_url_has_a_label(tab):
    states = [
        "kept",
        "duplicate",
        "dropped",
        "gone",
        "archived",
        "redirected",
        "fetched",
        "unknown",
    ]
    states += ["queued", "in progress", "waiting", "failed", "refused", "out of scope"]
    press(tab, "中文")
    label = "async (all) => all.map((await import('/static/states.js')).urlStanding)"
    assert [text for text, _ in tab.evaluate(label, states) if text.isascii()] == []


def test_a_login_and_the_demo_outlast_the_console(browser, tmp_path, serve):
    club, folder = Members(serve), tmp_path / "crawls"
    with closing(browser.new_context(locale="en-GB")) as context:
        context.set_default_timeout(90_000)
        tab = context.new_page()
        with closing(Console(folder)) as first:
            demo = first.post("demo")
            first.post("crawls", name="demo", seeds=[demo["seed"]], delay=0, max_pages=2)
            tab.goto(first.link)
            tab.get_by_role("link", name="New crawl").click()
            tab.get_by_label("Seeds").first.fill(club.url("/0"))
            tab.get_by_text("The site needs a login").click()
            typed = {"Login page": club.url("/door"), "User name": "me", "Password": "mistyped-1"}
            for label, text in (typed | {"Name": "club", "Delay": "0", "Budget": "3"}).items():
                tab.get_by_label(re.compile(f"^{label}")).fill(text)
            press(tab, "Start")
            expect(tab.locator(".finding")).to_contain_text("rejected the login")
            press(tab, "Log in", ".finding")
            tab.get_by_label("Password").fill(PASSWORD)
            tab.keyboard.press("Enter")
            expect(tab.locator(".named .pill")).to_have_text("Budget reached")
            first.await_end("demo")
            printed = first.interrupt()

        with closing(Console(folder)) as second:
            tab.goto(second.link)
            tab.get_by_role("link", name="club").click()
            press(tab, "Continue to 10 pages")
            tab.get_by_label("Password").fill(PASSWORD)
            tab.keyboard.press("Enter")
            expect(tab.locator(".named .pill")).to_have_text("Finished")
            assert {row["url"] for row in exported(tab)} == set(map(club.url, club.pages))
            stored = tab.evaluate("JSON.stringify([localStorage, sessionStorage])")

            with socket.create_server(("127.0.0.1", urlsplit(demo["seed"]).port)):
                refused = second.request("POST", "/api/crawls/demo/start")
            assert refused.data["error_code"]["code"] == "demo_port_taken"
            second.post("crawls/demo/start", max_pages=5)
            assert second.await_end("demo")["fetched"] == 5
    seen = all_bytes(folder) + (printed.stdout + printed.stderr + stored).encode()
    assert [word for word in (b"gr33n", b"mistyped-1") if word in seen] == []


def test_examples_review_and_settings(tab, console, demo):
    def kept_in_the_list():
        tab.get_by_role("link", name="Kept").click()
        expect(tab.locator(".segments [aria-current]")).to_contain_text("Kept")
        return sorted(tab.locator(".pages b.clip").all_inner_texts())

    examples = [page["url"] for page in console.get("crawls/demo/pages", limit=2)["pages"]]
    open_view(tab, console, "new")
    tab.get_by_text("Start from example pages").click()
    tab.get_by_label("Example pages").fill("\n".join(examples))
    for label, text in {"Name": "alike", "Delay": "0", "Budget": "20"}.items():
        tab.get_by_label(re.compile(f"^{label}")).fill(text)
    press(tab, "Start")
    expect(tab.locator(".named .pill")).to_have_text("Budget reached")
    console.await_end("alike")
    before = sorted(row["title"] for row in exported(tab))

    tab.get_by_role("link", name="Review").click()
    asked = console.product.read("review", console.folder / "alike", "--json").splitlines()
    titles = [json.loads(line)["title"] for line in asked]
    expect(tab.locator(".pages b.clip")).to_have_text(titles)
    asked_about = tab.locator(".pages b.clip").and_(tab.get_by_text(titles[0], exact=True))
    expect(asked_about).to_have_count(1)
    was_kept = titles[0] in before
    tab.keyboard.press("n" if was_kept else "y")
    moved = "Now dropped:" if was_kept else "Now kept:"
    expect(tab.locator(".effect p", has_text=moved)).to_contain_text(titles[0])
    expect(asked_about).to_have_count(0)
    after = sorted(row["title"] for row in exported(tab))
    assert (titles[0] in after) != was_kept
    expect(tab.locator(".effect")).to_contain_text(f"now keeps {len(after)} page")
    tab.keyboard.press("u")
    expect(tab.locator(".effect")).to_contain_text("Undone")
    expect(tab.locator(".detail h2")).to_have_text(titles[0])
    assert kept_in_the_list() == sorted(row["title"] for row in exported(tab)) == before

    tab.get_by_role("link", name="Settings").click()
    press(tab, "Continue to 40 pages")
    expect(tab.get_by_label("Budget")).to_have_value("40")
    elsewhere = [{"name": "topic"}, {"name": "tea", "keywords": ["tea"]}]
    console.call("PATCH", "crawls/alike", {"topics": elsewhere})
    tab.get_by_label("Budget").fill("20")
    tab.get_by_label("Excluded words").fill("zebra")
    press(tab, "Add a topic")
    tab.get_by_label("Name").last.fill("birds")
    tab.get_by_label("Keywords").last.fill("owl")
    press(tab, "中文")
    expect(tab.get_by_label("名称").first).to_have_value("主题")
    press(tab, "保存")
    tab.get_by_text("已保存。").wait_for()
    options = console.await_end("alike")["options"]
    topics = [(it["name"], it["keywords"], it["exclude"]) for it in options["topic"]]
    assert topics == [("topic", [], ["zebra"]), ("tea", ["tea"], []), ("birds", ["owl"], [])]
    assert (options["max_pages"], options["topic"][0]["examples"]) == (20, examples)
