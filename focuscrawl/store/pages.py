"""The table of downloaded pages, and the rows that users get from it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.records import PageRecord, is_kept
from focuscrawl.store.trail import Step, step_to
from focuscrawl.topics.model import Verdict

Row = dict[str, Any]
Place = tuple[str, int]  # a WARC file, and an offset in it

FIELDS = (
    "id", "url", "title", "text", "language", "published", "fetched_at", "topics",
    "version", "content_hash", "status", "cursor", "duplicates",
)  # fmt: skip
ALL_TOPICS = ""

_NEXT_CURSOR = "(SELECT coalesce(max(cursor), 0) + 1 FROM pages)"


class Stored(NamedTuple):
    """A page's standing, without its text."""

    id: int
    url: str
    kept: bool
    verdicts: dict[str, Verdict]
    dropped: str | None
    has_text: bool
    place: Place | None
    language: str | None
    published: str | None


_STORED = """SELECT id, url, kept, verdicts, dropped, status IS NOT NULL, warc_file, warc_offset,
    language, published FROM pages"""


def find_page(db: sqlite3.Connection, key: bytes) -> Stored | None:
    row = db.execute(f"{_STORED} WHERE key = ?", (key,)).fetchone()
    return None if row is None else _stored(row)


def page_by_id(db: sqlite3.Connection, page_id: int) -> Stored:
    return _stored(db.execute(f"{_STORED} WHERE id = ?", (page_id,)).fetchone())


def pages_after(db: sqlite3.Connection, page_id: int, count: int) -> list[Stored]:
    rows = db.execute(f"{_STORED} WHERE id > ? ORDER BY id LIMIT ?", (page_id, count))
    return list(map(_stored, rows))


def last_page_id(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0])


def _stored(row: tuple[Any, ...]) -> Stored:
    page_id, url, kept, verdicts, dropped, has_text, file, offset, *facts = row
    place = None if file is None else (file, offset)
    return Stored(page_id, url, bool(kept), _verdicts(verdicts), dropped, has_text, place, *facts)


def save_page(
    db: sqlite3.Connection, record: PageRecord, place: Place | None, earlier: Stored | None = None
) -> int:
    """Store a page, in place of its `earlier` download, and return its id."""
    page, kept, key = record.page, record.kept, url_key(record.page.url)
    step = step_to(db, key) or Step(page.url, None, 0)
    was_exported = earlier is not None and earlier.has_text
    _count(db, earlier, record.verdicts, kept)
    page_id = db.execute(
        f"""INSERT OR REPLACE INTO pages (id, key, url, parent, depth, cursor, status, kept, score,
                verdicts, dropped, fetched_at, warc_file, warc_offset, title, language, published,
                content_hash, text)
            VALUES (?, ?, ?, ?, ?, {_NEXT_CURSOR}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            earlier and earlier.id,
            key,
            page.url,
            step.parent,
            step.depth,
            "new" if kept else "unkept" if was_exported else None,
            kept,
            *_verdict_columns(record.verdicts),
            record.dropped,
            _timestamp(record.fetched_at),
            *(place or (None, None)),
            page.title,
            page.language,
            page.published,
            _hash(page.text),
            page.text if kept or was_exported else None,
        ),
    ).lastrowid
    assert page_id is not None
    return page_id


def change_verdicts(
    db: sqlite3.Connection, old: Stored, verdicts: dict[str, Verdict], restored: Page | None = None
) -> None:
    """Judge a stored page anew. One with no text is kept only if it has been `restored`."""
    kept = is_kept(verdicts, old.dropped) and (old.has_text or restored is not None)
    db.execute(
        "UPDATE pages SET kept = ?, score = ?, verdicts = ? WHERE id = ?",
        (kept, *_verdict_columns(verdicts), old.id),
    )
    if restored is not None:
        update = "UPDATE pages SET text = ?, content_hash = ? WHERE id = ?"
        db.execute(update, (restored.text, _hash(restored.text), old.id))
    if _count(db, old, verdicts, kept):
        status = "unkept" if not kept else "changed" if old.kept else "new"
        update = f"UPDATE pages SET status = ?, cursor = {_NEXT_CURSOR} WHERE id = ?"
        db.execute(update, (status, old.id))


def _count(
    db: sqlite3.Connection, old: Stored | None, verdicts: dict[str, Verdict], kept: bool
) -> bool:
    """Keep the counts of kept pages true, and return whether any has changed."""
    before = {ALL_TOPICS, *_kept_by(old.verdicts)} if old and old.kept else set()
    after = {ALL_TOPICS, *_kept_by(verdicts)} if kept else set()
    db.executemany(
        "INSERT INTO kept VALUES (?, ?) ON CONFLICT DO UPDATE SET pages = pages + excluded.pages",
        [(topic, 1 if topic in after else -1) for topic in before ^ after],
    )
    return before != after


def kept_count(db: sqlite3.Connection) -> int:
    row = db.execute("SELECT pages FROM kept WHERE topic = ?", (ALL_TOPICS,)).fetchone()
    return 0 if row is None else int(row[0])


def stored_text(db: sqlite3.Connection, page: Stored) -> Page | None:
    title, text = db.execute("SELECT title, text FROM pages WHERE id = ?", (page.id,)).fetchone()
    if text is None:
        return None
    return Page(page.url, title, text, page.language, page.published, "utf-8", ())


def kept_pages(db: sqlite3.Connection, since: int | None = None) -> Iterator[Row]:
    """Yield the kept pages; or with `since`, every later change, removals included."""
    wanted = "kept" if since is None else "status IS NOT NULL"
    for key, *described, verdicts, kept, version, content_hash, status, cursor in db.execute(
        f"""SELECT key, url, title, text, language, published, fetched_at, verdicts, kept, version,
                content_hash, status, cursor
            FROM pages WHERE cursor > ? AND {wanted} ORDER BY cursor""",
        (since or 0,),
    ):
        topics = _kept_by(_verdicts(verdicts)) if kept else {}
        yield _row(key.hex(), *described, topics, version, content_hash, status, cursor)


def new_row(record: PageRecord, cursor: int | None) -> Row:
    """Return the row of a kept page as `save_page` stores it, with no look at the database."""
    page = record.page
    described = (page.url, page.title, page.text, page.language, page.published)
    when, topics = _timestamp(record.fetched_at), _kept_by(record.verdicts)
    return _row(
        url_key(page.url).hex(), *described, when, topics, 1, _hash(page.text), "new", cursor
    )


def last_cursor(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(cursor), 0) FROM pages").fetchone()[0])


def _row(*cells: Any) -> Row:
    return dict(zip(FIELDS, (*cells, []), strict=True))


def _kept_by(verdicts: Mapping[str, Verdict]) -> dict[str, float]:
    return {name: round(verdict.score, 4) for name, verdict in verdicts.items() if verdict.kept}


def _verdicts(text: str) -> dict[str, Verdict]:
    return {name: Verdict(*cells) for name, cells in json.loads(text).items()}


def _verdict_columns(verdicts: dict[str, Verdict]) -> tuple[float | None, str]:
    best = max((verdict.score for verdict in verdicts.values()), default=None)
    return best, json.dumps(verdicts, ensure_ascii=False)


def _timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()
