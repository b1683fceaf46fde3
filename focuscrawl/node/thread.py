"""The thread that owns the backend, so that the event loop never waits for a disk or a server.

It works in syncs. A sync covers every job that has come in, and brings new leases: the busier the
crawl, the more pages share one fsync. The event loop hears of a sync only once it is durable.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from queue import Empty, SimpleQueue

from focuscrawl.errors import CrawlError
from focuscrawl.node.backend import Backend, Job, Sync

logger = logging.getLogger(__name__)


class _Call(Enum):
    """What ends the wait for a job."""

    WAKE = auto()
    END = auto()


class BackendThread:
    """Queues the event loop's jobs, and syncs them with the backend in batches."""

    def __init__(
        self, backend: Backend, report: Callable[[Sync], None], fail: Callable[[CrawlError], None]
    ) -> None:
        """`report` and `fail` are called on this thread."""
        self._backend = backend
        self._report = report
        self._fail = fail
        self._jobs: SimpleQueue[Job | _Call] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="backend", daemon=True)
        self.leasing = True

    def start(self) -> None:
        self._thread.start()

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def join(self) -> None:
        """Hand in the jobs that are waiting, and end the thread."""
        self.leasing = False
        self._jobs.put(_Call.END)
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        try:
            with self._backend.explained():
                self._backend.begin()
                self._keep_syncing()
        except CrawlError as error:
            self._fail(error)
        except Exception as error:
            logger.exception("The backend failed")
            self._fail(CrawlError(f"internal error ({error!r}); what was stored is safe"))

    def _keep_syncing(self) -> None:
        wait = 0.0
        while True:
            taken = self._take(wait)
            jobs = [job for job in taken if not isinstance(job, _Call)]
            began = time.monotonic()
            sync = self._backend.sync(jobs, self.leasing)
            self._report(sync)
            if any(job is _Call.END for job in taken):
                return
            if sync.alarm:
                sync.alarm(lambda: self._jobs.put(_Call.WAKE))
            linger = max(began + sync.linger - time.monotonic(), 0.0)
            time.sleep(linger)
            wait = max(sync.next_in - linger, 0.0)

    def _take(self, wait: float) -> list[Job | _Call]:
        jobs = []
        with suppress(Empty):
            jobs.append(self._jobs.get(timeout=wait))
            while True:
                jobs.append(self._jobs.get_nowait())
        return jobs
