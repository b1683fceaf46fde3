"""Hands the frontier what a recrawl is to fetch: the visits that are due, and the new links.

Both go into a lane of their own while the others are closed, so what an earlier crawl has left in
its queue stays there. The budget is spent here, as URLs are handed over, so it is exact in a
cluster too.
"""

import json
import math
import sqlite3
from collections import deque
from collections.abc import Callable

from focuscrawl.frontier.contract import Answer, Candidate, Lease, Outcome, Score, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.frontier.urls import GIVEN_UP
from focuscrawl.ledger.freshness import DEAD_ENDS, is_hub
from focuscrawl.ledger.plan import Plan
from focuscrawl.ledger.queueing import lanes_of
from focuscrawl.links import lanes
from focuscrawl.links.order import LABELLED_YES, is_scored, priority_at
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store import visits
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.records import PageRecord
from focuscrawl.store.trail import depth_of, has_moved
from focuscrawl.store.visits import Visit

_SLICE = 2000
_DAY = 86_400
_DUE = 2 * LABELLED_YES  # a priority
_ASKED_FOR = 0.0  # a due time before any real one; those of new links are lower still
_PATIENCE, _PUT_OFF = 60.0, 200  # seconds that a suspect answer waits, and how many may
_BEST_LINKS = 200  # of each hub, so that a sitemap cannot flood a topic crawl that has a budget


