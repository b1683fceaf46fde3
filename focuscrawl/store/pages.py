"""Reads the table of downloaded pages, and gives the rows that users get from it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.records import PageRecord
from focuscrawl.topics.model import Verdict

Row = dict[str, Any]
Place = tuple[str, int]  # a WARC file, and an offset in it

FIELDS = (
    "id", "url", "title", "text", "language", "published", "fetched_at", "topics",
    "version", "content_hash", "status", "cursor", "duplicates",
    "author", "canonical", "kind", "parent", "parts", "media", "cut",
)  # fmt: skip
# The fields that share one JSON column, each with its value when the page has none.
FACTS: Row = {
    "author": None, "canonical": None, "kind": "html", "parent": None, "parts": (), "media": (),
    "cut": None,
}  # fmt: skip
ALL_TOPICS = ""
# How `dropped` begins for a page that its site has removed or moved, or an article's later part.
GONE, MOVED, A_PART = "gone: ", "it has moved to ", "part "
SURPLUS = "it is on topic, but --max-kept is reached"

_CONTENT = "title, text, language, published, fetched_at, verdicts, version, content_hash, facts"


class Stored(NamedTuple):
    """A page's standing, without its text."""

    id: int
    url: str
    kept: bool  # a copy is kept too, but exported only on request
    verdicts: dict[str, Verdict]
    dropped: str | None
    has_text: bool
    place: Place | None
    language: str | None
    published: str | None
    original: int | None  # the id of the page that it is a copy of
    title: str
    content_hash: str


_STORED = """SELECT id, url, kept, verdicts, dropped, typeof(text) != 'null', warc_file,
    warc_offset, language, published, original, title, content_hash FROM pages"""


def find_page(db: sqlite3.Connection, key: bytes) -> Stored | None:
    row = db.execute(f"{_STORED} WHERE key = ?", (key,)).fetchone()
    return None if row is None else _stored(row)


def page_by_id(db: sqlite3.Connection, page_id: int) -> Stored:
    return _stored(db.execute(f"{_STORED} WHERE id = ?", (page_id,)).fetchone())


def pages_after(db: sqlite3.Connection, page_id: int, count: int) -> list[Stored]:
    rows = db.execute(f"{_STORED} WHERE id > ? ORDER BY id LIMIT ?", (page_id, count))
    return list(map(_stored, rows))


def copies_of(db: sqlite3.Connection, page_id: int) -> list[Stored]:
    return list(map(_stored, db.execute(f"{_STORED} WHERE original = ? ORDER BY id", (page_id,))))


def best_surplus(db: sqlite3.Connection, count: int) -> list[Stored]:
    query = f"{_STORED} WHERE dropped = '{SURPLUS}' ORDER BY score DESC LIMIT ?"
    return list(map(_stored, db.execute(query, (count,))))


def is_content(dropped: str | None) -> bool:
    """Whether a page is to be learnt from. Login forms and `noindex` views of others are not."""
    return dropped is None or dropped.startswith((GONE, MOVED, A_PART, SURPLUS))


def last_page_id(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0])


def last_cursor(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(cursor), 0) FROM pages").fetchone()[0])


def kept_count(db: sqlite3.Connection) -> int:
    row = db.execute("SELECT pages FROM kept WHERE topic = ?", (ALL_TOPICS,)).fetchone()
    return 0 if row is None else int(row[0])


def _stored(row: tuple[Any, ...]) -> Stored:
    page_id, url, kept, verdicts, dropped, has_text, file, offset, *facts = row
    place = None if file is None else (file, offset)
    return Stored(page_id, url, bool(kept), _verdicts(verdicts), dropped, has_text, place, *facts)


def stored_text(db: sqlite3.Connection, page: Stored) -> Page | None:
    (text,) = db.execute("SELECT text FROM pages WHERE id = ?", (page.id,)).fetchone()
    if text is None:
        return None
    return Page(page.url, page.title, text, page.language, page.published, "utf-8", ())


