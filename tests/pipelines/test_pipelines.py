"""Our pipelines and a user's, in real crawls."""

import asyncio
import json
from types import SimpleNamespace

import pytest

import focuscrawl
from focuscrawl.pipelines.storage import StoragePipeline
from support.folders import paths_of
from support.subjects import SKY, article, home, magazine, paths
from support.web import Reply, in_turn

PROJECT = """
import json
from scrapy import signals
from scrapy.exceptions import DropItem

ADDONS = {"focuscrawl.addon.Addon": 0}
LOG_LEVEL = "CRITICAL"
ITEM_PIPELINES = {
    "mine.Pages": 5,
    "focuscrawl.pipelines.relevance.RelevancePipeline": None,
    "mine.Records": 300,
}


class Pages:
    def process_item(self, item):
        if item["url"].endswith("/spam"):
            raise DropItem("spam")
        return {**item, "title": item["title"].upper()}


class Records:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.stats = crawler.stats
        crawler.signals.connect(self.save_stats, signals.spider_closed)
        return self

    def open_spider(self):
        self.file = open("seen.txt", "w")

    def close_spider(self):
        self.file.write("closed")
        self.file.close()

    async def process_item(self, item):
        self.file.write(item["name"])
        if item["name"] == "b":
            raise DropItem("no")
        return item | {"name": item["name"].upper()}

    def save_stats(self):
        with open("stats.json", "w") as file:
            json.dump(self.stats.get_stats(), file, default=str)
"""
SCORING = """
ADDONS = {"focuscrawl.addon.Addon": 0}
ITEM_PIPELINES = {"mine.Scoring": 5}


class Scoring:
    def process_item(self, item):
        scores = {"sky 1": 0, "bread 1": 0.9}
        return item | {"score": scores[item["title"]]} if item["title"] in scores else item
"""
SITE = """
seeds = ["{seed}"]
[[records]]
name = "star"
each = "li.star"
fields = {{ name = "b" }}
"""


def feed(product):
    return list(map(json.loads, (product.home / "feed.jsonl").read_text().splitlines()))


def stars(*names):
    return Reply("<ul>" + "".join(f'<li class="star"><b>{it}</b></li>' for it in names) + "</ul>")


def test_records_pass_users_pipelines_pages_go_unjudged_and_the_stats_tell(product, serve):
    links = ["/stars", "/spam", "/bread", "/missing", "http://127.0.0.2/elsewhere"]
    bread = in_turn(Reply(status=500), article("bread"))
    site = serve({"/": home(links), "/stars": stars(*"abc"), "/spam": stars("x"), "/bread": bread})
    (product.home / "mine.py").write_text(PROJECT)
    (product.home / "stars.toml").write_text(SITE.format(seed=site.url()))
    env = {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": product.home}
    options = {"site": "stars.toml", "keywords": SKY, "scope": "seeds", "processes": 0}
    product.scrapy("-o", "feed.jsonl", spider="site_spider", env=env, index="no", **options)

    assert [row["name"] for row in feed(product)] == ["A", "C"]
    assert (product.home / "seen.txt").read_text() == "abcclosed"

    folder = focuscrawl.open(product.out)
    assert list(folder.records()) == product.export("--records")
    assert [row["name"] for row in folder.records()] == ["a", "b", "c"]
    assert paths_of(folder.pages()) == ["/", "/bread", "/stars"]
    assert [(it["title"], it["topics"]) for it in folder.pages()][-1] == ("BREAD 0", {})
    assert "not been judged" in product.read("why", product.out, site.url("/bread"))

    stats = json.loads((product.home / "stats.json").read_text())
    ours = {name[11:]: it for name, it in stats.items() if name.startswith("focuscrawl/") and it}
    assert ours == {
        "outcome/done/downloaded": 4,
        "outcome/failed/http": 1,
        "outcome/waiting/http": 1,
        "state": "finished",
        "fetched": 4,
        "kept": 3,
        "failed": 1,
        "out_of_scope": 1,
        "records/star": 3,
    }
    assert (stats["item_scraped_count"], stats["retry/count"]) == (2, 1)


def test_a_pipelines_score_decides_what_is_kept(product, serve):
    site = serve(magazine(sky=3, bread=3))
    (product.home / "mine.py").write_text(SCORING)
    env = {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": product.home}
    options = {"keywords": SKY, "seeds": site.url(), "processes": 0, "index": "no", "env": env}
    wanted = sorted(paths("sky", 3) - {"/sky/1"} | {"/bread/1"})
    product.scrapy("-o", "feed.jsonl", **options)
    assert paths_of(product.export()) == paths_of(feed(product)) == wanted
    assert feed(product)[0].keys() == product.export()[0].keys()

    # With no storage pipeline, it is the relevance pipeline that filters.
    off = 'ITEM_PIPELINES["focuscrawl.pipelines.storage.StoragePipeline"] = None'
    (product.home / "mine.py").write_text(SCORING + off)
    product.scrapy("-O", "feed.jsonl", out="other", **options)
    assert paths_of(feed(product)) == wanted
    assert list(focuscrawl.open(product.home / "other").pages()) == []


@pytest.mark.parametrize(
    ("has_folder", "has_feed", "warnings"), [(False, False, 1), (False, True, 0), (True, False, 0)]
)
def test_a_worker_says_once_that_own_items_reach_no_feed(caplog, has_folder, has_feed, warnings):
    run = SimpleNamespace(has_folder=has_folder, fetches=SimpleNamespace(open=()), feeds=None)
    pipeline = StoragePipeline(run, has_feed)
    for item in ({"own": 1}, {"own": 2}):
        assert asyncio.run(pipeline.process_item(item)) is item
    assert caplog.text.count("no feed") == warnings
