import pickle
import subprocess
import sys

import pytest

from focuscrawl.core.page import Link, Page
from focuscrawl.core.topic import DEFAULT_THRESHOLD, Topic
from focuscrawl.relevance.reader import TopicReader
from focuscrawl.relevance.text.background import RAREST, load_idf
from support.judging import judge

SKY = (
    "A comet is an icy body on a long orbit around the Sun. When a comet passes a planet, its "
    "path bends. A small telescope shows the tail, which points away from our star."
)
SKY_ZH = "彗星是绕太阳运行的冰质天体。彗星经过行星时，轨道会改变。用小型望远镜就能看到彗星的尾巴。"
BREAD = (
    "Mix flour, water, salt and yeast, then knead the dough until it is smooth. Let it rise "
    "overnight, shape the loaf, and bake it in a hot oven until the crust is brown. "
)
ENGLISH = ("comet", "planet", "star", "galaxy", "orbit", "telescope", "solar system", "astronomy")
CHINESE = ("彗星", "行星", "恒星", "星系", "轨道", "望远镜", "太阳系", "天文")


def page(text, title="", links=()):
    return Page("https://example.org/", title, text, None, None, "utf-8", tuple(links))


def verdict(keywords, text, title="", threshold=None):
    topics = [Topic("sky", tuple(keywords), threshold=threshold)]
    return judge(page(text, title), *topics)["sky"]


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("size", [1, 8])
@pytest.mark.parametrize(("keywords", "text"), [(ENGLISH, SKY), (CHINESE, SKY_ZH)])
def test_the_default_threshold_suits_any_size_of_topic_and_page(keywords, text, size, repeats):
    result = verdict(keywords[:size], text * repeats)
    assert result.threshold == DEFAULT_THRESHOLD
    assert result.kept
    assert result.score <= 1


@pytest.mark.parametrize("size", [1, 8])
def test_a_passing_mention_is_not_enough(size):
    result = verdict(ENGLISH[:size], BREAD * 10 + "Serve it at the Comet cafe.", "Bread")
    assert result.score > 0
    assert not result.kept


@pytest.mark.parametrize("text", [BREAD, "", "。。。"])
def test_a_page_without_keywords_scores_zero(text):
    result = verdict(ENGLISH, text)
    assert (result.score, str(result.reason)) == (0, "no keyword")


@pytest.mark.parametrize(("keywords", "text"), [(ENGLISH, SKY), (CHINESE, SKY_ZH)])
def test_a_second_language_costs_nothing(keywords, text):
    assert verdict(ENGLISH + CHINESE, text).score == pytest.approx(verdict(keywords, text).score)


def test_the_title_counts_for_more_than_the_text():
    assert verdict(["comet"], BREAD, "Comet").score > verdict(["comet"], BREAD + "Comet").score


def test_a_rare_keyword_counts_for_more_than_a_common_one():
    keywords = ["comet", "time"]
    assert verdict(keywords, BREAD + "comet").score > verdict(keywords, BREAD + "time").score


def test_the_reason_names_keywords_as_written_strongest_first():
    assert str(verdict(["Stars", "Comets", "galaxy"], SKY).reason) == "matches Comets, Stars"
    assert str(verdict(ENGLISH, " ".join(ENGLISH)).reason).endswith(" and 3 more")


def test_a_topic_may_set_its_own_threshold():
    assert not verdict(ENGLISH, SKY, threshold=0.99).kept
    assert verdict(ENGLISH, BREAD, threshold=0).kept


def test_keywords_without_letters_match_nothing():
    assert verdict(["", "?!", "--"], SKY + " ?! --").score == 0


def test_each_topic_has_its_own_verdict():
    topics = [Topic("sky", ENGLISH), Topic("baking", ("dough", "oven"))]
    verdicts = judge(page(BREAD), *topics)
    assert {name: v.kept for name, v in verdicts.items()} == {"sky": False, "baking": True}


def test_links_are_read_only_on_request_and_take_few_bytes():
    links = [Link(f"https://example.org/{n}", "next", "", True) for n in range(500)]
    links[7] = Link("https://example.org/c", "comets", "", True)
    reader = TopicReader([Topic("sky", ENGLISH)])
    assert reader.read(page(SKY, links=links), links=False).links is None
    reading = reader.read(page(SKY, links=links), links=True)
    assert list(reading.links.matches["sky"]) == [7]
    assert pickle.loads(pickle.dumps(reading)) == reading
    assert len(pickle.dumps(reading)) < 40 * len(links)


def test_the_background_knows_both_languages():
    idf = load_idf()
    assert 0 < idf["time"] < idf["planet"] < idf["comet"] < RAREST
    assert 0 < idf["时间"] < idf["行星"] < RAREST


def test_judging_and_ranking_import_no_dictionary():
    code = "import sys, focuscrawl.relevance.links.best_first; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "focuscrawl.relevance.reading" in modules
    assert not {"jieba", "rjieba", "opencc", "Stemmer"} & set(modules)
