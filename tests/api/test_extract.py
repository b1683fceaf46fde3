"""`focuscrawl.extract`, and the package's other names."""

import json
import pickle
import subprocess
import sys

import pytest

import focuscrawl
import focuscrawl.extract.analyze

URL = "http://site.test/tea/"
TEXT = "绿茶是不发酵的茶，它保留了鲜叶的天然物质。" * 5
HTML = f'<meta charset="gbk"><title>绿茶</title><p>{TEXT}</p><a href="more">More</a>'


def test_text_and_bytes_give_what_the_command_prints(product):
    (product.home / "tea.html").write_bytes(HTML.encode("gbk"))
    printed = json.loads(product.read("extract", product.home / "tea.html"))
    assert focuscrawl.extract(HTML.encode("gbk")) == printed | {"url": ""}
    row = focuscrawl.extract(HTML, url=URL)
    assert (row["url"], row["title"], row["text"]) == (URL, "绿茶", printed["text"])
    assert TEXT in row["text"]
    assert [link["url"] for link in row["links"]] == [f"{URL}more"]


@pytest.mark.parametrize(
    ("html", "url", "message"),
    [(URL, None, "not its URL"), (bytes(range(32)) * 9, None, "binary"), (HTML, "::", "'::'")],
)
def test_what_is_no_page_is_refused(html, url, message):
    with pytest.raises(focuscrawl.CrawlError, match=message):
        focuscrawl.extract(html, url=url)


def test_the_name_is_both_the_function_and_the_package():
    assert focuscrawl.extract.analyze is sys.modules["focuscrawl.extract.analyze"]
    assert pickle.loads(pickle.dumps(focuscrawl.extract))(HTML)["title"] == "绿茶"


def test_importing_the_package_loads_nothing_else_and_extract_then_works_twice():
    script = """if True:
        import sys, typing, importlib
        before = set(sys.modules)
        import focuscrawl
        print(*sorted(set(sys.modules) - before))
        from focuscrawl import extract
        print(extract("<title>a</title>")["title"], focuscrawl.extract("<title>b</title>")["title"])
        print("scrapy" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["focuscrawl focuscrawl.extract", "a b", "False"]
