"""The second half of `forget`: no trace of the pages is to stay in any file of the folder.

1. The transaction that empties the tables notes that a purge is due, and only the purge's last
   step takes the note away. So after a kill, the next run does it.
2. The records that are about to be overwritten are committed first, since a half-written one
   could not be found again.
3. It goes a slice at a time beside the crawl, which only the rewriting of the database holds up.
"""

import logging
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from focuscrawl.core.urls.forgotten import ForgottenUrls
from focuscrawl.storage import forgetting
from focuscrawl.storage.database import compact, empty_log, read_meta, transaction, write_meta
from focuscrawl.storage.erasing import erase, extents_in
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.purges import PURGE, is_purged

logger = logging.getLogger(__name__)

_SLICE = 0.2  # seconds
_ASK_AGAIN = 0.5  # seconds, when another process is in the way
_AFTER_ERROR = 600.0  # seconds


class Purge:
    """Erases forgotten pages from the archive, the search index and the database's files.

    Call it only between the writer's transactions.
    """

    def __init__(self, folder: Folder, db: sqlite3.Connection) -> None:
        self._folder = folder
        self._db = db
        self.is_pending = not is_purged(db)
        self._number = 0  # of the `forget` that `_steps` has heard of
        self._steps: Iterator[bool] | None = None
        self._rest_until = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether it has work that nothing holds up. A run does not end before that is done."""
        return self.is_pending and time.monotonic() >= self._rest_until

    def advance(self) -> None:
        """A failure, such as a lack of room for the new database, is noted and stops no crawl."""
        if (number := read_meta(self._db, "purges", 0)) != self._number:
            self._number, self._steps, self._rest_until = number, None, 0.0
            self.is_pending = not is_purged(self._db)
        if not self.is_busy:
            return
        self._steps = self._steps or self._all_steps()
        deadline = time.monotonic() + _SLICE
        try:
            for is_blocked in self._steps:
                if is_blocked or time.monotonic() > deadline:
                    self._rest_until = time.monotonic() + _ASK_AGAIN * is_blocked
                    return
            self.is_pending = False
        except (OSError, sqlite3.OperationalError) as error:
            logger.warning("Traces of forgotten pages are left, until a later try: %s", error)
            self._steps, self._rest_until = None, time.monotonic() + _AFTER_ERROR
            self._note(failure=str(error))

    def _all_steps(self) -> Iterator[bool]:
        """Yield whether the purge has to wait for another process."""
        self._note(failure=None, waits=False)
        self._erase_noted()
        for path in sorted(self._folder.archive.rglob("*.warc.gz")):
            yield from self._purge_file(path)
        yield from self._wait_for(self._clear_index)
        # The new database goes through a temporary file and the log.
        if shutil.disk_usage(self._folder.path).free < 2 * self._folder.database.stat().st_size:
            raise OSError("the disk lacks room for twice the database")
        compact(self._db)
        yield from self._wait_for(lambda: empty_log(self._db))
        with transaction(self._db, durable=True):
            write_meta(self._db, PURGE, None)

    def _wait_for(self, is_done: Callable[[], bool]) -> Iterator[bool]:
        if is_done():
            return
        self._note(waits=True)
        while not is_done():
            yield True
        self._note(waits=False)

    def _purge_file(self, path: Path) -> Iterator[bool]:
        """A record is found by its URL too, since not every one has a row that leads to it."""
        db, name = self._db, path.relative_to(self._folder.archive).as_posix()
        forgotten = ForgottenUrls(forgetting.forget_rules(db))
        noted = {offset for file, offset in read_meta(db, PURGE)["places"] if file == name}
        found, orphans = {}, {}
        for offset, size, url, parent in extents_in(path):
            if offset in noted or url in forgotten:
                found[offset] = size
            elif parent in forgotten:
                orphans[offset] = size
            yield False
        if not (found or orphans):
            return
        of_pages, of_attachments = forgetting.offsets_in_use(db, name)
        found |= {offset: size for offset, size in orphans.items() if offset not in of_attachments}
        spans = {offset: size for offset, size in found.items() if offset not in of_pages}
        with transaction(db, durable=True):
            forgetting.unplace_attachments(db, name, spans)
        self._note(erasing=[name, list(spans.items())])
        self._erase_noted()

    def _erase_noted(self) -> None:
        if erasing := read_meta(self._db, PURGE)["erasing"]:
            # By a listing, since a name in the database must not lead out of the archive.
            for path in self._folder.archive.rglob("*.warc.gz"):
                if path.relative_to(self._folder.archive).as_posix() == erasing[0]:
                    erase(path, erasing[1])
            self._note(erasing=None)

    def _clear_index(self) -> bool:
        if not self._folder.index.exists():
            return True
        from filelock import Timeout

        from focuscrawl.query.search.files import IndexFiles  # tantivy is slow to load

        files = IndexFiles(self._folder.index)
        try:
            with files.lock().acquire(timeout=0.1, poll_interval=0.001):
                return files.clear()
        except Timeout:
            return False

    def _note(self, **facts: Any) -> None:
        with transaction(self._db, durable=True):
            write_meta(self._db, PURGE, read_meta(self._db, PURGE) | facts)
