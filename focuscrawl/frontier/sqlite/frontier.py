"""The frontier of one machine, in the crawl folder's database.

Everything is on disk, so memory does not grow with the queue. The caller owns the transaction:
that is what makes `complete` atomic with the storing of its page.

Queues are found two ways. Those asleep are indexed by time, and those ready by their best URL.
With time alone, hosts would only take turns, whatever their URLs' priorities.
"""

import json
import math
import sqlite3
import time
from collections.abc import Callable, Container, Iterable

from focuscrawl.core.frontier import (
    ALONE_AFTER,
    ASK_AGAIN,
    FIRST_LANE,
    HORIZON,
    SEND_MARGIN,
    SUBRESOURCE_CLAIM,
    SUBRESOURCE_PATIENCE,
    FrontierStats,
    Lease,
    Limits,
    Offer,
    Offers,
    Outcome,
    Release,
    Snooze,
    State,
    SubresourceLease,
    Terms,
)
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, origin_of, url_key
from focuscrawl.frontier.sqlite.hosts import BLOCKED, RELEASED, SENT, HostSlot
from focuscrawl.frontier.sqlite.queries import pages_by_lane
from focuscrawl.frontier.sqlite.urls import GIVEN_UP, UrlTable

_FLOOR_CANDIDATES = 16  # waiting queues that are looked at for one worth waiting for
_HAS_WORK = "best IS NOT NULL AND lane IN (SELECT value FROM json_each(:lanes))"
_OFFER = f"""SELECT
    (SELECT max(best) FROM queues WHERE lane = ?1 AND wake_at = 0 AND best IS NOT NULL),
    (SELECT min(wake_at) FROM queues WHERE lane = ?1 AND wake_at > 0 AND best IS NOT NULL),
    (SELECT due_at FROM urls CROSS JOIN queues ON queues.id = queue
     WHERE state = {State.WAITING} AND due_at IS NOT NULL AND lane = ?1 ORDER BY due_at LIMIT 1)"""


def steady_clock() -> Callable[[], float]:
    """Return Unix time that does not jump when the system's clock is set."""
    offset = time.time() - time.monotonic()
    return lambda: offset + time.monotonic()


