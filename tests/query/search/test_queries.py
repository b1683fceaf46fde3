"""What a query finds."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.topic import Topic
from focuscrawl.query.search.model import QueryError
from support.searching import Library


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("corpus") / "crawl")
    synonyms = (("条件变量", "condition variable"), ("semaphore", "信号量"))
    library.set_topics(Topic("threads", ("mutex",), synonyms=synonyms), Topic("food", ("bread",)))
    english = {"language": "en", "topics": ["threads"]}
    chinese = {"language": "zh", "topics": ["threads"], "host": "docs.b.test"}
    library.add("a", "A mutex guards shared data.", "Locks", published="2023-12-31", **english)
    library.add("b", "Data is shared by threads in C++.", "Mutex", **english)
    library.add("c", "Wait on a condition variable.", published="2024-01-01T08:00:00Z", **english)
    library.add("d", "A variable condition of café bread, in C.", host="ab.test", topics=["food"])
    library.add(
        "s", "线程用互斥锁保护条件变量。软件 std::lock_guard", published="2024-06-01", **chinese
    )
    library.add("t", "這個軟體的條件變量與信號量很難懂。", **chinese)
    library.add("u", "互相排斥，条件。变量是锁", "软体动物", **chinese)
    yield library
    library.close()


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("MUTEX", "a b"),
        ("mutex guard", "a"),
        ("mutex AND thread", "b"),
        ("guards OR bread", "a d s"),
        ("mutex NOT guards", "b"),
        ("mutex -guards", "b"),
        ("NOT (mutex OR language:zh)", "c d"),
        ("(wait OR bread) variable", "c d"),
        ("wait variable OR threads", "b c"),
        ('"shared data"', "a"),
        ("“shared data”", "a"),
        ("mutax", ""),
        ("mutax~1", "a b"),
        ("mytax~1", ""),
        ("mytax~2", "a b"),
        ("conditoin~", "c d"),
        ("title:mutex", "b"),
        ("cafe", "d"),
        ("ｍｕｔｅｘ", "a b"),
        ("c++", "b"),
        ("c", "d"),
        ("std::lock_guard", "s"),
        ("互斥", "s"),
        ("斥锁", "s"),
        ("锁", "s u"),
        ('"条件变量"', "s t"),
        ('"條件變量"', "s t"),
        ("线程的互斥", "s"),
        ('"软件 std"', "s"),
        ("软件", "s t"),
        ("", "a b c d s t u"),
        ("topic:food", "d"),
        ("site:b.test", "s t u"),
        ("site:https://DOCS.b.test/x 锁", "s u"),
        ("language:en-GB", "a b c"),
        ("after:2024", "c s"),
        ("before:2024-01-01", "a"),
        ("year:2024 -language:zh", "c"),
        ("kind:record", ""),
    ],
)
def test_a_query_finds(corpus, query, names):
    assert corpus.found(query) == names


def test_both_scripts_find_the_same_pages(corpus):
    assert corpus.found("條件變量") == corpus.found("条件变量") == "c s t u"


def test_synonyms_widen_across_languages_but_not_in_quotes(corpus):
    assert corpus.found("semaphores") == "t"
    assert corpus.index.search("semaphores").widened == ["信号量"]
    assert corpus.found("condition variable") == "c d s t"
    assert corpus.found('"condition variable"') == "c"


def test_a_title_weighs_more_than_the_text(library):
    library.add("text", "kiwi kiwi", "plum")
    library.add("title", "plum plum", "kiwi")
    assert library.ranked("kiwi") == ["title", "text"]
    assert library.ranked("plum") == ["text", "title"]


def test_the_values_of_one_filter_are_alternatives(corpus):
    assert corpus.found("", {"site": ["ab.test", "b.test"]}) == "d s t u"
    assert corpus.found("", {"site": ["ab.test", "b.test"], "topic": "food", "year": []}) == "d"
    assert corpus.found("-mutex", {"language": "en"}) == "c"


def test_facets_count_all_matches_and_not_only_those_shown(corpus):
    assert corpus.index.search("-bread", limit=1, facets=True).facets == {
        "topic": [("threads", 6)],
        "site": [("a.test", 3), ("docs.b.test", 3)],
        "language": [("en", 3), ("zh", 3)],
        "year": [("2024", 2), ("2023", 1)],
        "kind": [("page", 6)],
    }


@pytest.mark.parametrize("query", ["", "orchard"])
def test_paging_gives_each_hit_once(library, query):
    for first in (0, 10, 20):  # several segments, and equal scores
        library.fill(10, first)
        library.found("")
    pages = [library.ranked(query, limit=7, offset=offset) for offset in range(0, 42, 7)]
    assert [name for page in pages for name in page] == library.ranked(query)
    assert list(map(len, pages)) == [7, 7, 7, 7, 2, 0]
    assert library.ranked(query, limit=10**30, offset=10**30) == []
    assert library.index.search(query, limit=0).total == 30


def test_with_no_word_the_newest_come_first(corpus):
    assert corpus.ranked("language:en") == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('a "b c', "quotation mark at character 3 is never closed"),
        ("(a OR b", "( at character 1 is never closed"),
        ("a) b", ") at character 2 has no ("),
        ("a AND", "AND needs a word after it"),
        ("OR a", "OR needs a word before it"),
        ("mutex~5", "~ takes 1 or 2"),
        ("互斥~1", "one word in letters"),
        ("???", "no letter or digit"),
        ("site:", "needs one value"),
        ("after:2024-13-01", "is not a date"),
        ("topic:thread", "did you mean threads"),
        ("language:Chinese", "such as zh or en"),
        ("(" * 50 + "a" + ")" * 50, "nested"),
        ("a " * 600, "longer than"),
    ],
)
def test_a_malformed_query_is_explained(corpus, query, message):
    with pytest.raises(QueryError) as error:
        corpus.index.search(query)
    assert message in str(error.value)


def test_an_unknown_filter_is_explained(corpus):
    with pytest.raises(QueryError, match="did you mean site"):
        corpus.index.search("a", {"sight": "a.test"})


PARTS = [
    *'()"-~ :*\\+#锁互\0\udcff²',
    "OR ",
    "NOT ",
    "mutex",
    "c++",
    "title:",
    "site:",
    "after:",
    "~2",
]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=7).map("".join))
def test_any_query_is_answered_or_explained_and_harms_no_index(corpus, query):
    corpus.index.search("")
    bookmark = (corpus.path / "search-index/bookmark.json").read_text()
    with suppress(QueryError):
        results = corpus.index.search(query, groups=True)
        assert len(results.hits) == results.total
    assert (corpus.path / "search-index/bookmark.json").read_text() == bookmark


def test_a_phrase_that_is_too_broad_is_not_taken_for_damage(library):
    firsts = "甲乙丙丁戊己庚辛"
    pairs = (first + chr(code) for first in firsts for code in range(0x4E00, 0x5E00))
    library.add("a", " ".join(pairs))
    with pytest.raises(QueryError, match="too many lone"):
        library.index.search(f'"{" ".join(firsts)}"')
