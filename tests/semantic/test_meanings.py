"""Anchors and leads get a meaning for each topic, with no keyword in them."""

from dataclasses import replace

import pytest

from focuscrawl.learn.page_model import PageModel
from focuscrawl.learn.topic_model import verdict_of
from focuscrawl.pages.model import Link, Page
from focuscrawl.semantic import meanings
from focuscrawl.semantic.meanings import Interpreter
from focuscrawl.semantic.network import Network
from focuscrawl.topics.model import Topic
from focuscrawl.topics.reading import Reader
from support.subjects import home, prose
from support.web import page as web_page

SKY, BREAD = Topic("sky", ("comet", "orbit")), Topic("bread", ("dough", "yeast"))


def page(text="", anchors=(), menu=()):
    links = (
        Link(f"http://a.test/{at}", anchor, "", anchor not in menu)
        for at, anchor in enumerate(anchors)
    )
    return Page("http://a.test/", "", text, "en", None, "utf-8", tuple(links))


@pytest.fixture
def reader_of(model):
    def make(*topics):
        reader, interpreter = Reader(topics), Interpreter(topics, str(model))
        return lambda page, links=True: interpreter.add_meanings(page, reader.read(page, links))

    return make


def near(reading, name):
    return [meaning > 0.5 for meaning in reading.links.meanings[name]]


def test_each_topic_finds_its_anchors_in_either_language(reader_of):
    reading = reader_of(SKY, BREAD)(page(anchors=["Nebula", "oven", "星", "news", "", "zzz"]))
    assert near(reading, "sky") == [True, False, True, False, False, False]
    assert near(reading, "bread") == [False, True, False, False, False, False]


def test_a_lead_has_a_meaning_also_when_links_are_not_scored(reader_of):
    matches = reader_of(SKY, BREAD)(page("the galaxy and the nebula"), links=False).matches
    assert matches["sky"].score == 0
    assert matches["sky"].meaning > 0.9
    assert matches["bread"].meaning < 0.1


def test_a_leads_meaning_moves_the_verdict_but_not_past_an_exclusion(reader_of):
    def verdict(topic, text, meant=True):
        reading = reader_of(topic)(page(text))
        match = reading.matches["sky"] if meant else reading.matches["sky"]._replace(meaning=None)
        return verdict_of(topic, match, PageModel().opinion(reading.outline, match))

    near, far = "galaxy nebula planet", "oven crust loaf rye " * 4 + "comet"
    assert verdict(SKY, near).score > 0.4 > verdict(SKY, near, meant=False).score
    assert "meaning" in verdict(SKY, near).reason
    assert verdict(SKY, far).score < verdict(SKY, far, meant=False).score
    assert verdict(replace(SKY, exclude=("oven",)), f"{near} {near} oven").score == 0


def test_what_the_model_cannot_read_is_left_to_the_keywords(reader_of):
    read = reader_of(SKY, Topic("threads", ("线程",)), Topic("by-url", (), examples=("http://a/",)))
    assert read(page("彗核的轨道")).matches["sky"].meaning is None
    reading = read(page("galaxy", ["nebula"]))
    assert list(reading.links.meanings) == ["sky"]
    assert reading.matches["threads"].meaning is None
    assert not reader_of(Topic("threads", ("线程",)))(page("galaxy", ["nebula"])).links.meanings


@pytest.mark.parametrize(
    "topic",
    [
        Topic("t", ("comet", "dough"), weights=(("comet", 9.0),)),
        Topic("t", (), require=(("comet", "orbit"),)),
        Topic("t", (), example_texts=(prose("sky"),)),
        Topic("t", ("comet", "dough"), exclude=("yeast",)),
        Topic("t", ("comet", "dough"), counter_example_texts=(prose("bread"),)),
    ],
)
def test_every_part_of_a_topic_steers_it(reader_of, topic):
    nebula, oven = reader_of(topic)(page(anchors=["nebula", "oven"])).links.meanings["t"]
    assert nebula > oven + 0.2


def test_an_anchor_is_encoded_once_until_it_is_forgotten(reader_of, monkeypatch):
    read, batches, run = reader_of(SKY, BREAD), [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda *it: batches.append(len(it[1])) or run(*it))
    monkeypatch.setattr(meanings, "REMEMBERED_ANCHORS", 3)
    read(page(anchors=["nebula", "oven", "nebula", "rye"]))
    read(page(anchors=["nebula", "crust"]))
    assert near(read(page(anchors=["nebula", "rye"])), "sky") == [True, False]
    assert batches == [3, 1]
    read(page(anchors=["oven"]))
    assert batches == [3, 1, 1]


def test_a_page_of_very_many_links_has_its_main_text_read_first(reader_of, monkeypatch):
    monkeypatch.setattr(meanings, "NEW_ANCHORS", 2)
    read, many = reader_of(SKY), page(anchors=["nebula", "galaxy", "planet"], menu=["nebula"])
    assert near(read(many), "sky") == [False, True, True]
    assert near(read(many), "sky") == [True, True, True]


def test_a_crawl_first_follows_the_anchor_that_means_its_topic(serve, product, model):
    anchors = ["oven", "railway", "cinema", "nebula", "freight", "loaf", "actor"]
    site = serve({"/": home([(f"/{anchor}", anchor) for anchor in anchors]), "*": web_page()})
    flags = ("--keywords", "comet,orbit", "--seeds", site.url(), "--concurrency", 1)
    product.crawl(*flags, "--max-pages", 2, "--semantic", model)
    assert site.pages == ["/", "/nebula"]


def test_without_the_flag_none_of_the_extra_is_loaded(product):
    code = """
import sys
from focuscrawl.runtime.analyst import Analyst, Brief, Task
from focuscrawl.topics.model import Topic
analyst = Analyst(Brief([Topic("sky", ("comet",))], "rjieba", True))
reading = analyst(Task(b"<a href=/a>comet</a>", "http://a.test/", "text/html")).reading
print(reading.links.meanings, {"tokenizers", "huggingface_hub", "safetensors"} & set(sys.modules))
"""
    assert product.finish(product.start("python", "-c", code)).stdout == "{} set()\n"
