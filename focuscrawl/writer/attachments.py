"""The two steps of --attachments: queue the files that kept pages name, and archive each."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core import lanes
from focuscrawl.core.frontier import Candidate, Frontier, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import FILE, Media
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage.attachments import add_attachment, attachment_behind, save_place
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.outbox import Claim
from focuscrawl.storage.pages import (
    Place,
    StoredPage,
    find_page,
    kept_ids,
    page_by_id,
    stored_facts,
)
from focuscrawl.storage.saving import touch
from focuscrawl.storage.trail import depth_of, final_url
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.shards.outbox import Outbox

_KINDS = {
    None: (),
    "images": ("image",),
    "files": ("attachment",),
    "all": ("image", "attachment", "video", "audio"),
}
_REASON = Reason(Code.ATTACHMENT)


class ArchiveAttachment(Step):
    """Archives a downloaded file with the URL of its page. A document then goes on as a page."""

    def __init__(self, db: sqlite3.Connection, archive: Archive) -> None:
        self._db = db
        self._archive = archive

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage | None:
        attachment = attachment_behind(self._db, fetched.page.url) if fetched.attached else None
        if attachment and fetched.capture:
            place = self._archive.append(fetched.capture, fetched.fetched_at, attachment.page_url)
            _note_place(self._db, attachment.key, place)
            fetched = replace(fetched, place=place)
        return None if fetched.page.kind == FILE else fetched


class QueueAttachments(Step):
    """Puts a wanted page's files into the attachments' lane, unless the archive has them."""

    def __init__(self, db: sqlite3.Connection, frontier: Frontier, outbox: Outbox | None) -> None:
        self._db = db
        self._outbox = outbox
        self._frontier = frontier

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        page, stored = fetched.page, commit.stored
        if not commit.config.options.attachments:
            return fetched
        if commit.is_wanted:
            self._queue(commit.config, page.media, stored, commit.lease.depth)
        # A document may come as an ordinary link too, or as a new version.
        if page.kind != "html" and stored.place and (file := attachment_behind(self._db, page.url)):
            _note_place(self._db, file.key, stored.place)
        return fetched

    def on_kept_late(self, config: CrawlConfig, page: StoredPage) -> None:
        if config.options.attachments:
            media = map(Media._make, stored_facts(self._db, page.id).get("media", ()))
            self._queue(config, media, page, depth_of(self._db, page.url))

    def on_config(self, config: CrawlConfig) -> None:
        if read_meta(self._db, "attachments") != config.options.attachments:
            write_meta(self._db, "attachments", config.options.attachments)
            for page_id in kept_ids(self._db):
                self.on_kept_late(config, page_by_id(self._db, page_id))

    def _queue(
        self, config: CrawlConfig, media: Iterable[Media], page: StoredPage, depth: int
    ) -> None:
        kinds, wanted = _KINDS[config.options.attachments], []
        for named in (each.url for each in media if each.kind in kinds):
            if not add_attachment(self._db, url_key(named), page.id):
                continue
            url = final_url(self._db, named)
            if (known := find_page(self._db, url_key(url))) and known.place:
                _note_place(self._db, url_key(named), known.place)
                continue
            wanted.append(Candidate(url, lanes.RESERVED, depth + 1, _REASON, lanes.ATTACHMENTS))
            if self._outbox and not self._outbox.owns(url):
                self._outbox.claim(url, [Claim(url_key(url), self._outbox.shard, url_key(named))])
        files = config.scoped(wanted)
        self._frontier.add(files, referrer=page.url)
        # As an ordinary link, it may have been refused for its type, or dropped.
        self._frontier.reopen(file for file in files if file.state is State.QUEUED)


def _note_place(db: sqlite3.Connection, key: bytes, place: Place) -> None:
    touch(db, save_place(db, key, place))  # the export gives the place in the page's row
