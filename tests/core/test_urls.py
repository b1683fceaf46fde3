import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.core.limits import MAX_URL_LENGTH
from focuscrawl.core.urls.canonical import Resolver, host_of, normalize, origin_of, url_key
from support.shared import SHARED, needs_shared

BASE = "http://site.test/a/b.html?x=/1"
PIECES = [*"ab/./\\?#%:@~ \t-,(é中\ud800", "..", "%2e", "%41", "//", "http:", "https://"]
PIECES += ["../", "../", "http://a.test", "http://a.test/", "xn--", "1", "?a=b", "'"]
hrefs = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
seeded = settings(derandomize=True, max_examples=1000, deadline=None, database=None)


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("HTTP://Site.TEST:80/x/../y#top", "http://site.test/y"),
        ("https://me:secret@site.test/@you", "https://site.test/@you"),
        ("http://例子.test/", "http://xn--fsqu00a.test/"),
        ("mailto:me@site.test", None),
        ("file:///notes.html", None),
        ("relative.html", None),
        ("#top", None),
    ],
)
def test_normalize(href, expected):
    assert normalize(href) == expected


def test_parts_of_a_url():
    assert origin_of("https://a.test:8443/x?y") == "https://a.test:8443"
    assert host_of("http://a.test.:81/x") == "a.test"
    assert host_of("http://[::1]:81/x") == "::1"


def test_spellings_share_a_key_but_an_escaped_slash_is_not_a_slash():
    assert url_key("http://a.test/%7eme/%e4") == url_key("http://a.test/~me/%E4")
    assert url_key("http://a.test/a%2Fb") != url_key("http://a.test/a/b")


@pytest.mark.parametrize(
    ("path", "plain"),
    [
        ("/a;JSESSIONID=0A1B.n1?id=7", "/a?id=7"),
        ("/a?PHPSESSID=x&id=7&utm_source=mail", "/a?id=7"),
        (f"/a?sid={'0f' * 16}", "/a"),
        (f"/show.php?s={'0f' * 16}&t=1", "/show.php?t=1"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/a.aspx"),
        ("/a?spm=1.2.3&from=timeline&fbclid=x", "/a"),
    ],
)
def test_sessions_and_tracking_make_no_new_page(path, plain):
    assert url_key(f"http://a.test{path}") == url_key(f"http://a.test{plain}")


@pytest.mark.parametrize("query", ["sid=7", "session=2024", "session_id=12", "from=20", "ref=v2"])
def test_a_parameter_that_may_pick_content_counts(query):
    assert url_key(f"http://a.test/a?{query}") != url_key("http://a.test/a")


@seeded
@given(hrefs, st.sampled_from(["utm_medium=a", "gclid=1", "jsessionid=F0"]))
def test_tracking_never_changes_the_key(href, tracking):
    if url := normalize(href, BASE):
        assert url_key(f"{url}{'&' if '?' in url else '?'}{tracking}") == url_key(url)


@pytest.mark.parametrize(
    ("encoding", "query"),
    [
        ("utf-8", "%E6%B1%89"),
        ("utf-16le", "%E6%B1%89"),
        ("gb18030", "%BA%BA"),
        ("windows-1252", "%26%2327721%3B"),
    ],
)
def test_only_the_query_follows_the_encoding_of_the_page(encoding, query):
    url = Resolver(BASE, encoding).resolve("/汉?q=汉#汉")
    assert url == f"http://site.test/%E6%B1%89?q={query}"


def test_an_overlong_url_is_left_out():
    resolver = Resolver(BASE)
    assert resolver.resolve("x" * MAX_URL_LENGTH) is None
    assert resolver.resolve("?" + "汉" * (MAX_URL_LENGTH // 4)) is None


@seeded
@given(hrefs)
def test_the_resolver_agrees_with_the_full_parser(href):
    assert Resolver(BASE).resolve(href) == normalize(href, BASE)


@seeded
@given(hrefs)
def test_a_normalised_url_stays_as_it_is(href):
    if url := normalize(href, BASE):
        assert normalize(url) == url
        assert url.isascii()
        assert url.startswith(origin_of(url) + "/")


@needs_shared
def test_the_web_platform_url_suite():
    cases = json.loads((SHARED / "suites/url/urltestdata.json").read_text(encoding="utf-8"))
    web = [c for c in cases if isinstance(c, dict) and c.get("protocol") in ("http:", "https:")]
    failures = [c for c in cases if isinstance(c, dict) and c.get("failure")]
    for case in web:
        query = case["href"].partition("#")[0].partition("?")
        expected = f"{case['protocol']}//{case['host']}{case['pathname']}{query[1]}{query[2]}"
        assert normalize(case["input"], case["base"]) == expected
        assert Resolver(normalize(case["base"] or "")).resolve(case["input"]) == expected
    for case in failures:
        assert normalize(case["input"], case["base"]) is None
    assert len(web) + len(failures) >= 442
