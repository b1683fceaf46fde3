"""Keeps the index near the database while a crawl writes, on a thread of its own."""

import logging
import shutil
import threading
import time
from math import inf

from filelock import Timeout

from focuscrawl.search.files import FOLDER_NAME, IndexFiles
from focuscrawl.search.indexing import index_batch
from focuscrawl.search.sources import last_cursors
from focuscrawl.store.folder import Folder

logger = logging.getLogger(__name__)

# Few large commits cost far less than many small ones. A search indexes the remainder itself.
_ENOUGH_CHANGES = 1000
_LONGEST_LAG = 60.0  # seconds
_LOOK_EVERY = 1.0
_REST_AFTER_TROUBLE = 60.0
_SPARE_SPACE = 64 * 2**20  # the last of the disk is the crawl's


class Follower:
    """It starts when it is made. It only reads the database, and no trouble of its own escapes."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._files = IndexFiles(folder.path / FOLDER_NAME)
        self._closing = threading.Event()
        self._deadline = inf
        self._due = time.monotonic() + _LONGEST_LAG
        self._complaint = ""
        self._thread = threading.Thread(target=self._run, name="search index", daemon=True)
        self._thread.start()

    def close(self, seconds: float = 3.0) -> None:
        """Index what is left for about so long, and leave the rest to the next search or crawl."""
        self._deadline = time.monotonic() + seconds
        self._closing.set()
        self._thread.join(seconds + 10)  # a long merge may be cut off, as by a kill

    def _run(self) -> None:
        rest = _LOOK_EVERY
        while not self._closing.wait(rest):
            rest = self._step()
        while not self._is_late() and self._step() == 0:
            pass

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def _step(self) -> float:
        """Index a batch if one is due, and return how long to rest."""
        try:
            if not self._is_due():
                return _LOOK_EVERY
            index_batch(self._folder, self._files, self._is_late)
        except Timeout:  # a search is doing the work
            return _LOOK_EVERY
        except Exception as error:
            if str(error) != self._complaint:
                logger.warning("the search index falls behind, but the crawl goes on: %s", error)
            self._complaint = str(error)
            return _REST_AFTER_TROUBLE
        self._due = time.monotonic() + _LONGEST_LAG
        return 0

    def _is_due(self) -> bool:
        bookmark = self._files.bookmark()
        with self._folder.reading() as db:
            cursors = last_cursors(db)
            lag = bookmark.lag(cursors) if bookmark and bookmark.fits(db) else sum(cursors.values())
        is_time = self._closing.is_set() or time.monotonic() > self._due
        if lag < (1 if is_time else _ENOUGH_CHANGES):
            return False
        # A merge can need as much room again as the index has.
        if shutil.disk_usage(self._folder.path).free < _SPARE_SPACE + self._files.size():
            raise OSError("the disk is nearly full")
        return True
