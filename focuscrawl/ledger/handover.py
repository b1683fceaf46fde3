"""Which row a stored page gives to the feeds: an article in parts goes there once, and whole."""

import sqlite3

from focuscrawl.pages.urls import url_key
from focuscrawl.store import parts
from focuscrawl.store.pages import Row, kept_pages


class Handover:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._waiting: dict[str, None] = {}
        self.waits = False  # whoever sets it has to take the `leftovers` at the end of the run

    def row_for(self, url: str, since: int) -> Row | None:
        """`since` is the last cursor from before the page was stored."""
        article = parts.article_at(self._db, url_key(url)) if self.waits else None
        if article is None:
            return self._row(url, since)
        if not parts.is_finished(self._db, article):
            self._waiting[url] = None
            return None
        first = article.urls[0]
        has_waited = first in self._waiting
        for part in article.urls:
            self._waiting.pop(part, None)
        return self._row(first, 0 if has_waited else since)

    def leave_over(self, url: str) -> None:
        """For a page that was stored after its item had gone through the pipelines."""
        if self.waits:
            self._waiting[url] = None

    def leftovers(self) -> list[Row]:
        """Return what has had to wait, as it stands."""
        waiting, self._waiting = self._waiting, {}
        return [row for url in waiting if (row := self._row(url, 0))]

    def _row(self, url: str, since: int) -> Row | None:
        query = "SELECT cursor FROM pages WHERE key = ? AND kept AND original IS NULL"
        (cursor,) = self._db.execute(query, (url_key(url),)).fetchone() or (0,)
        return next(kept_pages(self._db, cursor - 1)) if cursor > since else None
