"""The step that picks the rows for Scrapy's feeds, which cannot take a row back."""

import sqlite3
from collections.abc import Container, Iterable
from itertools import islice

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage import parts
from focuscrawl.storage.attachments import archived_at
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import Row, StoredPage, find_page, kept_pages
from focuscrawl.storage.peers import peers_of
from focuscrawl.writer.commit import Commit, Step

_AT_ONCE = 200


class FeedBuffer(Step):
    """Defers an article until all its parts are in, and collects the pages that are kept late."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._deferred: dict[str, None] = {}
        self.newly_deferred: list[str] | None = None  # for a supervisor to take, if there is one
        self._late: dict[str, None] = {}
        self._fed = bytearray()  # 1 at the id of each page that the feeds have had in this run

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        commit.row = self._row_if_whole(commit.stored.url, commit.cursor_before)
        return fetched

    def on_kept_late(self, config: CrawlConfig, page: StoredPage) -> None:
        self._late[page.url] = None

    def defer(self, url: str) -> None:
        """Leave a page for `leftovers`, since it has no item on its way to the feeds."""
        self._deferred[url] = None
        if self.newly_deferred is not None:
            self.newly_deferred.append(url)

    def recover(self, cursor: int, fed: Container[str], deferred: Iterable[str]) -> None:
        """Feed the pages that a killed writer has kept after `cursor`, but for those `fed`."""
        self._deferred, self.newly_deferred = dict.fromkeys(deferred), []
        for row in kept_pages(self._db, cursor):
            if row["status"] in ("new", "changed") and row["url"] not in fed:
                self._late[row["url"]] = None

    def take_newly_deferred(self) -> list[str]:
        if urls := self.newly_deferred:
            self.newly_deferred = []
        return urls or []

    @property
    def has_late_rows(self) -> bool:
        return bool(self._late)

    def late_rows(self) -> list[Row]:
        """Return some of the pages that were kept late, each at most once in a run."""
        urls = list(islice(self._late, _AT_ONCE))
        for url in urls:
            del self._late[url]
        fresh = (url for url in urls if not self._was_fed(url))
        return [row for url in fresh if (row := self._row_if_whole(url, 0))]

    def leftovers(self) -> list[Row]:
        """At the end of a run, return all that is left, whole or not."""
        rows = []
        while self._late:
            rows += self.late_rows()
        deferred, self._deferred = self._deferred, {}
        return rows + [row for url in deferred if (row := self._row(url, 0))]

    def _row_if_whole(self, url: str, since: int) -> Row | None:
        article = parts.article_at(self._db, url_key(url))
        if article is None:
            return self._row(url, since)
        if not parts.is_finished(self._db, article):
            self.defer(url)
            return None
        first = article.urls[0]
        has_waited = first in self._deferred
        for part in article.urls:
            self._deferred.pop(part, None)
        return self._row(first, 0 if has_waited else since)

    def _was_fed(self, url: str) -> bool:
        page = find_page(self._db, url_key(url))
        return page is not None and any(self._fed[page.id : page.id + 1])

    def _row(self, url: str, since: int) -> Row | None:
        """Return a page's exported row, if it has changed after the cursor `since`."""
        page = find_page(self._db, url_key(url))
        if page is None or not page.kept or page.original or page.cursor <= since:
            return None
        self._fed += bytes(max(page.id + 1 - len(self._fed), 0))
        self._fed[page.id] = 1
        row = next(kept_pages(self._db, page.cursor - 1))
        if peers := peers_of(self._db):
            row["cursor"] = None  # only a reader gives it one; see storage/cursors.py
            for media in row["media"]:
                media["archived"] = media["archived"] and archived_at(peers.crawl, media["url"])
        return row
