"""Updates the search index in the background while a crawl writes."""

import logging
import shutil
import threading
import time
from math import inf

from filelock import Timeout

from focuscrawl.query.search.files import IndexFiles
from focuscrawl.query.search.indexer import IndexerProcess
from focuscrawl.query.search.indexing import index_batch
from focuscrawl.query.search.sources import last_cursors
from focuscrawl.storage.folder import Folder

logger = logging.getLogger(__name__)

# Few large commits cost far less than many small ones. A search indexes the remainder itself.
_ENOUGH_CHANGES = 1000
_LONGEST_LAG = 60.0  # seconds
_POLL_INTERVAL = 1.0
_ERROR_BACKOFF = 60.0
_SPARE_SPACE = 64 * 2**20  # bytes that are left for the crawl


class Follower:
    """Indexes new pages on a thread, which starts at once. Its failures never stop the crawl.

    A crawl that makes a full batch within `_LONGEST_LAG` is worth the memory of a process for it.
    """

    def __init__(self, folder: Folder, followers: int = 1) -> None:
        """The more `followers` a process has, the less often each looks."""
        self._folder = folder
        self._interval = _POLL_INTERVAL * followers
        self._files = IndexFiles(folder.index)
        self._closing = threading.Event()
        self._deadline = inf
        self._due = time.monotonic() + _LONGEST_LAG
        self._last_error = ""
        self._process: IndexerProcess | None = None
        self._thread = threading.Thread(target=self._run, name="search index", daemon=True)
        self._thread.start()

    def close(self, seconds: float = 3.0) -> None:
        """Index what is left for about so long, and leave the rest to the next search or crawl."""
        self._deadline = time.monotonic() + seconds
        self._closing.set()
        self._thread.join(seconds)
        if process := self._process:
            process.stop()
        self._thread.join(10)  # a long merge may be cut off, as by a kill

    def _run(self) -> None:
        pause = self._interval
        while not self._closing.wait(pause):
            pause = self._step()
        while not self._is_late() and self._step() == 0:
            pass
        if self._process:
            self._process.close()

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def _step(self) -> float:
        """Index a batch if one is due, and return how long to pause."""
        try:
            if not self._is_due():
                return self._interval
            self._index_batch()
        except Timeout:  # a search is doing the work
            return self._interval
        except Exception as error:
            if str(error) != self._last_error:
                logger.warning("the search index falls behind, but the crawl goes on: %s", error)
            self._last_error = str(error)
            return _ERROR_BACKOFF
        self._due = time.monotonic() + _LONGEST_LAG
        return 0

    def _index_batch(self) -> None:
        if self._process and not self._process.is_alive:
            self._process.close()
            self._process = None
        if not (self._process or self._closing.is_set()) and time.monotonic() < self._due:
            self._process = IndexerProcess(self._folder)
        if self._process:
            self._process.index_batch()
        else:
            index_batch(self._folder, self._files, self._is_late)

    def _is_due(self) -> bool:
        with self._folder.reading() as db:
            # If a search has just passed this view, the only cost is a batch with nothing to do.
            lag = self._files.bookmark(db).lag(last_cursors(db))
        is_time = self._closing.is_set() or time.monotonic() > self._due
        if lag < (1 if is_time else _ENOUGH_CHANGES):
            return False
        # A merge can need as much room again as the index has.
        if shutil.disk_usage(self._folder.path).free < _SPARE_SPACE + self._files.size():
            raise OSError("the disk is nearly full")
        return True
