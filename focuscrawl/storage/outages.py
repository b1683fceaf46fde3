"""The tables of outages: each origin's last good page, and the failures that are in doubt."""

import sqlite3
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from focuscrawl.core.reasons import Reason
from focuscrawl.frontier.sqlite.queries import count_links_to
from focuscrawl.storage.database import format_of

DEAD_AFTER = 3  # silent runs, as many as a failing URL has rounds


class Stage(IntEnum):
    """Where the inquiry into a failure stands. The numbers are stored."""

    QUEUED = 0  # it has not failed yet, or has been put back
    OPEN = 1  # its origin has given no page since
    AWAY = 2  # a probe has failed too
    SHELVED = 3  # it failed in a run of failures, but its origin was well


class Weight(IntEnum):
    """Whether one such failure is reason enough for a second try. The numbers are stored."""

    PLAIN = 0
    NOTICE = 1  # a redirect to a maintenance or challenge page
    PAGING = 2  # a site file's next page, on which all later ones hang


class Suspect(NamedTuple):
    """A URL whose failure may not be its own."""

    url: str
    origin: str
    stage: Stage
    cause: Reason
    at: float
    weight: Weight = Weight.PLAIN


class Witness(NamedTuple):
    """What is known of an origin's good days. `outages.sql` explains each."""

    url: str | None = None
    well_at: float = 0.0
    false_alarms: int = 0
    spare: str | None = None


def witness_of(db: sqlite3.Connection, origin: str) -> Witness:
    query = "SELECT url, well_at, false_alarms, spare FROM witnesses WHERE origin = ?"
    return Witness(*db.execute(query, (origin,)).fetchone() or ())


def save_witness(db: sqlite3.Connection, origin: str, url: str | None, at: float) -> None:
    db.execute(
        """INSERT INTO witnesses (origin, url, well_at) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
           SET url = coalesce(excluded.url, url), spare = iif(excluded.url != url, url, spare),
               well_at = excluded.well_at, silent_runs = 0""",
        (origin, url, at),
    )


def swap_witnesses(db: sqlite3.Connection, origin: str) -> None:
    db.execute("UPDATE witnesses SET url = spare, spare = url WHERE origin = ?", (origin,))


def set_false_alarms(db: sqlite3.Connection, origin: str, count: int) -> None:
    db.execute("UPDATE witnesses SET false_alarms = ? WHERE origin = ?", (count, origin))


def add_silent_runs(db: sqlite3.Connection, origin: str, runs: int) -> None:
    query = """INSERT INTO witnesses (origin, silent_runs) VALUES (?, ?)
        ON CONFLICT DO UPDATE SET silent_runs = silent_runs + excluded.silent_runs"""
    db.execute(query, (origin, runs))


def links_to_dead_hosts(db: sqlite3.Connection, lane: str | None) -> int:
    """Count those that are queued, in one lane or in all."""
    query = f"SELECT origin FROM witnesses WHERE silent_runs >= {DEAD_AFTER}"
    dead = db.execute(query).fetchall() if format_of(db) >= 3 else ()
    return sum(count_links_to(db, origin, lane) for (origin,) in dead)


def save_rules_digest(db: sqlite3.Connection, origin: str, digest: int) -> bool:
    """Return whether it differs from the last one."""
    query = """INSERT INTO witnesses (origin, rules) VALUES (?, ?)
        ON CONFLICT DO UPDATE SET rules = excluded.rules WHERE rules IS NOT excluded.rules"""
    return bool(db.execute(query, (origin, digest)).rowcount)


def _select(db: sqlite3.Connection, where: str, *values: object) -> list[Suspect]:
    rows = db.execute(f"SELECT * FROM suspects WHERE {where} ORDER BY +at", values)
    return [
        Suspect(url, origin, Stage(stage), Reason.load(cause), at, Weight(weight))
        for url, origin, stage, cause, at, weight in rows
    ]


def find_suspect(db: sqlite3.Connection, url: str) -> Suspect | None:
    return next(iter(_select(db, "url = ?", url)), None)


def suspects_of(db: sqlite3.Connection, origin: str, stage: Stage) -> list[Suspect]:
    """Return the earliest first."""
    return _select(db, "stage = ? AND origin = ?", stage, origin)


def count_alike(db: sqlite3.Connection, origin: str, stage: Stage, cause: Reason) -> int:
    query = "SELECT count(*) FROM suspects WHERE stage = ? AND origin = ? AND cause = ?"
    return int(db.execute(query, (stage, origin, cause)).fetchone()[0])


def origins_at(db: sqlite3.Connection, stage: Stage) -> list[str]:
    query = "SELECT DISTINCT origin FROM suspects WHERE stage = ?"
    return [origin for (origin,) in db.execute(query, (stage,))]


def save_suspects(db: sqlite3.Connection, suspects: Iterable[Suspect], stage: Stage) -> None:
    rows = [suspect._replace(stage=stage) for suspect in suspects]
    db.executemany("INSERT OR REPLACE INTO suspects VALUES (?, ?, ?, ?, ?, ?)", rows)


def drop_suspects(db: sqlite3.Connection, suspects: Iterable[Suspect]) -> None:
    db.executemany("DELETE FROM suspects WHERE url = ?", [(it.url,) for it in suspects])


def clamp_times(db: sqlite3.Connection, now: float) -> None:
    """Undo what a clock that ran ahead has written."""
    db.execute("UPDATE suspects SET at = ?1 WHERE at > ?1", (now,))
    db.execute("UPDATE witnesses SET well_at = 0 WHERE well_at > ?", (now,))


def broken_paging(db: sqlite3.Connection) -> list[Suspect]:
    """Return the next pages that have failed, and are not queued again."""
    if format_of(db) < 3:
        return []
    return _select(db, f"weight = {Weight.PAGING} AND stage > {Stage.QUEUED}")


def shelved_runs(db: sqlite3.Connection, least: int, most: int) -> list[tuple[str, Reason, int]]:
    """Return origins with a cause and its number of URLs, if that is at `least` so many."""
    query = f"""SELECT origin, cause, count(*) FROM suspects WHERE stage = {Stage.SHELVED}
        GROUP BY origin, cause HAVING count(*) >= ? ORDER BY 3 DESC LIMIT ?"""
    rows = db.execute(query, (least, most)) if format_of(db) >= 3 else ()
    return [(origin, Reason.load(cause), urls) for origin, cause, urls in rows]
