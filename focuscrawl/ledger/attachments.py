"""Queues the files that --attachments asks for, and archives each with the name of its page."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from focuscrawl.frontier.contract import Candidate, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.plan import Plan
from focuscrawl.links import lanes
from focuscrawl.pages.model import Media, Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.pages import Place, Stored, find_page
from focuscrawl.store.records import PageRecord
from focuscrawl.store.saving import touch
from focuscrawl.store.trail import final_url
from focuscrawl.store.warc import Archive

_KINDS = {
    None: (),
    "images": ("image",),
    "files": ("attachment",),
    "all": ("image", "attachment", "video", "audio"),
}
_REASON = "an attachment of a kept page"


class Attachments:
    def __init__(self, db: sqlite3.Connection, archive: Archive, frontier: SqliteFrontier) -> None:
        self._db = db
        self._archive = archive
        self._frontier = frontier

    def catch_up(self, plan: Plan) -> None:
        """A new choice holds for the pages that are kept already, too."""
        if read_meta(self._db, "attachments") == plan.options.attachments:
            return
        write_meta(self._db, "attachments", plan.options.attachments)
        self._ask_for_stored(plan, "kept")

    def note_kept(self, plan: Plan, page: Stored) -> None:
        if plan.options.attachments:
            self._ask_for_stored(plan, f"id = {page.id}")

    def _ask_for_stored(self, plan: Plan, condition: str) -> None:
        query = f"SELECT id, depth, json_extract(facts, '$.media') FROM pages WHERE {condition}"
        for page_id, depth, media in self._db.execute(query):
            self._ask_for(plan, map(Media._make, json.loads(media or "[]")), page_id, depth)

    def note_page(self, plan: Plan, page: Page, stored: Stored, depth: int, wanted: bool) -> None:
        if not plan.options.attachments:
            return
        if wanted:
            self._ask_for(plan, page.media, stored.id, depth)
        # A document may come as an ordinary link too, or as a new version.
        if page.kind != "html" and stored.place and (owner := self._owner_of(page.url)):
            self._note_place(owner[0], stored.place)

    def archive(self, record: PageRecord) -> PageRecord:
        owner = self._owner_of(record.page.url)
        if owner is None or record.capture is None:
            return record
        place = self._archive.append(record.capture, record.fetched_at, parent=owner[1])
        self._note_place(owner[0], place)
        return replace(record, place=place)

    def _ask_for(self, plan: Plan, media: Iterable[Media], page_id: int, depth: int) -> None:
        insert, wanted = "INSERT OR IGNORE INTO attachments (key, page) VALUES (?, ?)", []
        for named in (each.url for each in media if each.kind in _KINDS[plan.options.attachments]):
            if not self._db.execute(insert, (url_key(named), page_id)).rowcount:
                continue
            url = final_url(self._db, named)
            if (known := find_page(self._db, url_key(url))) and known.place:
                self._note_place(url_key(named), known.place)
            else:
                wanted.append(Candidate(url, lanes.RESERVED, depth + 1, _REASON, lanes.ATTACHMENTS))
        files = plan.scoped(wanted)
        self._frontier.add(files)
        # As an ordinary link, it may have been refused for its type, or dropped.
        self._frontier.reopen(file for file in files if file.state is State.QUEUED)

    def _owner_of(self, url: str) -> tuple[bytes, str] | None:
        """Return the key by which a page names the file, before redirects, and the page's URL."""
        row = self._db.execute(
            """WITH RECURSIVE trail(key) AS (
                   SELECT ?
                   UNION SELECT parent FROM urls JOIN trail USING (key) WHERE redirects > 0)
               SELECT attachments.key, url FROM trail JOIN attachments USING (key)
               JOIN pages ON pages.id = page LIMIT 1""",
            (url_key(url),),
        ).fetchone()
        return row and (row[0], row[1])

    def _note_place(self, key: bytes, place: Place) -> None:
        update = """UPDATE attachments SET warc_file = ?1, warc_offset = ?2
            WHERE key = ?3 AND (warc_file, warc_offset) IS NOT (?1, ?2) RETURNING page"""
        for (page_id,) in self._db.execute(update, (*place, key)).fetchall():
            touch(self._db, page_id)