def says_the_same(db: sqlite3.Connection, stored: Stored, page: Page) -> bool:
    """Pictures do not count, since they change with every advertisement. Attached files do."""
    if (stored.content_hash, stored.title) != (hash_of(page.text), page.title):
        return False
    (facts,) = db.execute("SELECT facts FROM pages WHERE id = ?", (stored.id,)).fetchone()
    old, new = (
        {url_key(url) for url, kind, _ in media if kind == "attachment"}
        for media in (json.loads(facts).get("media", ()), page.media)
    )
    return old == new or not stored.has_text


def kept_pages(
    db: sqlite3.Connection,
    since: int | None = None,
    *,
    copies: bool = False,
    versions: bool = False,
) -> Iterator[Row]:
    """Yield the kept pages; or with `since`, every later change, removals included.

    With `copies`, a duplicate is a page of its own. With `versions`, the old ones come before each.
    """
    if since is None:
        wanted = "kept" if copies else "kept AND original IS NULL"
    else:
        wanted = "status IS NOT NULL" if copies else "exported"
    for page_id, key, url, kept, original, status, cursor, *content in db.execute(
        f"""SELECT id, key, url, kept, original, status, cursor, {_CONTENT} FROM pages
            WHERE cursor > ? AND {wanted} ORDER BY cursor""",
        (since or 0,),
    ):
        row = _row(key, url, cursor, content) | {"status": status}
        if not kept:
            row["topics"] = {}
        elif original and not copies:
            row |= {"topics": {}, "status": "unkept"}
        if kept:
            row["duplicates"] = _other_addresses(db, page_id, original or page_id)
        for media in row["media"]:
            media["archived"] = _archived_at(db, media["url"])
        if versions and row["version"] > 1:
            yield from (old for old in old_versions(db, url) if old["cursor"] > (since or 0))
        yield row


def old_versions(db: sqlite3.Connection, url: str) -> list[Row]:
    """Return what a page was before each change of its text, oldest first."""
    key = url_key(url)
    query = f"""SELECT cursor, {_CONTENT} FROM versions
        WHERE page = (SELECT id FROM pages WHERE key = ?) ORDER BY version"""
    return [_row(key, url, cursor, content) for cursor, *content in db.execute(query, (key,))]


def _other_addresses(db: sqlite3.Connection, page_id: int, original: int) -> list[str]:
    query = "SELECT url FROM pages WHERE (id = ?1 OR original = ?1) AND id != ?2 ORDER BY id"
    return [url for (url,) in db.execute(query, (original, page_id))]


def _archived_at(db: sqlite3.Connection, url: str) -> str | None:
    query = "SELECT warc_file || '#' || warc_offset FROM attachments WHERE key = ?"
    place: str | None = (db.execute(query, (url_key(url),)).fetchone() or [None])[0]
    return place


def new_row(record: PageRecord, cursor: int | None) -> Row:
    """Return the row of a kept page as far as it can be told with no look at the database."""
    page = record.page
    described = (page.title, page.text, page.language, page.published, stamp(record.fetched_at))
    content = (*described, json.dumps(record.verdicts), 1, hash_of(page.text), facts_of(page))
    return _row(url_key(page.url), page.url, cursor, content)


def _row(key: bytes, url: str, cursor: int | None, content: Any) -> Row:
    *described, verdicts, version, content_hash, stored = content
    status = "new" if version == 1 else "changed"
    cells = (key.hex(), url, *described, kept_by(_verdicts(verdicts)), version, content_hash)
    facts = FACTS | json.loads(stored)
    facts["parts"] = list(facts["parts"])
    facts["media"] = [
        {"url": url, "kind": kind, "caption": caption, "archived": None}
        for url, kind, caption in facts["media"]
    ]
    return dict(zip(FIELDS, (*cells, status, cursor, [], *facts.values()), strict=True))


def facts_of(page: Page | None, **more: object) -> str:
    found = {name: more.get(name, getattr(page, name, empty)) for name, empty in FACTS.items()}
    own = {name: value for name, value in found.items() if value and value != FACTS[name]}
    return json.dumps(own, ensure_ascii=False)


def kept_by(verdicts: Mapping[str, Verdict]) -> dict[str, float]:
    return {name: round(verdict.score, 4) for name, verdict in verdicts.items() if verdict.kept}


def _verdicts(text: str) -> dict[str, Verdict]:
    return {name: Verdict(*cells) for name, cells in json.loads(text).items()}


def stamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def hash_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()
