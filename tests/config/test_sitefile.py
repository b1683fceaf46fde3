import json
import re
from dataclasses import asdict

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from focuscrawl.config.options import Options
from focuscrawl.config.overrides import check, read_overrides
from focuscrawl.config.sitefile.reader import load_site, read_site
from focuscrawl.core.site import Action, Selector, Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.extraction import try_out
from focuscrawl.extract.records.lookup import Sites
from support.sitefiles import EXAMPLES, site_from

FULL = """name = "公告栏"
seeds = [
  "https://example.org/公告/",
  "https://example.org/2",
]
delay = 2.5
encoding = "GBK"
recrawl = "6h"
headers = { X-Key = "${KEY}" }
cookies = { id = "${ID?}", lang = "zh" }
actions = [{ wait = ".list" }, { wait = 2 }, { scroll = 3 }, { click = "//button[.='更多']" }]
next_page = { parameter = "p", total = { css = ".pages", regex = '共(\\d+)页' } }
[[records]]
name = "first"
[records.fields]
title = "h1"
[[records]]
each = "tr"
key = "title"
[records.fields]
title = { css = "td", regex = "第.+号" }
"标签" = { css = "i", many = true, default = ["无"] }
"""


def test_a_site_is_read_and_passes_through_json(tmp_path):
    site = site_from(tmp_path, FULL)
    assert (site.hosts, site.recrawl, site.encoding) == (("example.org",), 21600, "gb18030")
    assert site.render
    assert site.actions == (
        Action("wait", Selector(css=".list")),
        Action("wait", seconds=2),
        Action("scroll", times=3),
        Action("click", Selector(xpath="//button[.='更多']"), times=50),
    )
    assert {Site.from_json(json.loads(json.dumps(asdict(site))))} == {site}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_any_editor_may_have_saved_it(tmp_path, encoding):
    xml = '<?xml version="1.0" encoding="GBK"?>\n<site name="公告栏目">\n<delay>3</delay></site>'
    for text in (FULL, xml):
        (tmp_path / "saved").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert read_site(tmp_path / "saved") == site_from(tmp_path, text)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ('css = "td"', 'css = "td["', 21, "records.fields.title.css: 'td[' is not a valid CSS"),
        ('css = "td"', 'css = "//td"', 21, "it looks like XPath"),
        ('css = "td"', 'xpath = "td[lower-case(.)]"', 21, "no function lower-case()"),
        ('css = "td"', 'json = "数据.x"', 21, "needs double quotes"),
        ('css = "td"', 'cs = "td"', 21, "unknown key 'cs'; did you mean css?"),
        ("第.+号", "第(.+号", 21, "not a valid regular expression"),
        ('regex = "第.+号"', 'type = "number"', 21, "expected one of text, int"),
        ('key = "title"', 'key = "titel"', 19, "no field 'titel'; did you mean title?"),
        ('key = "title"', "deny = []", 19, "belongs at the top of the file"),
        ('each = "tr"', 'each = { json = "a" }', 21, "its rows are JSON"),
        ('title = "h1"', '_id = "h1"', 16, "begin with _"),
        ("https://example.org/2", "ftp://example.org", 4, "not an http or https URL"),
        ("delay = 2.5", "dealy = 2.5", 6, "did you mean delay?"),
        ("delay = 2.5", "render = false", 6, "need a browser"),
        ("delay = 2.5", 'hosts = ["other.org"]', 6, "is on none of them"),
        ("GBK", "chinese-ish", 7, "name of an encoding"),
        ("6h", "6 months", 8, "expected a time"),
        ("${KEY}", "$KEY", 9, "write a variable as ${NAME}"),
        ("${KEY}", "a\\nb", 9, "one line of ASCII"),
        ("scroll = 3", "hover = 3", 11, "unknown key 'hover'"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, right, wrong, line, message):
    with pytest.raises(CrawlError, match=rf"site\.toml:{line}: .*{re.escape(message)}"):
        site_from(tmp_path, FULL.replace(right, wrong))


