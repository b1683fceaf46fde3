"""The rule studio in Chromium, from the first click to the downloaded records."""

import csv
import io

import pytest

from support import lists
from support.console import Console, downloaded
from support.lists import day, numbers, paragraphs, title
from support.product import LOOPBACK
from support.studio import Studio
from support.web import Site

BY_HAND = """# Ask the clerk before changing this.
name = "byhand"
seeds = ["{}"]
next_page = {{ xpath = "//a[. = 'Next']" }}
delay = 0  # they do not mind

[[records]]
urls = ["/plain/"]
each = "ul.list > li"

[records.fields]
# The second link, since the first is the kind.
heading = {{ xpath = "a[2]/@title" }}
"""


@pytest.fixture(scope="module")
def town(console):
    """The site, with a crawl `town` from whose archive pages open with no fetch."""
    site = Site(lists.routes())
    flags = ["--networks", LOOPBACK, "--scope", "seeds", "--delay", 0, "--render", "never"]
    console.product.run("crawl", "--out", console.folder / "town", "--seeds", site.url(), *flags)
    yield site
    site.close()


@pytest.fixture
def studio(tab, console):
    return Studio(tab, console)


def test_five_kinds_of_pager_on_one_host_give_each_row_once(studio, town):
    pagers = {
        "plain": "It follows the link to the next page.",
        "script": "It follows the pager that a script writes.",
        "call": "It follows the pager that a script writes.",
        "sent": "Only a browser can turn this pager",
        "more": "It presses the button in a browser",
    }
    for section, verdict in pagers.items():
        studio.open(town.url(f"/{section}/"), "town")
        studio.click(f"{section.title()} notice 1", "title")
        studio.click(day(1), "day")
        studio.sees(verdict)
        assert studio.column("title") == [title(section, n) for n in numbers(1)]
        if section == "script":
            studio.show("Try the next page")
            assert studio.column("day") == [*map(day, numbers(2))]
        studio.save(section)
    records = studio.crawl("pagers", "plain", "script", "call", "sent")
    wanted = [(title(section, n), day(n)) for section in pagers for n in numbers()]
    assert sorted((it["title"], it["day"]) for it in records) == sorted(wanted)


def test_a_pager_types_a_wrong_row_and_a_detail_page(studio, tab, town):
    studio.open(town.url("/shop/"), "town")
    studio.click("Shop notice 1", "title")
    studio.click("10", "price")
    studio.sees("No pager was found")
    studio.press("Wrong row", tab.locator("tr", has_text="Win a cruise"))
    assert studio.column("price") == ["10", "20", "30", "40", "50"]

    tab.get_by_text("Give the address").click()
    for pattern, outcome in ("nonsense", "one pair of braces"), ("part-{}", "It counts the pages"):
        tab.get_by_label("The next page’s address").fill(pattern)
        studio.press("Use it")
        studio.sees(outcome)
    studio.press("Point at the pager")
    studio.click("Onward")
    studio.sees("It follows the link")

    studio.show("Try the next page")
    assert studio.column("price") == ["60.5", "70.5", "80.5", "90.5", "100.5"]
    tab.get_by_label("Type", exact=True).last.select_option("Whole number")
    studio.sees("5 values of another type would be lost, such as “60.50”")
    tab.get_by_label("Type", exact=True).last.select_option("Text")
    rows = list(csv.DictReader(io.StringIO(downloaded(tab, "Download CSV"))))
    assert [row["price"] for row in rows] == ["60.50", "70.50", "80.50", "90.50", "100.50"]

    studio.show("Detail page")
    studio.click("Part 2 of", "body")
    studio.click("Clerk", "clerk")
    studio.save("shop")
    records = studio.crawl("shop")
    assert sorted((it["title"], it["price"], it["clerk"], it["body"]) for it in records) == sorted(
        (title("shop", n), lists.price(n), f"Clerk {n}", "\n".join(paragraphs("shop", n)))
        for n in numbers()
    )


def test_a_written_file_is_revised_renamed_applied_and_deleted(studio, tab, console, town):
    folder = console.folder / "site-files"
    folder.mkdir(exist_ok=True)
    written = BY_HAND.format(town.url("/plain/"))
    (folder / "byhand.toml").write_text(written)
    studio.press("Reopen", studio.file("byhand"))
    studio.settle()
    studio.click(day(2), "day")
    studio.save("byhand")
    revised = (folder / "byhand.toml").read_text()
    assert revised.startswith(written)

    def choose(name, item):
        studio.file(name).get_by_text("More").click()
        studio.press(item)

    choose("byhand", "Edit the text")
    tab.get_by_label("Site file").fill(f"{revised}kind = ")
    studio.press("Save")
    studio.sees("byhand.toml:15: broken TOML")
    tab.reload()
    tab.get_by_label("Site file").press("Control+End")
    tab.keyboard.type("'a'")
    studio.press("Save")
    studio.sees("Saved.")

    choose("byhand", "Rename")
    tab.get_by_label("Name", exact=True).fill("公告")
    studio.press("Rename", tab.get_by_role("dialog"))
    asked = len(town.hits)
    studio.press("Apply to a crawl", studio.file("公告"))
    tab.get_by_role("combobox").select_option("town")
    studio.press("Apply")
    assert sorted((it["day"], it["heading"], it["kind"]) for it in studio.records()) == [
        (day(n), title("plain", n), ("[News]", "[Tenders]")[n % 2]) for n in numbers()
    ]
    assert len(town.hits) == asked
    assert "# they do not mind" in (folder / "公告.toml").read_text()

    choose("公告", "Delete")
    studio.press("Delete", tab.get_by_role("dialog"))
    tab.get_by_text("公告", exact=True).wait_for(state="detached")
    assert not {"byhand.toml", "公告.toml"} & {path.name for path in folder.iterdir()}


def test_replace_holds_only_for_the_name_that_was_refused(studio, tab, console, town):
    studio.open(town.url("/call/"), "town")
    studio.click("Call notice 1", "title")
    files = {name: console.folder / f"site-files/{name}.toml" for name in ("first", "second")}
    for name, path in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text("# mine")
        tab.get_by_label("Name", exact=True).fill(name)
        assert tab.get_by_role("button", name="Replace it").count() == 0
        studio.press("Save")
        studio.sees(f"'{name}'")
        assert path.read_text() == "# mine"
    studio.press("Replace it")
    studio.sees("Saved as site-files/second.toml")
    assert [path.read_text() == "# mine" for path in files.values()] == [True, False]


def test_unsaved_work_outlasts_a_reload_and_the_console(studio, tab, browser, console, town):
    studio.open(town.url("/script/index_2.html"), "town")
    studio.click("Script notice 11", "unsaved")
    tab.reload()
    assert studio.column("unsaved") == [title("script", n) for n in numbers(3)]

    later = Console(console.folder)  # on another port, with nothing in its memory
    try:
        with browser.new_context(locale="en-GB") as context:
            context.set_default_timeout(90_000)
            again = Studio(context.new_page(), later)
            again.tab.goto(later.link)
            again.tab.get_by_role("link", name="Rule studio").click()
            again.tab.locator("li", has_text="unsaved").get_by_text("Go on with it").click()
            again.settle()
            again.click(day(11), "day")
            rows = list(csv.reader(io.StringIO(downloaded(again.tab, "Download CSV"))))
    finally:
        later.close()
    assert rows == [["unsaved", "day"], *([title("script", n), day(n)] for n in numbers(3))]
