"""The database as search sees it: pages and records in one shape, each kind with its own cursor."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from focuscrawl.core.limits import MAX_TITLE_LENGTH
from focuscrawl.extract.language import detect_language
from focuscrawl.query.rows import record_row
from focuscrawl.storage import pages, records
from focuscrawl.storage.cursors import NumberedView

_TITLE_FIELDS = ("title", "headline", "name", "标题", "名称")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Searchable:
    """A page or a record, with the fields that are indexed."""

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


def last_cursors(db: sqlite3.Connection) -> dict[str, int]:
    return {"page": pages.last_cursor(db), "record": records.last_cursor(db)}


def changes(db: sqlite3.Connection, kind: str, since: int) -> Iterator[Searchable]:
    """Every change after a cursor, in order, removals included."""
    if kind == "page":
        return map(_page, pages.kept_pages(db, since))
    return map(_record, records.records(db, since))


def cursor_of(db: sqlite3.Connection, kind: str, entry_id: str) -> int:
    """Return 0 if there is no such entry."""
    if kind == "page":
        page = pages.find_page(db, bytes.fromhex(entry_id))
        return page.cursor if page else 0
    row = records.record(db, entry_id)
    return row["_cursor"] if row else 0


def current_entry(view: NumberedView, shard: int, key: str) -> Searchable | None:
    """The entry as it is now, which may be newer than the index knows; None if it was removed."""
    kind, _, entry_id = key.partition(":")
    db = view.crawl.dbs[shard]
    entry = next(changes(db, kind, cursor_of(db, kind, entry_id) - 1), None)
    if entry and entry.record and entry.id == entry_id:
        entry = _record(record_row(view, entry_id))
    return entry if entry and entry.id == entry_id and not entry.removed else None


def _page(row: pages.Row) -> Searchable:
    return Searchable(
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


def _record(row: records.Row) -> Searchable:
    fields = {name: value for name, value in row.items() if not name.startswith("_")}
    values = list(_values(fields))
    titles = [*_values([fields.get(name) for name in _TITLE_FIELDS]), *values, ""]
    urls = list(dict.fromkeys(source["url"] for source in row["_sources"]))
    text = " · ".join(values)
    return Searchable(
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


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _values(part)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)