def test_xml_may_wrap_its_lists_and_names_its_lines(tmp_path):
    text = """<site name="n">
      <seeds><seed>http://a.org/1</seed><seed>http://a.org/2</seed></seeds>
      <headers><header name="X-A" value="1"/></headers>
      <actions><action click=".more" times="3"/></actions>
      <records><record each="li"><fields>
        <field name="a b" css="b"/>
        <name><xpath>i</xpath><type>int</type><default>0</default></name>
      </fields></record></records></site>"""
    toml = """name = "n"
      seeds = ["http://a.org/1", "http://a.org/2"]
      headers = { X-A = "1" }
      actions = [{ click = ".more", times = 3 }]
      [[records]]
      each = "li"
      fields = { "a b" = "b", name = { xpath = "i", type = "int", default = 0 } }"""
    assert site_from(tmp_path, text, "s.xml") == site_from(tmp_path, toml)
    for right, wrong, line in [(">i<", ">i[<", 7), ("css=", "ccs=", 6), ("/2<", "/?a&b<", 2)]:
        with pytest.raises(CrawlError, match=rf"s\.xml:{line}: "):
            site_from(tmp_path, text.replace(right, wrong), "s.xml")


def test_names_are_files_or_bundled_sites(tmp_path):
    with pytest.raises(CrawlError, match="did you mean nginx"):
        load_site("ngnix")
    site_from(tmp_path, 'name = "nginx"\nhosts = "a.org"')
    with pytest.raises(CrawlError, match="two site files are named 'nginx'"):
        check(Options(**read_overrides({"site": ["nginx", tmp_path / "site.toml"]})))


def test_secrets_stay_references_and_go_to_their_own_site_alone(tmp_path):
    sites = Sites([site_from(tmp_path, FULL)])
    secrets = {"KEY": "k", "ID": "7"}
    sent = {"X-Key": "k", "Cookie": "id=7; lang=zh"}
    assert sites.headers("https://www.example.org/a", secrets) == sent
    assert sites.headers("https://example.org/", {"KEY": "k"})["Cookie"] == "lang=zh"
    for other in ("http://example.org/", "https://a.example.org/", "https://example.org.cn/"):
        assert sites.headers(other, secrets) == {}
    with pytest.raises(CrawlError, match=r"needs \$KEY, which is not set"):
        sites.check_secrets({})
    with pytest.raises(CrawlError, match=r"\$KEY is not one line of ASCII$"):
        sites.check_secrets({"KEY": "a\r\nHost: b"})
    with pytest.raises(CrawlError, match="where they may be sent"):
        site_from(tmp_path, 'cookies = { a = "b" }')


def test_hosts_allow_and_deny(tmp_path):
    text = 'hosts = ["*.a.org", "b.org:81"]\nallow = "/news/"\ndeny = "*print"\ndelay = 3'
    sites = Sites([site_from(tmp_path, text)])
    urls = [
        "http://a.org/",
        "http://x.a.org:5/",
        "http://b.org:81/",
        "http://b.org/",
        "http://xa.org/",
    ]
    assert [bool(sites.covering(url)) for url in urls] == [True, True, True, False, False]
    assert sites.delays() == {"*.a.org": 3, "b.org": 3}
    assert sites.wants("http://a.org/news/1")
    assert not sites.wants("http://c.org/news/1")
    assert str(sites.refusal("http://a.org/shop")) == "matches no allow of site site"
    assert sites.refusal("http://a.org/shop", directed=True) is None
    assert "deny" in str(sites.refusal("http://a.org/news/print", directed=True))
    assert sites.refusal("http://c.org/print") is None


TEXTS = [FULL, *(path.read_text("utf-8") for path in sorted(EXAMPLES.glob("*.*ml")))]
PAGES = [path.read_bytes() for path in sorted(EXAMPLES.glob("*/*1.*"))]
ODD = ['""', "[]", "{}", "[[1]]", "[{}]", "true", "-1", "nan", "1979-05-27", '"\\u0000"', '"$x"']


@seed(6)
@settings(max_examples=400, deadline=None, database=None)
@given(st.sampled_from(TEXTS), st.data())
def test_a_damaged_file_is_refused_or_works(tmp_path_factory, text, data):
    spans = [m.span() for m in re.finditer(r'"[^"\n]*"|\w+|\{[^{}\n]*\}|\[[^\[\]\n]*\]', text)]
    start, end = data.draw(st.sampled_from(spans))
    words = st.sampled_from([text[a:b] for a, b in spans])
    noise = st.text(max_size=8)
    new = data.draw(st.sampled_from(ODD) | words | noise | noise.map(json.dumps))
    folder = tmp_path_factory.getbasetemp()
    try:
        site = site_from(folder, text[:start] + new + text[end:])
    except CrawlError as error:
        assert str(error).startswith(str(folder / "site.toml"))
        return
    assert Site.from_json(json.loads(json.dumps(asdict(site), allow_nan=False))) == site
    for page in PAGES:
        json.dumps(try_out([site], None, page), allow_nan=False)
