"""Real failures in a cluster: no page is lost or stored twice, and everyone exits with 0."""

import signal
import time

import pytest

from support.cluster import Cluster, Gate, repeats
from support.folders import paths_of, query
from support.product import wait_until
from support.redis import start_sentinel
from support.web import tree

ROUTES = tree(120)
BEFORE = 15  # pages that are fetched before the first failure
IN_FLIGHT = 6  # among all the workers
BACKLOG = 15
LEASE = 5


@pytest.fixture
def gate():
    gate = Gate(ROUTES, passes=BEFORE)
    yield gate
    gate.open()


@pytest.fixture
def site(serve, gate):
    return serve(gate.routes)


def begin(cluster, site, gate, *flags, workers=3):
    """Return once part of the tree is fetched, and each worker waits for more pages."""
    pace = ("--per-host", IN_FLIGHT, "--concurrency", IN_FLIGHT // workers)
    cluster.start(*pace, *flags, seeds=[site.url("/0")], workers=workers)
    gate.holds(IN_FLIGHT)


def stored(cluster):
    return query(cluster.product.out, "SELECT count(*) FROM pages")[0][0]


def kill_the_control_node(cluster, site, gate):
    wait_until(lambda: stored(cluster) == BEFORE and not cluster.shared().stats().backlog)
    cluster.kill(cluster.control)
    gate.open()
    wait_until(lambda: (now := cluster.shared().stats()).backlog > BACKLOG and not now.leased)
    fetched = len(site.pages)
    time.sleep(0.5)
    assert BEFORE + BACKLOG < len(site.pages) == fetched < 60  # they went on, up to the limit
    gate.open(5)
    cluster.start_control()
    gate.holds(IN_FLIGHT)
    assert repeats(site) == []


def kill_redis_for_longer_than_a_lease(server, site, gate):
    server.kill()
    gate.open(10)
    time.sleep(LEASE + 0.5)
    server.start()
    gate.holds(IN_FLIGHT)
    assert repeats(site) == []  # the pages in hand were kept, and accepted


def freeze_a_worker_past_its_lease(cluster, site, gate):
    frozen = cluster.workers[0]
    frozen.send_signal(signal.SIGSTOP)
    cluster.joined(2)
    gate.open(24)  # its two answers wait in its sockets, while others fetch the same pages
    wait_until(lambda: len(repeats(site)) >= 2)
    gate.holds(4)
    frozen.send_signal(signal.SIGCONT)
    gate.holds(IN_FLIGHT)  # it works again


def test_a_killed_control_node_redis_and_worker_and_a_frozen_worker(cluster, server, site, gate):
    """The restart comes first, and no rebuild follows it, since that would mend any loss."""
    begin(cluster, site, gate, "--lease", LEASE, "--backlog", BACKLOG)
    kill_the_control_node(cluster, site, gate)
    kill_redis_for_longer_than_a_lease(server, site, gate)
    freeze_a_worker_past_its_lease(cluster, site, gate)
    before = len(site.pages) - len(set(site.pages))
    cluster.kill(cluster.workers[1])
    gate.open()
    said = cluster.finish()
    cluster.assert_holds_once(ROUTES)
    assert len(site.pages) >= len(ROUTES) + before + 2
    assert "rebuilding" not in said[0]
    assert all("Waiting for Redis" in words and "Redis is back" in words for words in said)


def test_flushall_even_under_a_worker_that_wakes_after_the_end(cluster, site, gate):
    begin(cluster, site, gate, workers=2)
    late = cluster.workers[0]
    late.send_signal(signal.SIGSTOP)
    cluster.client.flushall()
    gate.open()
    cluster.control.wait(120)
    late.send_signal(signal.SIGCONT)
    assert "rebuilding it from the folder" in cluster.finish()[0]
    cluster.assert_holds_once(ROUTES)
    assert site.paths.count("/robots.txt") == 1


@pytest.mark.parametrize(("budget", "workers"), [(None, 2), (80, 1)])
def test_a_failover_to_a_replica_that_lacks_the_last_writes(
    product, start_redis, site, gate, budget, workers
):
    master = start_redis("repl-diskless-sync-delay 0")
    replica = start_redis(f"replicaof 127.0.0.1 {master.port}")
    sentinel = start_sentinel(start_redis, "crawls", master, replica)
    url = f"redis+sentinel://127.0.0.1:{sentinel.port}/crawls"
    with master.client() as client, replica.client() as second:
        cluster = Cluster(product, url, client)
        begin(cluster, site, gate, "--max-pages", budget or "none", workers=workers)
        second.config_set("masterauth", "wrong")  # so that it cannot connect again
        client.client_kill_filter(_type="replica")
        gate.open(30)
        wait_until(lambda: stored(cluster) == BEFORE + 30, every=0.05)
        master.kill()
        gate.open()
        assert "Redis has lost some writes" in cluster.finish()[0]
        assert second.info()["role"] == "master"
    if budget is None:
        cluster.assert_holds_once(ROUTES)
    else:
        assert len(set(paths_of(product.export()))) == product.status()["fetched"] == budget
