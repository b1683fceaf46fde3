"""The contract: how a lease ends, or is lost, and when the crawl is over."""

import pytest

from focuscrawl.core.frontier import (
    ALONE_AFTER,
    GIVE_UP_AFTER,
    HORIZON,
    UNTRIED,
    Candidate,
    Outcome,
    Release,
    State,
)
from support.frontiers import PAGE, RedisHarness, names, url

WITH_LINK = Outcome(State.DONE, links=(Candidate(url("z/link"), 1),), is_page=True)


def test_a_lease_names_the_page_that_led_to_it_past_redirects_and_restarts(rig):
    rig.add("a/list")
    rig.frontier.add([Candidate(url("c/picture"), 0)], referrer=url("a/old"))
    seed = rig.lease(1)[0]
    rig.finish(seed, Outcome(State.DONE, links=(Candidate(url("a/get"), 1),)))
    rig.reopen()
    link = rig.lease(1)[0]
    rig.finish(link, Outcome(State.DONE, links=(Candidate(url("b/file"), 1, redirects=1),)))
    referrers = [lease.referrer for lease in (seed, link, *rig.lease())]
    assert referrers == [None, url("a/list"), url("a/list"), url("a/old")]


def test_the_page_budget_is_met_exactly_over_several_runs(rig):
    rig.limit(max_pages=3)
    rig.add(*(f"h{number}/" for number in range(9)))
    page, error, _ = rig.lease()
    rig.finish(page)
    assert rig.lease() == []
    rig.finish(error, Outcome(State.FAILED))
    rig.finish(rig.one())
    rig.reopen()
    assert len(rig.drain()) == 1
    assert rig.stats().pages == 3
    rig.limit(max_pages=5)
    assert len(rig.drain()) == 2


def test_robots_leases_spend_no_budget(rig):
    rig.limit(max_pages=0, robots=True)
    rig.add("a/", "b/")
    assert rig.lease() == []
    rig.limit(max_pages=1)
    assert [lease.is_robots for lease in rig.lease()] == [True, True]


def test_no_more_leases_are_given_than_were_asked_for(rig):
    rig.add("a/", "b/", "c/")
    assert [len(rig.lease(count)) for count in (-1, 0, 2, 2)] == [0, 0, 2, 1]


def test_a_second_complete_does_nothing(rig):
    rig.add("a/1")
    lease = rig.one()
    assert rig.frontier.complete(lease, PAGE)
    assert not rig.frontier.complete(lease, WITH_LINK)
    assert (rig.stats().pages, rig.stats().finished) == (1, True)


def test_a_lease_that_was_taken_back_is_fenced_off(rig):
    rig.add("a/1", "a/2")
    stale = rig.one()
    rig.reopen()
    fresh = rig.one()
    rig.frontier.sent(stale)
    rig.frontier.release(stale, Release(100))
    assert not rig.frontier.complete(stale, WITH_LINK)
    assert rig.lease() == []
    rig.finish(fresh)
    assert rig.drain() == ["a/2"]


def test_a_crawl_is_not_finished_while_a_lease_may_bring_links(rig):
    assert rig.stats().finished
    rig.add("a/1")
    assert not rig.frontier.stats().finished
    lease = rig.one()
    assert (rig.stats().queued, rig.stats().finished) == (0, False)
    rig.finish(lease, WITH_LINK)
    assert rig.drain() == ["z/link"]
    assert rig.stats().finished


def test_a_page_that_kills_its_worker_ends_and_its_neighbours_do_not(rig):
    rig.add("killer/", priority=2)
    rig.add("a/", "b/")
    batches = []
    while leases := rig.lease():
        batches.append(sorted(names(leases)))
        if "killer/" in batches[-1]:
            rig.reopen()
        else:
            rig.finish(*leases)
    assert batches[:ALONE_AFTER] == [["a/", "b/", "killer/"]] * ALONE_AFTER
    assert sorted(batches[ALONE_AFTER + 1 : -1]) == [["a/"], ["b/"]]
    assert sum("killer/" in batch for batch in batches) == GIVE_UP_AFTER
    assert rig.stats().finished


