"""Several holders on one Redis: who gets work, and what becomes of a silent holder's."""

import json
import threading
from collections import Counter

import pytest

from focuscrawl.core.frontier import (
    ALONE_AFTER,
    GIVE_UP_AFTER,
    Candidate,
    Limits,
    Outcome,
    Release,
    Released,
    Robots,
    Score,
    Sent,
    State,
)
from focuscrawl.core.reasons import NO_REASON
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.messages import (
    ClusterConfig,
    CompletedStep,
    RunState,
)
from focuscrawl.frontier.redis.wire import version_of
from support.frontiers import PAGE, names, url
from support.product import wait_until


def hosts(count):
    return [f"h{number}/" for number in range(count)]


def test_holders_share_a_hosts_clock_and_its_robots(cluster):
    cluster.limit(delay=2, robots=True)
    cluster.add("a/1", "a/2")
    other = cluster.holder("other")
    lease = cluster.one()
    assert other.lease(9) == []
    rules = "Disallow: /长\n" * 1000
    cluster.finish(lease, Outcome(State.DONE, robots=Robots(rules)))
    assert other.lease(9) == []
    cluster.advance(2)
    assert [(it.url, it.rules) for it in other.lease(9)] == [(url("a/1"), rules)]


def test_without_a_test_clock_the_time_is_that_of_redis(cluster, client):
    frontier = RedisFrontier(client, "crawl", "real", lease_time=1000)
    frontier.add([Candidate(url("a/1"), 1), Candidate(url("a/2"), 1)])
    (lease,) = frontier.lease(9)
    assert frontier.exchange([Released(lease, Release(250))], 9).leases == []
    cluster.now = client.time()[0] + 251
    assert names(cluster.lease()) == ["a/2"]


def test_a_silent_holder_loses_its_leases_and_is_fenced(cluster):
    cluster.limit(delay=2)
    cluster.add("a/1")
    lease, other = cluster.one(), cluster.holder("other")
    for _ in range(3):
        cluster.advance(59)
        assert cluster.frontier.stats().held == 1
    cluster.advance(60)
    answer = other.exchange(count=9)
    assert (answer.leases, answer.stats.leased, answer.stats.wakes_in) == ([], 0, 2)
    cluster.advance(2)
    assert names(other.lease(9)) == ["a/1"]
    late = cluster.frontier.exchange([CompletedStep(lease, PAGE, b"late")])
    assert (late.accepted, late.gone) == ({lease.token: False}, [lease.token])
    assert (late.stats.pages, late.stats.backlog, late.stats.leased) == (0, 0, 1)


def test_a_late_holder_is_fenced_even_if_nobody_called_meanwhile(cluster):
    cluster.add("a/1")
    lease = cluster.one()
    cluster.advance(60)
    assert not cluster.frontier.complete(lease, PAGE, b"late")
    assert cluster.drain() == ["a/1"]


def test_an_outage_of_redis_costs_nobody_a_lease(cluster):
    cluster.limit(per_host=2)
    cluster.add("a/1", "a/2")
    back, dead = cluster.holder("back"), cluster.holder("dead")
    (lease,), _ = back.lease(1), dead.lease(1)
    cluster.advance(600)
    cluster.control.was_cut_off = True
    assert cluster.control.stats().leased == 2
    cluster.advance(59)
    assert back.complete(lease, PAGE)
    assert cluster.lease() == []
    cluster.advance(2)
    assert names(cluster.lease()) == ["a/2"]


def test_a_url_that_is_given_up_goes_into_the_stream(cluster):
    cluster.add("killer/")
    for _ in range(GIVE_UP_AFTER):
        assert names(cluster.holder("same name").lease(9)) == ["killer/"]
        cluster.advance(60)
    assert not cluster.control.stats().finished
    assert [entry.given_up for entry in cluster.control.read()] == [url("killer/")]
    assert cluster.stats().finished


def test_a_holder_that_leaves_counts_no_loss(cluster):
    cluster.add("a/", "b/")
    for _ in range(GIVE_UP_AFTER + 1):
        assert len(cluster.lease()) == 2
        cluster.frontier.leave()
    assert cluster.control.nodes() == []


