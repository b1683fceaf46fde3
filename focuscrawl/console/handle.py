"""Reads and controls one crawl, which runs in another process or not at all."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from focuscrawl.config.overrides import Overrides
from focuscrawl.console.errors import ConflictError
from focuscrawl.console.launcher import launch
from focuscrawl.console.log_tail import LogTail
from focuscrawl.console.login import PASSWORD_VARIABLE, typed_login
from focuscrawl.console.offline_writer import OfflineWriter
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Site
from focuscrawl.core.waiting import wait_until
from focuscrawl.errors import CrawlError
from focuscrawl.query.search.index import SearchIndex
from focuscrawl.query.status import Status, status_of
from focuscrawl.storage import inbox
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.folder import Folder, FolderInUseError
from focuscrawl.storage.view import CrawlView, viewing

_TIMEOUT = 60.0  # seconds
_INDEXING = 2.0  # seconds that a search may spend on updating the index


class CrawlHandle:
    """Gives the routes a crawl's status, index and log, and sends it one command at a time."""

    def __init__(self, name: str, folder: Folder) -> None:
        self.name = name
        self.folder = folder
        self.index = SearchIndex(folder, timeout=_INDEXING)
        self.log = LogTail(folder.log)
        self.password: str | None = None  # of a login that was typed in the console
        self._offline_writer = OfflineWriter(folder)
        self._lock = threading.Lock()

    def close(self) -> None:
        self._offline_writer.stop()
        self.index.close()

    def status(self) -> Status:
        with self.view() as (_, status):
            return status

    @contextmanager
    def view(self) -> Iterator[tuple[CrawlView, Status]]:
        was_running = self.folder.is_running()
        with viewing(self.folder) as crawl:
            # Checked before and after, or a run that has just begun or ended would look killed.
            yield crawl, status_of(crawl, was_running or self.folder.is_running())

    @contextmanager
    def closed(self) -> Iterator[None]:
        """Keep a stopped crawl stopped, and its files closed, so that its folder can move."""
        with self._lock:
            if self.folder.is_running():
                raise ConflictError(Reason(Code.STOP_FIRST))
            self.close()
            try:
                self.folder.lock()  # a command such as `reprocess` may be writing
            except FolderInUseError:
                raise ConflictError(Reason(Code.CRAWL_BUSY)) from None
            self.folder.unlock()
            with self.folder.explained():
                yield

    def start(self, overrides: Overrides, sites: Sequence[Site]) -> None:
        """Return once the run has begun, or raise. `sites` are those that it will have."""
        with self._lock:
            if self.folder.is_running():
                raise ConflictError(Reason(Code.ALREADY_RUNNING))
            secrets = {PASSWORD_VARIABLE: self.password} if self.password else {}
            if typed_login(sites) and not (secrets or os.environ.get(PASSWORD_VARIABLE)):
                raise ConflictError(Reason(Code.PASSWORD_NEEDED))
            self._offline_writer.stop()
            stale = (self._started_at(), 0)
            launch(
                self.folder, overrides, lambda: self._started_at() not in stale, _TIMEOUT, secrets
            )

    def control(self, name: str) -> None:
        """Pause, resume or stop."""
        with self._lock:
            if not self.folder.is_running():
                raise ConflictError(Reason(Code.NOT_RUNNING))
            path = self._post(name, {})
            taken = wait_until(
                lambda: not self.folder.is_running() or not (name == "stop" or path.exists()),
                _TIMEOUT,
            )
        if not taken:
            raise ConflictError(Reason(Code.ORDER_PENDING))

    def apply(self, name: str, arguments: dict[str, Any]) -> None:
        """Have an edit or a label applied, by the running crawl or else offline."""

        def is_taken() -> bool:
            if path.exists() and not self.folder.is_running():
                self._offline_writer.ensure_running()
            return not path.exists()

        with self._lock:
            path = self._post(name, arguments)
            try:
                if not wait_until(is_taken, _TIMEOUT):
                    raise ConflictError(Reason(Code.CRAWL_BUSY))
            finally:  # a command that is reported as failed must not take effect later
                path.unlink(missing_ok=True)
        if inbox.was_rejected(path):
            raise CrawlError(Reason(Code.REJECTED, Reason.of(inbox.why_rejected(path))))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep the console's other commands away, for one that may open the folder by itself."""
        with self._lock:
            self._offline_writer.stop()
            yield

    def _post(self, name: str, arguments: dict[str, Any]) -> Path:
        with self.folder.explained():
            return inbox.send(self.folder.inbox, name, arguments)

    def _started_at(self) -> float:
        with suppress(CrawlError), self.folder.reading() as db:  # it may have no database yet
            return float(read_meta(db, "run", {}).get("started", 0))
        return 0
