"""The export's one cursor, over shards that each count their changes by themselves.

Writers commit at different times, so no number that they chose would rise in the order in which
changes become visible. So the readers number them: the first to see a shard's new changes gives
them the next cursors, as one span in `cursors.sqlite`.

1. A reader holds that file's lock from before it opens the shards until its spans are committed. So
   its view has every change that has a cursor, and all later changes get higher ones.
2. Spans never change. No writer knows of them, so none waits for a reader, or holds one up.
3. A crawl of one shard has no spans: its stored cursors are the export's.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import CrawlError
from focuscrawl.storage import pages, records
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import shards_of
from focuscrawl.storage.view import CrawlView, viewing

# A span is a shard's stored cursors after its span before and up to `stored`, which is `cursor`.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS spans (
        kind TEXT, shard INTEGER, stored INTEGER, cursor INTEGER NOT NULL,
        PRIMARY KEY (kind, shard, stored)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS spans_by_cursor ON spans (kind, shard, cursor);"""
_SPANS = "SELECT stored, cursor FROM spans WHERE kind = ? AND shard = ?"
_NEWEST = {"page": pages.last_cursor, "record": records.last_cursor}
_LARGEST = 2**63 - 1


class Cursors:
    """Translates between the stored cursors of pages, or of records, and the export's."""

    def __init__(self, crawl: CrawlView, spans: sqlite3.Connection | None, kind: str) -> None:
        self._folder, self._spans, self._kind = crawl.folder, spans, kind
        self._newest = [_NEWEST[kind](db) for db in crawl.dbs]
        self._ends = [self._span_until(shard, _LARGEST) for shard in range(len(self._newest))]
        self.last = max(cursor for _, cursor in self._ends) if spans else self._newest[0]

    def number_new_changes(self) -> None:
        assert self._spans is not None
        for shard, (stored, _) in enumerate(self._ends):
            if (newest := self._newest[shard]) > stored:
                self.last += newest - stored
                self._ends[shard] = newest, self.last
                _add_span(self._spans, self._kind, shard, newest, self.last)

    def exported(self, shard: int, stored: int) -> int:
        """A change that could not be numbered gets the last cursor, so it comes once more."""
        if self._spans is None:
            return stored
        if stored > self._ends[shard][0]:
            return self.last
        query = f"{_SPANS} AND stored >= ? ORDER BY stored LIMIT 1"
        end, cursor = self._spans.execute(query, (self._kind, shard, stored)).fetchone()
        return int(cursor - (end - stored))

    def stored(self, shard: int, cursor: int) -> int:
        """Return the stored cursor after which a shard has what the export has after `cursor`."""
        if self._spans is None:
            return cursor
        if self._newest[shard] > self._ends[shard][0]:
            raise CrawlError(
                f"{self._folder.cursors}: cannot be written, so the latest changes have no cursors "
                "yet; any export by a user who may write there gives them theirs"
            )
        cursor = min(cursor, self.last)
        before, _ = self._span_until(shard, cursor)
        query = f"{_SPANS} AND cursor > ? ORDER BY cursor LIMIT 1"
        span = self._spans.execute(query, (self._kind, shard, cursor)).fetchone()
        return max(before, span[0] - (span[1] - cursor)) if span else before

    def before(self, stored: list[int]) -> int:
        """Return the last cursor that lies before all changes after these stored ones."""
        places = (n for n, newest in enumerate(self._newest) if newest > stored[n])
        return min((self.exported(n, stored[n] + 1) - 1 for n in places), default=self.last)

    def _span_until(self, shard: int, cursor: int) -> tuple[int, int]:
        query = f"{_SPANS} AND cursor <= ? ORDER BY cursor DESC LIMIT 1"
        span = self._spans and self._spans.execute(query, (self._kind, shard, cursor)).fetchone()
        return span or (0, 0)


class NumberedView(NamedTuple):
    """A view of a crawl, with the export's cursors for all that is in it."""

    crawl: CrawlView
    pages: Cursors
    records: Cursors


@contextmanager
def numbered(folder: Folder) -> Iterator[NumberedView]:
    """Yield a view whose changes all have cursors."""
    with ExitStack() as stack:
        spans, may_write = None, False
        with folder.explained():
            if len(shards_of(folder)) > 1:
                spans, may_write = _open_locked(folder)
                stack.callback(spans.close)
        crawl = stack.enter_context(viewing(folder))
        view = NumberedView(crawl, Cursors(crawl, spans, "page"), Cursors(crawl, spans, "record"))
        if spans and may_write:
            view.pages.number_new_changes()
            view.records.number_new_changes()
        if spans:
            spans.execute("COMMIT")
        yield view


def number_changes(folder: Folder) -> None:
    """Call when writing ends, for the sake of readers who may not write to the folder."""
    with numbered(folder):
        pass


def adopt_cursors(folder: Folder) -> None:
    """Declare the stored cursors of a new folder's shards to be the export's."""
    with viewing(folder) as crawl, closing(_connect(folder.cursors)) as spans, spans:
        spans.execute("BEGIN")
        for kind, newest in _NEWEST.items():
            for shard in crawl.shards:
                _add_span(spans, kind, shard.number, newest(shard.db), newest(shard.db))


def copy_cursors(folder: Folder, copy: Folder) -> None:
    """Call before the shards are copied, so that no span is ahead of them."""
    if folder.cursors.exists():
        with closing(_read_only(folder.cursors)) as spans, closing(_connect(copy.cursors)) as new:
            spans.backup(new)


def _read_only(path: Path) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode=ro"
    return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30)


def _open_locked(folder: Folder) -> tuple[sqlite3.Connection, bool]:
    """Return the spans inside a transaction, and whether they can be added to."""
    path = folder.cursors
    may_write = all(os.access(it, os.W_OK) for it in (folder.path, path) if it.exists())
    if may_write or not path.exists():
        spans = _connect(path if may_write else ":memory:")
    else:
        spans = _read_only(path)
    try:
        spans.execute("BEGIN IMMEDIATE" if may_write else "BEGIN")
        spans.execute("SELECT 1 FROM spans").fetchone()  # a reader's lock begins with its reading
    except BaseException:
        spans.close()
        raise
    return spans, may_write


def _connect(path: Path | str) -> sqlite3.Connection:
    spans = sqlite3.connect(path, isolation_level=None, timeout=30)
    try:
        spans.executescript(_SCHEMA)
    except BaseException:
        spans.close()
        raise
    return spans


def _add_span(spans: sqlite3.Connection, *span: object) -> None:
    spans.execute("INSERT INTO spans VALUES (?, ?, ?, ?)", span)
