"""The folder's tables follow a cluster's leases, and Redis can be built again from them."""

from contextlib import closing
from dataclasses import replace

import pytest

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.core.frontier import (
    UNTRIED,
    Candidate,
    Lease,
    Outcome,
    Release,
    Robots,
    Snooze,
    State,
)
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Topic
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.redis.keys import list_crawls
from focuscrawl.frontier.redis.messages import CrawlGoneError, RunState
from focuscrawl.node.cluster.forwarding import ForwardingFrontier
from support.frontiers import PAGE, RedisHarness, SqliteHarness, names, url

MOVED = Outcome(State.DONE)


@pytest.fixture
def folder():
    with closing(SqliteHarness()) as harness:
        yield harness


def leased(name, **facts):
    return Lease(1, url(name), origin_of(url(name)), 0, 0, **facts)


def states(folder):
    return dict(folder.db.execute("SELECT url, state FROM urls"))


def test_a_page_that_is_delivered_twice_is_recorded_once(folder):
    outcome = Outcome(State.DONE, links=(Candidate(url("a/2"), 1),), is_page=True)
    lease = leased("a/1", lane="x")
    assert [folder.frontier.record(lease, outcome) for _ in range(2)] == [True, False]
    assert states(folder) == {url("a/1"): State.DONE, url("a/2"): State.QUEUED}
    assert folder.frontier.stats().lanes == {"x": 1}
    folder.frontier.reopen([Candidate(url("a/1"), 1)])
    assert folder.frontier.record(lease, outcome)
    assert folder.frontier.stats().pages == 1


def test_an_error_that_is_delivered_twice_is_one_attempt(folder):
    folder.add("a/1")
    for _ in range(2):
        assert folder.frontier.record(leased("a/1", attempts=2), Outcome(State.WAITING))
    assert folder.one().attempts == 3


def test_a_url_that_the_cluster_gave_up_has_failed(folder):
    folder.add("a/1")
    assert [folder.frontier.give_up(url("a/1")) for _ in range(2)] == [True, False]
    assert states(folder) == {url("a/1"): State.FAILED}


def test_a_folded_url_is_not_recorded_again(tmp_path):
    bloom = FinishedUrls(tmp_path / "bloom", 100, 1e-6)
    with closing(SqliteHarness(folded=bloom)) as folder:
        assert folder.frontier.record(leased("a/1"), PAGE)
        bloom.fold(folder.db)
        assert not folder.frontier.record(leased("a/1"), PAGE)


def test_a_rebuild_brings_each_url_back_as_it_was(cluster):
    folder = cluster.folder
    folder.add("crashed/", priority=3)
    folder.one()
    folder.add("a/z", "a/b", priority=2, depth=4, lane="x")
    folder.add("out/", state=State.OUT_OF_SCOPE)
    record = folder.frontier.record
    record(leased("done/", lane="y"), Outcome(State.DONE, is_page=True, memo="etag"))
    record(leased("retry/", attempts=1), Outcome(State.WAITING, due_in=10))
    record(leased("refused/"), Outcome(State.REFUSED))
    record(leased("failed/"), Outcome(State.FAILED))
    cluster.rebuild()
    cluster.add("done/", "refused/", "failed/")
    assert cluster.drain() == ["crashed/", "a/z", "a/b"]
    assert cluster.stats().wakes_in == 10
    cluster.advance(10)
    assert cluster.one().attempts == 2
    cluster.control.revise([Candidate(url("out/"), 2), Candidate(url("refused/"), 1)])
    assert cluster.drain() == ["out/", "refused/"]
    cluster.control.reopen([Candidate(url("done/"), 1, lane="y")])
    lease = cluster.one()
    cluster.finish(lease)
    assert (lease.memo, cluster.stats().lanes) == (None, {"": 3, "x": 2, "y": 1})


