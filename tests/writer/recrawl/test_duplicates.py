"""Copies are exported once, and pages that share only a template are not copies."""

import random

import pytest

from focuscrawl.extract.minhash import ShingledText
from support.dryweb import story, words
from support.web import NOT_FOUND, Reply, page

LINES = [words(n, 3) for n in range(8)]
TEXT = "\n".join(LINES)
RULE = "".join(chr(0x4E00 + n * 7919 % 3000) + "，" * (n % 12 == 11) for n in range(400))


def is_copy(one, other, host="site.test"):
    ours, theirs = (
        ShingledText("http://site.test/1", *one),
        ShingledText(f"http://{host}/2", *other),
    )
    assert ours.is_copy_of(theirs) == theirs.is_copy_of(ours)
    return bool(set(ours.bands) & set(theirs.bands)) and ours.is_copy_of(theirs)


@pytest.mark.parametrize("host", ["site.test", "other.test"])
@pytest.mark.parametrize(
    "copy",
    [
        ("Harbour reopens - The Gazette", f"From The Gazette\n{TEXT}"),
        ("Something else entirely", f"{TEXT} (ends)"),
        ("Harbour opens", f"{TEXT}\nUpdated."),
        ("Harbour reopens", "\n".join(LINES[:6])),
        ("Harbour reopens", "\n".join(LINES[::-1])),
        ("Harbour reopens", TEXT.replace(". ", ".\n").upper()),
        ("Harbour reopens", TEXT.replace("ba", "bo")),
    ],
    ids=["credits", "title", "headline", "cut", "reordered", "rewrapped", "reworded"],
)
def test_an_edited_copy_is_one(copy, host):
    assert is_copy(("Harbour reopens", TEXT), copy, host)


def test_a_chinese_reprint_is_a_copy():
    reprint = ("管理办法_某某日报", f"来源：某某日报\n{RULE[:200]}修订{RULE[204:]}")
    assert is_copy(("管理办法", RULE), reprint, "other.test")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Oak", f"Oak is sold here.\n{TEXT}"), ("Elm", f"Elm is sold here.\n{TEXT}")),
        (("Shop", f"{words('a', 4)}\n{TEXT}"), ("Shop", f"{words('b', 4)}\n{TEXT}")),
        (("Tap: brass", f"{LINES[0]} 12 mm"), ("Tap: steel", f"{LINES[0]} 15 mm")),
        (("北京招聘公告", f"北京{RULE}"), ("上海招聘公告", f"上海{RULE}")),
    ],
    ids=["another subject", "another opening", "a form", "another city"],
)
def test_neighbours_from_one_template_are_no_copies(one, other):
    assert not is_copy(one, other)


def test_a_copy_is_found_in_a_crowd_of_pages_that_draw_on_the_same_few_words(web):
    def salad(n, more=""):
        return page(" ".join(random.Random(n).choices(LINES[0].split()[:10], k=400)) + more)

    web.routes = {f"/{n}": salad(n) for n in range(40)} | {"/a": salad(0), "/b": salad(1, " PS")}
    rows = web.crawl(" ".join(web.routes)).rows()
    assert len(rows) == 40
    assert [len(rows[path]["duplicates"]) for path in ("/0", "/1")] == [1, 1]


def test_the_stored_bands_never_change():
    assert ShingledText("", "", TEXT).bands[::6] == [
        92803661069581,
        104675888141095,
        38790348044086,
    ]


GOV = "http://www.gov.test/rule"


@pytest.fixture
def reprinted(web):
    web.routes = {
        "/": story("home", ["/rule", "/print", GOV]),
        "/rule": story("rule"),
        "/print": story("rule"),
        GOV: story("rule", more=" As amended."),
    }
    return web


def test_copies_are_listed_with_their_original_or_exported_on_request(reprinted):
    web = reprinted.crawl()
    assert list(web.rows()) == [row["url"].removeprefix("http://site.test") for row in web.fed]
    assert web.rows()["/rule"]["duplicates"] == ["http://site.test/print", GOV]
    assert web.why("/rule").duplicates == ["http://site.test/print", GOV]
    assert web.why(GOV).state == "duplicate"
    assert web.rows(copies=True)[GOV]["text"].endswith("As amended.")


def test_a_preferred_domain_becomes_the_original_also_afterwards(reprinted):
    assert reprinted.crawl().recrawl(prefer="gov.test") == {"/rule": "unkept", GOV: "new"}
    assert reprinted.status.kept == 2


def test_a_copy_takes_over_when_its_original_goes_or_changes(reprinted):
    web = reprinted.crawl()
    web.routes["/rule"] = Reply(status=410)
    assert web.recrawl(days=1) == {"/rule": "gone", "/print": "new"}
    web.routes |= {"/print": page(words("else", 30)), "/rule": NOT_FOUND}
    assert web.recrawl(days=2) == {"/print": "changed", GOV: "new"}
