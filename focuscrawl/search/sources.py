"""The database as search sees it: pages and records in one shape, each kind with its own cursor."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from focuscrawl.pages.language import detect_language
from focuscrawl.pages.limits import MAX_TITLE_LENGTH
from focuscrawl.store import pages, site_records

_TITLE_FIELDS = ("title", "headline", "name", "标题", "名称")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Entry:
    kind: str
    id: str
    cursor: int
    removed: bool
    url: str
    title: str
    text: str
    language: str | None
    published: str | None
    topics: list[str]
    duplicates: list[str]
    record: dict[str, Any] | None = None

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


class Source(Protocol):
    def changes(self, db: sqlite3.Connection, since: int) -> Iterator[Entry]:
        """Every change after a cursor, in order, removals included."""

    def cursor_of(self, db: sqlite3.Connection, entry_id: str) -> int | None: ...

    def last_cursor(self, db: sqlite3.Connection) -> int: ...


class _Pages:
    def changes(self, db: sqlite3.Connection, since: int) -> Iterator[Entry]:
        for row in pages.kept_pages(db, since):
            yield Entry(
                kind="page",
                id=row["id"],
                cursor=row["cursor"],
                removed=row["status"] not in ("new", "changed"),
                url=row["url"],
                title=row["title"],
                text=row["text"] or "",
                language=row["language"],
                published=row["published"],
                topics=list(row["topics"]),
                duplicates=row["duplicates"],
            )

    def cursor_of(self, db: sqlite3.Connection, entry_id: str) -> int | None:
        select = "SELECT max(cursor) FROM pages WHERE key = ?"
        cursor: int | None = db.execute(select, (bytes.fromhex(entry_id),)).fetchone()[0]
        return cursor

    def last_cursor(self, db: sqlite3.Connection) -> int:
        return pages.last_cursor(db)


class _Records:
    def changes(self, db: sqlite3.Connection, since: int) -> Iterator[Entry]:
        for row in site_records.records(db, since):
            fields = {name: value for name, value in row.items() if not name.startswith("_")}
            values = list(_values(fields))
            titles = [*_values([fields.get(name) for name in _TITLE_FIELDS]), *values, ""]
            urls = list(dict.fromkeys(source["url"] for source in row["_sources"]))
            text = " · ".join(values)
            yield Entry(
                kind="record",
                id=row["_id"],
                cursor=row["_cursor"],
                removed=row["_status"] == "gone",
                url=urls[0],
                title=titles[0][:MAX_TITLE_LENGTH],
                text=text,
                language=detect_language(text),
                published=next(filter(_ISO_DATE.fullmatch, values), None),
                topics=[],
                duplicates=urls[1:],
                record=row,
            )

    def cursor_of(self, db: sqlite3.Connection, entry_id: str) -> int | None:
        row = site_records.record(db, entry_id)
        return None if row is None else int(row["_cursor"])

    def last_cursor(self, db: sqlite3.Connection) -> int:
        return site_records.last_cursor(db)


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _values(part)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)


SOURCES: dict[str, Source] = {"page": _Pages(), "record": _Records()}


def last_cursors(db: sqlite3.Connection) -> dict[str, int]:
    return {kind: source.last_cursor(db) for kind, source in SOURCES.items()}


def current_entry(db: sqlite3.Connection, key: str) -> Entry | None:
    """The entry as it is now, which may be newer than the index knows; None if it was removed."""
    kind, _, entry_id = key.partition(":")
    source = SOURCES[kind]
    cursor = source.cursor_of(db, entry_id)
    entry = None if cursor is None else next(source.changes(db, cursor - 1), None)
    return entry if entry and entry.id == entry_id and not entry.removed else None
