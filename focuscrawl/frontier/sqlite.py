"""The frontier of one machine, in the crawl folder's database.

Everything is on disk, so memory does not grow with the queue. The caller owns the transaction:
that is what makes `complete` atomic with the storing of its page.

Queues are found two ways. Those asleep are indexed by time, and those ready by their best URL.
With time alone, hosts would only take turns, whatever their URLs are worth.
"""

import json
import math
import sqlite3
import time
from collections.abc import Callable, Container, Iterable, Iterator

from focuscrawl.frontier.contract import (
    ALONE_AFTER,
    ASK_AGAIN,
    FIRST_LANE,
    HORIZON,
    LOAN_CLAIM,
    LOAN_PATIENCE,
    SEND_MARGIN,
    Candidate,
    Lease,
    Limits,
    Loan,
    Outcome,
    Outlook,
    Release,
    Score,
    State,
)
from focuscrawl.frontier.hosts import BLOCKED, RELEASED, SENT, HostTable, Turn
from focuscrawl.frontier.urls import GIVEN_UP, UrlTable
from focuscrawl.pages.urls import host_of, origin_of, url_key

_FLOOR_CANDIDATES = 16  # waiting queues that are looked at for one worth waiting for


def steady_clock() -> Callable[[], float]:
    """Return Unix time that does not jump when the system's clock is set."""
    offset = time.time() - time.monotonic()
    return lambda: offset + time.monotonic()


class _MustBeAloneError(Exception):
    """The next URL has to wait until every other lease has ended."""


