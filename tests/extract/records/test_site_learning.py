import json

import pytest

from focuscrawl.core.site import Site
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.document import Document
from focuscrawl.extract.records.drafting import draft
from focuscrawl.extract.records.extraction import extract
from focuscrawl.extract.records.learning import learn
from focuscrawl.extract.records.learning_pagers import learn_paging
from support.shared import SHARED, needs_shared
from support.sitefiles import EXAMPLES, site_from

URL = "http://a.test/list"


def shop(numbers):
    rows = "".join(
        f"""<div class="item {"odd" if n % 2 else "even"}">{"<span>New</span>" * (n % 3 == 0)}
        <h3><a href="/p/{n}">Pot {n}</a></h3><span class="price">{n}.50</span>
        <p>{"Colour: <b>red</b><br>" * (n != 4)}Stock: {n * 10} | 2024-01-{n:02}</p></div>"""
        for n in numbers
    )
    side = '<div id="side"><div class="item"><h3><a href="/p/0">Pot 0</a></h3></div></div>'
    return f'<body>{side}<div id="main">{rows}</div><a href="?p=2">下一页</a></body>'.encode()


def learnt(tmp_path, body, other=None, values=(), clicks=()):
    """Learn, write the file, read it back, and use it on another page."""
    page = Document(body, URL)
    rule = learn(page, "r", values, clicks)
    text = draft(Site("s", seeds=(URL,), next_page=learn_paging(page), records=(rule,)))
    extracted = extract([site_from(tmp_path, text)], URL, other or body)
    return [record["fields"] for record in extracted["records"]], extracted["links"]


def test_one_row_generalises_to_another_page(tmp_path):
    values = {"name": "Pot 1", "url": "/p/1", "price": "1.50", "colour": "red", "stock": "10"}
    values["day"] = "2024-01-01"
    found, links = learnt(tmp_path, shop([1, 2, 3]), shop([4, 6]), list(values.items()))
    assert [list(record.values()) for record in found] == [
        ["Pot 4", "http://a.test/p/4", 4.5, None, 40, "2024-01-04"],
        ["Pot 6", "http://a.test/p/6", 6.5, "red", 60, "2024-01-06"],
    ]
    assert links == [{"url": f"{URL}?p=2", "kind": "next"}]


def test_clicks_with_a_browsers_xpaths(tmp_path):
    row = "/html/body/table/tbody/tr[2]"
    clicks = [("url", f"{row}/td[1]/a/@href"), ("views", f"{row}/td[2]")]
    found, _ = learnt(tmp_path, (EXAMPLES / "forum/index.html").read_bytes(), clicks=clicks)
    assert found == [
        {"url": "http://a.test/thread-1.html", "views": "1.2k"},
        {"url": "http://a.test/thread-2.html", "views": "87"},
    ]


def test_rows_that_are_runs_of_siblings(tmp_path):
    body = b"<dl><dt>Oak<dd>hard<dt>Pine<dd>soft<dt>Ash<dd>tough</dl>"
    found, _ = learnt(tmp_path, body, values=[("tree", "Pine"), ("wood", "soft")])
    assert [tuple(r.values()) for r in found] == [
        ("Oak", "hard"),
        ("Pine", "soft"),
        ("Ash", "tough"),
    ]


def test_an_article_is_one_record(tmp_path):
    first, other = ((EXAMPLES / f"news/{n}.html").read_bytes() for n in ("ferry", "lighthouse"))
    values = [("title", "Night ferry returns in May"), ("by", "the transport desk")]
    found, _ = learnt(tmp_path, first, other, values)
    assert found == [{"title": "Lighthouse gets a new lamp", "by": "the coast desk"}]


def test_json(tmp_path):
    body = json.dumps(
        {"数据": [{"n": 1, "by": {"名": "甲"}}, {"n": 2, "by": {"名": "乙"}}]}
    ).encode()
    found, _ = learnt(tmp_path, body, values=[("n", "2"), ("who", "乙")])
    assert found == [{"n": 1, "who": "甲"}, {"n": 2, "who": "乙"}]


def test_a_value_that_is_not_there():
    with pytest.raises(CrawlError, match="name: 'Pan' is not in the page"):
        learn(Document(shop([1]), URL), "r", [("name", "Pan")])


@needs_shared
def test_two_samples_give_the_nginx_ids(tmp_path, product):
    page = SHARED / "suites/advisories/nginx.html"
    expected = [
        r["advisory_id"] for r in json.loads(page.with_suffix(".expected.json").read_bytes())
    ]
    expected = [identifier for identifier in expected if identifier.startswith("CVE")]
    done = product.run("site", "learn", page, f"cve={expected[0]}", f"cve={expected[-1]}")
    assert "38 records" in done.stderr
    extracted = extract([site_from(tmp_path, done.stdout)], URL, page.read_bytes())
    assert [record["fields"]["cve"] for record in extracted["records"]] == expected


def test_one_cell_of_a_plain_table_stands_for_its_column(tmp_path):
    rows = "".join(f"<tr><td>Pot {n}</td><td>clay {n}</td></tr>" for n in range(3))
    body = f"<table><tr><th>Name</th><th>Stuff</th></tr>{rows}</table>".encode()
    found, _ = learnt(tmp_path, body, values=[("name", "Pot 1")])
    assert [record["name"] for record in found] == ["Pot 0", "Pot 1", "Pot 2"]
