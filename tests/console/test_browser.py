"""The console as a person uses it, in Chromium."""

import csv
import io
import json
import re

from playwright.sync_api import expect

from support.console import click_in_page, downloaded
from support.folders import query
from support.web import Reply, in_turn, page

VIEWS = {
    "live": ".totals", "search": ".hit", "changes": "td .pill", "urls": "td.wrap",
    "settings": ".settings",
}  # fmt: skip


def test_from_keywords_to_records(tab, console):
    tab.get_by_role("link", name="New crawl").click()
    tab.get_by_role("heading", name="New crawl").wait_for()
    tab.get_by_role("button", name="Try the demo site").click()
    tab.wait_for_function("() => document.querySelector('textarea').value")
    home = tab.get_by_label("Seeds").first.input_value()
    tab.get_by_label("Name", exact=True).fill("天文")
    tab.get_by_label("Delay").fill("1.5")
    tab.get_by_role("button", name="Start").click()

    line = tab.locator(".chart[data-kind=speed] polyline")
    drawn = line.get_attribute("points")
    tab.wait_for_selector(f'.chart[data-kind=speed] polyline:not([points="{drawn}"])')
    assert len(line.get_attribute("points").split()) > len(drawn.split())
    tab.get_by_role("button", name="Pause").click()
    tab.get_by_text("Paused", exact=True).wait_for()

    tab.get_by_role("link", name="Review").click()
    tab.get_by_role("link", name="Kept").click()
    tab.wait_for_selector(".segments [aria-current]:text('Kept')")
    url = tab.locator(".detail .url").get_attribute("href")
    assert tab.locator(".detail .chip").count()
    tab.keyboard.press("n")
    tab.get_by_text("Now dropped:").wait_for()
    assert console.get("crawls/天文/why", url=url)["rule"] == "labelled no"
    assert console.get("crawls/天文")["state"] == "paused"

    tab.get_by_role("link", name="Settings").click()
    tab.get_by_label("Delay").fill("0")
    tab.get_by_role("button", name="Save").click()
    tab.get_by_text("Saved.", exact=True).wait_for()
    tab.get_by_role("button", name="Resume").click()
    console.await_end("天文")

    tab.get_by_role("link", name="Search").click()
    tab.get_by_role("searchbox").fill("恆星")
    tab.keyboard.press("Enter")
    tab.locator(".hit mark").first.wait_for()
    assert "恒星" in tab.locator(".hit mark").all_inner_texts()
    tab.locator(".hit:has(p mark:text('恒星')) > a").first.click()
    tab.locator(".article mark:text('恒星')").first.wait_for()

    tab.get_by_role("link", name="Rule studio").click()
    tab.get_by_label("Address of a page").fill(f"{home}en/astronomy/meteor-showers")
    tab.get_by_role("button", name="Open").click()
    click_in_page(tab, "Lyrids")
    click_in_page(tab, "18")
    tab.locator(".studio th", has_text="meteors_an_hour").wait_for()
    tab.get_by_label("Name of the field").last.fill("rate")
    tab.locator(".studio th", has_text="rate").wait_for()
    assert tab.frame_locator("iframe").locator("tr[data-row]").count() == 7
    rows = list(csv.reader(io.StringIO(downloaded(tab, "Download CSV"))))
    assert (len(rows), rows[0], rows[-1]) == (8, ["shower", "rate"], ["Geminids", "150"])

    tab.get_by_label("Name", exact=True).fill("showers")
    tab.get_by_role("button", name="Save").click()
    tab.get_by_role("link", name="Crawl with it").click()
    tab.get_by_label("Budget").fill("1")
    tab.get_by_label("Delay").fill("0")
    tab.get_by_role("button", name="Start").click()
    tab.get_by_role("link", name="Records").click()
    tab.get_by_role("heading", name="7 records").wait_for()
    records = list(map(json.loads, downloaded(tab, "JSON Lines").splitlines()))
    assert {r["shower"]: r["rate"] for r in records}["Perseids"] == 100