def test_only_the_holder_of_a_suspect_has_to_be_alone(cluster):
    cluster.add("suspect/", priority=2)
    for _ in range(ALONE_AFTER):
        cluster.one()
        cluster.advance(60)
    cluster.add("a/", "b/")
    assert names(cluster.lease()) == ["suspect/"]
    assert cluster.lease() == []
    assert len(cluster.holder("other").lease(9)) == 2


def test_scarce_work_is_left_to_the_least_loaded(cluster):
    cluster.add(*hosts(4))
    assert len(cluster.lease()) == 4
    idle = cluster.holder("idle")
    assert idle.lease(9) == []
    cluster.add("x/", "y/", "z/")
    assert cluster.lease() == []
    assert len(idle.lease(9)) == 3


def test_ample_work_is_not_held_back(cluster):
    assert cluster.holder("idle").lease(4) == []
    cluster.add(*hosts(100))
    assert len(cluster.lease(90)) == 90


def test_one_site_is_spread_over_the_holders(cluster):
    cluster.limit(per_host=6)
    holders = [cluster.holder(name) for name in "abc"]
    assert [holder.lease(32) for holder in holders] == [[], [], []]
    cluster.add(*(f"site/{number}" for number in range(50)))
    assert [len(holder.lease(32)) for holder in holders] == [2, 2, 2]


