"""Hands the frontier what a recrawl is to fetch: the visits that are due, and the new links.

Both go into a lane of their own while the others are closed, so what an earlier crawl has left in
its queue stays there. The budget is spent here, as URLs are handed over, so it is exact in a
cluster too.
"""

import math
import sqlite3
from collections.abc import Callable

from focuscrawl.frontier.contract import Answer, Candidate, Outcome, Score, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.plan import Plan
from focuscrawl.ledger.queueing import lanes_of
from focuscrawl.links import lanes
from focuscrawl.links.order import LABELLED_YES, is_scored, priority_at
from focuscrawl.pages.urls import url_key
from focuscrawl.store import visits
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.trail import depth_of
from focuscrawl.store.visits import Visit

_SLICE = 2000
_DAY = 86_400
_DUE = 2 * LABELLED_YES  # a second look goes after these, whose answers it needs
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
        self._hungry = True
        self._follows_all = False
        self._most_links: int | None = None

    def begin(self, plan: Plan) -> None:
        options = plan.options
        if plan.recrawl_pages is not None or options.per_day is not None:
            call_off(self._db, self._frontier, plan)
        if options.recrawl == "all":
            everything = "UPDATE visits SET due_at = ? WHERE visited_at IS NOT NULL AND queued = 0"
            self._db.execute(everything, (visits.ASKED_FOR,))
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

    def feed(self, plan: Plan) -> None:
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
        again = [(key, visit) for key, visit in wanted if visit.visited_at is not None]
        self._frontier.reopen(self._candidate(visit) for _, visit in again)
        # The frontier's own may be the ETag of a stand-in, which would pass for the good version.
        memos = [(visit.memo, key) for key, visit in again]
        self._db.executemany("UPDATE urls SET memo = ? WHERE key = ?", memos)
        self._spent += len(wanted)
        write_meta(self._db, "recrawled", [self._today(), self._spent_today() + len(wanted)])

    def why_over(self, plan: Plan) -> str | None:
        """Call when the frontier has nothing to do. Return why the recrawl ends, if it does."""
        self._hungry = True
        is_due = bool(visits.due_visits(self._db, self._cutoff(plan), 1))
        if is_due and plan.recrawl_pages is not None and self._spent >= plan.recrawl_pages:
            return "recrawl_pages"
        if plan.options.watch == "yes":
            return None
        if not is_due:
            return "recrawled"
        return None if self._room(plan) else "per_day"

    def note_links(self, after: int, outcome: Outcome, visit: Visit, next_part: str | None) -> bool:
        """Schedule the URLs that are newer than the row `after`, and say whether there are any."""
        found = self._db.execute(
            f"""SELECT url, priority FROM urls CROSS JOIN queues ON queues.id = queue
                WHERE urls.id > ? AND +state = {State.QUEUED} AND lane NOT IN (?, ?)
                ORDER BY +priority DESC""",
            (after, *lanes.SPECIAL),
        ).fetchall()
        is_hub = visit.visited_at is not None or outcome.answer is Answer.LISTING
        for url, priority in found[: self._most_links]:
            if self._follows_all or is_hub or url == next_part:
                best_first = -_DUE - priority
                visits.save_visit(self._db, url_key(url), Visit(url, due_at=best_first))
        return bool(found)

    def _candidate(self, visit: Visit) -> Candidate:
        priority = LABELLED_YES if visit.due_at == visits.SECOND_LOOK else _DUE
        return Candidate(visit.url, priority, depth_of(self._db, visit.url), "due", lanes.RECRAWL)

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