def test_a_crawled_page_runs_nothing_and_loads_nothing(tab, console, serve):
    witness = serve({"*": Reply("top.ran = true", type="text/javascript")}, host="127.0.0.2")
    out = witness.url("/seen")
    markup = f"<img src={out} onerror=top.ran=true><script>top.ran=true</script>"
    text = markup.replace("<", "&lt;")
    path = "/%3Cimg%20src=x%20onerror=top.ran=true%3E?'onmouseover='top.ran=true"
    body = f"""<!doctype html><title>orchard {text}</title><base href="{out}">
        <meta http-equiv=refresh content="600;url={out}"><link rel=stylesheet href={out}>
        <link rel=preconnect href={out}><script src={out}></script><script>top.ran=true</script>
        <style>@import "{out}"; p {{ background: \\75rl({out}) }} ul {{ display: none }}</style>
        <body onload="top.ran=true"><article><p>The orchard says {text} and more.</p>
        <ul><li><a href="javascript:top.ran=true">first</a><li><a href="/2">{text}</a></li></ul>
        </article>{markup}<svg onload=top.ran=true></svg><iframe src={out}></iframe>
        <video poster={out}></video><object data={out}></object><form action={out}></form>"""
    site = serve({"*": Reply(body), "/2": Reply(status=404)})
    topics = [{"name": markup, "keywords": ["orchard"], "threshold": 0}]
    seeds = [site.url(path), site.url("/2")]
    console.post("crawls", name="odd", topics=topics, seeds=seeds, delay=0, max_depth=0)
    console.await_end("odd")

    for view, shown in {
        "live": ".topics a",
        "review?show=all": ".detail h2",
        "search?q=orchard": ".hit > a",
    }.items():
        tab.goto(f"{console.origin}/#/c/odd/{view}")
        assert markup in tab.locator(shown).inner_text()
        assert tab.locator("main img, main script").count() == 0
    tab.locator(".hit > a").click()
    assert markup in tab.locator(".article .prose").inner_text()
    assert "<img" in tab.locator(".article .url").inner_text()
    tab.locator(".article .url").hover()
    tab.get_by_role("button", name="Open in the rule studio").click()
    tab.wait_for_selector(".frame[data-ready]")
    tab.get_by_label("Without styles").check()
    click_in_page(tab, "first")
    assert markup in tab.locator(".studio table").inner_text()
    assert tab.locator("iframe").get_attribute("sandbox") == "allow-same-origin"

    # The sandbox would hold even if such markup were let through.
    tab.evaluate(
        """out => new Promise((done) => {
            const page = document.querySelector("iframe").contentDocument;
            const image = page.createElement("img");
            image.setAttribute("onerror", "top.ran = true");
            image.src = out;
            page.body.append(image);
            image.decode().finally(() => setTimeout(done, 200)).catch(() => {});
        })""",
        out,
    )
    assert tab.evaluate("window.ran") is None
    assert witness.hits == []


def test_versions_why_and_the_other_language(tab, console, serve):
    lines = "The pear harvest is late this year.</p><p>Prices are {} than before."
    versions = (page(lines.format(word), ["/photo.jpg"]) for word in ("lower", "higher"))
    site = serve({"/": in_turn(*versions)})
    console.post("crawls", name="pears", seeds=[site.url()], delay=0)
    console.await_end("pears")
    console.product.run("recrawl", console.folder / "pears", "--all")
    assert query(console.folder / "pears", "SELECT version FROM pages") == [(2,)]

    tab.goto(f"{console.origin}/#/c/pears/page?url={site.url()}")
    tab.get_by_label("Show what changed").check()
    tab.wait_for_selector("ins")
    assert tab.locator("del, ins").all_inner_texts() == ["lower", "higher"]
    tab.get_by_role("button", name=re.compile("Version 1")).click()
    assert "higher" not in tab.locator(".prose").inner_text()

    tab.get_by_role("button", name="中文").click()
    tab.get_by_label("任意网址").fill(site.url("/photo.jpg"))
    tab.keyboard.press("Enter")
    tab.get_by_text("这是 .jpg 文件，不是网页").wait_for()
    tab.set_viewport_size({"width": 360, "height": 700})
    for view, part in VIEWS.items():
        tab.goto(f"{console.origin}/#/c/pears/{view}")
        tab.wait_for_selector(part)
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.get_by_role("button", name="English").click()
    expect(tab.get_by_role("link", name="Settings")).to_be_in_viewport(ratio=1)


def test_without_the_token_the_console_asks_for_it(tab, console):
    assert "token" not in tab.url
    tab.evaluate("localStorage.clear()")
    tab.reload()
    for pasted, outcome in ("wrong", "not this console’s token"), (console.link, "New crawl"):
        tab.get_by_label("Or paste").fill(pasted)
        tab.keyboard.press("Enter")
        tab.get_by_text(outcome).wait_for()
