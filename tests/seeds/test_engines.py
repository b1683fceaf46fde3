import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from focuscrawl.config.seeds import read_list
from focuscrawl.core.topic import Topic
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.errors import CrawlError
from focuscrawl.seeds.engines import Engine, described, searxng
from focuscrawl.seeds.queries import MOST_QUERIES, queries_for
from focuscrawl.seeds.results import Result, fused, read_results, seed_line

HOME = "http://engine.test/"


def description(inside):
    namespace = "http://a9.com/-/spec/opensearch/1.1/"
    return f'<OpenSearchDescription xmlns="{namespace}">{inside}</OpenSearchDescription>'.encode()


def test_queries_keep_scripts_apart_and_put_heavy_keywords_first():
    topic = Topic("t", ("线程", "互斥", "mutex", "race condition"), weights=(("互斥", 2.0),))
    assert queries_for(topic) == [
        "互斥 线程", 'mutex "race condition"', "互斥", "mutex", "线程", '"race condition"',
    ]  # fmt: skip
    assert len(queries_for(Topic("t", tuple("abcdefghijk")))) == MOST_QUERIES


def test_every_query_has_a_word_of_each_required_group():
    require = (("新能源汽车", "electric vehicle"), ("政策", "subsidy"))
    assert queries_for(Topic("t", ("battery",), require=require)) == [
        'battery "electric vehicle" subsidy',
        "新能源汽车 政策",
    ]


@pytest.mark.parametrize("path", ["sx", "sx/", "sx/search"])
def test_searxng_is_asked_for_json_with_the_users_parameters(path):
    url = searxng(f"{HOME}{path}?categories=news&q=old").url("a&b 茶", 1, 20)
    assert url == f"{HOME}sx/search?q=a%26b%20%E8%8C%B6&pageno=2&format=json&categories=news"


def test_a_description_gives_its_feed_template_offsets_and_encoding():
    document = description("""<InputEncoding>GBK</InputEncoding>
        <Url type="text/html" template="/html?q={searchTerms}"/>
        <Url type="application/rss+xml" rel="suggestions" template="/hint?q={searchTerms}"/>
        <Url type="application/rss+xml" indexOffset="0"
             template="/rss?q={searchTerms}&amp;i={startIndex?}&amp;b={geo:box?}"/>""")
    assert described(document, HOME).url("茶", 1, 7) == f"{HOME}rss?q=%B2%E8&i=7&b="


def test_searxngs_own_description_leads_to_its_json():
    document = description("<LongName>SearXNG metasearch</LongName>")
    assert described(document, f"{HOME}opensearch.xml") == searxng(HOME)


def test_an_engine_that_cannot_be_used_says_why():
    with pytest.raises(CrawlError, match="no results as RSS or Atom"):
        described(description('<Url type="text/html" template="/?q={searchTerms}"/>'), HOME)
    with pytest.raises(CrawlError, match="key"):
        Engine(HOME + "?q={searchTerms}&k={key}").url("a", 0, 0)


@pytest.mark.parametrize(
    "body",
    [
        '{"results": [7, {"url": null}, {"url": "ftp://a/"}, {"url": "/1#x", "title": "茶"}]}',
        "<rss><channel><link>/home</link><item><title>茶</title><link> /1 </link></item>"
        "<item><title>none</title></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>茶</title>'
        '<link rel="edit" href="/edit"/><link href="/1"/></entry></feed>',
    ],
)
def test_json_rss_and_atom(body):
    assert read_results(body.encode(), HOME) == [Result(f"{HOME}1", "茶")]


@pytest.mark.parametrize("body", [b"", b"<html/>", b"[]", b'{"results": 1}', b"\xff", b"[" * 9999])
def test_other_answers_are_errors(body):
    with pytest.raises(CrawlError, match="not SearXNG's JSON, RSS or Atom"):
        read_results(body, HOME)


def test_agreement_beats_one_first_place_and_repeats_count_once():
    rankings = [[Result(HOME + name, "") for name in names] for names in ("aaaxb", "cb", "dby")]
    assert "".join(result.url[-1] for result in fused(rankings)) == "bacdxy"


PIECES = st.lists(st.sampled_from([*",;|'\"()[]?/#\n\t，a", "http://b.test/", "b.com", "url"]))


@settings(deadline=None)
@given(PIECES.map("".join), PIECES.map("".join))
@example("x,http://b.test/", "a,http://b.test/\nhttp://b.test/")
def test_a_seed_list_reads_back_one_url_whatever_the_engine_sent(tmp_path_factory, path, title):
    line = seed_line(Result(normalize(f"{HOME}{path}"), title), 0.5)
    file = tmp_path_factory.getbasetemp() / "seeds.txt"
    file.write_text(f"{line}\n", encoding="utf-8")
    assert read_list(file) == [line.split()[0]]


def test_ordinary_urls_are_listed_as_they_are():
    for url in (f"{HOME}wiki/Tea_(drink)", f"{HOME}map?at=1,2"):
        assert seed_line(Result(url, "Tea"), 0.5) == f"{url}  # 0.50 Tea"
