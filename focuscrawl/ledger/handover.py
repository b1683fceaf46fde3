"""Which rows the feeds get: a page that is kept late goes there too, and an article goes whole."""

import sqlite3
from itertools import islice

from focuscrawl.pages.urls import url_key
from focuscrawl.store import parts
from focuscrawl.store.pages import Row, kept_pages

_AT_ONCE = 200


class Handover:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._waiting: dict[str, None] = {}
        self._late: dict[str, None] = {}
        self._fed = bytearray()  # 1 at the id of each page that this run has handed over
        self.waits = False  # whoever sets it has to take the `late_rows` and the `leftovers`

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

    def note_kept(self, url: str) -> None:
        """For a page that a later verdict has kept."""
        if self.waits:
            self._late[url] = None

    def late_rows(self) -> list[Row]:
        """Return some of those, each at most once in a run."""
        urls = list(islice(self._late, _AT_ONCE))
        for url in urls:
            del self._late[url]
        fresh = (url for url in urls if not self._was_fed(self._standing(url)[0]))
        return [row for url in fresh if (row := self.row_for(url, 0))]

    @property
    def has_late_rows(self) -> bool:
        return bool(self._late)

    def leftovers(self) -> list[Row]:
        """Return what has had to wait, as it stands."""
        rows = []
        while self._late:
            rows += self.late_rows()
        waiting, self._waiting = self._waiting, {}
        return rows + [row for url in waiting if (row := self._row(url, 0))]

    def _was_fed(self, page_id: int) -> bool:
        return any(self._fed[page_id : page_id + 1])

    def _standing(self, url: str) -> tuple[int, int]:
        """Return the id and the cursor of an exported page, or zeros."""
        query = "SELECT id, cursor FROM pages WHERE key = ? AND kept AND original IS NULL"
        return self._db.execute(query, (url_key(url),)).fetchone() or (0, 0)

    def _row(self, url: str, since: int) -> Row | None:
        page_id, cursor = self._standing(url)
        if cursor <= since:
            return None
        self._fed += bytes(max(page_id + 1 - len(self._fed), 0))
        self._fed[page_id] = 1
        return next(kept_pages(self._db, cursor - 1))
