"""One crawl as the console steers it. The crawl itself is another process, or none."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from focuscrawl.config.given import Given
from focuscrawl.console.clerk import Clerk
from focuscrawl.console.launching import Launch
from focuscrawl.console.log_tail import LogTail
from focuscrawl.console.refusals import ConflictError
from focuscrawl.errors import CrawlError
from focuscrawl.search.index import SearchIndex
from focuscrawl.store import inbox
from focuscrawl.store.folder import Folder, read_meta
from focuscrawl.store.status import Status, status_of
from focuscrawl.waiting import wait_until

_PATIENCE = 60.0  # seconds
_INDEXING = 2.0  # seconds that a search may spend on it


class Crawl:
    def __init__(self, name: str, folder: Folder) -> None:
        self.name = name
        self.folder = folder
        self.index = SearchIndex(folder, patience=_INDEXING)
        self.log = LogTail(folder.log)
        self._clerk = Clerk(folder)
        self._turn = threading.Lock()

    def close(self) -> None:
        self._clerk.dismiss()
        self.index.close()

    def status(self) -> Status:
        with self.view() as (_, status):
            return status

    @contextmanager
    def view(self) -> Iterator[tuple[sqlite3.Connection, Status]]:
        was_running = self.folder.is_running()
        with self.folder.reading() as db:
            # Asked on both sides, or a run that has just begun or ended would look killed.
            yield db, status_of(db, was_running or self.folder.is_running())

    def start(self, given: Given) -> None:
        """Return once the run has begun; raise if it cannot."""
        with self._turn:
            if self.folder.is_running():
                raise ConflictError("the crawl is running already")
            self._clerk.dismiss()
            earlier = self._started_at()
            with Launch(self.folder, given) as launch:
                wait_until(
                    lambda: launch.has_ended or self._started_at() not in (earlier, None), _PATIENCE
                )
                launch.check()

    def order(self, name: str) -> None:
        """Pause, resume or stop."""
        with self._turn:
            if not self.folder.is_running():
                raise ConflictError("the crawl is not running")
            path = self._post(name, {})
            taken = wait_until(
                lambda: not self.folder.is_running() or not (name == "stop" or path.exists()),
                _PATIENCE,
            )
        if not taken:
            raise ConflictError("the crawl has the order, but has not carried it out yet")

    def tell(self, name: str, arguments: dict[str, Any]) -> None:
        """Have an edit or a label applied, by the running crawl or else by the clerk."""

        def is_taken() -> bool:
            if path.exists() and not self.folder.is_running():
                self._clerk.attend()
            return not path.exists()

        with self._turn:
            path = self._post(name, arguments)
            try:
                if not wait_until(is_taken, _PATIENCE):
                    raise ConflictError("the crawl is busy; try again")
            finally:  # what is reported as failed must not take effect later
                path.unlink(missing_ok=True)
        if inbox.was_rejected(path):
            raise CrawlError(f"the crawl rejected the command: {inbox.why_rejected(path)}")

    def _post(self, name: str, arguments: dict[str, Any]) -> Path:
        with self.folder.explained():
            return inbox.send(self.folder.inbox, name, arguments)

    def _started_at(self) -> float | None:
        try:
            with self.folder.reading() as db:
                started: float | None = read_meta(db, "run", {}).get("started")
        except CrawlError:  # the database is not there yet
            return None
        return started
