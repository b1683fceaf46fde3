"""Lost replies, lost writes, a lost Redis, and the stream that carries pages through them."""

from contextlib import closing, contextmanager

import pytest
import redis

from focuscrawl.core.frontier import GIVE_UP_AFTER, Candidate, Outcome, State
from focuscrawl.frontier.redis.control import RedisControl
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.keys import drop_queue, list_crawls
from focuscrawl.frontier.redis.messages import (
    ClusterConfig,
    CompletedStep,
    CrawlGoneError,
    RunState,
)
from support.frontiers import PAGE, RedisHarness, names, url
from support.redis import AOF, RedisServer


@contextmanager
def reply_lost(client):
    def evalsha(*arguments):
        type(client).evalsha(client, *arguments)
        raise redis.ConnectionError

    client.evalsha = evalsha
    with pytest.raises(redis.ConnectionError):
        yield
    del client.evalsha


def writes(client):
    return client.info("persistence")["rdb_changes_since_last_save"]


@contextmanager
def writes_lost(client):
    """What a failover to a replica that lagged does."""
    before = {key: client.dump(key) for key in client.scan_iter()}
    yield
    client.flushall()
    for key, value in before.items():
        client.restore(key, 0, value)


def test_leases_in_a_lost_reply_come_back_with_no_loss(cluster, client):
    cluster.add("a/", "b/")
    for _ in range(GIVE_UP_AFTER + 1):
        with reply_lost(client):
            cluster.lease()
    assert sorted(names(cluster.lease())) == ["a/", "b/"]
    assert cluster.frontier.stats().held == 2


def test_a_batch_can_be_sent_again_and_gets_the_answer_that_was_lost(cluster, client):
    cluster.add("a/1", "a/2")
    lease = cluster.one()
    steps = [CompletedStep(lease, PAGE, b"page")]
    for _ in range(2):
        with reply_lost(client):
            cluster.frontier.exchange(steps, 9)
    answer = cluster.frontier.exchange(steps, 9)
    assert (answer.accepted, names(answer.leases)) == ({lease.token: True}, ["a/2"])
    assert (answer.stats.pages, answer.stats.backlog, answer.stats.leased) == (1, 1, 1)


def test_a_lease_that_redis_forgot_is_not_taken_for_a_new_one(cluster, client):
    cluster.add("a/1")
    with writes_lost(client):
        old = cluster.one()
    cluster.add("b/better", priority=9)
    answer = cluster.frontier.exchange(count=1)
    assert (names(answer.leases), answer.gone) == (["b/better"], [old.token])
    assert not cluster.frontier.complete(old, PAGE)
    assert cluster.frontier.stats().held == 1


def test_a_url_whose_completion_was_forgotten_is_leased_again(cluster, client):
    cluster.add("a/1")
    lease = cluster.one()
    with writes_lost(client):
        cluster.finish(lease)
    assert names(cluster.lease()) == ["a/1"]


def test_the_control_node_notices_that_redis_went_back_in_time(cluster, client):
    control = cluster.control
    control.acknowledge([])
    earlier = client.dump("focuscrawl:{crawl}:meta")
    control.acknowledge([])
    assert not control.lost_writes
    client.restore("focuscrawl:{crawl}:meta", 0, earlier, replace=True)
    control.acknowledge([])
    assert control.lost_writes
    cluster.rebuild()
    control.acknowledge([])
    assert not control.lost_writes


def test_entries_are_read_until_they_are_acknowledged(cluster):
    cluster.add("a/1", "a/2")
    for payload in (b"\xff one", b""):
        cluster.frontier.complete(cluster.one(), PAGE, payload)
    control = cluster.control
    first, second = control.read(wait=5)
    assert (first.payload, second.payload) == (b"\xff one", b"")
    assert (control.stats().backlog_bytes, control.stats().finished) == (5, False)
    for _ in range(2):
        control.acknowledge([first])
    assert (control.read(), control.stats().backlog_bytes) == ([second], 0)
    control.acknowledge([second])
    assert (control.read(wait=0.001), control.stats().finished) == ([], True)