class SqliteFrontier:
    def __init__(
        self,
        db: sqlite3.Connection,
        limits: Limits,
        folded: Container[bytes] = (),
        clock: Callable[[], float] | None = None,
    ) -> None:
        self.limits = limits
        self._run = db.execute
        self._clock = clock or steady_clock()
        self._urls = UrlTable(db, folded)
        self._hosts = HostTable(db)

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._urls.add(candidates)

    def lease(self, count: int) -> list[Lease]:
        return [lease for lease, _ in self.lease_ahead(count, 0.0)]

    def lease_ahead(self, count: int, seconds: float) -> list[tuple[Lease, float]]:
        """Lease also what may be sent within `seconds`. Each lease comes with its wait."""
        now = self._clock()
        self._urls.retry(now)
        self._run(
            """UPDATE queues INDEXED BY queues_asleep SET wake_at = 0
               WHERE lane IN (SELECT lane FROM lanes)
                   AND wake_at > 0 AND best IS NOT NULL AND wake_at <= ?""",
            (now + seconds,),
        )
        if count <= 0:
            return []
        # A page in flight counts as fetched, so that the budget is never passed.
        spent = dict(self._run("SELECT lane, pages FROM lanes"))
        held = 0
        for lane, leases, pages, alone in self._run(
            "SELECT lane, count(*), count(url_id), max(alone) FROM leases GROUP BY lane"
        ).fetchall():
            if alone:
                return []
            held += leases
            spent[lane] = spent.get(lane, 0) + pages
        budget = math.inf if self.limits.max_pages is None else self.limits.max_pages
        lanes = set(spent)
        given: list[tuple[Lease, float]] = []
        while lanes and len(given) < count and sum(spent.values()) < budget:
            lane = min(lanes, key=lambda name: (name != FIRST_LANE, spent[name], name))
            if spent[lane] >= self.limits.lane_pages.get(lane, math.inf):
                lanes.remove(lane)
                continue
            if not (found := self._best_queue(lane, now, seconds)):
                lanes.remove(lane)
                continue
            try:
                lease, alone = self._lease_head(*found, lane, now, busy=held + len(given) > 0)
            except _MustBeAloneError:
                break
            given.append((lease, max(found[2].at - now, 0.0)))
            spent[lane] += not lease.is_robots
            if alone:
                break
        return given

    def _best_queue(self, lane: str, now: float, ahead: float) -> tuple[int, str, Turn] | None:
        while queue := self._run(
            """SELECT id, origin, best FROM queues
               WHERE lane = ? AND wake_at = 0 AND best IS NOT NULL ORDER BY best DESC LIMIT 1""",
            (lane,),
        ).fetchone():
            queue_id, origin, best = queue
            turn = self._hosts.turn(origin, self.limits, now)
            if turn.at == BLOCKED or turn.at > now + min(ahead, turn.leeway):
                self._run(
                    "UPDATE queues SET wake_at = ?, blocker = ? WHERE id = ?",
                    (turn.at, turn.host if turn.at == BLOCKED else None, queue_id),
                )
            elif self.limits.floor and self._is_outranked(best, lane, now):
                break
            else:
                return queue_id, origin, turn
        return None

    def _lease_head(
        self, queue_id: int, origin: str, turn: Turn, lane: str, now: float, busy: bool
    ) -> tuple[Lease, bool]:
        if turn.robots_url is not None:
            token = self._open_lease(None, origin, lane, turn, False, now)
            facts = (token, turn.robots_url, origin, turn.gap, turn.failures)
            return Lease(*facts, is_robots=True, redirects=turn.robots_redirects), False
        url_id, url, priority, depth, redirects, attempts, losses, memo = self._run(
            f"""SELECT id, url, priority, depth, redirects, attempts, losses, memo FROM urls
                WHERE queue = ? AND state = {State.QUEUED} ORDER BY priority DESC, id LIMIT 1""",
            (queue_id,),
        ).fetchone()
        alone = losses >= ALONE_AFTER
        if alone and busy:
            raise _MustBeAloneError
        self._run(f"UPDATE OR FAIL urls SET state = {State.LEASED} WHERE id = ?", (url_id,))
        lease = Lease(
            token=self._open_lease(url_id, origin, lane, turn, alone, now),
            url=url,
            origin=origin,
            gap=turn.gap,
            failures=turn.failures,
            rules=self._hosts.rules(origin) if self.limits.robots else "",
            priority=priority,
            depth=depth,
            lane=lane,
            redirects=redirects,
            attempts=attempts,
            memo=memo,
        )
        return lease, alone

    def _open_lease(
        self, url_id: int | None, origin: str, lane: str, turn: Turn, alone: bool, now: float
    ) -> int:
        token = self._run(
            """INSERT OR FAIL INTO leases (url_id, origin, host, lane, gap, alone, leased_at)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (url_id, origin, turn.host, lane, turn.gap, alone, now),
        ).lastrowid
        assert token is not None
        return token

    def _is_outranked(self, best: float, lane: str, now: float) -> bool:
        """Return whether a healthy host with a much better URL than `best` is about to wake."""
        bar = max(best / self.limits.floor, 0.0)
        row = self._run(
            f"""SELECT 1 FROM (
                    SELECT origin, blocker FROM queues
                    WHERE lane = :lane AND wake_at != 0 AND best > :bar
                        AND wake_at <= :now + :patience
                    ORDER BY best DESC LIMIT {_FLOOR_CANDIDATES}
                ) JOIN origins USING (origin) LEFT JOIN hosts USING (host)
                WHERE problem IS NULL AND strained IS NOT 1 AND crawl_delay <= :patience
                    AND (blocker IS NULL OR :now - :patience <
                        (SELECT min(leased_at) FROM leases WHERE host = blocker))
                LIMIT 1""",
            {"lane": lane, "bar": bar, "now": now, "patience": self.limits.patience},
        ).fetchone()
        return row is not None

    def borrow(self, url: str) -> Loan:
        now, origin = self._clock(), origin_of(url)
        self._hosts.meet(origin)
        turn = self._hosts.turn(origin, self.limits, now)
        wait = max(turn.at - now, 0.0)
        if wait > LOAN_PATIENCE:
            return Loan()
        if turn.is_busy:
            self._hosts.hold(turn.host, now + LOAN_CLAIM)
            return ASK_AGAIN
        token = self._open_lease(None, origin, FIRST_LANE, turn, False, now)
        rules = self._hosts.rules(origin) if self.limits.robots else ""
        facts = (origin, turn.gap, turn.failures, turn.robots_url is not None, rules)
        redirects = turn.robots_redirects
        return Loan(
            Lease(token, turn.robots_url or url, *facts, redirects=redirects, is_borrowed=True),
            wait,
        )

    def held(self) -> int:
        return int(self._run("SELECT count(*) FROM leases").fetchone()[0])

    def sent(self, lease: Lease) -> None:
        if host := self._advance(lease, SENT):
            self._hosts.hold(host, self._clock() + lease.gap + SEND_MARGIN)

    def release(self, lease: Lease, release: Release) -> None:
        if host := self._advance(lease, RELEASED):
            self._hosts.note(host, lease.origin, release, self._clock())

    def _advance(self, lease: Lease, stage: int) -> str | None:
        query = "SELECT host FROM leases WHERE token = ? AND stage < ?"
        if row := self._run(query, (lease.token, stage)).fetchone():
            self._run("UPDATE leases SET stage = ? WHERE token = ?", (stage, lease.token))
        return str(row[0]) if row else None

    def complete(self, lease: Lease, outcome: Outcome) -> bool:
        query = "SELECT url_id, host, lane, stage FROM leases WHERE token = ?"
        if not (row := self._run(query, (lease.token,)).fetchone()):
            return False
        url_id, host, lane, stage = row
        self._run("DELETE FROM leases WHERE token = ?", (lease.token,))
        now = self._clock()
        if stage < RELEASED:  # nobody said whether a request went out, so assume it did
            self._hosts.hold(host, now + lease.gap)
        if url_id is None:
            if outcome.robots is not None:
                self._hosts.learn(lease.origin, outcome.robots, now)
            self._hosts.unblock(host)
        else:
            self._urls.close(url_id, lease.url, outcome, now)
            if outcome.is_page:
                self._urls.count_page(url_id, lane)
        self._urls.add(outcome.links, parent=url_key(lease.url))
        return True

    def record(self, lease: Lease, outcome: Outcome, release: Release | None = None) -> bool:
        """Mirror a lease that a cluster has completed. Doing so twice is the same as once.

        Do nothing and return False if the URL is finished already. A download does overrule a
        refusal, which the folder may have made while the report was on its way.
        """
        now = self._clock()
        if lease.is_robots or lease.is_borrowed:
            self._hosts.meet(lease.origin)
            # A redirect that was half followed is simply followed again.
            if outcome.robots is not None and outcome.robots.moved_to is None:
                self._hosts.learn(lease.origin, outcome.robots, now)
        elif not self._urls.record(lease, outcome, now):
            return False
        if release is not None:
            self._hosts.note(host_of(lease.url), lease.origin, release, now)
        self._urls.add(outcome.links, parent=url_key(lease.url))
        return True

    def lengthen_rests(self, seconds: float) -> None:
        """Make a longer delay count for the very next request to each host."""
        if seconds > 0:
            self._run("UPDATE hosts SET next_at = next_at + ?", (seconds,))

    def give_up(self, url: str) -> bool:
        """Mirror that a cluster has lost this URL too often."""
        return self.record(Lease(0, url, origin_of(url), 0, 0), Outcome(State.FAILED, GIVEN_UP))

    def recover(self, crashed: bool) -> None:
        now = self._clock()
        for url_id, host, gap in self._run(
            "DELETE FROM leases RETURNING url_id, host, gap"
        ).fetchall():
            self._hosts.hold(host, now + gap)  # its request may have gone out just now
            if url_id is not None:
                self._urls.take_back(url_id, lost=crashed)
        self._urls.retry(math.inf)
        self._hosts.forgive()

    def unfinished(self) -> Iterator[Candidate]:
        """Yield every URL that is queued, refused or out of scope. `revise` may run meanwhile."""
        return self._urls.unfinished()

    def revise(self, candidates: Iterable[Candidate]) -> None:
        self._urls.revise(candidates)

    def rescore(self, scores: Iterable[Score]) -> None:
        self._urls.rescore(scores)

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        self._urls.reopen(candidates)

    def outlook(self) -> Outlook:
        pages = dict(self._run("SELECT lane, pages FROM lanes"))
        budgets = self.limits.lane_pages
        lanes = [lane for lane in pages if pages[lane] < budgets.get(lane, math.inf)]
        queued, leased, ready, *wake_times = self._run(
            f"""WITH open AS (SELECT value FROM json_each(?))
                SELECT (SELECT urls FROM tally WHERE state = {State.QUEUED}),
                    (SELECT count(*) FROM leases),
                    EXISTS (SELECT 1 FROM queues
                            WHERE lane IN open AND wake_at = 0 AND best IS NOT NULL),
                    (SELECT min((SELECT min(wake_at) FROM queues
                                 WHERE lane = value AND wake_at > 0 AND best IS NOT NULL))
                     FROM open),
                    (SELECT due_at FROM urls CROSS JOIN queues ON queues.id = queue
                     WHERE state = {State.WAITING} AND due_at IS NOT NULL AND lane IN open
                     ORDER BY due_at LIMIT 1)""",
            (json.dumps(lanes),),
        ).fetchone()
        wait = min((at for at in wake_times if at is not None), default=math.inf) - self._clock()
        wakes_in = max(wait, 0.0) if wait <= HORIZON else None
        by_lane = {lane: count for lane, count in pages.items() if count}
        return Outlook(sum(pages.values()), queued, leased, bool(ready), wakes_in, by_lane)
