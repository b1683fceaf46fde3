import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from focuscrawl.config.sitefile.reader import load_sites, read_site
from focuscrawl.extract.records.extraction import extract, try_out
from focuscrawl.storage import records as site_records
from focuscrawl.storage.rule_health import ailing_rules
from support.sitefiles import EXAMPLES, site_from

URL = "http://a.test/x/list?q=%D6%D0"


def value(tmp_path, field, body, top="", content_type=""):
    site = site_from(tmp_path, f"{top}\n[[records]]\n[records.fields]\nv = {field}")
    body = body if isinstance(body, bytes) else body.encode()
    records = extract([site], URL, body, content_type)["records"]
    return records[0]["fields"]["v"] if records else None


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("int", "共 1,234,567 条", 1234567),
        ("int", "阅读１.２万", 12000),
        ("int", "item-7", 7),
        ("int", "0", 0),
        ("int", "3.7", None),
        ("int", "5 MB", 5),
        ("float", "-$1,299.50", -1299.5),
        ("float", "1.299,50 €", 1299.5),
        ("float", "n/a", None),
        ("date", "发布：2024年1月2日 08:05", "2024-01-02T08:05:00"),
        ("date", "1704182700000", "2024-01-02T08:05:00+00:00"),
        ("date", "01/02/2024", None),
        ("cve", "见cve‑2024‑12345。", "CVE-2024-12345"),
        ("cve", "CNVD-C-2019-48814", "CNVD-C-2019-48814"),
        ("url", "<a href='../b#c'>go</a>", "http://a.test/b#c"),
        ("url", "<a href='javascript:go()'>go</a>", None),
        ("url", "Next", None),
        ("html", "a<b>&amp;</b>", "<div>a<b>&amp;</b></div>"),
        ("text", " a <b>b</b>\n c<br>d&nbsp;e<script>x</script>f<!-- g -->h", "a b c\nd efh"),
    ],
)
def test_types(tmp_path, kind, text, expected):
    assert value(tmp_path, f'{{ css = "div", type = "{kind}" }}', f"<div>{text}</div>") == expected


@pytest.mark.parametrize(
    ("field", "body", "expected"),
    [
        ("{ css = 'td', regex = 'n=(\\d)' }", "<table><tr><td>a<td>n=4<td>n=5", "4"),
        ("{ regex = 'n=(\\d)', many = true, type = 'int' }", "<p>n=4<p>n=5", [4, 5]),
        ("'table > tbody > tr > td'", "<table><tr><td>a</table>", "a"),
        ("'table > tr > td'", "<table><tr><td>a</table>", "a"),
        ("'a::attr(title)'", "<a title=t>x</a>", "t"),
        ("'p'", "<html><body></body></html><p>late", "late"),
        ("{ xpath = 'count(//p)' }", "<p>a<p>b", 2),
        ("{ css = 'a', type = 'url' }", "<base href=/y/><a href=z>z</a>", "http://a.test/y/z"),
        ("{ css = 'script', json = 'a.b' }", '<script>{"a": {"b": 1}}</script>', 1),
        ("'$.a[1]'", 'back({"a": [1, false]});', False),
        ("{ json = 'a', many = true }", '{"a": [NaN, 1e999, "\\ud800x"]}', ["?x"]),
        ("{ json = 'length(a)' }", '{"a": 1}', None),
        ("'item pubDate'", "<?xml version='1.0'?><r xmlns='n'><item><pubDate>d</pubDate>", "d"),
        ("'link'", "<?xml version='1.0'?><rss><link>l</link></rss>", "l"),
        ("'t'", "<?xml version='1.0'?><t>a&nbsp;b&mdash;&amp;nbsp;&LT;</t>", "a b—&nbsp;<"),
        ("'t::attr(n)'", "<?xml version='1.0'?><t n='caf&eacute;'/>", "café"),
        ("'t'", "<?xml version='1.0'?><t><![CDATA[&nbsp;]]>&copy;</t>", "&nbsp;©"),
    ],
)
def test_selectors(tmp_path, field, body, expected):
    assert value(tmp_path, field, body) == expected


def test_a_stated_encoding_beats_the_server(tmp_path):
    body, wrong = "<p>臺北".encode("big5"), "text/html; charset=gbk"
    assert value(tmp_path, "'p'", body, "encoding = 'big5'", wrong) == "臺北"


def test_an_xml_answer_cannot_read_files(tmp_path):
    (tmp_path / "private").write_text("secret")
    entity = f"<!DOCTYPE r [<!ENTITY e SYSTEM '{(tmp_path / 'private').as_uri()}'>]>"
    assert value(tmp_path, "'r'", f"<?xml version='1.0'?>{entity}<r>a&e;</r>") == "a&e;"


