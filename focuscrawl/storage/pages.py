"""Reads the table of downloaded pages, and gives the rows that users get from it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.topic import Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage.attachments import find_attachment
from focuscrawl.storage.database import format_of
from focuscrawl.storage.fetched import FetchedPage, json_with_reasons
from focuscrawl.storage.peers import PageRef
from focuscrawl.storage.repeats import SOURCES, as_shown
from focuscrawl.storage.view import Tables, dbs_of

Row = dict[str, Any]
Place = tuple[str, int]  # a WARC file, and an offset in it

FIELDS = (
    "id", "url", "title", "text", "language", "published", "fetched_at", "topics",
    "version", "content_hash", "status", "cursor", "duplicates",
    "author", "canonical", "kind", "parent", "parts", "media", "cut", "modified", "page_type",
)  # fmt: skip
# The fields that share one JSON column, each with its value when the page has none.
FACTS: Row = {
    "author": None, "canonical": None, "kind": "html", "parent": None, "parts": (), "media": (),
    "cut": None, "modified": None, "page_type": None,
}  # fmt: skip
_STORED_FACTS = FACTS | {SOURCES: None}
ALL_TOPICS = ""
SURPLUS = Reason(Code.SURPLUS)

_CONTENT = "title, text, language, published, fetched_at, verdicts, version, content_hash, facts"


class StoredPage(NamedTuple):
    """A page's row, without its text and its `facts`."""

    id: int
    url: str
    kept: bool  # a copy is kept too, but exported only on request
    verdicts: dict[str, Verdict]
    dropped: Reason | None
    has_text: bool
    place: Place | None
    language: str | None
    published: str | None
    original: int | None  # the id of the page that it is a copy of; below 0 in another shard
    title: str
    content_hash: str
    version: int
    fetched_at: str
    cursor: int


_STORED = """SELECT id, url, kept, verdicts, dropped, typeof(text) != 'null', warc_file,
    warc_offset, language, published, original, title, content_hash, version, fetched_at, cursor
    FROM pages"""


def find_page(db: sqlite3.Connection, key: bytes) -> StoredPage | None:
    row = db.execute(f"{_STORED} WHERE key = ?", (key,)).fetchone()
    return None if row is None else _stored(row)


def page_by_id(db: sqlite3.Connection, page_id: int) -> StoredPage:
    return _stored(db.execute(f"{_STORED} WHERE id = ?", (page_id,)).fetchone())


def pages_after(db: sqlite3.Connection, page_id: int, count: int) -> list[StoredPage]:
    rows = db.execute(f"{_STORED} WHERE id > ? ORDER BY id LIMIT ?", (page_id, count))
    return list(map(_stored, rows))


def copies_of(db: sqlite3.Connection, page_id: int) -> list[StoredPage]:
    return list(map(_stored, db.execute(f"{_STORED} WHERE original = ? ORDER BY id", (page_id,))))


def twins_of(db: sqlite3.Connection, page_id: int) -> dict[int, str]:
    """Return the URLs of a page's copies in other shards, or that of its original there."""
    query = "SELECT twin, twin_url FROM twins WHERE page = ? ORDER BY twin_url"
    return dict(db.execute(query, (page_id,))) if format_of(db) >= 3 else {}


def best_surplus(db: sqlite3.Connection, count: int) -> list[StoredPage]:
    query = f"{_STORED} WHERE dropped = '{SURPLUS.stored}' ORDER BY score DESC LIMIT ?"
    return list(map(_stored, db.execute(query, (count,))))


def best_pages(db: sqlite3.Connection, count: int) -> list[StoredPage]:
    return list(map(_stored, db.execute(f"{_STORED} ORDER BY score DESC LIMIT ?", (count,))))


def kept_ids(db: sqlite3.Connection) -> list[int]:
    return [page_id for (page_id,) in db.execute("SELECT id FROM pages WHERE kept")]


def ids_kept_by(db: sqlite3.Connection, topic: str) -> set[int]:
    query = """SELECT pages.id FROM pages, json_each(verdicts) AS verdict
        WHERE kept AND original IS NULL AND verdict.key = ? AND json_extract(value, '$[3]') IS NULL
            AND json_extract(value, '$[0]') >= json_extract(value, '$[1]')"""
    return {page_id for (page_id,) in db.execute(query, (topic,))}


def stored_facts(db: sqlite3.Connection, page_id: int) -> Row:
    """Return those of `FACTS` that a page has."""
    (facts,) = db.execute("SELECT facts FROM pages WHERE id = ?", (page_id,)).fetchone()
    return dict(json.loads(facts))


def is_content(dropped: Reason | None) -> bool:
    """Whether a page is to be learnt from. Login forms and `noindex` views of others are not."""
    return dropped is None or has_code(dropped, Code.GONE, Code.MOVED, Code.PART, Code.SURPLUS)


def last_page_id(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0])


def last_cursor(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(cursor), 0) FROM pages").fetchone()[0])


def kept_counts(db: sqlite3.Connection) -> dict[str, int]:
    """Return the number of exported pages for each topic, and for ALL_TOPICS."""
    return dict(db.execute("SELECT topic, pages FROM kept"))


def kept_count(db: sqlite3.Connection) -> int:
    return kept_counts(db).get(ALL_TOPICS, 0)


def duplicate_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM pages WHERE original NOT NULL").fetchone()[0])


def _stored(row: tuple[Any, ...]) -> StoredPage:
    page_id, url, kept, verdicts, dropped, has_text, file, offset, *facts = row
    place = None if file is None else (file, offset)
    dropped = dropped and Reason.load(dropped)
    return StoredPage(
        page_id, url, bool(kept), _verdicts(verdicts), dropped, has_text, place, *facts
    )


