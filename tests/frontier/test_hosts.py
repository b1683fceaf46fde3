"""The contract: when a host may be asked, and its robots.txt."""

import pytest

from focuscrawl.core.frontier import HORIZON, UNTRIED, Outcome, Release, Robots, Snooze, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from support.frontiers import PAGE, RedisHarness, names

SET_ASIDE = Release(0, 6, HORIZON + 100, Reason(Code.TEXT, "refused"))


def learnt(**facts):
    return Outcome(State.DONE, robots=Robots(**facts))


@pytest.mark.parametrize("other", ["a/2", "https://a/2", "a:8080/2", "a./2"])
def test_a_host_has_one_clock_which_starts_when_the_download_ends(rig, other):
    rig.limit(delay=2)
    rig.add("a/1", priority=2)
    rig.add(other)
    lease = rig.one()
    rig.advance(10)
    assert rig.lease() == []
    rig.frontier.release(lease, Release(2))
    rig.advance(1.5)
    assert rig.stats().wakes_in == pytest.approx(0.5)
    rig.advance(0.5)
    assert names(rig.lease()) == [other]


def test_a_snooze_moves_an_origins_time_either_way_but_not_its_hosts(rig):
    rig.limit(robots=True)
    rig.add("a/1", "a/2")
    rig.finish(rig.one(), learnt())
    rig.frontier.snooze([Snooze("http://a", 20, SET_ASIDE.problem)])
    assert rig.stats().wakes_in == pytest.approx(20)
    rig.frontier.snooze([Snooze("http://a")])
    lease = rig.lease(1)[0]
    rig.frontier.release(lease, Release(5, 0))
    rig.frontier.complete(lease, PAGE)
    rig.frontier.snooze([Snooze("http://a", rereads=True)])
    assert rig.stats().wakes_in == pytest.approx(5)
    rig.advance(5)
    assert rig.one().is_robots


def test_a_sleeping_host_holds_up_no_other(rig):
    rig.add("a/1", "a/2", priority=9)
    rig.frontier.release(rig.one(), Release(60))
    rig.add("b/1", "b/2")
    assert rig.drain() == ["b/1", "b/2"]


@pytest.mark.parametrize("crash", [False, True])
def test_a_lease_that_was_never_released_still_costs_a_gap(rig, crash):
    rig.limit(delay=2)
    rig.add("a/1", "a/2")
    lease = rig.one()
    rig.advance(10)
    if crash:
        rig.reopen()
    else:
        rig.frontier.complete(lease, PAGE)
    assert rig.stats().wakes_in == pytest.approx(2)


def test_per_host_counts_downloads_not_pages_being_read(rig):
    rig.limit(per_host=2)
    rig.add("a/1", "a/2", "a/3", "a/4")
    first, _ = rig.lease()
    rig.frontier.release(first, Release(0))
    assert names(rig.lease()) == ["a/3"]
    assert rig.frontier.stats().leased == 3


def test_downloads_overlap_one_gap_after_each_is_sent(rig):
    rig.limit(delay=1, per_host=3)
    rig.add("a/1", "a/2", "a/3")
    lease = rig.one()
    rig.advance(5)
    assert rig.lease() == []
    rig.frontier.sent(lease)
    rig.advance(0.99)
    assert rig.lease() == []
    rig.frontier.sent(lease)
    rig.advance(0.1)
    assert names(rig.lease()) == ["a/2"]


def test_a_strained_host_gets_one_download_until_it_answers_well(rig):
    rig.add(*(f"a/{number}" for number in range(9)))
    rig.frontier.release(rig.one(), Release(0, 0, strained=True))
    rig.limit(per_host=3)
    rig.frontier.release(rig.one(), Release(0, failures=None))
    rig.finish(rig.one())
    assert len(rig.lease()) == 3


def test_an_origin_is_set_aside_by_itself_until_the_next_run(rig):
    rig.add("a/1")
    lease = rig.one()
    rig.frontier.release(lease, SET_ASIDE)
    rig.frontier.complete(lease, UNTRIED)
    rig.add("https://a/2")
    assert rig.drain() == ["https://a/2"]
    assert (rig.stats().finished, rig.stats().queued) == (True, 1)
    if not isinstance(rig, RedisHarness):  # its next run is a rebuild; see test_mirror.py
        rig.reopen(crashed=False)
        assert rig.one().failures == 0


