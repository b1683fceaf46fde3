import json

import pytest

from focuscrawl.config.options import Options
from focuscrawl.config.overrides import check, from_json, merge, read_overrides, seeds_of, to_json
from focuscrawl.core.topic import Topic
from focuscrawl.errors import CrawlError

TOPIC = Topic("threads", ("线程",), ("http://a.test/",), 0.3)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("max-pages", " 300 ", 300),
        ("max_pages", "３００", 300),
        ("max_pages", "none", None),
        ("delay", 0, 0.0),
        ("max_size", "10MiB", 10 * 2**20),
        ("bandwidth", "1.5 kB", 1500),
        ("strategy", "BFS", "bfs"),
        ("keywords", "线程，互斥、 a   b;线程,", ("线程", "互斥", "a b")),
        ("keywords", ["a", "b"], ("a", "b")),
        ("networks", "127.0.0.5/8, ::1", ("127.0.0.0/8", "::1/128")),
        ("allow", ["gov.cn,edu.cn", "gov.cn"], ("gov.cn", "edu.cn")),
        ("deny", "NONE", ()),
    ],
)
def test_a_typed_value_is_read(name, typed, value):
    assert read_overrides({name: typed}) == {name.replace("-", "_"): value}


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("max_page", "1", "unknown option --max-page; did you mean --max-pages"),
        ("max_pages", "-1", "--max-pages '-1': expected a whole number"),
        ("max_pages", "1.000", "whole number"),
        ("max_pages", "9" * 30, "at most"),
        ("per_host", "0", "1 or more"),
        ("delay", "nan", "seconds"),
        ("delay", "0,5", "seconds"),
        ("delay", " ", "needs a value"),
        ("timeout", "0", "above 0"),
        ("threshold", "30", "from 0 to 1"),
        ("bloom_error", "0", "small fraction"),
        ("max_size", "ten", "a size"),
        ("scope", "all", "one of web, seeds"),
        ("keywords", "，?", "expected keywords"),
        ("keywords", "\udcff", "UTF-8"),
        ("networks", "intranet", "addresses or networks"),
        ("contact", "a\r\nb", "one line"),
        ("deny", "[a", "regular expression"),
        ("topic", "~no-such-user/a.toml", "cannot read it"),
    ],
)
def test_a_wrong_value_gets_one_line(name, typed, message):
    with pytest.raises(CrawlError, match=message) as caught:
        read_overrides({name: typed})
    assert "\n" not in str(caught.value)


def test_given_options_replace_saved_ones_and_leave_the_rest():
    given = {"max_pages": None, "deny": ("b.cn",), "out": "here", "seeds": ("http://a.test/",)}
    saved = {"max_pages": 5, "deny": ("a.cn",), "topic": (TOPIC,)}
    assert merge(saved, given) == {"max_pages": None, "deny": ("b.cn",), "topic": (TOPIC,)}


def test_keywords_and_topic_files_replace_each_other():
    assert merge({"topic": (TOPIC,)}, {"keywords": ("a",)}) == {"keywords": ("a",)}
    assert merge({"keywords": ("a",)}, {"topic": (TOPIC,)}) == {"topic": (TOPIC,)}


def test_saved_options_come_back_equal():
    given = {"topic": (TOPIC,), "allow": ("gov.cn",), "max_pages": None, "delay": 0.5}
    assert from_json(json.loads(json.dumps(to_json(given)))) == given


def test_seeds_are_added_to_the_topics_own():
    given = {"topic": (TOPIC,), "seeds": ("http://b.test/", "http://a.test/")}
    assert seeds_of(given) == ["http://a.test/", "http://b.test/"]


def test_defaults_that_depend_on_other_options():
    options = Options(topic=(TOPIC,), keywords=("a",), threshold=0.5)
    assert [topic.threshold for topic in options.topics] == [0.3, 0.5]
    assert (options.order, Options().order) == ("learned", "bfs")


def test_options_that_do_not_fit_together_are_refused():
    with pytest.raises(CrawlError, match="two topics are named 'threads'"):
        check(Options(topic=(TOPIC, TOPIC)))
    with pytest.raises(CrawlError, match="needs a topic"):
        check(Options(strategy="best-first"))
