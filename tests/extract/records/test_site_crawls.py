"""Site files in real crawls."""

import csv
import json

import pytest

from support.redis import RedisServer
from support.sitefiles import EXAMPLES, fields_of
from support.web import Reply, page, redirect

LIST = """
seeds = ["{seed}"]
next_page = "a.next"
{more}
[[records]]
name = "book"
each = "li.book"
key = "url"
follow = "url"
fields = {{ url = {{ css = "a", type = "url" }}, title = "a" }}
detail = {{ price = {{ css = ".price", type = "int" }} }}
"""


def listing(*books, after=None, row="book"):
    rows = "".join(f'<li class="{row}"><a href="/{book}">{book}</a></li>' for book in books)
    onward = f'<a class="next" href="{after}">more</a>' if after else ""
    return Reply(f'<title>Books</title><a href="/about">About</a><ul>{rows}</ul>{onward}')


def book(price):
    return Reply(f'<title>A book</title><p class="price">{price} coins</p>')


@pytest.fixture
def shop(serve):
    routes = {
        "/": listing("a", "b", after="/2"),
        "/2": listing("c"),
        "/about": page("Bread. " * 80),
    }
    return serve(routes | {"/a": book(1), "/b": redirect("/b2"), "/b2": book(2), "/c": book(3)})


def site_file(product, seed, more=""):
    path = product.home / "shop.toml"
    path.write_text(LIST.format(seed=seed, more=more), encoding="utf-8")
    return path


def prices(product, *flags):
    return {row["title"]: row["price"] for row in product.export("--records", *flags)}


