import gzip

import pytest

from focuscrawl.core.limits import MAX_UNPACKED
from focuscrawl.extract import listings
from focuscrawl.extract.analyze import analyze
from focuscrawl.fetch.robots import sitemaps_in
from focuscrawl.middlewares.robots import robots_text

SITE = "http://site.test"


def urlset(*paths):
    return f"<urlset>{''.join(f'<url><loc>{SITE}{path}</loc></url>' for path in paths)}</urlset>"


def read(body, declared=""):
    return analyze(body if isinstance(body, bytes) else body.encode(), f"{SITE}/map", declared)


def paths(page):
    return [link.url.removeprefix(SITE) for link in page.links]


@pytest.mark.parametrize("declared", ["text/xml", "text/html", "text/plain", "application/gzip"])
@pytest.mark.parametrize(
    "body",
    [
        f'\n\n<?xml version="1.0"?><!-- made today -->{urlset("/a", "/b?x&y=1")}',
        f"<br /><b>Warning</b>: on line 3<?xml version='1.0'?>{urlset('/a', '/b?x&amp;y=1')}",
        urlset("/a", "/b?x&#38;y=1", "/a").encode("utf-16"),
        urlset("/a", "/b?x&y=1", "/cut-short")[:-26],
        gzip.compress(urlset("/a", "/b?x&y=1").encode()),
        gzip.compress(f"{SITE}/a\n".encode()) + gzip.compress(f"{SITE}/b?x&y=1".encode()),
        f"\ufeff{SITE}/a\r\n\r\n{SITE}/b?x&y=1\r\n",
        "<s:urlset><s:url><image:image><image:loc>/no.png</image:loc></image:image>"
        "<s:loc>\n /a </s:loc></s:url><!-- <s:url><s:loc>/no</s:loc></s:url> -->"
        "<s:url><s:loc><![CDATA[/b?x&y=1]]></s:loc></s:url></s:urlset>",
    ],
    ids=["blank lines", "warning", "utf-16", "cut", "gzip", "gzip text", "text", "prefixes"],
)
def test_a_sitemap_in_any_form(body, declared):
    page = read(body, declared)
    assert (page.kind, page.text, paths(page)) == ("sitemap", "", ["/a", "/b?x&y=1"])


def test_an_index_lists_sitemaps():
    page = read("<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>")
    assert (page.kind, page.links, page.listings) == ("sitemap", (), (f"{SITE}/1.xml.gz",))


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><title>港口</title><link>/</link><image><url>/logo</url><title>标志</title>"
        "</image><item><title>潮汐</title><link>/n/1</link>"
        "<description><![CDATA[<p>五月的<b></b>潮位</p>]]></description></item></channel></rss>",
        "<rss><channel><title>港口</title><item><title>潮汐</title><guid>http://site.test/n/1</guid>"
        "<description>&lt;p&gt;五月的&amp;nbsp;潮位</description></item>"
        '<item><guid isPermaLink="false">http://site.test/?p=2</guid></item></channel></rss>',
        '<rdf:RDF><channel><title>港口</title></channel><item rdf:about="/n/1"><title>潮汐</title>'
        "<description>五月的 潮位</description></item></rdf:RDF>",
        '<feed xml:base="/n/"><title>港口</title><entry><source><title>别处</title>'
        '<link href="/no"/></source><link rel="edit" href="/no"/><link href="1"/>'
        "<title>潮汐</title>"
        '<content type="xhtml"><div>五月的<br/>潮位</div></content></entry></feed>',
    ],
    ids=["rss", "guid", "rdf", "atom"],
)
def test_a_feed(feed):
    page = read(f'<?xml version="1.0" encoding="gb2312"?>{feed}'.encode("gbk"), "text/xml")
    assert (page.kind, page.title) == ("feed", "港口")
    assert page.links == ((f"{SITE}/n/1", "潮汐", "五月的 潮位", True),)


def test_a_feed_names_its_older_pages():
    entry = '<entry><link rel="next" href="/no"/><link href="/post"/></entry>'
    page = read(f'<feed><link rel="self" href="/f"/><link rel="next" href="/f?p=2"/>{entry}</feed>')
    assert [url.split("/", 3)[3] for url in (*page.listings, *(it.url for it in page.links))] == [
        "f?p=2",
        "post",
    ]


def test_entities_are_neither_fetched_nor_expanded(tmp_path):
    (tmp_path / "word").write_text("secret")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    dtd = f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{laughs}<!ENTITY file SYSTEM "{tmp_path}/word">]>'
    assert paths(read(dtd + urlset("/&e12;", "/&file;", "/a"))) == ["/a"]


def test_entries_past_the_limit_are_left_out(monkeypatch):
    monkeypatch.setattr(listings, "MAX_ENTRIES", 2)
    page = read(urlset("/1", "/2", "/3"))
    assert (paths(page), page.cut) == (["/1", "/2"], "more than 2 entries")


def test_a_gzip_bomb_is_cut():
    page = read(gzip.compress(urlset("/a").encode()) + gzip.compress(b" " * 2**20) * 1000)
    assert (paths(page), page.cut) == (["/a"], f"more than {MAX_UNPACKED:,} bytes when unpacked")


def test_a_page_announces_feeds_and_sitemaps():
    page = read(
        "<link rel=stylesheet href=/a.css><link rel=alternate hreflang=zh href=/zh>"
        "<link rel=Alternate type=application/rss+xml href=/rss><link rel=sitemap href=/map.xml>"
    )
    assert (page.kind, page.listings) == ("html", (f"{SITE}/rss", f"{SITE}/map.xml"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_robots_txt_names_sitemaps(encoding):
    body = f"SITEMAP:{SITE}/a # 站点地图\rUser-agent: x\n# Sitemap: /no\nsitemap : /地图\nSitemap:"
    found = sitemaps_in(robots_text(body.encode(encoding)), f"{SITE}/robots.txt")
    assert found == [f"{SITE}/a", f"{SITE}/%E5%9C%B0%E5%9B%BE"]