class Recrawl:
    def __init__(
        self, db: sqlite3.Connection, frontier: SqliteFrontier, clock: Callable[[], float]
    ) -> None:
        self._db = db
        self._frontier = frontier
        self._clock = clock
        self._started = clock()
        self._spent = 0
        self._put_off: deque[tuple[float, Callable[[], None]]] = deque()
        self._retraced: set[str] = set()
        self._hungry = True
        self._is_idle = self._follows_all = False
        self._most_links: int | None = None

    def begin(self, plan: Plan) -> None:
        options = plan.options
        if plan.recrawl_pages is not None or options.per_day is not None:
            call_off(self._db, self._frontier, plan)
        if options.recrawl == "all":
            everything = """UPDATE visits SET due_at = ?
                WHERE (visited_at IS NOT NULL OR misses) AND queued = 0"""
            self._db.execute(everything, (_ASKED_FOR,))
        self._schedule_unanswered(also_failed=options.recrawl == "all")
        # Where a budget has left links in the queue, following new ones too might never end.
        left = self._db.execute(
            f"""SELECT 1 FROM queues JOIN urls ON queue = queues.id AND state = {State.QUEUED}
                JOIN origins USING (origin) LEFT JOIN visits USING (key)
                WHERE best IS NOT NULL AND lane NOT IN (?, ?) AND problem IS NULL AND attempts = 0
                    AND visits.key IS NULL LIMIT 1""",
            lanes.SPECIAL,
        )
        self._follows_all = left.fetchone() is None
        self._most_links = (
            _BEST_LINKS if is_scored(options.order) and not self._follows_all else None
        )

    def _schedule_unanswered(self, also_failed: bool) -> None:
        """Take over the URLs that met an error or a notice before they ever gave a page."""
        self._db.execute(
            f"""INSERT OR IGNORE INTO visits (key, url, due_at, misses)
                SELECT key, url, ?, state = {State.FAILED} FROM urls
                    CROSS JOIN queues ON queues.id = queue
                WHERE (state = {State.QUEUED} AND attempts > 0 AND lane NOT IN (?, ?))
                    OR (? AND state = {State.FAILED} AND lane != ? AND reason != ?
                        AND (depth = 0 OR reason NOT IN (SELECT value FROM json_each(?))))""",
            (
                *(self._started, *lanes.SPECIAL),
                *(also_failed, lanes.ATTACHMENTS, GIVEN_UP, json.dumps(DEAD_ENDS)),
            ),
        )

    def put_off(self, settle: Callable[[], None]) -> None:
        """Call `settle` once other URLs have answered. If the run ends first, it is not called."""
        self._put_off.append((self._clock() + _PATIENCE, settle))

    def feed(self, plan: Plan) -> None:
        waiting, was_idle, self._is_idle = self._put_off, self._is_idle, False
        while waiting and (was_idle or len(waiting) > _PUT_OFF or waiting[0][0] < self._clock()):
            waiting.popleft()[1]()
        room = self._room(plan)
        if room < math.inf:  # half of it stays for the new links that these visits may find
            room = math.ceil(room / 2) if self._hungry else 0
        due = visits.due_visits(self._db, self._cutoff(plan), int(min(room, _SLICE)))
        if not due:
            return
        self._hungry = False
        self._db.executemany("UPDATE visits SET queued = 1 WHERE key = ?", [(k,) for k, _ in due])
        wanted = [(key, visit) for key, visit in due if self._is_in_scope(plan, visit.url)]
        self._frontier.rescore(
            Score(visit.url, lanes.RESERVED, lanes.RECRAWL, "new since the last visit")
            for _, visit in wanted
        )
        again = [
            (key, visit) for key, visit in wanted if visit.visited_at is not None or visit.misses
        ]
        self._frontier.reopen(
            Candidate(visit.url, _DUE, depth_of(self._db, visit.url), "due", lanes.RECRAWL)
            for _, visit in again
        )
        # The frontier's own may be the ETag of a stand-in, which would pass for the good version.
        memos = [(visit.memo, key) for key, visit in again]
        self._db.executemany("UPDATE urls SET memo = ? WHERE key = ?", memos)
        self._spent += len(wanted)
        write_meta(self._db, "recrawled", [self._today(), self._spent_today() + len(wanted)])

    def why_over(self, plan: Plan) -> str | None:
        """Call when the frontier has nothing to do. Return why the recrawl ends, if it does."""
        self._hungry = self._is_idle = True
        self._retraced.clear()
        if self._put_off:
            return None
        is_due = bool(visits.due_visits(self._db, self._cutoff(plan), 1))
        if is_due and plan.recrawl_pages is not None and self._spent >= plan.recrawl_pages:
            return "recrawl_pages"
        if plan.options.watch == "yes":
            return None
        if not is_due:
            return "recrawled"
        return None if self._room(plan) else "per_day"

    def note_links(
        self, after: int, lease: Lease, outcome: Outcome, visit: Visit, record: PageRecord | None
    ) -> bool:
        """Schedule the URLs that are newer than the row `after`, and say whether there are any."""
        if lease.lane == lanes.RECRAWL and outcome.moved_to:
            self._retrace(outcome.links[0])
        found = self._db.execute(
            f"""SELECT url, priority FROM urls CROSS JOIN queues ON queues.id = queue
                WHERE urls.id > ? AND +state = {State.QUEUED} AND lane NOT IN (?, ?)
                ORDER BY +priority DESC""",
            (after, *lanes.SPECIAL),
        ).fetchall()
        follows = found and (self._follows_all or self._leads_on(lease, outcome, visit, record))
        next_part = record and record.page.next_part
        for url, priority in found[: self._most_links]:
            if follows or url == next_part:
                best_first = -_DUE - priority
                visits.save_visit(self._db, url_key(url), Visit(url, due_at=best_first))
        return bool(found)

    def _leads_on(
        self, lease: Lease, outcome: Outcome, visit: Visit, record: PageRecord | None
    ) -> bool:
        """Whether to follow a URL's new links, in a crawl that cannot follow all."""
        is_known = visit.visited_at is not None or lease.priority >= _DUE  # or it has moved here
        if is_known or record is None:
            return is_known or lease.is_robots or outcome.answer is Answer.LISTING
        if record.has_records:
            return True
        # A new list on a known page of the same site, such as this month's issue.
        parent = visits.parent_of(self._db, url_key(lease.url))
        is_near = parent and parent[1].watched and origin_of(parent[1].url) == lease.origin
        return bool(is_near) and is_hub(record.page)

    def _retrace(self, target: Candidate) -> None:
        """Follow known redirects again, each once: they may set a cookie, or end elsewhere now."""
        failed = f"SELECT 1 FROM urls WHERE key = ? AND state = {State.FAILED}"
        if target.url not in self._retraced and (
            has_moved(self._db, target.url)
            or self._db.execute(failed, (url_key(target.url),)).fetchone()
        ):
            self._retraced.add(target.url)
            self._frontier.reopen([target] if target.state is State.QUEUED else [])

    def _is_in_scope(self, plan: Plan, url: str) -> bool:
        (checked,) = plan.scoped([Candidate(url, 0.0, depth_of(self._db, url))])
        return checked.state is State.QUEUED

    def _cutoff(self, plan: Plan) -> float:
        return self._clock() if plan.options.watch == "yes" else self._started

    def _room(self, plan: Plan) -> float:
        per_run, per_day = plan.recrawl_pages, plan.options.per_day
        in_run = math.inf if per_run is None else per_run - self._spent
        return max(min(in_run, math.inf if per_day is None else per_day - self._spent_today()), 0)

    def _today(self) -> int:
        return int(self._clock() // _DAY)

    def _spent_today(self) -> int:
        day, spent = read_meta(self._db, "recrawled", (0, 0))
        return int(spent) if day == self._today() else 0


def call_off(db: sqlite3.Connection, frontier: SqliteFrontier, plan: Plan) -> None:
    """Take back what an unfinished recrawl has queued. Its visits stay due."""
    db.execute("UPDATE visits SET queued = 0 WHERE queued = 1 AND due_at IS NOT NULL")
    left = db.execute(
        f"""SELECT urls.url, depth, visited_at IS NOT NULL FROM queues
            JOIN urls ON queue = queues.id AND state = {State.QUEUED} LEFT JOIN visits USING (key)
            WHERE lane = ? AND best IS NOT NULL""",
        (lanes.RECRAWL,),
    ).fetchall()
    lane, order = lanes_of(plan)[0], plan.options.order
    frontier.revise(
        Candidate(url, 0.0, depth, "downloaded", lane, state=State.DONE)
        if was_visited
        else Candidate(url, priority_at(depth, order), depth, "found by a recrawl", lane)
        for url, depth, was_visited in left
    )
