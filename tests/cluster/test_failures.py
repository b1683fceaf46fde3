"""Real failures under three workers: no page is lost or stored twice, and everyone exits with 0."""

import signal
import time

import pytest

from support.cluster import Cluster, Gate, repeats
from support.folders import paths_of, query
from support.product import wait_until
from support.redis import start_sentinel
from support.web import tree

ROUTES = tree(120)
IN_FLIGHT = 6  # two for each worker


@pytest.fixture
def gate():
    gate = Gate(ROUTES, passes=30)
    yield gate
    gate.open()


@pytest.fixture
def site(serve, gate):
    return serve(gate.routes)


def begin(cluster, site, gate, *flags):
    """Return once part of the tree is fetched, and each worker waits for two more pages."""
    cluster.start("--per-host", IN_FLIGHT, "--concurrency", 2, *flags, seeds=[site.url("/0")])
    gate.holds(IN_FLIGHT)


def stored(cluster):
    return query(cluster.product.out, "SELECT count(*) FROM pages")[0][0]


def test_a_killed_worker(cluster, site, gate):
    begin(cluster, site, gate, "--lease", 4)
    cluster.kill(cluster.workers[0])
    gate.open()
    cluster.finish()
    cluster.assert_holds_once(ROUTES)
    assert len(repeats(site)) >= 2


def test_a_worker_frozen_past_its_lease(cluster, site, gate):
    begin(cluster, site, gate, "--lease", 4)
    frozen = cluster.workers[0]
    frozen.send_signal(signal.SIGSTOP)
    cluster.joined(2)
    gate.open(40)  # its two answers wait in its sockets, while others fetch the same pages
    wait_until(lambda: len(repeats(site)) >= 2)
    gate.holds(4)
    frozen.send_signal(signal.SIGCONT)
    gate.holds(IN_FLIGHT)  # it works again
    gate.open()
    cluster.finish()
    cluster.assert_holds_once(ROUTES)


def test_a_killed_control_node(cluster, site, gate):
    begin(cluster, site, gate, "--backlog", 40)
    cluster.kill(cluster.control)
    gate.open()
    wait_until(lambda: (now := cluster.shared().outlook()).backlog > 40 and not now.leased)
    fetched = len(site.pages)
    time.sleep(0.5)
    assert 40 < len(site.pages) == fetched < len(ROUTES)  # they went on, up to the limit
    cluster.start_control()
    cluster.finish()
    cluster.assert_holds_once(ROUTES)
    assert repeats(site) == []


def test_a_killed_redis_that_stays_away_for_longer_than_a_lease(cluster, server, site, gate):
    begin(cluster, site, gate, "--lease", 5)
    server.kill()
    gate.open()
    time.sleep(5.5)
    server.start()
    said = cluster.finish()
    cluster.assert_holds_once(ROUTES)
    assert repeats(site) == []  # the pages in hand were kept, and accepted
    assert all("Waiting for Redis" in words and "Redis is back" in words for words in said)


def test_flushall_even_under_a_worker_that_wakes_after_the_end(cluster, site, gate):
    begin(cluster, site, gate)
    late = cluster.workers[0]
    late.send_signal(signal.SIGSTOP)
    cluster.client.flushall()
    gate.open()
    cluster.control.wait(120)
    late.send_signal(signal.SIGCONT)
    assert "rebuilding it from the folder" in cluster.finish()[0]
    cluster.assert_holds_once(ROUTES)
    assert site.paths.count("/robots.txt") == 1


@pytest.mark.parametrize("budget", [None, 100])
def test_a_failover_to_a_replica_that_lacks_the_last_writes(
    product, start_redis, site, gate, budget
):
    master = start_redis("repl-diskless-sync-delay 0")
    replica = start_redis(f"replicaof 127.0.0.1 {master.port}")
    sentinel = start_sentinel(start_redis, "crawls", master, replica)
    url = f"redis+sentinel://127.0.0.1:{sentinel.port}/crawls"
    with master.client() as client, replica.client() as second:
        cluster = Cluster(product, url, client)
        begin(cluster, site, gate, "--max-pages", budget or "none")
        second.config_set("masterauth", "wrong")  # so that it cannot connect again
        client.client_kill_filter(_type="replica")
        gate.open(30)
        wait_until(lambda: stored(cluster) == 60, every=0.05)
        master.kill()
        gate.open()
        assert "Redis has lost some writes" in cluster.finish()[0]
        assert second.info()["role"] == "master"
    if budget is None:
        cluster.assert_holds_once(ROUTES)
    else:
        assert len(set(paths_of(product.export()))) == product.status()["fetched"] == budget
