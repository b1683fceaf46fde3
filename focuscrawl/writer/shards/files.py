"""The step for attachments whose host is in another shard than their page.

The host's shard fetches such a file, and sends it to the page's, which archives it. So a page and
its files are in one folder, and are exported, forgotten and moved together.
"""

import sqlite3
from collections.abc import Iterable

from focuscrawl.core.frontier import Frontier, State
from focuscrawl.core.lanes import ATTACHMENTS
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.scope import MAX_REDIRECTS
from focuscrawl.storage.attachments import attachment_behind, find_attachment, save_place
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.outbox import Claim, put_claim, take_claims
from focuscrawl.storage.saving import touch
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.shards.messages import SentFile
from focuscrawl.writer.shards.outbox import Outbox


class FileExchange(Step):
    """Sends a claimed file to each shard that has claimed it, and archives those that come."""

    def __init__(
        self, db: sqlite3.Connection, frontier: Frontier, archive: Archive, outbox: Outbox
    ) -> None:
        self._db, self._frontier = db, frontier
        self._archive, self._outbox = archive, outbox

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        if fetched.attached and fetched.capture:
            for claim in take_claims(self._db, url_key(commit.lease.url)):
                file = SentFile(claim.named, fetched.capture, fetched.fetched_at)
                if claim.shard != self._outbox.shard:
                    self._outbox.send_file(claim.shard, file)
                elif not attachment_behind(self._db, commit.lease.url):  # or the next step does it
                    self.receive((), [file])
        return fetched

    def on_no_page(self, commit: Commit) -> None:
        """The claims follow a redirect."""
        url, target, outbox = commit.lease.url, commit.outcome.moved_to, self._outbox
        if target is None or commit.lease.lane != ATTACHMENTS:
            return
        claims = take_claims(self._db, url_key(url))
        if not outbox.owns(target) and (own := attachment_behind(self._db, url)):
            claims.append(Claim(b"", outbox.shard, own.key, commit.lease.redirects))
        moved = [
            it._replace(key=url_key(target), redirects=it.redirects + 1)
            for it in claims
            if it.redirects < MAX_REDIRECTS
        ]
        if not moved or commit.outcome.links[0].state is not State.QUEUED:
            return
        if outbox.owns(target):
            self.receive(moved, ())
        else:
            outbox.claim(target, moved)
        self._frontier.reopen(commit.outcome.links[:1])  # another shard may have had it before

    def receive(self, claims: Iterable[Claim], files: Iterable[SentFile]) -> None:
        for claim in claims:
            put_claim(self._db, claim)
        for key, capture, fetched_at in files:
            if (wanted := find_attachment(self._db, key)) and not wanted.place:
                place = self._archive.append(capture, fetched_at, wanted.page_url)
                touch(self._db, save_place(self._db, key, place))
