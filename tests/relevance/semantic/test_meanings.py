"""Word vectors give anchors and pages a meaning for each topic, with no keyword in them."""

from dataclasses import replace

import numpy as np
import pytest

from focuscrawl.cli.main import parser
from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.page import Page
from focuscrawl.core.topic import Topic
from focuscrawl.errors import CrawlError
from focuscrawl.relevance.pages.classifier import Case
from focuscrawl.relevance.pages.training import fit
from focuscrawl.relevance.reader import TopicReader
from focuscrawl.relevance.reading import slots_of
from focuscrawl.relevance.semantic.models import DEFAULT_MODEL
from focuscrawl.relevance.semantic.space import Space
from focuscrawl.relevance.semantic.vectors import prepare_vectors, read_vectors
from support import tiny_model
from support.subjects import home, prose
from support.web import page

SKY, BREAD = Topic("t", ("comet", "orbit")), Topic("t", ("dough", "yeast"))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A model whose vectors have been made."""
    folder = tmp_path_factory.mktemp("semantic")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        prepare_vectors(model := str(tiny_model.build(folder / "model")))
        yield model


def cosines(model, topic, *terms):
    return Space(model, "rjieba").near(topic).of(np.array(slots_of(terms)))


def test_each_topic_finds_its_words_in_either_language(made):
    terms = ("nebula", "oven", "星", "news", "zzz")
    assert (cosines(made, SKY, *terms) > 0.5).tolist() == [True, False, True, False, False]
    assert (cosines(made, BREAD, *terms) > 0.5).tolist() == [False, True, False, False, False]


def test_what_the_model_cannot_read_is_left_to_the_keywords(made):
    assert not Space(made, "rjieba").near(Topic("t", ("线程",))).cosines.any()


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
def test_every_part_of_a_topic_steers_it(made, topic):
    nebula, oven = cosines(made, topic, "nebula", "oven")
    assert nebula > oven + 0.2


def test_meaning_keeps_pages_that_no_keyword_finds_but_not_past_an_exclusion(made):
    def kept(topic, is_meant):
        texts = [prose(subject, n) for subject in ("sky", "bread", "rail") for n in range(20)]
        pages = (Page("", "", text, "en", None, "utf-8", ()) for text in texts)
        readings = (TopicReader([topic]).read(each, links=False) for each in pages)
        cases = [Case(it.outline, it.matches["t"]) for it in readings]
        more = {"meanings": Space(made, "rjieba").near(topic)} if is_meant else {}
        verdicts = fit(cases, **more).classifier.verdicts(topic, cases)
        return [at for at, verdict in enumerate(verdicts) if verdict.kept]

    star = Topic("t", ("星",))
    assert (kept(star, is_meant=False), kept(star, is_meant=True)) == ([], list(range(20)))
    assert kept(replace(star, exclude=("meteor",)), is_meant=True) == []


def test_a_crawl_first_follows_the_anchor_that_means_its_topic(serve, product, made):
    anchors = ["oven", "railway", "cinema", "nebula", "freight", "loaf", "actor"]
    site = serve({"/": home([(f"/{anchor}", anchor) for anchor in anchors]), "*": page()})
    flags = ("--keywords", "comet,orbit", "--seeds", site.url(), "--concurrency", 1)
    product.crawl(*flags, "--max-pages", 2, "--semantic", made)
    assert site.pages == ["/", "/nebula"]


def test_once_the_vectors_are_made_none_of_the_extra_is_loaded(product, made):
    code = f"""
import sys
from focuscrawl.relevance.semantic.space import Space
Space({made!r}, "rjieba")
print({{"tokenizers", "huggingface_hub", "safetensors"}} & set(sys.modules))
"""
    assert product.finish(product.start("python", "-c", code)).stdout == "set()\n"


def test_a_model_that_is_replaced_is_read_again(model):
    said = []
    assert prepare_vectors(str(model), said.append) == prepare_vectors(str(model), said.append)
    assert len(said) == 1
    (model / "config.json").write_text("{}")
    with pytest.raises(CrawlError, match="its type is None"):
        prepare_vectors(str(model))


def test_damaged_vectors_are_named(tmp_path):
    (tmp_path / "v.npy").write_bytes(b"cut")
    with pytest.raises(CrawlError, match=r"v\.npy: cannot read it .* delete it"):
        read_vectors(tmp_path / "v.npy")


def test_the_flag_alone_picks_a_multilingual_model():
    args = parser().parse_args(["crawl", "--semantic", "--out", "x"])
    assert read_overrides({"semantic": args.semantic}) == {"semantic": DEFAULT_MODEL}
