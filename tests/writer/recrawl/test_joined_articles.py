"""An article that is split over numbered pages is one page, in the export and in the feed."""

import pytest

from focuscrawl.node.reprocess import reprocess
from support.dryweb import HOME, story, words
from support.web import NOT_FOUND, page

PARTS = ["/news/tide.html", "/news/tide_2.html", "/news/tide_3.html"]
FIRST = PARTS[0]
WHOLE = "\n".join(map(words, range(3)))


def part(number, more="", count=3):
    pager = [(url, at + 1) for at, url in enumerate(PARTS[:count]) if at != number]
    return page(words(number) + more, pager, "The tide")


@pytest.fixture
def site(web):
    web.routes = {url: part(number) for number, url in enumerate(PARTS)}
    return web


@pytest.mark.parametrize("seeds", [FIRST, " ".join(PARTS[::-1]), PARTS[1]])
def test_the_parts_are_joined_in_whatever_order_they_come(site, seeds):
    (row,) = site.crawl(seeds).rows().values()
    assert (row["url"], row["text"], row["version"]) == (HOME + FIRST, WHOLE, 1)
    assert row["parts"] == [HOME + url for url in PARTS]
    assert site.fed == [row]
    assert site.why(PARTS[2]).rule == f"part 3 of {HOME}{FIRST}"


def test_the_pictures_of_every_part_are_listed(site):
    site.routes = {url: part(n, f'<img src="/{n}.jpg" width=600>') for n, url in enumerate(PARTS)}
    media = site.crawl(FIRST).rows()[FIRST]["media"]
    assert [each["url"] for each in media] == [f"{HOME}/{n}.jpg" for n in range(3)]


def test_an_article_is_on_topic_if_a_later_part_is(site):
    site.routes[PARTS[2]] = part(2, " A comet and its orbit, and the comet." * 9)
    assert list(site.crawl(FIRST, keywords="comet,orbit").rows()) == [FIRST]
    assert [row["url"] for row in site.fed] == [HOME + FIRST]


def test_a_part_that_never_comes_loses_no_text(site):
    site.routes[PARTS[1]] = NOT_FOUND
    rows = site.crawl(FIRST).rows()
    assert [row["text"] for row in rows.values()] == [words(0), words(2)]
    assert site.fed + site.writer.feed_buffer.leftovers() == list(rows.values())


def test_a_change_in_a_later_part_is_a_version_of_the_article(site):
    assert site.crawl(FIRST).recrawl(days=1) == {}
    site.routes[PARTS[1]] = part(1, " Amended.")
    assert site.recrawl(days=2) == {FIRST: "changed"}
    assert "Amended." in site.rows()[FIRST]["text"]
    assert (site.rows()[FIRST]["version"], site.fed) == (2, [site.rows()[FIRST]])


def test_an_article_can_gain_and_lose_parts(site):
    site.routes = {url: part(number, count=2) for number, url in enumerate(PARTS[:2])}
    site.crawl(FIRST).routes |= {url: part(number) for number, url in enumerate(PARTS)}
    site.recrawl(days=1)
    assert [row["text"] for row in site.rows().values()] == [WHOLE]
    site.routes = {FIRST: part(0, count=1)}
    site.recrawl(recrawl="all")
    assert [(row["text"], row["parts"]) for row in site.rows().values()] == [(words(0), [])]


def test_a_notice_in_the_place_of_the_parts_changes_nothing(site):
    site.crawl(FIRST).routes = {"*": story("sorry")}
    assert site.recrawl(days=1) == {}


def test_reprocessing_leaves_the_article_as_it_was(site):
    before = site.crawl(FIRST).rows()
    list(reprocess(site.writer))
    assert site.rows() == before
