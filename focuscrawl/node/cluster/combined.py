"""The backend of a control node that is also a worker, as the first node of a plain spider is.

Such a spider's items come from its callbacks, so they must run where its pipelines and feeds are.
"""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.errors import CrawlError
from focuscrawl.node.backend import Added, Job, Sync
from focuscrawl.node.cluster.control import ControlBackend
from focuscrawl.node.cluster.worker import WorkerBackend
from focuscrawl.node.thread import BackendThread
from focuscrawl.storage.pages import Row

_POLL = 0.05


class CombinedBackend:
    """Works like any worker, and runs the control node on a second thread."""

    downloads = True

    def __init__(self, control: ControlBackend, worker: WorkerBackend) -> None:
        self._control, self._worker = control, worker
        self._thread = BackendThread(control, self._on_sync, self._on_error)
        self._last: Sync | None = None  # the control node's, with all the jobs that it has covered
        self._submitted = 0
        self._error: CrawlError | None = None
        self._has_joined = False
        self._worker.config, self.round = control.config, control.round

    @property
    def config(self) -> CrawlConfig:
        return self._worker.config

    def explained(self) -> AbstractContextManager[None]:
        return self._control.explained()

    def begin(self) -> None:
        self._thread.start()

    def _on_sync(self, sync: Sync) -> None:
        self._last = replace(sync, jobs=sync.jobs + (self._last.jobs if self._last else 0))

    def _on_error(self, error: CrawlError) -> None:
        self._error = error

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        if self._error:
            raise self._error
        own = []
        for job in jobs:
            if isinstance(job, Added) and (job.are_seeds or not self._has_joined):
                self._thread.submit(job)
                self._submitted += 1
            else:
                own.append(job)
        # Before the control node's first sync, Redis may hold what the last run left.
        control = self._last
        self._has_joined = self._has_joined or (control is not None and self._worker.join())
        if control is None or not self._has_joined:
            time.sleep(_POLL)
            cut_short = control and control.cut_short
            return Sync(self.config, 0, 0, 0, _POLL, jobs=len(jobs), cut_short=cut_short or None)
        sync = self._worker.sync(own, leasing)
        # The worker's view is the later one, and it has seen the requests of this very sync.
        is_stale = control.exhausted == "finished" and not self._worker.sees_no_work
        return replace(
            sync,
            jobs=sync.jobs + len(jobs) - len(own),
            exhausted=None if is_stale or control.jobs < self._submitted else control.exhausted,
            cut_short=control.cut_short,
            next_in=min(sync.next_in, 2 * _POLL),  # no bell rings for the control node's news
        )

    def last_rows(self) -> Sequence[Row]:
        self._thread.join()
        return ()

    def end(self, reason: str) -> str:
        if self._has_joined:
            self._worker.end(reason)
        summary = self._control.end("error" if self._error else reason)
        if self._error:
            raise self._error
        return summary
