"""`scrapy crawl topic_spider`, alone and inside a user's own Scrapy project."""

import csv
import json
import re

import pytest

from support.folders import paths_of
from support.subjects import SKY, magazine, paths, prose
from support.web import Reply, in_turn, page, redirect, tree

PROJECT = """
import scrapy
from scrapy.exceptions import DropItem, IgnoreRequest

from focuscrawl.spiders.topic_spider import TopicSpider

ADDONS = {"focuscrawl.addon.Addon": 0}
SPIDER_MODULES = ["mine"]
LOG_LEVEL = "CRITICAL"
USER_AGENT = "MyBot/2"
DOWNLOAD_DELAY = 0.1
DOWNLOADER_MIDDLEWARES = {"mine.Meddler": 500}
ITEM_PIPELINES = {"mine.Before": 15, "mine.After": 300}


class Meddler:
    def process_request(self, request):
        request.headers["X-Mine"] = "yes"
        if request.url.endswith("/ignored"):
            raise IgnoreRequest("not for me")

    def process_response(self, request, response):
        if response.status == 403 and "X-Key" not in request.headers:
            return request.replace(headers={"X-Key": "open"})
        return response


class Before:
    def process_item(self, item):
        if item["url"].endswith("/dropped"):
            raise DropItem("no")
        if item["url"].endswith("/buggy"):
            raise KeyError("a bug")
        if item["url"].endswith("/locked"):
            return {**item, "title": item["title"].upper()}
        item["title"] = item["title"].upper()
        return item


class After:
    def process_item(self, item):
        return {**item, "length": len(item["title"])}


class Derived(TopicSpider):
    name = "derived"
    api = None

    async def parse(self, response):
        async for item in super().parse(response):
            yield item
        yield response.follow(self.api, self.read_api, cb_kwargs={"tag": "api"})

    def read_api(self, response, tag):
        yield {"url": response.url, "title": f"{tag} {response.json()['answer']}"}


class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "title": type(self.crawler.engine.scheduler).__name__}
"""


@pytest.fixture
def project(product):
    (product.home / "mine.py").write_text(PROJECT)
    return {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": product.home}


def feed(product):
    lines = (product.home / "feed.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def unscored(rows):
    """A feed has each page's score at the time when it was kept."""
    return {row["url"]: row | {"topics": list(row["topics"]), "score": None} for row in rows}


def test_a_page_that_is_kept_late_passes_the_later_pipelines_to_the_feed(product, serve, project):
    unnamed = re.sub(SKY.replace(",", "|"), "nebula", prose("sky", 99))
    routes = magazine(sky=20, bread=20, rail=20) | {"/first": page(unnamed, ["/"], "Unnamed")}
    site = serve(routes)
    product.scrapy("-o", "feed.jsonl", keywords=SKY, seeds=site.url("/first"), env=project)
    rows = feed(product)
    assert sorted(paths_of(rows)) == sorted(paths("sky", 20) | {"/first"})
    assert paths_of(rows[:1]) != ["/first"]
    assert all(row["length"] == len(row["title"]) for row in rows)


def test_feeds_hold_what_export_does(product, serve):
    routes = tree(30) | {"/5": page("Nothing to see."), "/6": page("Orchards. " * 30, title="=1+1")}
    site = serve(routes)
    flags = ("-o", "feed.jsonl", "-o", "feed.csv")
    done = product.scrapy(*flags, keywords="orchard", seeds=site.url("/0"), per_host=4, _job="7")
    exported = product.export()
    assert unscored(feed(product)) == unscored(exported)
    assert len(exported) == len(site.pages) - 1
    assert done.stderr.startswith("Finished")
    with (product.home / "feed.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "'=1+1" in [row["title"] for row in csv.DictReader(file)]


def test_a_users_settings_middlewares_and_pipelines_keep_working(product, serve, project):
    site = serve(
        {
            "/": page(links=["/ignored", "/dropped", "/buggy", "/locked"]),
            "/dropped": page(links=["/behind-dropped"]),
            "/buggy": page(links=["/behind-buggy"]),
            "/locked": lambda hit: page() if "x-key" in hit.headers else Reply(status=403),
            "*": page(),
        }
    )
    product.scrapy("-o", "feed.jsonl", seeds=site.url(), delay=None, env=project)
    kept = ["/", "/behind-dropped", "/locked"]
    assert paths_of(product.export()) == paths_of(feed(product)) == kept
    assert {row["title"] for row in product.export()} == {"PAGE"}
    assert {row["length"] for row in feed(product)} == {4}
    assert "/ignored" not in site.paths
    assert {(hit.headers["user-agent"], hit.headers["x-mine"]) for hit in site.hits} == {
        ("MyBot/2", "yes")
    }
    assert min(site.gaps) >= 0.1

    # A bug in a pipeline is no verdict: once it is mended, the page comes after all.
    (product.home / "mine.py").write_text(PROJECT.replace('raise KeyError("a bug")', "pass"))
    product.scrapy(env=project)
    assert paths_of(product.export()) == sorted([*kept, "/buggy", "/behind-buggy"])


def test_focuscrawl_crawl_uses_the_same_project(product, serve, project):
    site = serve({"/": page()})
    product.crawl("--seeds", site.url(), "-s", "USER_AGENT=Other/1", env=project)
    assert product.export()[0]["title"] == "PAGE"
    assert site.hits[-1].headers["user-agent"] == "Other/1"


def test_a_subclass_can_make_requests_of_its_own(product, serve, project):
    answer = in_turn(Reply(status=500), Reply('{"answer": 42}', type="application/json"))
    site = serve({"/": page(), "/api": redirect("/api/2"), "/api/2": answer})
    flags = ("-o", "feed.jsonl")
    product.scrapy(*flags, spider="derived", seeds=site.url(), api="/api", delay=0.2, env=project)
    assert [row["title"] for row in feed(product)] == ["PAGE", "API 42"]
    assert min(site.gaps) >= 0.2


def test_other_spiders_of_the_project_are_left_alone(product, serve, project):
    site = serve({"/": page()})
    product.scrapy("-o", "feed.jsonl", "-sTELNETCONSOLE_ENABLED=0", "-sREMOTE_CONTROL_ENABLED=0",
                   spider="plain", url=site.url(), env=project)  # fmt: skip
    assert feed(product)[0]["title"] == "SCHEDULER"
    assert not product.out.exists()


def test_scrapys_own_stops_end_the_crawl_cleanly(product, serve):
    routes = tree(60)
    site = serve(routes)
    product.scrapy("-sCLOSESPIDER_ITEMCOUNT=5", seeds=site.url("/0"), concurrency=2)
    assert product.status()["state"] == "closespider_itemcount"
    assert 5 <= len(product.export()) < 20
    product.scrapy()
    assert paths_of(product.export()) == sorted(routes)
