"""Real failures in a cluster of four shards: no page is lost or stored twice."""

import json
import signal
import time

import psutil
import pytest
from scrapy.settings import Settings

from focuscrawl.addon.redis_client import connect
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.keys import shard_name
from support.cluster import NAME, Cluster, Gate
from support.folders import archived_paths, paths_of, query
from support.forest import SHARDS, Forest, folders_of, stored_urls
from support.forkserver import children_of
from support.product import wait_until
from support.redis import move_slot, slot_of, start_cluster, start_sentinel

SIZE = 160
LEASE = 3
FLAGS = ("--shards", SHARDS, "--index", "no", "--per-host", 2, "--concurrency", 2, "--lease", LEASE)


@pytest.fixture
def forest(serve):
    forest = Forest(serve, SIZE)
    forest.gate = Gate(forest.routes, passes=12)
    forest.routes |= forest.gate.routes
    yield forest
    forest.gate.open()


def writers(cluster):
    """By shard, as the load table names them."""
    rows = [it for it in cluster.product.status()["nodes"] if it["role"] == "writer"]
    pids = {it["shard"]: int(it["name"].rpartition(":")[2]) for it in rows}
    return {shard: psutil.Process(pid) for shard, pid in pids.items() if psutil.pid_exists(pid)}


def all_writers(cluster):
    return wait_until(lambda: len(found := writers(cluster)) == SHARDS and found, every=0.1)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def senders_to(cluster, shard):
    """The shards whose outboxes have messages that this one has yet to apply."""
    folders = folders_of(cluster.product.out)
    applied = dict(query(folders[shard], "SELECT shard, received FROM deliveries"))
    later = "SELECT 1 FROM outbox WHERE shard = ? AND id > ?"
    return [n for n, it in enumerate(folders) if query(it, later, shard, applied.get(n, 0))]


def strand_links(cluster, forest):
    """Freeze a writer until links wait for it. Return it, and a writer that has sent some."""
    found = all_writers(cluster)
    found[1].suspend()

    def after_one_more_page():
        forest.gate.open(1)
        return senders_to(cluster, 1)

    return found[1], found[wait_until(after_one_more_page, every=0.2)[0]]


def fetch_some(cluster, forest, count):
    before = len(stored_urls(cluster.product.out))
    forest.gate.open(count)
    wait_until(lambda: len(stored_urls(cluster.product.out)) >= before + count, every=0.1)


def assert_holds_once(cluster, forest):
    out = cluster.product.out
    assert stored_urls(out) == sorted(forest.urls)
    assert paths_of(cluster.product.export("--copies")) == sorted(forest.routes)
    assert sorted(
        it for folder in folders_of(out) for it in archived_paths(folder, check=False)
    ) == sorted(forest.routes)
    status = cluster.product.status()
    assert (status["state"], status["fetched"], status["queued"]) == ("finished", SIZE, 0)
    assert [it for n in range(SHARDS) for it in senders_to(cluster, n)] == []


def test_killed_writers_supervisor_redis_and_worker_with_links_in_the_outboxes(
    cluster, server, forest
):
    cluster.start(*FLAGS, seeds=forest.urls[:1], workers=2)
    forest.gate.holds(4)

    for writer in strand_links(cluster, forest):
        writer.kill()
    wait_until(lambda: not senders_to(cluster, 1), every=0.1)
    fetch_some(cluster, forest, 8)
    assert cluster.product.log().count("has died (Killed); starting another") == 2

    frozen, _ = strand_links(cluster, forest)
    orphans = children_of(cluster.control)
    assert len(orphans) == SHARDS
    cluster.control.kill()
    frozen.kill()
    cluster.control.communicate()
    wait_until(lambda: all(map(has_ended, orphans)), seconds=10)
    assert senders_to(cluster, 1)
    cluster.start_control()
    wait_until(lambda: not senders_to(cluster, 1), every=0.1)

    forest.gate.holds(4)
    server.kill()
    forest.gate.open(4)
    time.sleep(1)
    server.start()
    fetch_some(cluster, forest, 8)

    forest.gate.holds(4)
    late = cluster.workers[0]
    late.send_signal(signal.SIGSTOP)
    cluster.joined(1)
    late.send_signal(signal.SIGCONT)
    cluster.kill(cluster.workers[1])
    forest.gate.open()
    said = cluster.finish()
    assert_holds_once(cluster, forest)
    assert "Waiting for Redis" in said[0] and "Redis is back" in said[0]


