"""What only the SQLite frontier promises: leases ahead, and a cost that does not grow."""

import re
import tracemalloc
from contextlib import closing

import pytest

from focuscrawl.core.frontier import Candidate, Outcome, Release, Robots, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import NO_REASON, Reason
from focuscrawl.frontier.sqlite.recent import RecentUrls
from support.frontiers import SqliteHarness, url


@pytest.fixture
def rig():
    with closing(SqliteHarness()) as harness:
        yield harness


def ahead(rig, seconds):
    return {lease.url: wait for lease, wait in rig.frontier.lease_ahead(10, seconds)}


def test_a_host_that_is_about_to_wake_is_leased_once_with_its_wait(rig):
    rig.limit(delay=4, per_host=2)
    rig.add("a/1", "a/2", "a/3")
    rig.finish(rig.one())
    rig.advance(3.5)
    assert (rig.lease(), ahead(rig, 0.4)) == ([], {})
    assert ahead(rig, 0.6) == {url("a/2"): 0.5}
    assert ahead(rig, 60) == {}


def test_most_of_a_gap_is_never_leased_ahead(rig):
    rig.limit(delay=4)
    rig.add("a/1", "a/2")
    rig.finish(rig.one())
    rig.advance(2)
    assert ahead(rig, 60) == {}
    assert rig.stats().wakes_in == 2


def test_a_host_whose_answer_is_awaited_is_not_leased_ahead(rig):
    rig.limit(delay=4, per_host=2)
    rig.add("a/1", "a/2")
    rig.frontier.sent(rig.one())
    rig.advance(3.9)
    assert ahead(rig, 1) == {}
    rig.advance(0.2)
    assert ahead(rig, 1) == {url("a/2"): 0}


def work(rig):
    """Take three hosts through every call on a URL's way."""
    rig.limit(robots=True, delay=1, floor=0.5, patience=3)
    rig.add("a/1", "a/2", "b/1", "c/1", priority=5)
    for turn in range(3):
        for lease in rig.lease(3):
            rig.frontier.sent(lease)
            rig.frontier.release(lease, Release(1, 1, 1, Reason(Code.TEXT, "error")))
            links = (Candidate(url(f"a/link{turn}"), 4),)
            rig.frontier.complete(
                lease, Outcome(State.DONE, NO_REASON, links, True, robots=Robots())
            )
        rig.frontier.stats()
        rig.advance(2)


def test_hot_statements_scan_no_large_table(rig):
    statements = set()
    rig.db.set_trace_callback(statements.add)
    work(rig)
    rig.db.set_trace_callback(None)
    statements = {sql.replace("Inf", "9e999") for sql in statements}
    plans = {row[3] for sql in statements for row in rig.db.execute(f"EXPLAIN QUERY PLAN {sql}")}
    scans = {plan for plan in plans if re.match(r"SCAN (urls|queues|origins|hosts|robots)", plan)}
    # `stats` asks only whether this index has a first entry.
    assert {plan for plan in scans if not plan.endswith("INDEX queues_ready")} == set()
    for index in ("urls_queued", "urls_due", "queues_waiting", "queues_asleep", "queues_blocked"):
        assert any(index in plan for plan in plans), index


def steps_of_work(hosts):
    """Count SQLite's instructions, which take in the triggers that a query plan leaves out."""
    with closing(SqliteHarness()) as rig:
        rig.add(*(f"h{host}/{page}" for host in range(hosts) for page in range(3)), priority=3)
        rig.add(*(f"a/more{page}" for page in range(hosts)), priority=3)
        steps = []
        rig.db.set_progress_handler(lambda: steps.append(1), 1)
        work(rig)
        return len(steps)


def test_the_work_per_url_does_not_grow_with_the_queue():
    assert steps_of_work(1000) < 1.1 * steps_of_work(10)


def test_memory_does_not_grow_with_the_queue(monkeypatch):
    monkeypatch.setattr("focuscrawl.frontier.sqlite.urls.RecentUrls", lambda: RecentUrls(100))
    with closing(SqliteHarness()) as rig:
        tracemalloc.start()
        try:
            sizes = []
            for batch in range(5):
                rig.add(*(f"h{page % 10}/{batch}/{page}" for page in range(1000)))
                sizes.append(tracemalloc.get_traced_memory()[0])
        finally:
            tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 50_000


def test_a_repeated_link_needs_no_database(rig):
    rig.add("a/1", "a/2")
    rig.finish(rig.one())
    statements = []
    rig.db.set_trace_callback(statements.append)
    rig.add("a/1", priority=9)
    rig.add("a/2", priority=0.5)
    assert statements == []


def test_the_lru_forgets_the_url_that_was_seen_longest_ago():
    recent = RecentUrls(capacity=2)
    news = [recent.is_news(Candidate(name, 1)) for name in "abacab"]
    assert news == [True, True, False, True, False, True]


def test_a_long_batch_with_its_queues_made_first_is_queued_as_its_urls_would_be_one_by_one():
    urls = [
        Candidate(f"http://h{n % 40}.test/{n % 70}", n * 7 % 11, n % 3, lane="ab"[n % 2])
        for n in range(400)
    ]
    query = """SELECT url, priority, depth, origin, host, lane, best
        FROM urls JOIN queues ON queues.id = queue JOIN origins USING (origin) ORDER BY urls.id"""
    with closing(SqliteHarness()) as together, closing(SqliteHarness()) as singly:
        together.frontier.make_queues(urls)
        together.frontier.add(urls)
        for one in urls:
            singly.frontier.add([one])
        rows = together.db.execute(query).fetchall()
        assert len(rows) == 280 and rows == singly.db.execute(query).fetchall()
        assert together.frontier.stats() == singly.frontier.stats()
