import json

from support.sitefiles import EXAMPLES
from support.web import Reply


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_extract_prints_the_records_of_saved_pages(product):
    pages = [EXAMPLES / "news/index.html", "absent.html", EXAMPLES / "news/market.html"]
    done = product.run("extract", "--site", EXAMPLES / "news.xml", *pages, check=False)
    assert [record["title"] for record in lines(done)] == [
        "Night ferry returns…",
        "Lighthouse gets…",
        "Fish market moves to the east quay",
    ]
    assert done.returncode == 1
    assert done.stderr == "focuscrawl: absent.html: cannot read it: No such file or directory\n"


def test_extract_joins_urls_as_a_crawl_would(product, serve):
    names = ("ferry.html", "index.html")
    site = serve({f"/{name}": Reply((EXAMPLES / "news" / name).read_bytes()) for name in names})
    flags = ("--site", EXAMPLES / "news.toml", "--delay", 0, "--networks", "127.0.0.0/8")
    done = product.run("extract", *flags, *(site.url(f"/{name}") for name in names))
    assert [(r["section"], r["author"]) for r in lines(done)] == [
        ("Transport", "the transport desk"),
        ("General", None),
    ]


def test_a_wrong_selector_stops_extract_before_any_fetch(product, serve):
    site = serve({})
    shown = product.run("site", "show", "nginx").stdout
    (product.home / "mine.toml").write_text(shown.replace('css = "a"', 'css = "a["'), "utf-8")
    done = product.run("extract", "--site", "mine.toml", site.url(), check=False)
    assert done.stderr.startswith("focuscrawl: mine.toml:12: records.fields.cve.css: 'a[' is not")
    assert (done.returncode, site.hits) == (1, [])
