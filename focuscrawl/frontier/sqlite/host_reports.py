"""How the crawl's hosts fare, for `status`, `why` and the console. Nothing here changes them."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from focuscrawl.core.frontier import HORIZON, Limits, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of

QUEUE_COUNTED = 100_000  # URLs of one host; counting takes a pass over them

_ORIGINS = "FROM origins LEFT JOIN hosts USING (host)"
_AILING = f"{_ORIGINS} WHERE (problem IS NOT NULL OR crawl_delay > {HORIZON})"
_SET_ASIDE = f"max(origins.next_at, coalesce(hosts.next_at, 0)) > :now + {HORIZON}"


class AilingOrigin(NamedTuple):
    """An origin that fails, or whose Crawl-delay is longer than a crawl waits."""

    origin: str
    problem: Reason
    set_aside: bool
    not_before: float | None  # if the host itself has asked for a long wait


@dataclass(frozen=True, slots=True)
class Host:
    """One origin's line in the console's table of hosts."""

    origin: str
    pages: int
    queued: int  # at most QUEUE_COUNTED
    errors: int  # failed tries, also of a robots.txt that cannot be reached
    refused: int
    delay: float
    robots: Literal["unread", "none", "rules"]
    problem: str | None
    problem_code: Reason | None


def ailing_origins(db: sqlite3.Connection, now: float, most: int) -> list[AilingOrigin]:
    """Return those that are set aside first."""
    rows = db.execute(
        f"""SELECT origin, problem, crawl_delay, {_SET_ASIDE},
                iif(hosts.next_at > :now + {HORIZON}, hosts.next_at, NULL)
            {_AILING} ORDER BY 4 DESC, 1 LIMIT :most""",
        {"now": now, "most": most},
    )
    return [
        AilingOrigin(origin, _problem(why) or Reason(Code.CRAWL_DELAY, delay), bool(aside), at)
        for origin, why, delay, aside, at in rows
    ]


def count_set_aside(db: sqlite3.Connection, now: float) -> int:
    query = f"SELECT count(*) {_AILING} AND {_SET_ASIDE}"
    return int(db.execute(query, {"now": now}).fetchone()[0])


def requests_set_aside(
    db: sqlite3.Connection, now: float, after: int, most: int
) -> list[tuple[int, str, Reason]]:
    """Return the id, stored form and problem of those that have errbacks, oldest first."""
    rows = db.execute(
        f"""SELECT urls.id, request, problem {_ORIGINS} CROSS JOIN queues USING (origin)
            CROSS JOIN urls ON queue = queues.id AND state = {State.QUEUED}
            WHERE problem IS NOT NULL AND {_SET_ASIDE} AND +urls.id > :after
                AND json_type(request, '$.errback') IS NOT NULL
            ORDER BY +urls.id LIMIT :most""",
        {"now": now, "after": after, "most": most},
    )
    return [(url_id, request, Reason.load(problem)) for url_id, request, problem in rows]


def origin_state(db: sqlite3.Connection, origin: str) -> tuple[Reason | None, float]:
    """Return an origin's problem if it has one, and when its host may next be asked."""
    query = f"SELECT problem, coalesce(hosts.next_at, 0) {_ORIGINS} WHERE origin = ?"
    problem, next_at = db.execute(query, (origin,)).fetchone() or (None, 0.0)
    return _problem(problem), next_at


def any_origin_problem(db: sqlite3.Connection) -> Reason | None:
    return _problem(db.execute("SELECT max(problem) FROM origins").fetchone()[0])


def has_asked_a_host(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM hosts").fetchone())


def _problem(stored: str | None) -> Reason | None:
    return Reason.load(stored) if stored else None


def count_hosts(db: sqlite3.Connection, match: str = "") -> int:
    return int(
        db.execute("SELECT count(*) FROM origins WHERE instr(origin, ?)", (match,)).fetchone()[0]
    )


def hosts_of(
    shards: Sequence[sqlite3.Connection],
    limits: Limits,
    match: str = "",
    limit: int = 20,
    offset: int = 0,
) -> list[Host]:
    """Return the origins that hold `match`: those with a problem first, and then the busiest.

    Those that have given no page come last, or the web's dead hosts would hide all others.
    """
    query = """SELECT total(pages) = 0, problem IS NULL, -total(pages + errors), origin, ?,
            total(pages), max(total(errors), failures), total(refused), crawl_delay, problem
        FROM origins LEFT JOIN queues USING (origin) LEFT JOIN queue_counts ON queue = queues.id
        WHERE instr(origin, ?) GROUP BY origin ORDER BY 1, 2, 3, 4 LIMIT ?"""
    end = offset + limit
    found = sorted(row for n, db in enumerate(shards) for row in db.execute(query, (n, match, end)))
    return [
        Host(
            origin=origin,
            pages=int(pages),
            queued=_queued(shards[shard], origin),
            errors=int(errors),
            refused=int(refused),
            delay=max(limits.delay_of(host_of(origin)), crawl_delay * limits.robots),
            robots=_robots(shards[shard], origin),
            problem=problem and str(Reason.load(problem)),
            problem_code=_problem(problem),
        )
        for *_, origin, shard, pages, errors, refused, crawl_delay, problem in found[offset:end]
    ]


def _queued(db: sqlite3.Connection, origin: str) -> int:
    query = f"""SELECT count(*) FROM (SELECT 1 FROM queues JOIN urls ON queue = queues.id
        WHERE origin = ? AND state = {State.QUEUED} LIMIT {QUEUE_COUNTED})"""
    return int(db.execute(query, (origin,)).fetchone()[0])


def _robots(db: sqlite3.Connection, origin: str) -> Literal["unread", "none", "rules"]:
    row = db.execute("SELECT rules != '' FROM robots WHERE origin = ?", (origin,)).fetchone()
    return "unread" if row is None else "rules" if row[0] else "none"
