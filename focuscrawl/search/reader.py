"""An open index that is mended and brought up to date before it is read."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import Timeout
from tantivy import Index, Searcher

from focuscrawl.search.documents import SCHEMA
from focuscrawl.search.files import FOLDER_NAME, Bookmark, IndexFiles, damage_noticed
from focuscrawl.search.indexing import index_batch
from focuscrawl.store.folder import Folder

_LONGEST_STALL = 15.0  # seconds; the lock's holder may be suspended
_LEAST_GAP = 2.0  # seconds between the commits of an impatient reader, which may be asked often


class Reader:
    def __init__(
        self, folder: Folder, patience: float | None, on_indexing: Callable[[int], None] | None
    ) -> None:
        self._folder = folder
        self._patience = patience
        self._on_indexing = on_indexing
        self._files = IndexFiles(folder.path / FOLDER_NAME)
        self._scratch: TemporaryDirectory[str] | None = None
        self._turn = threading.Lock()
        self._bookmark: Bookmark | None = None
        self._index: Index | None = None
        self._damaged: str | None = None
        self._caught_up_at = -inf

    def close(self) -> None:
        with self._turn:
            self._index = self._bookmark = None
            self._files = IndexFiles(self._folder.path / FOLDER_NAME)
            if self._scratch is not None:
                self._scratch.cleanup()
                self._scratch = None

    def distrust(self) -> None:
        """Have the generation that was last read built again."""
        with self._turn:
            self._damaged = self._bookmark.generation if self._bookmark else None

    def searcher(self, goal: dict[str, int]) -> tuple[Searcher, bool]:
        """Return a view of the index, and whether it lacks changes up to the cursors `goal`."""
        with self._turn:
            if self._scratch is None and not self._is_writable():
                self._move_to_scratch()
            try:
                bookmark = self._catch_up(goal)
            except OSError:  # as on a full disk
                if self._scratch is not None:
                    raise
                self._move_to_scratch()
                bookmark = self._catch_up(goal)
            if bookmark is None:
                return Index(SCHEMA).searcher(), True
            return self._load(bookmark).searcher(), bookmark.lag(goal) > 0

    def _is_writable(self) -> bool:
        path = self._files.path
        return os.access(path if os.path.lexists(path) else path.parent, os.W_OK)

    def _move_to_scratch(self) -> None:
        self._scratch = TemporaryDirectory(prefix="focuscrawl-", ignore_cleanup_errors=True)
        self._files = self._files.copy_to(Path(self._scratch.name))
        self._index = self._bookmark = None

    def _usable_bookmark(self) -> Bookmark | None:
        bookmark = self._files.bookmark()
        if bookmark is None or bookmark.generation == self._damaged:
            return None
        if bookmark == self._bookmark:
            return bookmark
        with self._folder.reading() as db:
            return bookmark if bookmark.fits(db) else None

    def _catch_up(self, goal: dict[str, int]) -> Bookmark | None:
        bookmark, progressed_at = self._usable_bookmark(), time.monotonic()
        deadline = inf if self._patience is None else progressed_at + self._patience
        if bookmark and deadline < inf and progressed_at < self._caught_up_at + _LEAST_GAP:
            return bookmark
        while bookmark is None or bookmark.lag(goal):
            if self._on_indexing is not None:
                self._on_indexing(bookmark.lag(goal) if bookmark else sum(goal.values()))
            with suppress(Timeout):
                index_batch(
                    self._folder, self._files, lambda: time.monotonic() > deadline, self._damaged
                )
            earlier, bookmark, now = bookmark, self._usable_bookmark(), time.monotonic()
            if bookmark != earlier:
                progressed_at = now
            if bookmark and not bookmark.lag(goal):
                self._caught_up_at = now
            if now > min(deadline, progressed_at + _LONGEST_STALL):
                break
        return bookmark

    def _load(self, bookmark: Bookmark) -> Index:
        index, earlier = self._index, self._bookmark
        self._index, self._bookmark = None, bookmark
        if index is None or earlier is None or earlier.generation != bookmark.generation:
            index = self._files.open(bookmark)
        elif earlier != bookmark:
            with damage_noticed():
                index.reload()
        self._index = index
        return index
