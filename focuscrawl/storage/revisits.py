"""The tables of recrawling: when each URL was visited and is due again, and which are blocked."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.storage.pages import StoredPage
from focuscrawl.storage.peers import crawl_of
from focuscrawl.storage.trail import step_to
from focuscrawl.storage.view import first

_HOPS = 12  # redirects between a page and the one that led to it

Interval = Callable[[str, float, float], float]  # of a URL, given its `changes` and `watched`


class RevisitState(NamedTuple):
    """The history and the next visit of a page, sitemap or feed. `schema.sql` explains each."""

    url: str
    due_at: float | None = None
    visited_at: float | None = None
    changes: float = 0.0
    watched: float = 0.0
    digest: int | None = None
    memo: str | None = None
    misses: int = 0
    doubt: int | None = None  # the digest of a suspected soft error; the name is the column's
    stale: int = 0
    wanted: bool = False


_COLUMNS = ", ".join(RevisitState._fields)


def find_visit(db: sqlite3.Connection, url: str) -> RevisitState | None:
    return _with_key(db, url_key(url))


def _with_key(db: sqlite3.Connection, key: bytes) -> RevisitState | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM visits WHERE key = ?", (key,)).fetchone()
    return row and RevisitState(*row)


def save_visit(db: sqlite3.Connection, visit: RevisitState) -> None:
    query = f"INSERT OR REPLACE INTO visits (key, {_COLUMNS}) VALUES (?{', ?' * len(visit)})"
    db.execute(query, (url_key(visit.url), *visit))


def forget_visit(db: sqlite3.Connection, url: str) -> None:
    db.execute("DELETE FROM visits WHERE key = ?", (url_key(url),))


def parent_of(db: sqlite3.Connection, url: str) -> RevisitState | None:
    """Return the page or listing that led to a URL, past any redirects."""
    key, crawl = url_key(url), crawl_of(db)
    for _ in range(_HOPS):
        step = step_to(db, key) or step_to(crawl, key)
        if step is None or step.parent is None:
            break
        key = step.parent
        if visit := first(crawl, _with_key, key):
            return visit
    return None


def schedule(db: sqlite3.Connection, url: str, due_at: float) -> None:
    query = "UPDATE visits SET wanted = 1, due_at = coalesce(due_at, ?) WHERE key = ?"
    db.execute(query, (due_at, url_key(url)))


def schedule_all(db: sqlite3.Connection, due_at: float) -> None:
    query = "UPDATE visits SET due_at = ? WHERE (visited_at IS NOT NULL OR misses) AND queued = 0"
    db.execute(query, (due_at,))


def schedule_kept(db: sqlite3.Connection, interval: Interval) -> None:
    """Give a next visit to the kept pages that have none, as in a folder of format 1."""
    db.create_function("interval", 3, interval)
    db.execute(
        """UPDATE visits SET wanted = 1, due_at = visited_at + interval(url, changes, watched)
           WHERE due_at IS NULL AND EXISTS (SELECT 1 FROM pages WHERE key = visits.key AND kept)"""
    )


def reschedule(db: sqlite3.Connection, interval: Interval) -> None:
    db.create_function("interval", 3, interval)
    db.execute(
        """UPDATE visits SET due_at = visited_at + interval(url, changes, watched)
           WHERE due_at > 0 AND visited_at IS NOT NULL"""
    )


def mend_clocks(db: sqlite3.Connection, now: float) -> None:
    """Bring back the visits that a clock which ran ahead has dated."""
    query = """UPDATE visits SET visited_at = ?1,
        due_at = iif(due_at > visited_at, due_at - visited_at + ?1, due_at) WHERE visited_at > ?1"""
    db.execute(query, (now,))


def due_visits(db: sqlite3.Connection, by: float, count: int) -> list[RevisitState]:
    """Return the earliest of those that the frontier has yet to get."""
    query = f"SELECT {_COLUMNS} FROM visits WHERE queued = 0 AND due_at <= ? ORDER BY due_at"
    return list(map(RevisitState._make, db.execute(f"{query} LIMIT ?", (by, count))))


def mark_queued(db: sqlite3.Connection, visits: Iterable[RevisitState]) -> None:
    keys = [(url_key(visit.url),) for visit in visits]
    db.executemany("UPDATE visits SET queued = 1 WHERE key = ?", keys)


def mark_none_queued(db: sqlite3.Connection) -> None:
    db.execute("UPDATE visits SET queued = 0 WHERE queued = 1 AND due_at IS NOT NULL")


def others_suspect(db: sqlite3.Connection, page: StoredPage, digest: int) -> bool:
    """Whether this suspected soft error has also replaced a different page."""
    query = """SELECT 1 FROM visits JOIN pages USING (key)
        WHERE doubt = ? AND coalesce(original, id) != ? AND content_hash != ?"""
    return bool(db.execute(query, (digest, page.original or page.id, page.content_hash)).fetchone())


def block(db: sqlite3.Connection, url: str, reason: Reason) -> None:
    row = (url_key(url), origin_of(url), reason)
    db.execute("INSERT OR REPLACE INTO blocked VALUES (?, ?, ?)", row)


def unblock(db: sqlite3.Connection, url: str) -> None:
    db.execute("DELETE FROM blocked WHERE key = ?", (url_key(url),))


def why_blocked(db: sqlite3.Connection, url: str) -> Reason | None:
    row = db.execute("SELECT reason FROM blocked WHERE key = ?", (url_key(url),)).fetchone()
    return row and Reason.load(row[0])


def blocked_origins(db: sqlite3.Connection, most: int) -> list[tuple[str, Reason, int]]:
    """Return each with a reason and its number of blocked URLs, the worst first."""
    query = "SELECT origin, min(reason), count(*) FROM blocked GROUP BY 1 ORDER BY 3 DESC, 1"
    rows = db.execute(f"{query} LIMIT ?", (most,))
    return [(origin, Reason.load(reason), urls) for origin, reason, urls in rows]