def lose(rig, times, crashed=True):
    for _ in range(times):
        rig.one()
        rig.reopen(crashed)


def test_a_suspect_waits_for_empty_hands_and_keeps_them_empty(rig):
    rig.add("suspect/", priority=2)
    lose(rig, ALONE_AFTER)
    rig.add("before/", priority=3)
    rig.add("after/")
    rig.finish(rig.one())
    assert names(rig.lease()) == ["suspect/"]
    assert rig.lease() == []


def test_a_url_that_was_lost_alone_stays_last(rig):
    rig.add("suspect/")
    lose(rig, ALONE_AFTER + 1)
    rig.frontier.revise([Candidate(url("suspect/"), 9, state=State.OUT_OF_SCOPE)])
    rig.add("suspect/", priority=9)
    rig.add("poor/", priority=-50)
    assert rig.drain() == ["poor/", "suspect/"]


def test_a_clean_stop_counts_no_loss(rig):
    rig.add("a/")
    lose(rig, GIVE_UP_AFTER + 1, crashed=False)
    rig.add("b/")
    assert len(rig.lease()) == 2


def test_a_retry_comes_when_due_and_counts_its_attempts(rig):
    rig.add("a/%7e")
    rig.finish(rig.one(), Outcome(State.WAITING, due_in=5))
    assert (rig.stats().wakes_in, rig.stats().finished) == (5, False)
    rig.advance(5)
    rig.finish(rig.one(), UNTRIED)
    rig.finish(rig.one(), Outcome(State.WAITING, spelling=url("a/~")))
    lease = rig.one()
    assert (lease.attempts, lease.url) == (2, url("a/~"))


def test_a_retry_beyond_the_horizon_is_left_to_the_next_run(rig):
    rig.add("a/")
    rig.finish(rig.one(), Outcome(State.WAITING, due_in=HORIZON + 1))
    assert rig.stats().finished
    if not isinstance(rig, RedisHarness):  # its next run is a rebuild; see test_mirror.py
        rig.reopen(crashed=False)
        assert rig.one().attempts == 1


def test_a_lane_stops_at_its_own_budget_and_lets_the_crawl_finish(rig):
    rig.limit(lane_pages={"x": 2})
    rig.add("a/1", "b/1", "c/1", "d/1", lane="x")
    page, retry = rig.lease()
    rig.finish(page)
    rig.finish(retry, Outcome(State.WAITING, due_in=5))
    rig.finish(rig.one())
    rig.add("e/1", "e/2", "e/3", lane="y")
    assert rig.drain() == ["e/1", "e/2", "e/3"]
    assert (rig.stats().finished, rig.stats().lanes) == (True, {"x": 2, "y": 3})
    rig.limit(lane_pages={"x": 3})
    assert not rig.frontier.stats().finished
    assert len(rig.drain()) == 1


@pytest.mark.parametrize("state", [State.DONE, State.FAILED, State.REFUSED])
def test_a_finished_url_can_be_reopened_in_a_new_place(rig, state):
    rig.add("a/1")
    rig.finish(rig.one(), Outcome(state, is_page=state is State.DONE))
    rig.add("a/1", priority=9)
    assert rig.lease() == []
    rig.frontier.reopen([Candidate(url("a/1"), 0.25, lane="again")])
    lease = rig.one()
    assert (lease.priority, lease.lane, lease.attempts) == (0.25, "again", 0)
    rig.finish(lease)
    assert rig.stats().pages == 1


def test_reopening_leaves_other_urls_alone(rig):
    rig.add("a/leased")
    lease = rig.one()
    rig.add("b/queued", priority=2)
    rig.frontier.reopen(Candidate(url(name), 5) for name in ("a/leased", "b/queued", "c/unknown"))
    assert rig.one().priority == 2
    rig.finish(lease)
    assert rig.lease() == []
