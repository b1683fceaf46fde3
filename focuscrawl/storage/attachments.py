"""The table of attachments: which page names each file, and where the archive has it."""

import sqlite3
from typing import NamedTuple

from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage.view import CrawlView, ShardView


class Attachment(NamedTuple):
    """A file that --attachments asks for."""

    key: bytes  # of the URL by which its page names it, before any redirect
    page_url: str
    place: str | None  # FILE#OFFSET, once it is archived


def add_attachment(db: sqlite3.Connection, key: bytes, page_id: int) -> bool:
    """Return False if an earlier page has named the file."""
    insert = "INSERT OR IGNORE INTO attachments (key, page) VALUES (?, ?)"
    return bool(db.execute(insert, (key, page_id)).rowcount)


def has_attachments(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM attachments").fetchone())


def find_attachment(db: sqlite3.Connection, key: bytes) -> Attachment | None:
    query = """SELECT file.key, url, file.warc_file || '#' || file.warc_offset
        FROM attachments AS file JOIN pages ON pages.id = page WHERE file.key = ?"""
    row = db.execute(query, (key,)).fetchone()
    return row and Attachment(*row)


def archived_at(crawl: CrawlView, url: str, among: list[ShardView] | None = None) -> str | None:
    """Return an attachment's FILE#OFFSET, with the file's path from the crawl's own `warc/`."""
    for shard in among or crawl.shards:
        if (file := find_attachment(shard.db, url_key(url))) and file.place:
            way = shard.folder.archive.relative_to(crawl.folder.path).as_posix()
            return file.place if shard.folder is crawl.folder else f"../{way}/{file.place}"
    return None


def attachment_behind(db: sqlite3.Connection, url: str) -> Attachment | None:
    """Return the attachment that is at this URL, or that redirects to it."""
    key: bytes | None = url_key(url)
    seen = set()
    while key and key not in seen:
        if found := find_attachment(db, key):
            return found
        seen.add(key)
        row = find_url(db, key)
        key = row.parent if row and row.redirects else None
    return None


def kept_attachments(db: sqlite3.Connection) -> int:
    """Count the documents that are kept as pages. No page budget has counted their downloads."""
    query = """SELECT count(*) FROM attachments CROSS JOIN pages USING (key)
        WHERE kept AND original IS NULL"""
    return int(db.execute(query).fetchone()[0])


def save_place(db: sqlite3.Connection, key: bytes, place: tuple[str, int]) -> int | None:
    """Return the id of the file's page, if the place is new."""
    update = """UPDATE attachments SET warc_file = ?1, warc_offset = ?2
        WHERE key = ?3 AND (warc_file, warc_offset) IS NOT (?1, ?2) RETURNING page"""
    rows = db.execute(update, (*place, key)).fetchall()
    return int(rows[0][0]) if rows else None
