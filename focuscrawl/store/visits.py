"""The table that says when each page, sitemap and feed was visited, and when it is due again."""

import sqlite3
from typing import NamedTuple

from focuscrawl.links.revisits import History
from focuscrawl.store.pages import Stored
from focuscrawl.store.trail import step_to

_HOPS = 12  # redirects between a page and the one that led to it


class Visit(NamedTuple):
    url: str
    due_at: float | None = None
    visited_at: float | None = None
    changes: float = 0.0
    watched: float = 0.0
    digest: int | None = None
    memo: str | None = None
    misses: int = 0
    doubt: int | None = None
    stale: int = 0
    wanted: bool = False

    @property
    def history(self) -> History:
        return History(self.changes, self.watched)


_COLUMNS = ", ".join(Visit._fields)


def find_visit(db: sqlite3.Connection, key: bytes) -> Visit | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM visits WHERE key = ?", (key,)).fetchone()
    return row and Visit(*row)


def save_visit(db: sqlite3.Connection, key: bytes, visit: Visit) -> None:
    marks = ", ?" * len(visit)
    db.execute(f"INSERT OR REPLACE INTO visits (key, {_COLUMNS}) VALUES (?{marks})", (key, *visit))


def schedule(db: sqlite3.Connection, key: bytes, due_at: float) -> None:
    query = "UPDATE visits SET wanted = 1, due_at = coalesce(due_at, ?) WHERE key = ?"
    db.execute(query, (due_at, key))


def forget_visit(db: sqlite3.Connection, key: bytes) -> None:
    db.execute("DELETE FROM visits WHERE key = ?", (key,))


def parent_of(db: sqlite3.Connection, key: bytes) -> tuple[bytes, Visit] | None:
    """Return the page or listing that led to a URL, past any redirects."""
    for _ in range(_HOPS):
        step = step_to(db, key)
        if step is None or step.parent is None:
            break
        key = step.parent
        if visit := find_visit(db, key):
            return key, visit
    return None


def due_visits(db: sqlite3.Connection, by: float, count: int) -> list[tuple[bytes, Visit]]:
    rows = db.execute(
        f"""SELECT key, {_COLUMNS} FROM visits WHERE queued = 0 AND due_at <= ?
            ORDER BY due_at LIMIT ?""",
        (by, count),
    )
    return [(key, Visit(*cells)) for key, *cells in rows]


def others_doubt(db: sqlite3.Connection, page: Stored, digest: int) -> bool:
    """Whether the same suspect answer has come in the place of another page, no copy of this."""
    query = """SELECT 1 FROM visits JOIN pages USING (key)
        WHERE doubt = ? AND coalesce(original, id) != ? AND content_hash != ?"""
    return bool(db.execute(query, (digest, page.original or page.id, page.content_hash)).fetchone())
