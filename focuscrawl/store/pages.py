"""The table of downloaded pages, and the rows that users get from it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from focuscrawl.pages.urls import url_key
from focuscrawl.store.records import PageRecord

Row = dict[str, Any]

FIELDS = (
    "id", "url", "title", "text", "language", "published", "fetched_at", "topics",
    "version", "content_hash", "status", "cursor", "duplicates",
)  # fmt: skip
ALL_TOPICS = ""

_COLUMNS = """key, url, title, text, language, published, fetched_at, verdicts,
    version, content_hash, status, cursor"""


def save_page(db: sqlite3.Connection, record: PageRecord, place: tuple[str, int] | None) -> Row:
    """Store a page with its place in the archive. Of a dropped page, the text is left out."""
    page = record.page
    verdicts = {name: (v.score, v.threshold, v.reason) for name, v in record.verdicts.items()}
    values = (
        url_key(page.url),
        page.url,
        page.title,
        page.text if record.kept else None,
        page.language,
        page.published,
        record.fetched_at.strftime("%Y-%m-%dT%H:%M:%SZ"),
        json.dumps(verdicts, ensure_ascii=False),
        1,
        sha256(page.text.encode()).hexdigest(),
        "new",
    )
    score = max((verdict.score for verdict in record.verdicts.values()), default=None)
    cursor = db.execute(
        f"INSERT INTO pages ({_COLUMNS}, kept, score, warc_file, warc_offset)"
        f" VALUES ({'?, ' * len(values)} NULL, ?, ?, ?, ?)",
        (*values, record.kept, score, *(place or (None, None))),
    ).lastrowid
    row = _row((*values, cursor))
    if record.kept:
        db.executemany(
            "INSERT INTO kept VALUES (?, 1) ON CONFLICT DO UPDATE SET pages = pages + 1",
            [(topic,) for topic in (ALL_TOPICS, *row["topics"])],
        )
    return row


def kept_pages(db: sqlite3.Connection, since: int = 0) -> Iterator[Row]:
    query = f"SELECT {_COLUMNS} FROM pages WHERE cursor > ? AND kept ORDER BY cursor"
    return map(_row, db.execute(query, (since,)))


def _row(values: Sequence[Any]) -> Row:
    key, *described, verdicts, version, content_hash, status, cursor = values
    topics = {
        name: round(score, 4)
        for name, (score, threshold, _) in json.loads(verdicts).items()
        if score >= threshold
    }
    cells: tuple[Any, ...] = (
        key.hex(),
        *described,
        topics,
        version,
        content_hash,
        status,
        cursor,
        [],
    )
    return dict(zip(FIELDS, cells, strict=True))
