"""Queues the files that --attachments asks for, and notes where they are archived."""

import sqlite3

from focuscrawl.frontier.contract import Candidate
from focuscrawl.links import lanes
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.pages import Place

_KINDS = {
    "images": ("image",),
    "files": ("attachment",),
    "all": ("image", "attachment", "video", "audio"),
}


def wanted_by(
    db: sqlite3.Connection, page: Page, page_id: int, depth: int, choice: str
) -> list[Candidate]:
    urls = [media.url for media in page.media if media.kind in _KINDS[choice]]
    rows = [(url_key(url), page_id) for url in urls]
    db.executemany("INSERT OR IGNORE INTO attachments (key, page) VALUES (?, ?)", rows)
    reason = "an attachment of a kept page"
    return [Candidate(url, lanes.RESERVED, depth + 1, reason, lanes.ATTACHMENTS) for url in urls]


def owner_of(db: sqlite3.Connection, url: str) -> tuple[bytes, str] | None:
    """Return the key by which a page names the file, before any redirects, and the page's URL."""
    row = db.execute(
        """WITH RECURSIVE trail(key) AS (
               SELECT ? UNION SELECT parent FROM urls JOIN trail USING (key) WHERE redirects > 0)
           SELECT attachments.key, url FROM trail JOIN attachments USING (key)
           JOIN pages ON pages.id = page LIMIT 1""",
        (url_key(url),),
    ).fetchone()
    return row and (row[0], row[1])


def note_place(db: sqlite3.Connection, key: bytes, place: Place) -> None:
    db.execute("UPDATE attachments SET warc_file = ?, warc_offset = ? WHERE key = ?", (*place, key))