def test_a_budget_stays_exact_through_a_stale_replica_a_flush_and_a_killed_writer(
    product, start_redis, forest
):
    master = start_redis("repl-diskless-sync-delay 0")
    replica = start_redis(f"replicaof 127.0.0.1 {master.port}")
    sentinel = start_sentinel(start_redis, "crawls", master, replica)
    url = f"redis+sentinel://127.0.0.1:{sentinel.port}/crawls"
    with master.client() as client, replica.client() as second:
        cluster = Cluster(product, url, client)
        feed = product.home / "feed.jsonl"
        feeds = ("-s", "FEEDS=" + json.dumps({str(feed): {"format": "jsonlines"}}))
        cluster.start(*FLAGS, *feeds, "--max-pages", 70, seeds=forest.urls[:1], workers=1)
        forest.gate.holds(2)
        second.config_set("masterauth", "wrong")  # so that it cannot connect again
        client.client_kill_filter(_type="replica")
        fetch_some(cluster, forest, 20)
        master.kill()
        wait_until(lambda: "Redis has lost some writes" in product.log(), every=0.1)
        frozen, _ = strand_links(cluster, forest)
        second.flushall()
        frozen.kill()
        forest.gate.open()
        assert "Redis has lost the crawl" in cluster.finish()[0]
        names = [shard_name(NAME, n, SHARDS) for n in range(SHARDS)]
        assert {RedisControl(second, it).stats().state for it in names} == {"finished"}
    assert len(set(stored_urls(product.out))) == product.status()["fetched"] == 70
    assert product.status()["state"] == "max_pages"
    fed = [json.loads(line)["url"] for line in feed.read_text().splitlines()]
    assert len(fed) == len(set(fed)) and set(fed) >= {it["url"] for it in product.export()}


def test_a_redis_cluster_that_moves_a_slot_and_loses_a_master(product, start_redis, forest):
    first, second, *others, replica = start_cluster(start_redis, masters=4, replicas=1)
    name = next(it for it in map(str, range(99)) if slot_of(it) < 4096)  # and so is shard 0
    url = f"redis+cluster://127.0.0.1:{first.port}"  # the only address, and it is the one to die
    cluster = Cluster(product, url, connect(Settings(), url), name)
    cluster.start(*FLAGS, "--lease", 60, seeds=forest.urls[:1], workers=2)
    forest.gate.holds(4)
    assert [len(it.client().keys("*%2F*:meta")) for it in (first, second, *others)] == [1] * 4

    def hand_in_pages():
        forest.gate.open(4)
        wait_until(lambda: "is moving" in product.log(), every=0.05)

    move_slot(slot_of(shard_name(name, 2, SHARDS)), others[0], second, hand_in_pages)
    fetch_some(cluster, forest, 8)
    assert forest.repeats == []

    with replica.client() as client:
        client.config_set("cluster-replica-no-failover", "yes")
        client.config_set("masterauth", "wrong")  # so that it lacks the last writes
        client.client_kill_filter(_type="master")
        fetch_some(cluster, forest, 12)
        frozen, _ = strand_links(cluster, forest)
        first.kill()
        frozen.resume()
        before = len(stored_urls(product.out))
        forest.gate.open()
        wait_until(lambda: len(stored_urls(product.out)) >= before + 20, every=0.1)
        assert client.info()["role"] == "slave"
        client.config_set("cluster-replica-no-failover", "no")
        assert "Redis has lost some writes" in cluster.finish()[0]
        assert not client.keys("*:urls")
    assert_holds_once(cluster, forest)


def test_a_writer_that_dies_again_and_again_ends_the_crawl(cluster, product, forest):
    (product.home / "sitecustomize.py").write_text(
        "import os, sys\nif any('shards.process' in it for it in sys.orig_argv): os._exit(3)\n"
    )
    control = cluster.start_control(
        *FLAGS, "--seeds", forest.urls[0], env={"PYTHONPATH": product.home}
    )
    done = product.finish(control, check=False)
    assert done.returncode == 1
    assert "has died 7 times in a row (exit status 3); what was stored is safe" in done.stderr
    assert product.status()["state"] == "error"
