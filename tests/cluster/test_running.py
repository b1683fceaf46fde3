"""Seeds, orders and names for a running cluster, and the way to one machine and back."""

import json
import time

import pytest

from focuscrawl.cluster.start_urls import StartUrls, seeds_in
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


@pytest.mark.parametrize("through", ["folder", "redis"])
def test_pause_resume_and_stop(cluster, product, serve, through):
    gate = Gate(tree(60), passes=10)
    site = serve(gate.routes)
    target = (product.out,) if through == "folder" else ("--redis", cluster.url)
    cluster.start("--per-host", 2, seeds=[site.url("/0")], workers=1)
    gate.holds(2)

    product.run("pause", *target)
    gate.open(12)
    wait_until(lambda: product.status()["fetched"] == 12, every=0.3)
    time.sleep(0.3)
    assert (product.status()["state"], len(site.pages)) == ("paused", 12)
    product.run("resume", *target)
    gate.holds(2)
    product.run("stop", *target)
    assert "the crawl is stopped" in cluster.finish()[1]
    status = product.status()
    assert (status["state"], status["fetched"]) == ("stopped", 22)
    assert not cluster.client.keys("*:urls")
    gate.open()
    assert "no unfinished crawl" in product.run("pause", "--redis", cluster.url, check=False).stderr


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
        unsure = product.run("worker", "--redis", cluster.url, check=False)
        assert unsure.returncode == 1
        assert "choose one with --name: orchards, 第二 *" in unsure.stderr
        taken = ("--out", "third", "--redis", cluster.url, "--name", cluster.name)
        assert "from another folder" in product.run("crawl", *taken, check=False).stderr

        second.start_worker("--name", second.name)
        second.finish()
        assert (len(second.product.export()), product.export()) == (8, [])
        cluster.start_worker()  # only one is unfinished now
        cluster.finish()
        assert paths_of(product.export()) == ["/1", "/4", "/5", "/6"]
    finally:
        second.product.kill_all()
