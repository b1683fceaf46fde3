"""The contract: which URLs are known, and which goes next."""

import pytest

from focuscrawl.core.frontier import UNTRIED, Candidate, Outcome, Release, Score, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from support.frontiers import PAGE, names, url


def test_spellings_of_a_url_are_one_url(rig):
    rig.add("a/~x%2f", "a/%7Ex%2F", "a/~x%2f")
    assert rig.drain() == ["a/~x%2f"]


@pytest.mark.parametrize("state", [State.DONE, State.FAILED, State.REFUSED])
def test_a_finished_url_is_not_queued_again(rig, state):
    rig.add("a/1")
    rig.finish(rig.one(), Outcome(state))
    rig.add("a/1", priority=5)
    rig.reopen()
    rig.add("a/1", priority=9)
    assert rig.stats().finished


def test_an_inlink_only_raises_priority_and_lowers_depth(rig):
    for priority, depth in [(2, 5), (3, 7), (1, 4), (2, 6)]:
        rig.add(
            "a/1", priority=priority, depth=depth, reason=Reason(Code.TEXT, f"worth {priority}")
        )
    lease = rig.one()
    assert (lease.priority, lease.depth) == (3, 4)


def test_the_reason_is_that_of_the_best_inlink(local_rig):
    for priority in (2, 3, 1):
        local_rig.add("a/1", priority=priority, reason=Reason(Code.TEXT, f"worth {priority}"))
    assert list(local_rig.frontier.unfinished()) == [
        Candidate(url("a/1"), 3, 0, Reason(Code.TEXT, "worth 3"))
    ]


@pytest.mark.parametrize("outcome", [UNTRIED, Outcome(State.WAITING, due_in=0)])
def test_an_inlink_counts_while_its_url_is_out(rig, outcome):
    rig.add("a/1", depth=5)
    lease = rig.one()
    rig.add("a/1", priority=7, depth=5)
    rig.finish(lease, outcome)
    rig.add("a/1", depth=2)
    lease = rig.one()
    assert (lease.priority, lease.depth) == (7, 2)


def test_a_url_out_of_scope_is_queued_by_an_inlink_in_scope(rig):
    rig.add("a/1", priority=9, state=State.OUT_OF_SCOPE)
    assert rig.stats().finished
    rig.add("a/1")
    rig.add("a/1", state=State.OUT_OF_SCOPE)
    assert rig.one().priority == 1


def test_the_best_url_goes_first_whatever_its_host(rig):
    for name, priority in {"a/1": 1, "b/4": 4, "a/5": 5, "c/-2": -2, "b/3": 3}.items():
        rig.add(name, priority=priority)
    assert rig.drain() == ["a/5", "b/4", "b/3", "a/1", "c/-2"]


def test_equal_urls_of_a_host_go_in_order_of_arrival(rig):
    rig.add("a/z", "a/b", "a/m")
    assert rig.drain() == ["a/z", "a/b", "a/m"]


def test_lanes_take_turns_after_the_first_lane(rig):
    rig.add("a/1", "a/2", "a/3", "a/4", priority=9, lane="rich")
    rig.add("b/1", "b/2", priority=0.1, lane="poor")
    rig.add("c/1", "c/2", priority=0)
    assert rig.drain() == ["c/1", "c/2", "b/1", "a/1", "b/2", "a/2", "a/3", "a/4"]


@pytest.fixture
def good_lease(rig):
    """An open lease on a host with one more good URL, while a poor host is ready."""
    rig.limit(delay=1, floor=0.5, patience=3)
    rig.add("good/1", "good/2", priority=0.9)
    rig.add("poor/1", priority=0.1)
    return rig.one()


def test_a_poor_host_is_passed_over_for_a_good_one_about_to_wake(rig, good_lease):
    rig.finish(good_lease)
    assert not rig.stats().finished
    rig.add("fair/1", priority=0.5)
    assert names(rig.lease()) == ["fair/1"]
    rig.advance(1)
    assert names(rig.lease()) == ["good/2", "poor/1"]


@pytest.mark.parametrize(
    "release",
    [Release(10), Release(1, 0, strained=True), Release(1, 1, problem=Reason(Code.HTTP, 500))],
)
def test_a_slow_or_failing_host_is_not_waited_for(rig, good_lease, release):
    rig.frontier.release(good_lease, release)
    assert names(rig.lease()) == ["poor/1"]


def test_a_hanging_download_is_not_waited_for(rig, good_lease):
    rig.advance(4)
    assert names(rig.lease()) == ["poor/1"]


def test_dead_hosts_with_good_urls_do_not_switch_the_floor_off(rig, good_lease):
    rig.add(*(f"dead{number}/" for number in range(30)))
    for lease in rig.lease():
        rig.frontier.release(lease, Release(0, 1, 3600, Reason(Code.NO_SUCH_HOST)))
        rig.frontier.complete(lease, UNTRIED)
    assert rig.lease() == []


def test_unfinished_urls_can_be_revised_while_they_are_listed(local_rig):
    rig = local_rig
    rig.add("a/done", "b/refused", "c/leased")
    leases = {names([lease])[0]: lease for lease in rig.lease()}
    rig.finish(leases["a/done"])
    rig.finish(leases["b/refused"], Outcome(State.REFUSED))
    rig.add("d/out", state=State.OUT_OF_SCOPE)
    rig.add(*(f"e/{number}" for number in range(2500)))
    seen = []
    for old in rig.frontier.unfinished():
        seen.append(old)
        state = State.OUT_OF_SCOPE if old.state is State.QUEUED else State.QUEUED
        rig.frontier.revise([old._replace(state=state, priority=-len(seen))])
    assert len(seen) == len(set(seen)) == 2502
    rig.frontier.revise(Candidate(url(name), 9) for name in ("a/done", "c/leased", "z/unknown"))
    assert sorted(rig.drain()) == ["b/refused", "d/out"]


def test_a_lowered_url_can_be_raised_again(rig):
    rig.add("a/1", priority=5)
    rig.frontier.revise([Candidate(url("a/1"), 1, lane="other")])
    lease = rig.one()
    assert (lease.priority, lease.lane) == (1, "other")
    rig.finish(lease, UNTRIED)
    rig.add("a/1", priority=3)
    assert rig.one().priority == 3


def test_only_queued_urls_are_rescored(rig):
    rig.add("a/done", "b/refused", "c/leased")
    leases = {names([lease])[0]: lease for lease in rig.lease()}
    rig.finish(leases["a/done"])
    rig.finish(leases["b/refused"], Outcome(State.REFUSED))
    rig.add("d/out", state=State.OUT_OF_SCOPE)
    rig.add("e/queued", priority=5)
    every = [*leases, "d/out", "e/queued", "z/unknown"]
    rig.frontier.rescore(Score(url(name), 0.5, "x", Reason(Code.LEARNED)) for name in every)
    rig.finish(leases["c/leased"], UNTRIED)
    found = [(it.url, it.priority, it.lane) for it in rig.lease()]
    assert found == [(url("c/leased"), 1, ""), (url("e/queued"), 0.5, "x")]


def test_a_reopened_url_is_fetched_again_and_counts_once(rig):
    rig.add("a/done")
    rig.finish(rig.one(), PAGE)
    every = ("a/done", "z/unknown")
    rig.frontier.reopen(Candidate(url(name), 7, lane="x") for name in every)
    lease = rig.one()
    assert (lease.url, lease.priority, lease.lane) == (url("a/done"), 7, "x")
    rig.finish(lease)
    assert (rig.stats().pages, rig.stats().lanes) == (1, {"": 1})
