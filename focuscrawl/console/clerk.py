"""Stands in for the writer of a stopped crawl: it obeys the inbox, and judges pages anew."""

import threading

from focuscrawl.console.refusals import ConflictError
from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.steward import Steward
from focuscrawl.store import inbox
from focuscrawl.store.folder import Folder


class Clerk:
    """It works on a thread, since one label can send a large crawl through a long pass."""

    def __init__(self, folder: Folder) -> None:
        self._path = folder.path
        self._thread: threading.Thread | None = None
        self._dismissed = threading.Event()
        self._failure: str | None = None

    def attend(self) -> None:
        """See that the inbox is being worked on. Raise if the last try failed."""
        if self._thread is not None and self._thread.is_alive():
            return
        failure, self._failure = self._failure, None
        if failure:
            raise ConflictError(failure)
        self._dismissed.clear()
        self._thread = threading.Thread(target=self._run, name="clerk", daemon=True)
        self._thread.start()

    def dismiss(self) -> None:
        """Let go of the folder. The next writer finishes the judging."""
        self._dismissed.set()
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
        ledger = Ledger(folder, {}, {}, needs_seed=False)
        try:
            with folder.explained():
                inbox.drop_stale(folder.inbox)
                while not self._dismissed.is_set() and (
                    ledger.collection.is_judging or inbox.waiting(folder.inbox)
                ):
                    # A new steward looks into the inbox at once, and no --max-time has run out.
                    with Steward(ledger).turn(durable=False):
                        pass
        finally:
            ledger.close()