@pytest.mark.parametrize("dedup", ["exact", "bloom"])
def test_a_memo_is_in_redis_only_while_its_url_is_queued_again(client, tmp_path, dedup):
    bloom = FinishedUrls(tmp_path / "bloom", 100, 1e-6) if dedup == "bloom" else None
    with closing(RedisHarness(client, bloom=bloom)) as rig:
        mirror = ForwardingFrontier(rig.folder.db, rig.folder.frontier.limits)
        mirror.start_forwarding()
        for name, outcome in {"a/page": replace(PAGE, memo="tag"), "b/moved": MOVED}.items():
            rig.add(name)
            rig.finish(lease := rig.one(), outcome)
            mirror.record(lease, outcome)
        assert not client.keys("*:memos")
        mirror.reopen([Candidate(url("a/page"), 2), Candidate(url("b/moved"), 1)])
        mirror.forward(rig.control)
        first = rig.lease()
        rig.rebuild(bloom=bloom, rest=False)
        again = rig.lease()
        for leases in (first, again):
            assert (names(leases), [it.memo for it in leases]) == (
                ["a/page", "b/moved"],
                ["tag", None],
            )
        for lease in again:
            rig.finish(lease)
        assert (rig.stats().pages, client.keys("*:memos")) == (2, [])


def test_a_url_that_goes_back_is_not_leased_under_rules_that_are_to_be_read_again(
    client, monkeypatch
):
    with closing(RedisHarness(client)) as rig:
        mirror = ForwardingFrontier(rig.folder.db, rig.folder.frontier.limits)
        mirror.start_forwarding()
        rig.limit(robots=True)
        rig.add("a/shut")
        rig.finish(rig.one(), Outcome(State.DONE, robots=Robots("old rules")))
        rig.finish(rig.one(), Outcome(State.REFUSED))
        mirror.reopen([Candidate(url("a/shut"), 1)])
        mirror.snooze([Snooze(origin_of(url("a/shut")), rereads=True)])
        reopen, taken = rig.control.reopen, []

        def beside_a_quick_worker(*arguments):
            reopen(*arguments)
            taken.extend(rig.lease())

        monkeypatch.setattr(rig.control, "reopen", beside_a_quick_worker)
        mirror.forward(rig.control)
        assert names(taken) == ["a/robots.txt"]


@pytest.mark.parametrize(
    ("most", "open_lanes"), [(None, ["y", RECRAWL]), (3, ["y", RECRAWL]), (2, [RECRAWL])]
)
def test_the_folder_has_no_room_for_a_page_beyond_a_budget(folder, most, open_lanes):
    mirror, lanes = ForwardingFrontier(folder.db, folder.frontier.limits), ("x", "y", RECRAWL)
    for number, lane in enumerate(lanes):
        mirror.record(leased(f"a/{number}", lane=lane), PAGE)
    topics = (Topic("x", ("pear",), max_pages=1), Topic("y", ("train",), max_pages=2))
    config = CrawlConfig(Options(max_pages=most), topics, frozenset())
    assert [lane for lane in lanes if mirror.has_room(lane, config)] == open_lanes


def test_a_download_overrules_a_refusal_that_came_too_late(folder):
    folder.add("a/1")
    folder.frontier.revise([Candidate(url("a/1"), 1, state=State.REFUSED)])
    assert not folder.frontier.record(leased("a/1"), Outcome(State.FAILED))
    assert [folder.frontier.record(leased("a/1"), PAGE) for _ in range(2)] == [True, False]


def test_a_rebuild_keeps_rules_and_clocks_and_rests_each_host_first(cluster):
    folder = cluster.folder
    folder.limit(robots=True, delay=1)
    folder.add("slow/1", "new/1", "busy/1", "down/1")
    answer = Outcome(State.DONE, robots=Robots("rules", crawl_delay=5))
    folder.frontier.record(leased("slow/robots.txt", is_robots=True), answer)
    cluster.advance(100)
    for name, release in {
        "busy": Release(20),
        "down": Release(0, 6, 900, Reason(Code.TEXT, "refused")),
    }.items():
        robots = leased(f"{name}/robots.txt", is_robots=True)
        folder.frontier.record(robots, Outcome(State.QUEUED), release)
    cluster.rebuild()
    assert cluster.lease() == []
    cluster.advance(1)
    assert names(cluster.lease()) == ["new/robots.txt"]
    cluster.advance(4)
    lease = cluster.one()
    assert (lease.url, lease.rules, lease.gap) == (url("slow/1"), "rules", 5)
    cluster.advance(15)
    assert names(cluster.lease()) == ["busy/robots.txt"]