def test_an_origin_that_was_set_aside_comes_back_in_time(rig):
    rig.add("a/1", "a/2")
    rig.frontier.release(rig.one(), SET_ASIDE)
    assert rig.stats().wakes_in is None
    rig.advance(100)
    assert rig.stats().wakes_in == pytest.approx(HORIZON)
    rig.advance(HORIZON)
    assert rig.one().failures == 6


def test_a_good_answer_brings_back_an_origin_that_was_set_aside(rig):
    rig.limit(per_host=2)
    rig.add("a/1", "a/2", "a/3")
    bad, good = rig.lease()
    rig.frontier.release(bad, SET_ASIDE)
    assert rig.lease() == []
    rig.finish(good)
    assert names(rig.lease()) == ["a/3"]


def test_the_wait_that_a_host_asked_for_outlasts_a_restart(rig):
    rig.add("a/1", "a/2")
    rig.frontier.release(rig.one(), Release(120, 1, 1, Reason(Code.HTTP, 429)))
    rig.reopen()
    assert rig.stats().wakes_in == pytest.approx(120)


def test_robots_comes_first_and_once_for_each_origin(rig):
    rig.limit(robots=True, per_host=4)
    rig.add("a/1", lane="x")
    rig.add("a/2", lane="y")
    lease = rig.one()
    assert (lease.is_robots, lease.url) == (True, "http://a/robots.txt")
    rig.frontier.release(lease, Release(0))
    assert rig.lease() == []
    rig.frontier.complete(lease, learnt(rules="Disallow: /x"))
    rig.reopen()
    assert [lease.rules for lease in rig.lease()] == ["Disallow: /x"] * 2
    rig.add("https://a/1")
    assert names(rig.lease()) == ["https://a/robots.txt"]


def test_robots_is_asked_for_again_when_unanswered_lost_or_expired(rig):
    rig.limit(robots=True)
    rig.add("a/1", "a/2")
    rig.finish(rig.one(), UNTRIED)
    assert rig.one().is_robots
    rig.reopen()
    rig.finish(rig.one(), learnt(rules="old", lifetime=50))
    rig.finish(rig.one())
    rig.advance(50)
    rig.finish(rig.one(), learnt(rules="new"))
    lease = rig.one()
    assert (lease.url, lease.rules) == ("http://a/2", "new")


def test_a_redirect_of_robots_waits_for_the_other_hosts_clock(rig):
    rig.limit(robots=True)
    rig.add("b/1")
    rig.frontier.release(rig.one(), Release(10))
    rig.add("a/1")
    rig.finish(rig.one(), learnt(moved_to="http://b/rules"))
    assert rig.lease() == []
    rig.advance(10)
    lease = rig.one()
    assert (lease.url, lease.origin, lease.redirects) == ("http://b/rules", "http://a", 1)
    rig.finish(lease, learnt(rules="for a"))
    assert rig.one().rules == "for a"


@pytest.mark.parametrize(("crawl_delay", "gap"), [(5, 5), (0.5, 1)])
def test_crawl_delay_lengthens_the_gap_of_the_whole_host(rig, crawl_delay, gap):
    rig.limit(robots=True, delay=1)
    rig.add("a/1")
    rig.finish(rig.one(), learnt(crawl_delay=crawl_delay))
    rig.add("https://a/1", priority=2)
    assert rig.stats().wakes_in == pytest.approx(gap)
    rig.advance(gap)
    assert rig.one().gap == gap


def test_an_origin_leaves_the_other_hosts_clock_once_it_has_its_rules(rig):
    rig.limit(robots=True)
    rig.add("a/1")
    rig.finish(rig.one(), learnt(moved_to="http://b/rules"))
    lease = rig.one()
    rig.frontier.release(lease, Release(HORIZON + 1))
    assert rig.lease() == []
    rig.frontier.complete(lease, learnt())
    assert names(rig.lease()) == ["a/1"]


@pytest.mark.parametrize(
    ("host", "gap"), [("a", 0.5), ("www.a", 0.5), ("x.a", 2), ("b", 3), ("y.x.b", 7), ("cb", 2)]
)
def test_a_sites_own_delay_replaces_the_usual_one(rig, host, gap):
    rig.limit(delay=2, delays={"a": 0.5, "*.b": 3, "*.x.b": 7})
    rig.add(f"{host}/1")
    assert rig.one().gap == gap
