"""The clocks of the SQLite frontier: when each host may be asked, and how each origin is doing."""

import json
import sqlite3
from functools import lru_cache
from typing import NamedTuple

from focuscrawl.core.frontier import HORIZON, LONGEST_WAIT, Limits, Release, Robots, Snooze
from focuscrawl.core.urls.canonical import host_of

LEASED, SENT, RELEASED = range(3)  # the stages of an open lease
BLOCKED = -1.0  # the wake time of a queue that waits for a lease to move on
_LEEWAY = 0.25  # of a gap; the remainder is left for a subresource to claim the host


class HostSlot(NamedTuple):
    """What an origin's next request would be, and when it may go."""

    host: str
    at: float  # or BLOCKED
    gap: float
    failures: int
    robots_url: str | None  # set when robots.txt has to come first
    robots_redirects: int
    is_busy: bool  # it has no free place, whatever its clock says
    leeway: float  # how long before `at` the request may be leased


class HostTable:
    """Keeps each host's clock, and each origin's health and robots.txt."""

    def __init__(self, db: sqlite3.Connection) -> None:
        # Open leases share one copy of their origin's rules, which can be 500 kB.
        self._shared = lru_cache(maxsize=32)(str)
        self._run = db.execute

    def slot(self, origin: str, limits: Limits, now: float) -> HostSlot:
        host, origin_at, failures, robots_until, robots_url, redirects = self._run(
            """SELECT host, next_at, failures, robots_until, robots_url,
                   robots_redirects FROM origins WHERE origin = ?""",
            (origin,),
        ).fetchone()
        if limits.robots and robots_until <= now:
            robots_url = robots_url or f"{origin}/robots.txt"
            host = host_of(robots_url)  # after a redirect, the other host's clock counts
        else:
            robots_url = None
        host_at, strained, host_delay, downloads, unsent, asking = self._run(
            f"""SELECT (SELECT next_at FROM hosts WHERE host = :host),
                    (SELECT strained FROM hosts WHERE host = :host),
                    (SELECT max(crawl_delay) FROM origins WHERE host = :host AND crawl_delay > 0),
                    total(stage < {RELEASED}), total(stage = {LEASED} AND gap > 0),
                    total(url_id IS NULL AND origin = :origin)
                FROM leases WHERE host = :host""",
            {"host": host, "origin": origin},
        ).fetchone()
        gap = max(limits.delay_of(host), (host_delay or 0.0) if limits.robots else 0.0)
        busy = unsent or asking or downloads >= (1 if strained else limits.per_host)
        at = max(origin_at, host_at or 0.0)
        at = BLOCKED if busy and at <= now else at
        # The answer to a download in flight may yet ask for a longer rest.
        leeway = 0.0 if busy or downloads else _LEEWAY * gap
        return HostSlot(host, at, gap, failures, robots_url, redirects, bool(busy), leeway)

    def add_origin(self, origin: str) -> None:
        insert = "INSERT OR IGNORE INTO origins (origin, host) VALUES (?, ?)"
        self._run(insert, (origin, host_of(origin)))

    def add_origins(self, origins: list[str]) -> None:
        insert = "INSERT OR IGNORE INTO origins (origin, host) SELECT key, value FROM json_each(?)"
        self._run(insert, (json.dumps({origin: host_of(origin) for origin in origins}),))

    def rules(self, origin: str) -> str:
        row = self._run("SELECT rules FROM robots WHERE origin = ?", (origin,)).fetchone()
        return "" if row is None else self._shared(row[0])

    def snooze(self, host: str, now: float, seconds: float) -> None:
        """Let no request go to `host` for some seconds, and have its queues look again then."""
        self._run(
            """INSERT INTO hosts (host, next_at, set_at) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
               SET next_at = max(next_at, excluded.next_at), set_at = excluded.set_at""",
            (host, now + seconds, now),
        )
        self.unblock(host)

    def unblock(self, host: str) -> None:
        self._run("UPDATE queues SET wake_at = 0, blocker = NULL WHERE blocker = ?", (host,))

    def release(self, host: str, origin: str, release: Release, now: float) -> None:
        self.snooze(host, now, release.wait)
        if release.failures is None:
            return
        self._run(
            "UPDATE hosts SET strained = :strained WHERE host = :host AND strained != :strained",
            {"strained": release.strained, "host": host},
        )
        changed = self._run(
            """UPDATE origins SET failures = :failures, problem = :problem, next_at = :next_at
               WHERE origin = :origin AND (:problem IS NOT NULL OR problem IS NOT NULL)""",
            {
                "failures": release.failures,
                "problem": release.problem,
                "next_at": now + release.origin_wait,
                "origin": origin,
            },
        ).rowcount
        if changed:  # a good answer can end a rest that its queues are still sleeping through
            self._wake(origin)

    def snooze_origin(self, snooze: Snooze, now: float) -> None:
        self.add_origin(snooze.origin)
        self._run(
            """UPDATE origins SET next_at = ?, problem = coalesce(?, problem),
                   robots_until = iif(?, 0, robots_until) WHERE origin = ?""",
            (now + snooze.wait, snooze.problem, snooze.rereads, snooze.origin),
        )
        self._wake(snooze.origin)

    def _wake(self, origin: str) -> None:
        self._run("UPDATE queues SET wake_at = 0, blocker = NULL WHERE origin = ?", (origin,))

    def save_robots(self, origin: str, robots: Robots, now: float) -> None:
        self._wake(origin)  # around a redirect, its queues sleep on another host's clock
        if robots.moved_to is not None:
            self._run(
                """UPDATE origins SET robots_url = ?, robots_redirects = robots_redirects + 1
                   WHERE origin = ?""",
                (robots.moved_to, origin),
            )
            return
        self._run("INSERT OR REPLACE INTO robots VALUES (?, ?)", (origin, robots.rules))
        self._run(
            """UPDATE origins SET crawl_delay = ?, robots_until = ?, robots_url = NULL,
                   robots_redirects = 0 WHERE origin = ?""",
            (robots.crawl_delay, now + robots.lifetime, origin),
        )
        self.snooze(host_of(origin), now, robots.crawl_delay)

    def mend_clocks(self, now: float) -> None:
        """Undo what a clock that ran ahead has written, and cut waits that have no end."""
        ahead = "host IN (SELECT host FROM hosts WHERE set_at > :now)"
        for change in (
            f"origins SET robots_until = 0, next_at = 0 WHERE {ahead}",
            "hosts SET next_at = next_at - set_at + :now, set_at = :now WHERE set_at > :now",
            "hosts SET next_at = :now + :most WHERE next_at > :now + :most",
            "origins SET crawl_delay = :most WHERE crawl_delay > 0 AND crawl_delay > :most",
        ):
            self._run(f"UPDATE {change}", {"now": now, "most": LONGEST_WAIT})

    def end_crawl_delays(self) -> None:
        """Wake the hosts that only their Crawl-delay has set aside."""
        slow = f"crawl_delay > 0 AND crawl_delay > {HORIZON} AND problem IS NULL"
        self._run(
            f"UPDATE hosts SET next_at = 0 WHERE host IN (SELECT host FROM origins WHERE {slow})"
        )

    def reset_problems(self) -> None:
        """Give every origin a new start. What a host asked for, with Retry-After, still holds."""
        self._run(
            """UPDATE origins SET next_at = 0, failures = 0, robots_url = NULL, robots_redirects = 0
               WHERE problem IS NOT NULL"""
        )
        self._run("UPDATE queues SET wake_at = 0, blocker = NULL WHERE wake_at != 0")
