"""One holder leases from two shards nearly as it would from one queue."""

from contextlib import closing
from dataclasses import replace

import pytest

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.core.frontier import ALONE_AFTER, Release
from focuscrawl.node.backend import Completed, Sync
from focuscrawl.node.shards.dealer import Dealer
from support.frontiers import PAGE, RedisHarness, SqliteHarness, names

CONFIG = CrawlConfig(Options(keywords=("tea",), max_pages=1000), (), frozenset())
NOTHING = Sync(CONFIG, 0, 0, 0, 60.0)


class Shard:
    config = CONFIG

    def __init__(self, rig):
        self.rig, self.visits = rig, 0

    def visit(self, jobs, leasing, room, terms):
        frontier, self.visits = self.rig.frontier, self.visits + 1
        for job in jobs:
            self.rig.finish(job.lease)
        frontier.terms = terms
        sync = replace(NOTHING, leases=frontier.lease(room))
        return sync, frontier.offered if hasattr(frontier, "offered") else frontier.offers()


class Holder:
    def __init__(self, *rigs):
        self.shards = list(map(Shard, rigs))
        self.dealer = Dealer(self.shards)
        self.lease(0)

    def lease(self, room, done=()):
        self.dealer.assign([Completed(lease, PAGE) for lease in done])
        self.dealer.deal(room, True, CONFIG, 60.0)
        return self.dealer.collect(NOTHING, 60.0).leases


@pytest.fixture(params=["sqlite", "redis"])
def rigs(request):
    is_local = request.param == "sqlite"
    first = SqliteHarness() if is_local else RedisHarness(request.getfixturevalue("client"))
    with closing(first), closing(SqliteHarness()) as second:
        second.frontier.number_leases_from(1000)
        yield first, second


def test_the_best_urls_come_first_and_in_batches(rigs):
    first, second = rigs
    first.add("a/", "b/", "c/", priority=0.9)
    first.add("poor/", priority=0.1)
    second.add("d/", "e/", priority=0.5)
    holder = Holder(*rigs)
    assert names(holder.lease(5)) == ["a/", "b/", "c/", "d/", "e/"]
    assert [shard.visits for shard in holder.shards] == [2, 2]
    assert names(holder.lease(5)) == ["poor/"]


def test_a_poor_url_waits_for_a_good_host_of_another_shard(rigs):
    first, second = rigs
    first.limit(floor=0.5, patience=3.0)
    first.add("good/1", "good/2", priority=0.9)
    lease = first.one()
    first.frontier.release(lease, Release(1.0, failures=0))
    assert first.lease() == []
    second.add("poor/", priority=0.4)
    second.add("fair/", priority=0.5)
    assert names(Holder(*rigs).lease(5)) == ["fair/"]


def test_topics_take_turns_though_their_hosts_are_in_different_shards(rigs):
    for rig, lane, priority in zip(rigs, "ab", (0.9, 0.1), strict=True):
        rig.add(*(f"{lane}/{n}" for n in range(50)), priority=priority, lane=lane)
    holder, leases, lanes = Holder(*rigs), (), []
    for _ in range(50):
        leases = holder.lease(1, done=leases)
        lanes += (lease.lane for lease in leases)
    assert len(lanes) == 50 and abs(lanes.count("a") - lanes.count("b")) <= 10


def test_a_url_that_kills_its_holder_is_alone_among_all_shards(rigs):
    first, second = rigs
    first.add("suspect/", priority=0.5)
    for _ in range(ALONE_AFTER):
        first.one()
        first.reopen()
    second.add("a/", priority=0.9)
    second.add("b/", priority=0.1)
    holder = Holder(*rigs)
    assert names(leases := holder.lease(5)) == ["a/"]
    assert names(leases := holder.lease(5, done=leases)) == ["suspect/"]
    assert holder.lease(5) == []
    assert names(holder.lease(5, done=leases)) == ["b/"]
