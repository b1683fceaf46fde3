"""Marks where each recrawl began, and lists what has changed in the export since such a mark."""

import sqlite3
from datetime import UTC, datetime
from typing import NamedTuple

from focuscrawl.storage import pages, records
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.view import CrawlView

_MARKS_KEPT = 20
# A page's cursor also moves when it gains a duplicate or a topic, which leaves its `status` alone.
_CHANGES = """SELECT id, url, fetched_at, cursor, CASE
        WHEN NOT kept AND status = 'gone' THEN 'gone'
        WHEN NOT kept OR original NOT NULL THEN 'unkept'
        WHEN id > :last_page THEN 'new'
        WHEN fetched_at >= :at AND status = 'changed' THEN 'changed'
        ELSE 'updated' END AS kind
    FROM pages WHERE cursor > :cursor AND exported"""


class Mark(NamedTuple):
    """How the collection stood when a recrawl began."""

    at: str
    cursor: int
    last_page: int
    record_cursor: int


def mark_recrawl(db: sqlite3.Connection) -> None:
    mark = _mark(db, pages.stamp(datetime.now(UTC)))
    write_meta(db, "recrawls", [mark, *recrawl_marks(db)][:_MARKS_KEPT])


def _mark(db: sqlite3.Connection, at: str) -> Mark:
    return Mark(at, pages.last_cursor(db), pages.last_page_id(db), records.last_cursor(db))


def recrawl_marks(db: sqlite3.Connection) -> list[Mark]:
    """Newest first."""
    return [Mark(*cells) for cells in read_meta(db, "recrawls", [])]


def recrawls(crawl: CrawlView) -> list[list[Mark]]:
    """Return each shard's mark of each recrawl, newest first."""
    begun = [mark.at for mark in recrawl_marks(crawl.top)]
    shards = []
    for db in crawl.dbs:
        marks = recrawl_marks(db)
        if len(marks) != len(begun) or any(it.at < at for it, at in zip(marks, begun, strict=True)):
            # A writer that is restarted sets another mark, and one that never began sets none.
            marks = [next((it for it in marks[::-1] if it.at >= at), _mark(db, at)) for at in begun]
        shards.append(marks)
    return [[marks[n]._replace(at=at) for marks in shards] for n, at in enumerate(begun)]


def count_changes(db: sqlite3.Connection, since: Mark) -> dict[str, int]:
    return dict(db.execute(f"SELECT kind, count(*) FROM ({_CHANGES}) GROUP BY 1", since._asdict()))


def count_changed_records(db: sqlite3.Connection, since: Mark) -> int:
    query = "SELECT count(*) FROM records WHERE cursor > ?"
    return int(db.execute(query, (since.record_cursor,)).fetchone()[0])


def changed_pages(
    db: sqlite3.Connection, since: Mark, kind: str | None, limit: int
) -> sqlite3.Cursor:
    """Return (cursor, id, url, fetched_at, kind), the latest change first."""
    query = f"""SELECT cursor, id, url, fetched_at, kind FROM ({_CHANGES})
        WHERE kind = coalesce(:kind, kind) ORDER BY cursor DESC LIMIT :limit"""
    return db.execute(query, since._asdict() | {"kind": kind, "limit": limit})
