import re

from focuscrawl.core.page import Link, Page
from focuscrawl.core.topic import Topic
from focuscrawl.relevance.links.best_first import rank_links
from focuscrawl.relevance.reader import TopicReader

SKY = Topic("sky", ("comet", "行星"))
BAKING = Topic("baking", ("dough", "oven"))


def rank(text, *links, topics=(SKY,)):
    """Rank links that are given as (anchor, context)."""
    made = tuple(Link(f"https://example.org/{n}", *link, True) for n, link in enumerate(links))
    page = Page("https://example.org/", "", text, None, None, "utf-8", made)
    reading = TopicReader(topics).read(page, links=True)
    parents = {name: match.score for name, match in reading.matches.items()}
    ranked = rank_links(page, reading.links, parents)
    assert [link.url for link in ranked] == [link.url for link in made]
    assert all(0 <= link.score <= 1 for link in ranked)
    return ranked


def test_anchor_and_context_each_raise_a_link():
    plain, context, both = rank(
        "A comet",
        ("more", "read more"),
        ("more", "more about comets"),
        ("comets", "more about comets"),
    )
    assert 0 < plain.score < context.score < both.score


def test_a_relevant_parent_raises_a_link():
    assert rank("彗星与行星", ("更多", ""))[0].score > rank("面包与烤箱", ("更多", ""))[0].score


def test_a_link_to_what_the_page_dwells_on_beats_an_aside():
    text = "The comet Halley was seen from England. Halley returns often, and Halley is bright."
    subject, aside, unrelated = rank(text, ("Halley", ""), ("England", ""), ("Privacy", ""))
    assert subject.score > aside.score > unrelated.score > 0


def test_a_good_anchor_leads_out_of_an_irrelevant_page():
    assert rank("Bread", ("行星", ""))[0].score > rank("Bread", ("面包", ""))[0].score == 0


def test_each_link_goes_to_the_topic_that_likes_it_best():
    ranked = rank("An oven", ("comets", "comets"), ("more", ""), topics=(SKY, BAKING))
    assert [link.topic for link in ranked] == ["sky", "baking"]


def test_the_reason_gives_every_part():
    (link,) = rank("Bread", ("comet", "bread"))
    assert re.fullmatch(r"parent 0\.00, anchor 0\.[1-9]\d, context 0\.00", str(link.reason))


def test_noise_is_ranked_down_but_not_dropped():
    plain, login, share = rank("A comet", ("next", ""), ("登录", ""), ("Share on X", ""))
    assert plain.score > 4 * login.score == 4 * share.score > 0


def test_no_links():
    assert rank("A comet") == []
