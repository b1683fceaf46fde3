import pytest

from focuscrawl.core.limits import MAX_CONTEXT_LENGTH
from focuscrawl.extract.analyze import analyze

SITE = "http://site.test"
FILLER = "The ferry crosses the strait twice a day and carries mail to the outer islands. "


def links(html, url=f"{SITE}/dir/page.html"):
    return analyze(html.encode(), url).links


def paths(html):
    return [link.url.removeprefix(SITE) for link in links(html)]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<A HREF=one>1</A><a href=' ../two\n'>2</a>", ["/dir/one", "/two"]),
        ("<a href=x>x</a><base target=_top><base href=/b/><base href=/c/>", ["/b/x"]),
        ("<base href='http://['><a href=x>x</a>", ["/dir/x"]),
        ("<map><area href=/north alt=North></map><iframe src=/in></iframe>", ["/north", "/in"]),
        ("<frameset><frame src=/left><frame src=/right></frameset>", ["/left", "/right"]),
        ("<p>end</p></body></html><a href=/late>late</a>", ["/late"]),
        ("<a href='/q?x=1&sect=2&amp;not=3'>q</a>", ["/q?x=1&sect=2&not=3"]),
        ("<a title='a > b' data-href=/no href=/yes>x</a>", ["/yes"]),
        ("<a href=/one>1<a href=/two>2", ["/one", "/two"]),
        ("<p a<b=1><a href=/one>1</a>", ["/one"]),
        ("<noscript><a href=/plain>plain</a></noscript>", ["/plain"]),
        ("<div hidden><a href=/menu>menu</a></div>", ["/menu"]),
        ("<!-- <a href=/no>x</a> --><script>'<a href=/no>'</script><textarea><a href=/no>", []),
        ("<a href=#top>a</a><a href=''>b</a><a href=page.html>c</a><a name=x>d</a>", []),
        ("<a href=tel:1>a</a><a href='javascript:go()'>b</a><a href=file:///x>c</a>", []),
        ("<meta http-equiv=Refresh content=\"0; URL='/new'\">", ["/new"]),
        ("<meta http-equiv=refresh content='5,next'>", ["/dir/next"]),
        ("<meta http-equiv=refresh content=300>", []),
        ("<script>window.location.href = '/moved';</script>", ["/moved"]),
        ('<script>top.location.assign("\\/moved")</script>', ["/moved"]),
        ("<a href=\"javascript:window.open('/pop', 'w')\">x</a>", ["/pop"]),
        ("<a href=//例子.test/>x</a>", ["http://xn--fsqu00a.test/"]),
        ("<script>location.href = '/item/' + id</script>", []),
        ("<script>var location = 'Oslo'; shop.location = 'Bergen'</script>", []),
        ("<script>if (location.href == '/here') stop()</script>", []),
    ],
)
def test_links_are_found_as_a_browser_finds_them(html, expected):
    assert paths(html) == expected


def test_a_saved_file_has_only_absolute_links():
    html = "<a href=near.html>a</a><a href=//far.test/>b</a><a href=http://far.test/x>c</a>"
    assert [link.url for link in links(html, "file:///saved.html")] == ["http://far.test/x"]


def test_a_query_is_sent_in_the_encoding_of_the_page():
    page = analyze("<a href=/s?w=天气>查询</a>".encode("gbk"), SITE, "text/html; charset=gbk")
    assert page.links[0].url == f"{SITE}/s?w=%CC%EC%C6%F8"


@pytest.mark.parametrize(
    ("html", "anchor"),
    [
        ("<a href=/x title=no> Tide <b>tab</b>les\n<img alt=no></a>", "Tide tables"),
        ("<a href=/x title=no><img alt='Harbour map'></a>", "Harbour map"),
        ("<a href=/x title='R&amp;D'><img></a>", "R&D"),
        ("<a href=/x><h3>Tides</h3><p>For May</p></a>", "Tides For May"),
        ("<a href=/x><span class=sr-only>Next</span></a>", "Next"),
        ("<a href=/x>Tides</a> <a href=/x#may>May</a> <a href=/x>Tides</a>", "Tides May"),
    ],
)
def test_anchor(html, anchor):
    assert [link.anchor for link in links(html)] == [anchor]


def test_context_is_the_words_around_the_anchor():
    (link,) = links(f"<p>{FILLER * 5}Ask the <a href=/x>pilot</a> first. {FILLER * 5}</p>")
    assert "Ask the pilot first." in link.context
    assert 100 < len(link.context) <= MAX_CONTEXT_LENGTH
    assert set(link.context.split()) <= {*FILLER.split(), "Ask", "pilot", "first."}


def test_context_stays_within_its_row_or_item():
    found = links(
        "<table><tr><td><div><a href=/1>lock</a></div><td>waits<tr><td><a href=/2>free</a><td>ends"
        "</table><ul><li><a href=/3>雨</a>的成因<li>别的</ul>"
    )
    assert [link.context for link in found] == ["lock waits", "free ends", "雨的成因"]


def test_links_know_whether_they_are_in_the_main_text():
    found = links(
        "<nav><a href=/home>Home</a> <a href=/both>Boats</a></nav>"
        f"<article><p>{FILLER * 3}<a href=/both>Ferries</a> sail.</p><p>{FILLER * 2}</p>"
        "<ul><li><a href=/also>Beacons</a></ul></article><footer><a href=/law>Terms</a></footer>"
    )
    assert [link.in_main_text for link in found] == [False, True, True, False]
    assert "Ferries sail." in found[1].context


def test_nofollow_bars_a_sites_own_page_and_only_demotes_anothers():
    found = links(
        f"<p>{FILLER * 3}<a rel=NoFollow href=/sort>a</a>"
        "<a rel='ugc nofollow' href=//far.test>b</a>"
        "<a rel=nofollow href=/both>c</a> <a href=/both>d</a></p>"
    )
    assert [(link.anchor, link.in_main_text) for link in found] == [("b", False), ("d", True)]
