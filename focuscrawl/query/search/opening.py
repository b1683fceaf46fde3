"""Opens one shard's index for a search, after indexing what it lacks."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import Timeout
from tantivy import Index, Searcher

from focuscrawl.query.search.documents import SCHEMA
from focuscrawl.query.search.files import Bookmark, IndexFiles
from focuscrawl.query.search.indexing import index_batch
from focuscrawl.query.search.sources import last_cursors
from focuscrawl.storage.folder import Folder

_LONGEST_STALL = 15.0  # seconds; the lock's holder may be suspended
_LEAST_GAP = 2.0  # seconds between the commits of an index with a timeout, which is polled


class ShardIndex:
    """Where the folder cannot be written, it works on a temporary copy of the index."""

    def __init__(
        self, folder: Folder, timeout: float, on_indexing: Callable[[int], None] | None
    ) -> None:
        self._folder = folder
        self._timeout = timeout
        self._on_indexing = on_indexing
        self._files = IndexFiles(folder.index)
        self._scratch: TemporaryDirectory[str] | None = None
        self._lock = threading.Lock()
        self._bookmark = Bookmark()
        self._searcher: Searcher | None = None  # of `_bookmark`
        self._caught_up_at = -inf

    def close(self) -> None:
        with self._lock:
            self._searcher = None
            if self._scratch is not None:
                self._scratch.cleanup()

    def mark_corrupt(self) -> None:
        """Have the next search build it anew."""
        self._files.corrupt = self._bookmark.generation

    def open(self) -> tuple[Searcher, bool]:
        """Return a view of the index, and whether it lacks some changes."""
        with self._folder.reading() as db:
            goal = last_cursors(db)
            db.execute("COMMIT")  # a bookmark must be checked on a view as new as itself
            return self._open(db, goal)

    def _open(self, db: sqlite3.Connection, goal: dict[str, int]) -> tuple[Searcher, bool]:
        with self._lock:
            path = self._files.path
            if not os.access(path if os.path.lexists(path) else path.parent, os.W_OK):
                self._move_to_scratch(db)
            try:
                bookmark = self._catch_up(db, goal)
            except OSError:  # as on a full disk
                if self._scratch is not None:
                    raise
                self._move_to_scratch(db)
                bookmark = self._catch_up(db, goal)
            if self._searcher is None or bookmark != self._bookmark:
                self._searcher, self._bookmark = None, bookmark
                index = self._files.open(bookmark) if bookmark.generation else Index(SCHEMA)
                self._searcher = index.searcher()
            return self._searcher, bookmark.lag(goal) > 0

    def _move_to_scratch(self, db: sqlite3.Connection) -> None:
        self._scratch = TemporaryDirectory(prefix="focuscrawl-", ignore_cleanup_errors=True)
        self._files = self._files.copy_to(Path(self._scratch.name), self._files.bookmark(db))

    def _catch_up(self, db: sqlite3.Connection, goal: dict[str, int]) -> Bookmark:
        bookmark, progressed_at = self._files.bookmark(db), time.monotonic()
        deadline = progressed_at + self._timeout
        is_recent = progressed_at < self._caught_up_at + _LEAST_GAP
        if bookmark.generation and deadline < inf and is_recent:
            return bookmark
        while left := bookmark.lag(goal):
            if self._on_indexing is not None:
                self._on_indexing(left)
            with suppress(Timeout):
                index_batch(self._folder, self._files, lambda: time.monotonic() > deadline)
            earlier, bookmark, now = bookmark, self._files.bookmark(db), time.monotonic()
            if bookmark != earlier:
                progressed_at = now
            if not bookmark.lag(goal):
                self._caught_up_at = now
            if now > min(deadline, progressed_at + _LONGEST_STALL):
                break
        return bookmark