def test_the_examples_run_together(product, serve):
    def saved(hit):
        path = EXAMPLES / hit.path[1:].partition("?")[0]
        kind = "application/json" if path.suffix == ".json" else "text/html"
        return Reply(path.read_bytes(), type=kind)

    site, flags = serve({"*": saved}), []
    for name in ("news", "forum", "api", "advisories"):
        text = (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8")
        (product.home / name).write_text(
            text.replace("http://127.0.0.1:8000", site.origin), "utf-8"
        )
        flags += ["--site", name]
    summary = product.crawl(*flags).stderr
    status = product.status()
    assert sorted(status["records"].values()) == [2, 3, 3, 3, 4]
    assert (status["ailing_rules"], status["failed"], status["refused"]) == ([], 0, 0)
    assert "--records" in summary
    assert not any(row["url"].endswith(".json") for row in product.export())


def test_a_site_alone_goes_where_its_rules_lead(product, shop):
    product.crawl("--site", site_file(product, shop.url()))
    assert prices(product) == {"a": 1, "b": 2, "c": 3}
    assert "/about" not in shop.pages
    assert "no site file asks" in product.read("why", product.out, shop.url("/about"))

    product.crawl("--keywords", "bread")
    assert shop.pages.count("/about") == 1
    assert [row["url"] for row in product.export()] == [shop.url("/about")]
    assert prices(product) == {"a": 1, "b": 2, "c": 3}


def test_rows_that_differ_by_an_anchor_stay_apart_and_nofollow_is_reported(product, shop):
    shop.routes |= {"/": listing("a#1", "a#2", after="/2#top"), "/2": listing("c")}
    shop.routes["/2"].headers["X-Robots-Tag"] = "nofollow"
    said = product.crawl("--site", site_file(product, shop.url())).stderr
    assert prices(product) == {"a#1": 1, "a#2": 1, "c": None}
    assert sorted(shop.pages) == ["/", "/2", "/a"]
    assert f"{shop.url('/2')} say nofollow" in said


def test_paging_that_breaks_off_before_its_total_is_reported(product, serve):
    def answer(**members):
        return Reply(json.dumps(members), type="application/json")

    routes = {f"/?page={n}": answer(pages=3, rows=[{"n": n}]) for n in (1, 2, 3)}
    site = serve(routes | {"/?page=2": answer(error="slow down")})
    text = f"""seeds = "{site.url("/?page=1")}"
        next_page = {{ parameter = "page", total = "pages" }}
        [[records]]\neach = "$.rows"\nfields = {{ n = "n" }}"""
    (product.home / "api.toml").write_text(text)
    assert (
        f"paging broke off at {site.url('/?page=2')}" in product.crawl("--site", "api.toml").stderr
    )

    site.routes |= routes
    product.run("recrawl", product.out, "--all")
    status = product.status()
    assert (status["records"], status["ailing_rules"]) == ({"api": 3}, [])


def test_secrets_and_pace_hold_for_their_site_only(product, shop, serve):
    other = serve({"*": book(9)}, host="127.0.0.2")
    shop.routes["/c"] = redirect(other.url("/c"))
    shop.routes["/"].headers["Set-Cookie"] = "visit=2"
    more = """delay = 0.15
        headers = { Authorization = "Bearer ${SHOP_TOKEN}" }
        cookies = { member = "${SHOP_TOKEN}", visit = "1" }"""
    flags = ("--site", site_file(product, shop.url(), more))

    refused = product.crawl(*flags, check=False)
    assert "$SHOP_TOKEN" in refused.stderr
    assert (refused.returncode, shop.hits, product.out.exists()) == (1, [], False)

    product.crawl(*flags, env={"SHOP_TOKEN": "s3cr3t"})
    assert {hit.headers["authorization"] for hit in shop.hits} == {"Bearer s3cr3t"}
    assert shop.hits[-1].headers["cookie"] == "member=s3cr3t; visit=2"
    assert min(shop.gaps) >= 0.15
    assert other.pages == ["/c"]
    assert not any("s3cr3t" in str(hit.headers) for hit in other.hits)
    assert not any(b"s3cr3t" in it.read_bytes() for it in product.out.rglob("*") if it.is_file())


def test_a_recrawl_follows_changes_and_reports_a_rule_that_broke(product, shop):
    product.crawl("--site", site_file(product, shop.url()))
    cursor = max(row["_cursor"] for row in product.export("--records"))
    shop.routes |= {"/": listing("d", "a", "b", after="/2"), "/d": book(4), "/a": book(7)}
    product.run("recrawl", product.out, "--all")
    assert prices(product, "--since", cursor) == {"a": 7, "d": 4}

    shop.routes["/2"] = listing("c", row="volume")
    summary = product.run("recrawl", product.out, "--all").stderr
    assert "rule 'book' stopped matching" in summary
    assert "rule 'book' stopped matching" in product.read("status", product.out)
    assert prices(product)["c"] == 3


def test_site_spider_feeds_records_and_reprocess_applies_an_edited_file(product, shop):
    path = site_file(product, shop.url())
    feeds = ("-o", "books.jsonl", "-o", "books.csv")
    product.scrapy(*feeds, spider="site_spider", site=path)
    lines = (product.home / "books.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == product.export("--records")
    with (product.home / "books.csv").open(encoding="utf-8-sig") as file:
        assert sorted(row["price"] for row in csv.DictReader(file)) == ["1", "2", "3"]

    path.write_text(path.read_text().replace(', type = "int"', ""))
    shop.hits.clear()
    product.run("reprocess", product.out, "--site", path)
    assert (prices(product), shop.hits) == ({"a": "1 coins", "b": "2 coins", "c": "3 coins"}, [])


def test_site_spider_needs_a_site(product, shop):
    done = product.scrapy(spider="site_spider", seeds=shop.url(), check=False)
    assert (done.returncode, shop.hits) == (1, [])
    assert "-a site=" in done.stderr


def test_a_stated_encoding_holds_for_text_and_records(product, serve):
    site = serve({"/": Reply("<title>書店</title><h1>書</h1>".encode("big5"), type="text/html")})
    text = f'seeds = ["{site.url()}"]\nencoding = "big5"\n[[records]]\nfields = {{ name = "h1" }}'
    (product.home / "old.toml").write_text(text)
    product.crawl("--site", "old.toml")
    assert fields_of(product.export("--records")) == [{"name": "書"}]
    assert product.export()[0]["title"] == "書店"


def test_a_cluster_gives_the_same_records_at_the_same_pace(product, shop):
    path = site_file(product, shop.url(), "delay = 0.15")
    with RedisServer(product.home / "redis") as server:
        product.crawl("--site", path, "--redis", server.url, "--workers", 2)
    assert prices(product) == {"a": 1, "b": 2, "c": 3}
    assert min(shop.gaps) >= 0.15