def says_the_same(db: sqlite3.Connection, stored: StoredPage, fetched: FetchedPage) -> bool:
    """Whether a page is unchanged. Attachments count, but not images, which change with ads."""
    page, before = fetched.page, (stored.content_hash, stored.title, stored.dropped)
    if before != (hash_of(page.text), page.title, fetched.dropped):
        return False
    old, new = (
        {url_key(url) for url, kind, _ in media if kind == "attachment"}
        for media in (stored_facts(db, stored.id).get("media", ()), page.media)
    )
    return old == new or not stored.has_text


def kept_pages(
    db: sqlite3.Connection,
    since: int | None = None,
    *,
    copies: bool = False,
    versions: bool = False,
    crawl: Tables | None = None,
) -> Iterator[Row]:
    """Yield the kept pages; or with `since`, every later change, removals included.

    With `copies`, a duplicate is a page of its own. With `versions`, the old ones come before each.
    Without the whole `crawl`, a row lacks some of what only other shards know.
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
        row = _row(key, url, cursor, _shown(db, url, content)) | {"status": status}
        if not kept:
            row["topics"] = {}
        elif original and not copies:
            row |= {"topics": {}, "status": "unkept"}
        if kept:
            row["duplicates"] = _other_addresses(db, page_id, original or page_id)
        if original and original < 0 and crawl:
            shard, first_id = PageRef.load(original)
            rest = _other_addresses(dbs_of(crawl)[shard], first_id, first_id)
            row["duplicates"] += [it for it in rest if it not in (url, *row["duplicates"])]
        for media in row["media"]:
            attachment = find_attachment(db, url_key(media["url"]))
            media["archived"] = attachment and attachment.place
        if versions and row["version"] > 1:
            yield from (old for old in old_versions(db, url) if old["cursor"] > (since or 0))
        yield row


def is_tombstone(row: Mapping[str, Any]) -> bool:
    """Whether an exported row is all that is left of a forgotten page."""
    return row["status"] == "gone" and not (row["title"] or row["text"])


def count_changes(db: sqlite3.Connection, since: int) -> int:
    """Return how many rows `kept_pages` has after a cursor."""
    query = "SELECT count(*) FROM pages WHERE cursor > ? AND exported"
    return int(db.execute(query, (since,)).fetchone()[0])


def old_versions(db: sqlite3.Connection, url: str) -> list[Row]:
    """Return what a page was before each change of its text, oldest first."""
    key = url_key(url)
    query = f"""SELECT cursor, {_CONTENT} FROM versions
        WHERE page = (SELECT id FROM pages WHERE key = ?) ORDER BY version"""
    found = db.execute(query, (key,))
    return [_row(key, url, cursor, _shown(db, url, content)) for cursor, *content in found]


def _shown(db: sqlite3.Connection, url: str, content: list[Any]) -> list[Any]:
    title, text, *same, content_hash, facts = content
    title, own = as_shown(db, url, title, text, facts)
    return [title, own, *same, content_hash if own == text else hash_of(own), facts]


def shown_title(db: sqlite3.Connection, page_id: int) -> str:
    """Return a page's title as the export has it."""
    query = "SELECT url, title, '', facts FROM pages WHERE id = ?"
    return as_shown(db, *db.execute(query, (page_id,)).fetchone())[0]


def shown_text(db: sqlite3.Connection, page_id: int, text: str) -> str:
    """Return a page's text without its site's template."""
    query = "SELECT url, title, ?, facts FROM pages WHERE id = ?"
    return as_shown(db, *db.execute(query, (text, page_id)).fetchone())[1]


def _other_addresses(db: sqlite3.Connection, page_id: int, original: int) -> list[str]:
    query = "SELECT url FROM pages WHERE (id = ?1 OR original = ?1) AND id != ?2 ORDER BY id"
    near = [url for (url,) in db.execute(query, (original, page_id))]
    far = [*twins_of(db, original if original > 0 else page_id).values()]
    return near + far if original > 0 else far + near


def new_row(record: FetchedPage, cursor: int | None) -> Row:
    """Return the row of a kept page as far as it can be told with no look at the database."""
    page = record.page
    described = (page.title, page.text, page.language, page.published, stamp(record.fetched_at))
    verdicts = json_with_reasons(record.verdicts)
    content = (*described, verdicts, 1, hash_of(page.text), facts_of(page))
    return _row(url_key(page.url), page.url, cursor, content)


def _row(key: bytes, url: str, cursor: int | None, content: Any) -> Row:
    *described, verdicts, version, content_hash, stored = content
    status = "new" if version == 1 else "changed"
    cells = (key.hex(), url, *described, kept_by(_verdicts(verdicts)), version, content_hash)
    facts = FACTS | json.loads(stored)
    facts.pop(SOURCES, None)
    facts["parts"] = list(facts["parts"])
    facts["media"] = [
        {"url": url, "kind": kind, "caption": caption, "archived": None}
        for url, kind, caption in facts["media"]
    ]
    return dict(zip(FIELDS, (*cells, status, cursor, [], *facts.values()), strict=True))


def facts_of(page: Page | None, **more: object) -> str:
    found = {name: more.get(name, getattr(page, name, None)) for name in _STORED_FACTS}
    own = {name: value for name, value in found.items() if value and value != _STORED_FACTS[name]}
    return json.dumps(own, ensure_ascii=False)


def kept_by(verdicts: Mapping[str, Verdict]) -> dict[str, float]:
    return {name: round(verdict.score, 4) for name, verdict in verdicts.items() if verdict.kept}


def _verdicts(text: str) -> dict[str, Verdict]:
    return {name: Verdict.from_json(*cells) for name, cells in json.loads(text).items()}


def stamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def hash_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()
