"""Seeds, orders and names for a running cluster, and the way to one machine and back."""

import json
import time

import pytest
from scrapy.settings import Settings

from focuscrawl.addon.cluster import open_control, open_worker
from focuscrawl.addon.options import Wanted
from focuscrawl.addon.orders import order
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster.start_urls import StartUrls, seeds_in
from focuscrawl.spiders.topic_spider import TopicSpider
from support.cluster import Cluster, Gate, repeats
from support.folders import paths_of
from support.product import Product, wait_until
from support.web import page, tree


def test_pushed_urls_become_seeds_in_both_forms(cluster, product, serve):
    gate = Gate({"/busy": page()}, passes=0)
    site = serve(gate.routes | {"*": page()})
    other = serve({"*": page()}, host="127.0.0.2")
    cluster.start("--scope", "seeds", "--per-host", 2, seeds=[site.url("/busy")], workers=1)
    gate.holds(1)  # so the crawl is not idle
    entries = [site.url("/plain"), json.dumps({"url": other.url("/json"), "meta": {"a": 1}})]
    post = json.dumps({"url": site.url("/post"), "method": "POST"})
    bad = ['{"broken', post, "ftp://127.0.0.1/file", b"\x80\x04\x95pickle."]
    cluster.client.lpush("topic_spider:start_urls", *bad, *entries)
    wait_until(lambda: "/plain" in site.paths and "/json" in other.paths)
    gate.open()
    said = cluster.finish()[0]
    assert paths_of(product.export()) == ["/busy", "/json", "/plain"]
    assert said.count("topic_spider:start_urls: skipped") == len(bad)
    assert not cluster.client.exists("topic_spider:start_urls")


@pytest.mark.parametrize("command", [("RPUSH",), ("SADD",), ("ZADD", 1)])
def test_start_urls_may_be_a_list_or_a_set_and_stay_until_they_are_safe(server, command):
    with server.client() as client:
        client.execute_command(command[0], "spider:start_urls", *command[1:], "http://127.0.0.1/a")
        start_urls = StartUrls(client, "crawl", "spider:start_urls")
        assert seeds_in(start_urls.peek()) == ["http://127.0.0.1/a"]
        start_urls.remove(pushed := start_urls.peek())
        assert (len(pushed), start_urls.peek()) == (1, [])


def test_pause_resume_and_stop_through_the_folder_and_through_redis(cluster, product, serve):
    gate = Gate(tree(60), passes=10)
    site = serve(gate.routes)
    cluster.start("--per-host", 2, seeds=[site.url("/0")], workers=1)
    gate.holds(2)

    for target, pages in (((product.out,), 12), (("--redis", cluster.url), 24)):
        product.read("pause", *target)
        wait_until(lambda: cluster.shared().stats().state == "paused")
        gate.open(12)
        wait_until(lambda pages=pages: product.status()["fetched"] == pages, every=0.1)
        time.sleep(0.3)
        assert (product.status()["state"], len(site.pages)) == ("paused", pages)
        product.read("resume", *target)
        gate.holds(2)
    product.read("stop", product.out)
    assert "the crawl is stopped" in cluster.finish()[1]
    status = product.status()
    assert (status["state"], status["fetched"]) == ("stopped", 34)
    assert not cluster.client.keys("*:urls")
    gate.open()
    with pytest.raises(CrawlError, match="no unfinished crawl"):
        order(cluster.url, None, "pause")


def test_a_crawl_moves_to_a_cluster_and_back(cluster, product, serve):
    routes = tree(60)
    routes["/45"] = page("The way back.", ["/0", "/1", "/20"])
    site = serve(routes)
    flags = ("--dedup", "bloom", "--bloom-capacity", 1000, "--processes", 0)
    product.crawl("--seeds", site.url("/0"), "--max-pages", 15, *flags)
    product.crawl("--redis", cluster.url, "--max-pages", 50)
    assert product.status()["fetched"] == 50
    product.crawl("--max-pages", "none")
    cluster.assert_holds_once(routes)
    assert (repeats(site), site.paths.count("/robots.txt")) == ([], 1)


def test_crawls_in_one_redis_stay_apart(cluster, product, serve, tmp_path):
    site = serve(tree(13))
    (tmp_path / "second").mkdir()
    second = Cluster(Product(tmp_path / "second"), cluster.url, cluster.client, "第二 *")
    try:
        cluster.start_control("--seeds", site.url("/1"))
        second.start_control("--seeds", site.url("/1"), "--seeds", site.url("/2"))
        for each in (cluster, second):
            each.joined(0)
        with pytest.raises(CrawlError, match=r"choose one with --name: orchards, 第二 \*"):
            open_worker(Settings(), Wanted({"redis": cluster.url}, {}, True), lambda: False)
        third = {"out": str(tmp_path / "third"), "redis": cluster.url, "name": cluster.name}
        with pytest.raises(CrawlError, match="from another folder"):
            open_control(Settings(), TopicSpider, Wanted(third, {}, True), cluster.client)

        second.start_worker("--name", second.name)
        second.finish()
        assert (len(second.product.export()), product.export()) == (8, [])
        cluster.start_worker()  # only one is unfinished now
        cluster.finish()
        assert paths_of(product.export()) == ["/1", "/4", "/5", "/6"]
    finally:
        second.product.kill_all()