@pytest.mark.parametrize(
    ("paging", "query", "body", "expected"),
    [
        ("{ parameter = 'p' }", "", {"rows": [1]}, "&p=2"),
        ("{ parameter = 'p' }", "&p=7&z", {"rows": [1]}, "&p=8&z"),
        ("{ parameter = 'p' }", "&p=7", {"rows": []}, None),
        ("{ parameter = 'p' }", "&p=1000", {"rows": [1]}, None),
        ("{ parameter = 'p', total = 'n' }", "&p=2", {"rows": [], "n": 3}, "&p=3"),
        ("{ parameter = 'p', total = 'n' }", "&p=3", {"rows": [1], "n": 3}, None),
        ("{ parameter = 'o', start = 0, step = 20, total = 40 }", "", {"rows": [1]}, "&o=20"),
        ("{ parameter = 'o', start = 0, step = 20, total = 40 }", "&o=20", {"rows": [1]}, None),
        ("{ parameter = 'c', json = 'next' }", "&c=a", {"next": "b+/="}, "&c=b%2B%2F%3D"),
        ("{ parameter = 'c', json = 'next' }", "&c=a", {"next": ""}, None),
        ("{ parameter = 'c', json = 'next' }", "&c=a", {"next": False}, None),
        ("'next'", "", {"next": "http://other.test/"}, None),
    ],
)
def test_paging(tmp_path, paging, query, body, expected):
    rule = "[[records]]\neach = 'rows'\nfields = { n = { json = '@' } }"
    site = site_from(tmp_path, f"hosts = 'a.test'\nnext_page = {paging}\n{rule}")
    links = extract([site], URL + query, json.dumps(body).encode())["links"]
    assert links == ([{"url": URL + expected, "kind": "next"}] if expected else [])


@pytest.mark.parametrize(
    ("template", "page", "expected"),
    [
        ("index_{}.html", "", "index_1.html"),
        ("index_{}.html", "index_9.html", "index_10.html"),
        ("/zc/page/{}/", "page/3/", "page/4/"),
        ("{}.htm", "12.htm", "13.htm"),
    ],
)
def test_paging_by_a_number_in_the_path(tmp_path, template, page, expected):
    rule = "[[records]]\neach = 'li'\nfields = { text = {} }"
    site = site_from(tmp_path, f"next_page = {{ url = '{template}', start = 0 }}\n{rule}")
    [link] = extract([site], f"http://a.test/zc/{page}", b"<li>a")["links"]
    assert link["url"] == f"http://a.test/zc/{expected}"


def test_a_redesign_is_noticed_and_costs_no_records(db):
    sites = load_sites(str(EXAMPLES / "news.toml"))

    def visit(name, old=b"", new=b""):
        url = f"http://127.0.0.1:8000/news/{name}.html"
        body = (EXAMPLES / f"news/{name}.html").read_bytes().replace(old, new)
        site_records.save(db, url, json.loads(json.dumps(extract(sites, url, body))))
        return [(rule.field, rule.state) for rule in ailing_rules(db)]

    assert visit("index") == visit("ferry") == []
    before = list(site_records.records(db))
    assert visit("ferry", b'"body"', b'"copy"') == [("detail.text", "stopped")]
    assert visit("index", b"stories", b"cards")[0] == ("", "stopped")
    assert list(site_records.records(db)) == before
    assert extract(sites, "http://other.test/", b"<ul class=stories><li>")["checks"] == []


SITES = load_sites("nginx,kafka,postgresql,nvd") + tuple(map(read_site, EXAMPLES.glob("*.toml")))
PIECES = """<?xml ?> <li> <table> <tr> <td> <h2> CVE-2024-1234 Vulnerable: <a href=" "> &#0;
    &#xd800; <x:y> <!DOCTYPE <![CDATA[ <?p?> &e; <base href=// { } [ ]
    "vulnerabilities": "cve": "id": 1 ,"""


@seed(6)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from([p.encode() for p in PIECES.split()]) | st.binary(max_size=3)))
def test_any_bytes_give_json(pieces):
    for content_type in ("", "text/xml"):
        extracted = try_out(SITES, None, b" ".join(pieces), content_type)
        assert json.loads(json.dumps(extracted, ensure_ascii=False).encode()) == extracted


@pytest.mark.parametrize(
    ("top", "rule", "expected"),
    [
        ('next_page = "a.next"', "", ["/x/index_1.html"]),
        ('next_page = ".pager"', "", ["/x/index_1.html"]),
        ("", 'follow = "url"\ndetail = { title = "h1" }', ["/x/index_1.html"]),
        ('next_page = "a.older"', "", ["/older"]),
        ('next_page = { url = "p{}.html" }', "", ["/x/p2.html"]),
    ],
)
@pytest.mark.parametrize(
    "pager",
    [
        '<script>createPageHTML(9, 0, "index", "html")</script>',
        """<a class=next href="javascript:go(1)">下一页</a> <a href="javascript:go(8)">尾页</a>
        <script>function go(n) { location = "index_" + n + ".html" }</script>""",
    ],
)
def test_a_scripts_pager_serves_where_the_file_finds_none(tmp_path, pager, top, rule, expected):
    site = site_from(tmp_path, f'{top}\n[[records]]\neach = "li"\nfields = {{ url = "a" }}\n{rule}')
    body = f"<li><a href=/1>One</a></li><div class=pager>{pager}</div><a class=older href=/older>"
    links = extract([site], URL, body.encode())["links"]
    following = [link["url"] for link in links if link["kind"] == "next"]
    assert following == [f"http://a.test{path}" for path in expected]
