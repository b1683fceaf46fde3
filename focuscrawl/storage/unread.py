"""The pages whose scripts hold what the crawl could not read."""

import sqlite3
from typing import NamedTuple

from focuscrawl.core.reasons import Reason
from focuscrawl.storage.database import format_of

_SINCE_FORMAT = 3


class Unread(NamedTuple):
    """The pages that were left for one reason, and the first of them."""

    reason: Reason
    pages: int
    url: str


def note_unread(db: sqlite3.Connection, page_id: int, reason: Reason | None) -> None:
    if reason is None:
        db.execute("DELETE FROM unread WHERE page = ?", (page_id,))
    else:
        db.execute("INSERT OR REPLACE INTO unread VALUES (?, ?)", (page_id, reason))


def why_unread(db: sqlite3.Connection, page_id: int) -> Reason | None:
    if format_of(db) < _SINCE_FORMAT:
        return None
    row = db.execute("SELECT reason FROM unread WHERE page = ?", (page_id,)).fetchone()
    return row and Reason.load(row[0])


def unread_pages(db: sqlite3.Connection) -> list[Unread]:
    if format_of(db) < _SINCE_FORMAT:
        return []
    rows = db.execute(
        """SELECT reason, count, url
           FROM (SELECT reason, count(*) AS count, min(page) AS first FROM unread GROUP BY reason)
           CROSS JOIN pages ON id = first"""
    )
    return [Unread(Reason.load(reason), count, url) for reason, count, url in rows]
