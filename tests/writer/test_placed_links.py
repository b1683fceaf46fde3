import pytest

from focuscrawl.core.frontier import Candidate, State
from focuscrawl.core.page import Page
from focuscrawl.core.priorities import SEED_PRIORITY
from focuscrawl.writer.placed import PlacedLinks
from support.subjects import SKY, article, home
from support.writers import HOME

LINK = Candidate(f"{HOME}/a", 0.3, depth=2)


def announcing(*feeds):
    return Page(f"{HOME}/", "", "", None, None, "utf-8", (), listings=feeds)


def placed(link, listings=()):
    links = PlacedLinks()
    links.note([link], announcing(*listings))
    return links


def test_a_link_that_is_no_nearer_is_known_whatever_its_first_guess():
    again = (LINK, LINK._replace(depth=3), LINK._replace(priority=0.9))
    assert placed(LINK).split(again, announcing()) == ((), again)


@pytest.mark.parametrize(
    "change", [{"url": f"{HOME}/b"}, {"depth": 1}, {"priority": SEED_PRIORITY}], ids=str
)
def test_another_a_nearer_or_a_wanted_link_is_news(change):
    link = LINK._replace(**change)
    assert placed(LINK).split([LINK, link], announcing()) == ((link,), (LINK,))


def test_a_link_that_was_out_of_scope_is_news():
    assert placed(LINK._replace(state=State.OUT_OF_SCOPE)).split([LINK], announcing()) == (
        (LINK,),
        (),
    )


def test_an_announced_feed_is_news_each_time():
    assert placed(LINK, listings=(LINK.url,)).split([LINK], announcing()) == ((LINK,), ())
    assert placed(LINK).split([LINK], announcing(LINK.url)) == ((LINK,), ())


def test_a_link_that_an_edit_let_in_again_is_fetched(crawl):
    crawl.routes = {"/": home(["/a", "/b"]), "/a": article("sky", 0, ["/b"]), "/b": article("sky")}
    crawl.open(keywords=SKY).run(1)
    crawl.edit(deny="/b$")
    crawl.run()
    assert crawl.fetched == ["/", "/a"]
    crawl.edit(deny="none")
    crawl.run()
    assert crawl.fetched == ["/", "/a", "/b"]
