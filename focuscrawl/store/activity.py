"""A crawl's totals over time, and how each of its hosts fares."""

import json
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from focuscrawl.frontier.contract import Limits, State
from focuscrawl.pages.urls import host_of
from focuscrawl.store.pages import ALL_TOPICS

SAMPLE_EVERY = 1.0  # seconds
MOST_SAMPLES = 480
QUEUE_COUNTED = 100_000  # URLs of one host; counting takes a pass over them


@dataclass(frozen=True, slots=True)
class Sample:
    seconds: float  # of crawling, over all runs
    fetched: int
    kept: int
    topics: dict[str, int]


@dataclass(frozen=True, slots=True)
class Host:
    origin: str
    pages: int
    queued: int  # at most QUEUE_COUNTED
    errors: int  # failed tries, also of a robots.txt that cannot be reached
    refused: int
    delay: float
    robots: Literal["unread", "none", "rules"]
    problem: str | None


class Recorder:
    """Samples one run. Its methods belong inside the writer's transaction."""

    def __init__(self, db: sqlite3.Connection, clock: Callable[[], float] = time.monotonic) -> None:
        self._db = db
        self._clock = clock
        self._sampled_at: float | None = None

    def tick(self, paused: bool = False) -> None:
        if self._sampled_at is None or self._clock() - self._sampled_at >= SAMPLE_EVERY:
            self.sample(paused)

    def sample(self, paused: bool = False) -> None:
        """Time stands still between runs and in a pause."""
        db, now = self._db, self._clock()
        passed = 0.0 if paused or self._sampled_at is None else now - self._sampled_at
        self._sampled_at = now
        last, count = db.execute("SELECT max(seconds), count(*) FROM history").fetchone()
        if count and not passed:
            return
        kept = dict(db.execute("SELECT topic, pages FROM kept"))
        db.execute(
            "INSERT OR REPLACE INTO history SELECT ?, total(pages), ?, ? FROM lanes",
            (round((last or 0.0) + passed, 2), kept.pop(ALL_TOPICS, 0), json.dumps(kept)),
        )
        if count >= MOST_SAMPLES:  # half as many stay, spread evenly over the whole time
            db.execute(
                """DELETE FROM history WHERE seconds > 0 AND seconds NOT IN
                   (SELECT max(seconds) FROM history GROUP BY CAST(seconds / ? AS INTEGER))""",
                (2 * last / MOST_SAMPLES,),
            )


def history_of(db: sqlite3.Connection) -> list[Sample]:
    rows = db.execute("SELECT seconds, fetched, kept, topics FROM history ORDER BY seconds")
    return [Sample(at, fetched, kept, json.loads(topics)) for at, fetched, kept, topics in rows]


def count_hosts(db: sqlite3.Connection, match: str = "") -> int:
    return int(
        db.execute("SELECT count(*) FROM origins WHERE instr(origin, ?)", (match,)).fetchone()[0]
    )


def hosts_of(
    db: sqlite3.Connection, limits: Limits, match: str = "", limit: int = 20, offset: int = 0
) -> list[Host]:
    """Return the origins that hold `match`: those in trouble first, and then the busiest.

    Those that have given no page come last, or the web's dead hosts would hide all others.
    """
    rows = db.execute(
        """SELECT origin, total(pages), max(total(errors), failures), total(refused),
               crawl_delay, problem
           FROM origins LEFT JOIN queues USING (origin) LEFT JOIN queue_counts ON queue = queues.id
           WHERE instr(origin, ?) GROUP BY origin
           ORDER BY total(pages) = 0, problem IS NULL, total(pages + errors) DESC, origin
           LIMIT ? OFFSET ?""",
        (match, limit, offset),
    ).fetchall()
    return [
        Host(
            origin=origin,
            pages=int(pages),
            queued=_queued(db, origin),
            errors=int(errors),
            refused=int(refused),
            delay=max(limits.delay_of(host_of(origin)), crawl_delay * limits.robots),
            robots=_robots(db, origin),
            problem=problem,
        )
        for origin, pages, errors, refused, crawl_delay, problem in rows
    ]


def _queued(db: sqlite3.Connection, origin: str) -> int:
    query = f"""SELECT count(*) FROM (SELECT 1 FROM queues JOIN urls ON queue = queues.id
        WHERE origin = ? AND state = {State.QUEUED} LIMIT {QUEUE_COUNTED})"""
    return int(db.execute(query, (origin,)).fetchone()[0])


def _robots(db: sqlite3.Connection, origin: str) -> Literal["unread", "none", "rules"]:
    row = db.execute("SELECT rules != '' FROM robots WHERE origin = ?", (origin,)).fetchone()
    return "unread" if row is None else "rules" if row[0] else "none"
