"""Applies edits and labels to a crawl that is not running."""

import os
import threading

from focuscrawl.console.errors import ConflictError
from focuscrawl.console.login import PASSWORD_VARIABLE
from focuscrawl.errors import CrawlError
from focuscrawl.node.offline import offline_crawl
from focuscrawl.storage.folder import Folder


class OfflineWriter:
    """Executes a stopped crawl's queued commands, and rescores its pages.

    It runs on a thread, since one label can start a long pass over a large crawl.
    """

    def __init__(self, folder: Folder) -> None:
        self._path = folder.path
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._failure: str | None = None

    def ensure_running(self) -> None:
        """Start the thread unless it is running. Raise if its last run failed."""
        if self._thread is not None and self._thread.is_alive():
            return
        failure, self._failure = self._failure, None
        if failure:
            raise ConflictError(failure)
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, name="offline-writer", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Release the folder's lock. The next writer finishes the rescoring."""
        self._stopping.set()
        if self._thread is not None:
            self._thread.join()

    def _run(self) -> None:
        try:
            self._work(Folder(self._path))
        except CrawlError as error:
            self._failure = str(error)
        except Exception as error:
            self._failure = f"internal error ({error!r}); what was stored is safe"
            raise

    def _work(self, folder: Folder) -> None:
        environment = {PASSWORD_VARIABLE: "asked for at each start", **os.environ}
        with offline_crawl(folder, environment=environment) as crawl:
            crawl.work(self._stopping.is_set)