class SqliteFrontier(UrlTable):
    """Implements `core.frontier.Frontier` on SQLite. A control node keeps its copy in one too."""

    def __init__(
        self,
        db: sqlite3.Connection,
        limits: Limits,
        folded: Container[bytes] = (),
        clock: Callable[[], float] | None = None,
    ) -> None:
        super().__init__(db, folded)
        self.limits = limits
        self.terms = Terms()  # of a holder that has several shards
        self._needs_all = False
        self._clock = clock or steady_clock()

    def lease(self, count: int) -> list[Lease]:
        return [lease for lease, _ in self.lease_ahead(count, 0.0)]

    def lease_ahead(self, count: int, seconds: float) -> list[tuple[Lease, float]]:
        """Lease also what may be sent within `seconds`. Each lease comes with its wait."""
        now = self._clock()
        self._retry(now)
        self._run(
            """UPDATE queues INDEXED BY queues_asleep SET wake_at = 0
               WHERE lane IN (SELECT lane FROM lanes)
                   AND wake_at > 0 AND best IS NOT NULL AND wake_at <= ?""",
            (now + seconds,),
        )
        if count <= 0:
            return []
        self._needs_all = False
        # A page in flight counts as fetched, so that the budget is never passed.
        spent = pages_by_lane(self._db)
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
            has_budget = spent[lane] < self.limits.lane_pages.get(lane, math.inf)
            if not (has_budget and (found := self._best_queue(lane, now, seconds))):
                lanes.remove(lane)
                continue
            busy = held + len(given) > 0 or self.terms.is_busy
            lease, alone = self._lease_head(*found, lane, now, busy)
            self._needs_all = alone
            if lease is None:
                break
            given.append((lease, max(found[2].at - now, 0.0)))
            spent[lane] += not lease.is_robots
            if alone:
                break
        return given

    def _best_queue(self, lane: str, now: float, ahead: float) -> tuple[int, str, HostSlot] | None:
        while queue := self._run(
            """SELECT id, origin, best FROM queues
               WHERE lane = ? AND wake_at = 0 AND best IS NOT NULL ORDER BY best DESC LIMIT 1""",
            (lane,),
        ).fetchone():
            queue_id, origin, best = queue
            if best < self.terms.bars.get(lane, -math.inf):
                break
            slot = self._hosts.slot(origin, self.limits, now)
            if slot.at == BLOCKED or slot.at > now + min(ahead, slot.leeway):
                self._run(
                    "UPDATE queues SET wake_at = ?, blocker = ? WHERE id = ?",
                    (slot.at, slot.host if slot.at == BLOCKED else None, queue_id),
                )
            elif self.limits.floor and self._is_outranked(best, lane, now):
                break
            else:
                return queue_id, origin, slot
        return None

    def _lease_head(
        self, queue_id: int, origin: str, slot: HostSlot, lane: str, now: float, busy: bool
    ) -> tuple[Lease | None, bool]:
        """Also return whether the URL must be fetched alone. Then a `busy` holder gets none."""
        if slot.robots_url is not None:
            token = self._open_lease(None, origin, lane, slot, False, now)
            facts = (token, slot.robots_url, origin, slot.gap, slot.failures)
            return Lease(*facts, is_robots=True, redirects=slot.robots_redirects), False
        head = self._run(
            f"""SELECT id, url, priority, depth, redirects, attempts, losses, memo, request,
                    referrer
                FROM urls WHERE queue = ? AND state = {State.QUEUED}
                ORDER BY priority DESC, id LIMIT 1""",
            (queue_id,),
        ).fetchone()
        url_id, url, priority, depth, redirects, attempts, losses, memo, request, referrer = head
        alone = losses >= ALONE_AFTER
        if alone and busy:
            return None, True
        self._run(f"UPDATE OR FAIL urls SET state = {State.LEASED} WHERE id = ?", (url_id,))
        lease = Lease(
            token=self._open_lease(url_id, origin, lane, slot, alone, now),
            url=url,
            origin=origin,
            gap=slot.gap,
            failures=slot.failures,
            rules=self._hosts.rules(origin) if self.limits.robots else "",
            priority=priority,
            depth=depth,
            lane=lane,
            redirects=redirects,
            attempts=attempts,
            memo=memo,
            referrer=referrer,
            request=request,
        )
        return lease, alone

    def _open_lease(
        self, url_id: int | None, origin: str, lane: str, slot: HostSlot, alone: bool, now: float
    ) -> int:
        token = self._run(
            """INSERT OR FAIL INTO leases (url_id, origin, host, lane, gap, alone, leased_at)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (url_id, origin, slot.host, lane, slot.gap, alone, now),
        ).lastrowid
        assert token is not None
        return token

    def _is_outranked(self, best: float, lane: str, now: float) -> bool:
        """Return whether a healthy host with a much better URL than `best` is about to wake."""
        return self._awaited(max(best / self.limits.floor, 0.0), lane, now) is not None

    def _awaited(self, bar: float, lane: str, now: float) -> float | None:
        """Return the priority of such a host's best URL, if that is above `bar`."""
        row = self._run(
            f"""SELECT best FROM (
                    SELECT origin, blocker, best FROM queues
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
        return row and float(row[0])

    def offers(self) -> Offers:
        now, pages, limits, lanes = self._clock(), pages_by_lane(self._db), self.limits, {}
        flying = dict(self._run("SELECT lane, count(url_id) FROM leases GROUP BY lane"))
        most = math.inf if limits.max_pages is None else limits.max_pages
        has_room = sum(pages.values()) + sum(flying.values()) < most
        for lane, count in pages.items():
            ready, *wake_times = self._run(_OFFER, (lane,)).fetchone()
            wait = min((at for at in wake_times if at is not None), default=math.inf) - now
            awaited = self._awaited(0.0, lane, now) if limits.floor else None
            lanes[lane] = Offer(
                ready,
                awaited and awaited * limits.floor,
                max(wait, 0.0) if wait <= HORIZON else None,
                has_room and count + flying.get(lane, 0) < limits.lane_pages.get(lane, math.inf),
                count,
            )
        is_alone = self._run("SELECT 1 FROM leases WHERE alone").fetchone()
        return Offers(lanes, self._needs_all or bool(is_alone))

    def number_leases_from(self, token: int) -> None:
        if not self._run("SELECT 1 FROM sqlite_sequence WHERE name = 'leases'").fetchone():
            self._run("INSERT INTO sqlite_sequence VALUES ('leases', 0)")
        self._run("UPDATE sqlite_sequence SET seq = ? WHERE name = 'leases'", (token,))

    def lease_subresource(self, url: str) -> SubresourceLease:
        now, origin = self._clock(), origin_of(url)
        self._hosts.add_origin(origin)
        slot = self._hosts.slot(origin, self.limits, now)
        wait = max(slot.at - now, 0.0)
        if wait > SUBRESOURCE_PATIENCE:
            return SubresourceLease()
        if slot.is_busy:
            self._hosts.snooze(slot.host, now, SUBRESOURCE_CLAIM)
            return ASK_AGAIN
        token = self._open_lease(None, origin, FIRST_LANE, slot, False, now)
        rules = self._hosts.rules(origin) if self.limits.robots else ""
        facts = (origin, slot.gap, slot.failures, slot.robots_url is not None, rules)
        redirects = slot.robots_redirects
        return SubresourceLease(
            Lease(token, slot.robots_url or url, *facts, redirects=redirects, is_subresource=True),
            wait,
        )

    def held(self) -> int:
        """Return how many leases are open."""
        return int(self._run("SELECT count(*) FROM leases").fetchone()[0])

    def sent(self, lease: Lease) -> None:
        if host := self._advance(lease, SENT):
            self._hosts.snooze(host, self._clock(), lease.gap + SEND_MARGIN)

    def release(self, lease: Lease, release: Release) -> None:
        if host := self._advance(lease, RELEASED):
            self._hosts.release(host, lease.origin, release, self._clock())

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
            self._hosts.snooze(host, now, lease.gap)
        if url_id is None:
            if outcome.robots is not None:
                self._hosts.save_robots(lease.origin, outcome.robots, now)
            self._hosts.unblock(host)
        else:
            self._close(url_id, lease.url, lane, outcome, now)
        self._upsert(outcome.links, url_key(lease.url), outcome.referrer_after(lease))
        return True

    def record(self, lease: Lease, outcome: Outcome, release: Release | None = None) -> bool:
        """Record a lease that a cluster has completed. Doing so twice is the same as once.

        Do nothing and return False if the URL is finished already. A download does overrule a
        refusal, which the folder may have made while the report was on its way.
        """
        now = self._clock()
        if lease.is_robots or lease.is_subresource:
            self._hosts.add_origin(lease.origin)
            # A redirect that was half followed is simply followed again.
            if outcome.robots is not None and outcome.robots.moved_to is None:
                self._hosts.save_robots(lease.origin, outcome.robots, now)
        elif not self._record_url(lease, outcome, now):
            return False
        if release is not None:
            self._hosts.release(host_of(lease.url), lease.origin, release, now)
        self._upsert(outcome.links, url_key(lease.url), outcome.referrer_after(lease))
        return True

    def snooze(self, snoozes: Iterable[Snooze]) -> None:
        for snooze in snoozes:
            self._hosts.snooze_origin(snooze, self._clock())

    def end_crawl_delays(self) -> None:
        self._hosts.end_crawl_delays()

    def lengthen_rests(self, seconds: float) -> None:
        """Make a longer delay count for the very next request to each host."""
        if seconds > 0:
            self._run("UPDATE hosts SET next_at = next_at + ?", (seconds,))

    def set_memos(self, by_url: Iterable[tuple[str, str | None]]) -> None:
        for url, memo in by_url:
            self._run("UPDATE urls SET memo = ? WHERE key = ?", (memo, url_key(url)))

    def give_up(self, url: str) -> bool:
        """Record that a cluster has lost this URL too often."""
        return self.record(Lease(0, url, origin_of(url), 0, 0), Outcome(State.FAILED, GIVEN_UP))

    def recover(self, crashed: bool) -> None:
        """Take back the last run's leases, and try again what it set aside."""
        now = self._clock()
        self._hosts.mend_clocks(now)
        for url_id, host, gap in self._run(
            "DELETE FROM leases RETURNING url_id, host, gap"
        ).fetchall():
            self._hosts.snooze(host, now, gap)  # its request may have gone out just now
            if url_id is not None:
                self._take_back(url_id, lost=crashed)
        self._retry(math.inf)
        self._hosts.reset_problems()

    def _open_lanes(self, pages: dict[str, int]) -> str:
        """Return those with budget left, as JSON."""
        budgets = self.limits.lane_pages
        return json.dumps([lane for lane in pages if pages[lane] < budgets.get(lane, math.inf)])

    def stalled_origins(self) -> dict[str, tuple[Reason, float]]:
        """Return those that have work and a problem: the problem, and their host's own wait."""
        rows = self._run(
            f"""SELECT origin, problem, max(coalesce(hosts.next_at, 0) - :now, 0)
                FROM origins LEFT JOIN hosts USING (host) WHERE problem IS NOT NULL AND EXISTS (
                    SELECT 1 FROM queues WHERE origin = origins.origin AND {_HAS_WORK})""",
            {"now": self._clock(), "lanes": self._open_lanes(pages_by_lane(self._db))},
        )
        return {origin: (Reason.load(problem), wait) for origin, problem, wait in rows}

    def has_healthy_queue(self) -> bool:
        """Whether some origin has work and no problem."""
        healthy = f"queues CROSS JOIN origins USING (origin) WHERE {_HAS_WORK} AND problem IS NULL"
        query = f"""SELECT EXISTS (SELECT 1 FROM {healthy} AND wake_at = 0)
            OR EXISTS (SELECT 1 FROM {healthy} AND wake_at != 0)"""  # each has its own index
        lanes = self._open_lanes(pages_by_lane(self._db))
        return bool(self._run(query, {"lanes": lanes}).fetchone()[0])

    def stats(self) -> FrontierStats:
        pages = pages_by_lane(self._db)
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
            (self._open_lanes(pages),),
        ).fetchone()
        wait = min((at for at in wake_times if at is not None), default=math.inf) - self._clock()
        wakes_in = max(wait, 0.0) if wait <= HORIZON else None
        by_lane = {lane: count for lane, count in pages.items() if count}
        return FrontierStats(sum(pages.values()), queued, leased, bool(ready), wakes_in, by_lane)