@pytest.mark.parametrize("rebuilt", [False, True])
def test_after_a_flush_or_a_rebuild_every_call_fails_and_changes_nothing(cluster, client, rebuilt):
    cluster.add("a/1")
    lease, frontier, control = cluster.one(), cluster.frontier, cluster.control
    client.flushall()
    if rebuilt:
        RedisControl(client, "crawl").rebuild(cluster.folder.db, ClusterConfig())
    before = writes(client)
    for call in (
        lambda: frontier.complete(lease, PAGE, b"page"),
        lambda: frontier.lease(1),
        lambda: cluster.add("b/"),
        frontier.stats,
        frontier.config,
        control.read,
        lambda: control.publish(ClusterConfig()),
    ):
        with pytest.raises(CrawlGoneError, match="'crawl'"):
            call()
    assert writes(client) == before
    cluster.rebuild()
    assert not frontier.complete(lease, PAGE, b"page")


def test_a_priority_that_is_no_number_is_refused_before_anything_is_written(cluster):
    cluster.add("a/1")
    lease = cluster.one()
    with pytest.raises(ValueError, match="not a number"):
        cluster.finish(lease, Outcome(State.DONE, links=(Candidate(url("b/"), float("nan")),)))
    assert cluster.frontier.complete(lease, PAGE)


def test_a_client_that_decodes_is_refused(redis_server):
    with pytest.raises(ValueError, match="must not decode"):
        RedisFrontier(redis_server.client(decode_responses=True), "crawl")


def test_a_full_redis_refuses_a_page_whole_and_lets_the_stream_drain(cluster, client):
    cluster.add("a/", "b/")
    first, second = cluster.lease()
    cluster.frontier.complete(first, PAGE, b"page")
    client.config_set("maxmemory", 1)
    try:
        before = writes(client)
        with pytest.raises(redis.ResponseError, match="memory"):
            cluster.frontier.complete(second, PAGE, b"page")
        assert writes(client) == before
        cluster.advance(60)
        cluster.control.acknowledge(cluster.control.read())
        assert cluster.control.read() == []
    finally:
        client.config_set("maxmemory", 0)


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_killed_redis_goes_on_from_its_aof(tmp_path, protocol):
    with (
        RedisServer(tmp_path, *AOF) as server,
        server.client(protocol=protocol) as client,
        closing(RedisHarness(client)) as rig,
    ):
        rig.add("a/", "b/")
        first, second = rig.lease()
        rig.frontier.complete(first, PAGE, b"before")
        server.kill()
        with pytest.raises(redis.ConnectionError):
            rig.frontier.complete(second, PAGE, b"after")
        server.start()
        assert rig.frontier.complete(second, PAGE, b"after")
        assert [entry.payload for entry in rig.control.read()] == [b"before", b"after"]


def test_crawls_stay_apart_whatever_their_names(cluster, client):
    others = ["*", "crawl}:queue", "线程"]
    for name in others:
        control = RedisControl(client, name)
        control.rebuild(cluster.folder.db, ClusterConfig(), state=RunState.PAUSED)
        control.add([Candidate(url("theirs/"), 1)])
    cluster.add("ours/")
    cluster.control.set_state(RunState.RUNNING, "why not")
    assert list(list_crawls(client)) == sorted(["crawl", *others])
    for name in others:
        drop_queue(client, name)
    assert list_crawls(client)["crawl"] is RunState.RUNNING
    assert cluster.control.stats().reason == "why not"
    assert cluster.drain() == ["ours/"]
    drop_queue(client, "crawl")
    assert {key.rpartition(b":")[2] for key in client.keys("*")} == {b"crawls", b"meta", b"config"}


def test_a_worker_survives_a_queue_that_is_half_dropped(cluster, client, monkeypatch):
    cluster.add(*(f"host{number}/" for number in range(4)))
    first, _ = cluster.frontier.lease(2)
    cluster.control.set_state(RunState.STOPPED)

    def first_batch(client, name, spare):
        client.unlink("focuscrawl:{crawl}:urls", "focuscrawl:{crawl}:hosts")

    monkeypatch.setattr("focuscrawl.frontier.redis.keys.drop_data", first_batch)
    drop_queue(client, "crawl")
    assert cluster.frontier.exchange([CompletedStep(first, PAGE)], 1).accepted == {
        first.token: False
    }
    cluster.frontier.leave()
