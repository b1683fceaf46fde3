"""The contract: a URL keeps a user's request until it is done."""

import pytest

from focuscrawl.core.frontier import Candidate, Outcome, State
from support.frontiers import url

pytestmark = pytest.mark.parametrize("rig", ["sqlite", "redis"], indirect=True)


def asked(request, name="a/"):
    return Candidate(url(name), 1, request=request)


def test_a_queued_url_takes_the_first_request_and_counts_the_others(rig):
    rig.add("a/")
    rig.frontier.add([asked("first"), asked("second")])
    lease = rig.one()
    rig.finish(lease)
    rig.frontier.add([asked("third")])
    assert (lease.request, rig.frontier.duplicates, rig.lease()) == ("first", 2, [])


def test_a_request_outlasts_a_kill_and_a_failure_but_not_its_answer(rig):
    rig.frontier.add([asked("first")])
    rig.one()
    rig.reopen()
    rig.finish(lease := rig.one(), Outcome(State.WAITING, due_in=0.0, request="retry"))
    assert lease.request == "first"
    for outcome, request in ((Outcome(State.FAILED), "retry"), (Outcome(State.DONE), "retry")):
        rig.finish(lease := rig.one(), outcome)
        assert lease.request == request
        rig.frontier.reopen([Candidate(url("a/"), 1)])
    assert rig.one().request is None


def test_a_rebuild_or_a_new_process_finds_the_request(rig):
    folder = getattr(rig, "folder", rig)
    folder.frontier.add([asked("kept")])
    rig.rebuild(rest=False) if folder is not rig else rig.reopen()
    assert rig.one().request == "kept"
