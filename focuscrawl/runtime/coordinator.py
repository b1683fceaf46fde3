"""The thread that owns the desk, so that the event loop never waits for a disk or a server.

It works in turns. A turn covers every job that has come in, and brings new leases: the busier the
crawl, the more pages share one fsync. The event loop hears of a turn only once it is safe.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from focuscrawl.errors import CrawlError
from focuscrawl.runtime.desk import Desk, Job, Turn

logger = logging.getLogger(__name__)


class Coordinator:
    def __init__(
        self, desk: Desk, report: Callable[[Turn], None], fail: Callable[[CrawlError], None]
    ) -> None:
        """`report` and `fail` are called on the coordinator's own thread."""
        self._desk = desk
        self._report = report
        self._fail = fail
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="coordinator", daemon=True)
        self.leasing = True

    def start(self) -> None:
        self._thread.start()

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def join(self) -> None:
        """Hand in the jobs that are waiting, and end the thread."""
        self.leasing = False
        self._jobs.put(None)
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        try:
            with self._desk.explained():
                self._desk.begin()
                self._take_turns()
        except CrawlError as error:
            self._fail(error)
        except Exception as error:
            logger.exception("The coordinator failed")
            self._fail(CrawlError(f"internal error ({error!r}); what was stored is safe"))

    def _take_turns(self) -> None:
        rest = 0.0
        while True:
            taken = self._take(rest)
            jobs = [job for job in taken if job is not None]
            began = time.monotonic()
            turn = self._desk.turn(jobs, self.leasing)
            self._report(turn)
            if len(jobs) < len(taken):
                return
            lull = max(began + turn.lull - time.monotonic(), 0.0)
            time.sleep(lull)
            rest = max(turn.rest - lull, 0.0)

    def _take(self, wait: float) -> list[Job | None]:
        jobs = []
        with suppress(Empty):
            jobs.append(self._jobs.get(timeout=wait))
            while True:
                jobs.append(self._jobs.get_nowait())
        return jobs