@pytest.mark.parametrize("batch", [1, 30])
def test_an_idle_topics_turns_go_to_the_largest_backlog_of_good_urls(cluster, batch):
    cluster.limit(per_host=100)
    cluster.add("idle/1", lane="idle")
    cluster.finish(cluster.one())
    cluster.add(*(f"long/{n}" for n in range(300)), priority=0.05, lane="long")
    cluster.add(*(f"rich/{n}" for n in range(100)), priority=0.6, lane="rich")

    def shares():
        return Counter(lease.lane for _ in range(30 // batch) for lease in cluster.lease(batch))

    cluster.lease(4)  # until the idle lane has spent least
    assert shares() == {"rich": 20, "long": 10}
    cluster.frontier.rescore(Score(url(f"long/{n}"), 0.5, "long") for n in range(300))
    assert shares() == {"rich": 10, "long": 20}


def test_an_idle_holder_that_stops_asking_holds_nobody_up(cluster):
    cluster.add("a/")
    cluster.one()
    assert cluster.holder("frozen").lease(9) == []
    cluster.add("b/")
    assert cluster.lease() == []
    cluster.advance(0.25)
    assert names(cluster.lease()) == ["b/"]


def listening(frontier):
    """Ask for a lease in vain, and return an event that the bell sets."""
    subscribed, rung = threading.Event(), threading.Event()
    frontier.bell.on_ring(subscribed.set)
    wait_until(lambda: subscribed.is_set() and frontier.bell.is_heard)
    assert frontier.lease(1) == []
    frontier.bell.on_ring(rung.set)
    return rung


def test_a_holder_that_sleeps_is_woken_by_new_work_and_left_its_share(cluster):
    sleeper, busy = cluster.holder("sleeper"), cluster.holder("busy")
    rung = listening(sleeper)
    busy.stats()
    assert not rung.wait(0.1)
    cluster.advance(0.9)
    cluster.add(*hosts(2))
    assert rung.wait(30)
    assert (len(busy.lease(2)), len(sleeper.lease(1))) == (1, 1)
    sleeper.leave()


def test_room_in_the_backlog_wakes_a_holder(cluster):
    cluster.publish(backlog=0)
    cluster.add(*hosts(2))
    cluster.frontier.complete(*cluster.frontier.lease(1), PAGE, b"report")
    sleeper = cluster.holder("sleeper")
    rung = listening(sleeper)
    cluster.control.acknowledge([])
    assert not rung.wait(0.1)
    cluster.control.acknowledge(cluster.control.read())
    assert rung.wait(30) and sleeper.lease(1)
    sleeper.leave()


def test_a_user_who_may_use_no_channel_still_shares_the_crawl(cluster, client):
    sleeper, other = cluster.holder("sleeper"), cluster.holder("other")
    listening(sleeper)
    client.execute_command("ACL", "SETUSER", "default", "resetchannels")
    try:
        wait_until(lambda: not sleeper.bell.is_heard)
        cluster.add(*hosts(2))
        assert (len(sleeper.lease(1)), len(other.lease(1))) == (1, 1)
    finally:
        client.execute_command("ACL", "SETUSER", "default", "allchannels")
        sleeper.leave()


def test_the_page_budget_holds_for_all_holders_together(cluster):
    cluster.limit(max_pages=3)
    cluster.add(*hosts(9))
    assert [len(cluster.holder(name).lease(2)) for name in "abc"] == [2, 1, 0]


def test_pages_in_flight_or_unapplied_count_as_kept(cluster):
    cluster.publish(max_kept=2)
    cluster.add(*hosts(9))
    kept, dropped = cluster.lease()
    cluster.frontier.complete(kept, PAGE, b"kept", kept=True)
    assert cluster.lease() == []
    cluster.frontier.complete(dropped, PAGE, b"off topic")
    cluster.frontier.complete(cluster.one(), PAGE, b"a duplicate", kept=True)
    assert cluster.lease() == []
    cluster.control.acknowledge(cluster.control.read(), kept=1)
    assert len(cluster.lease()) == 1


@pytest.mark.parametrize("bound", [{"backlog": 1}, {"backlog_bytes": 7}])
def test_no_lease_is_given_above_the_backlog_limit(cluster, bound):
    cluster.publish(**bound)
    cluster.add(*hosts(9))
    for _ in range(2):
        cluster.frontier.complete(*cluster.lease(1), PAGE, b"four")
    assert cluster.lease() == []
    cluster.control.acknowledge(cluster.control.read(count=1))
    assert len(cluster.lease(1)) == 1


@pytest.mark.parametrize("state", [RunState.PAUSED, RunState.STOPPED, RunState.FINISHED])
def test_only_a_running_crawl_gives_leases(cluster, state):
    cluster.add("a/", "b/")
    (lease,) = cluster.lease(1)
    cluster.control.set_state(state, "asked to")
    answer = cluster.frontier.exchange([CompletedStep(lease, PAGE)], 9)
    assert (answer.accepted, answer.leases) == ({lease.token: True}, [])
    assert (answer.stats.state, answer.stats.reason) == (state, "asked to")
    cluster.control.set_state(RunState.RUNNING)
    assert len(cluster.lease()) == 1


def test_holders_see_what_the_control_node_publishes(cluster):
    before = cluster.frontier.stats().version
    limits = Limits(0.1, 3, 2**40, lane_pages={"线程": 5})
    cluster.control.publish(ClusterConfig(limits, b"\xff\x00"))
    version = cluster.frontier.stats().version
    assert version != before
    assert (cluster.frontier.config(), version) == (b"\xff\x00", version_of(b"\xff\x00"))
    assert Limits(**json.loads(cluster.client.hget("focuscrawl:{crawl}:meta", "limits"))) == limits


def test_the_control_node_sees_each_holders_load(cluster):
    cluster.add("a/")
    cluster.frontier.exchange(count=9, report={"cpu": 0.73, "bytes": 2**60 + 1})
    cluster.advance(5)
    cluster.holder("other").stats()
    assert cluster.control.nodes() == [
        {"name": "first", "in_flight": 1, "silent_for": 5, "cpu": 0.73, "bytes": 2**60 + 1},
        {"name": "other", "in_flight": 0, "silent_for": 0},
    ]


def test_a_batch_of_steps_is_one_round_trip_and_keeps_values_exact(cluster, client):
    cluster.add("a/1")
    lease = cluster.one()
    link = Candidate(url("a/%E7%BA%BF?q=1"), 0.1 + 0.2, 70_000, lane="线程", redirects=3)
    outcome = Outcome(State.DONE, links=(link,), is_page=True, memo="\udcff")
    steps = [
        Sent(lease),
        Released(lease, Release(0, 0)),
        CompletedStep(lease, outcome, b"\x00"),
    ]
    cluster.frontier.sent(lease)
    cluster.advance(1)
    client.config_resetstat()
    answer = cluster.frontier.exchange([*steps, Candidate(url("seed/"), 1)], count=9)
    assert client.info("commandstats")["cmdstat_evalsha"]["calls"] == 1
    seed, found = answer.leases
    assert seed.url == url("seed/")
    assert link == Candidate(found.url, found.priority, found.depth, NO_REASON, found.lane, 3)
    assert (answer.stats.pages, answer.stats.held, answer.stats.backlog) == (1, 2, 1)