def test_the_next_run_of_a_cluster_tries_again_what_was_set_aside(cluster):
    folder = cluster.folder
    folder.frontier.record(leased("later/"), Outcome(State.WAITING, due_in=900))
    folder.frontier.record(leased("down/"), UNTRIED, Release(0, 6, 900, Reason(Code.TEXT, "down")))
    cluster.rebuild()
    assert cluster.stats().finished
    folder.reopen(crashed=False)
    cluster.rebuild()
    found = {lease.url: (lease.attempts, lease.failures) for lease in cluster.lease()}
    assert found == {url("later/"): (1, 0), url("down/"): (0, 0)}


def test_workers_see_nothing_of_a_rebuild_until_it_is_complete(cluster, client):
    cluster.folder.add(*(f"a/{number}" for number in range(2500)))
    seen = set()

    def evalsha(*arguments):
        with pytest.raises(CrawlGoneError):
            cluster.holder("early").join()
        seen.update(list_crawls(client).values())
        return type(client).evalsha(client, *arguments)

    client.evalsha = evalsha
    cluster.rebuild()
    del client.evalsha
    assert (seen, cluster.frontier.stats().queued) == ({RunState.BUILDING}, 2500)


def test_a_rebuild_that_is_flushed_does_not_open(cluster, client):
    def evalsha(*arguments):
        reply = type(client).evalsha(client, *arguments)
        client.flushall()
        return reply

    client.evalsha = evalsha
    with pytest.raises(CrawlGoneError):
        cluster.rebuild()
    assert list_crawls(client) == {}


def records(client):
    return client.hlen("focuscrawl:{crawl}:urls")


def test_redis_takes_over_the_folders_filter_bit_for_bit(client, tmp_path):
    bloom = FinishedUrls(tmp_path / "bloom", 500_000, 0.01)  # in several parts
    for number in range(300):
        bloom.filter.add(url_key(url(f"old/{number}")).hex())
    with closing(RedisHarness(client, bloom=bloom)) as rig:
        rig.add(*(f"old/{number}" for number in range(300)), "new/1")
        assert rig.drain() == ["new/1"]
        rig.add("new/1")
        assert (rig.stats().queued, records(client)) == (0, 0)
        rig.control.reopen(Candidate(url(name), 1) for name in ("old/7", "unknown/"))
        assert (rig.drain(), rig.stats().pages) == (["old/7"], 1)
    bloom.filter.add(url_key(url("new/1")).hex())
    parts = [client.get(f"focuscrawl:{{crawl}}:bloom:{number}") for number in range(3)]
    assert b"".join(parts) == bloom.filter.bitarray.tobytes()


@pytest.mark.parametrize(("fold", "exact"), [(True, 2), (False, 5)])
def test_urls_stay_exact_once_the_filter_is_full_or_switched_off(cluster, tmp_path, fold, exact):
    cluster.folder.frontier.record(leased("a/0"), PAGE)
    cluster.rebuild(bloom=FinishedUrls(tmp_path / "bloom", 3, 1e-9), fold=fold)
    for expected in (4, 0):
        cluster.add(*(f"a/{number}" for number in range(5)))
        assert len(cluster.drain()) == expected
    assert records(cluster.client) == exact


def test_the_filter_takes_under_three_bytes_for_each_url(cluster, client, tmp_path):
    cluster.rebuild(bloom=FinishedUrls(tmp_path / "bloom", 1_000_000, 0.0001))
    size = sum(client.memory_usage(key) for key in client.scan_iter("*:bloom:*"))
    assert 2.39 < size / 1_000_000 < 2.5
