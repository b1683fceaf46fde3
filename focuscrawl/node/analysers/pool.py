"""Deals pages out to the analysers, each of which is fed by a thread of its own.

Pages that are waiting go as one batch. They then pass through the pipelines and the writer together
too, and each step costs about half as much when it repeats at once.
"""

import asyncio
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from focuscrawl.fetch.errors import stopping_error
from focuscrawl.node.analysers.cores import Cores
from focuscrawl.node.analysers.extractor import ExtractorConfig, Result, Task
from focuscrawl.node.analysers.process import AnalyserProcess

_BATCHES_IN_HAND = 3  # being downloaded, analysed and stored
_LARGEST_BATCH = 16
_BATCH_BYTES = 400_000

_Job = tuple[Task, asyncio.Future[Result]]


class AnalyserPool:
    """Analyses pages off the event loop. Its public methods are for the loop alone."""

    def __init__(self, config: ExtractorConfig, processes: int | None, concurrency: int) -> None:
        """With no processes, a thread does the work. With None, they are added as needed."""
        self.config = config  # when it changes, each process is replaced before its next page
        self._processes = processes
        self.concurrency = concurrency
        self._cores = Cores() if processes is None else None
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._threads: dict[AnalyserProcess, threading.Thread] = {}
        self._aborted = False

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        for _ in range(self._processes or 1):
            self._add()

    def _add(self) -> None:
        analyser = AnalyserProcess(inline=self._processes == 0)
        thread = threading.Thread(target=self._feed, args=[analyser], name="analyser", daemon=True)
        self._threads[analyser] = thread
        thread.start()

    async def analyse(self, task: Task) -> Result:
        if self._aborted:
            raise stopping_error()
        future: asyncio.Future[Result] = self._loop.create_future()
        self._jobs.put((task, future))
        return await future

    def abort(self) -> None:
        self._aborted, self._cores = True, None
        for analyser in self._threads:
            analyser.abort()

    def close(self) -> None:
        self.abort()
        self._jobs.put(None)
        for thread in self._threads.values():
            thread.join()

    def _feed(self, analyser: AnalyserProcess) -> None:
        with suppress(Exception):  # a warm-up; the first real page will report any error
            analyser.run(self.config, [Task(b"", "http://localhost/", "text/html")])
        while jobs := self._take():
            began = time.monotonic()
            results: Sequence[Result] | Exception
            try:
                results = analyser.run(self.config, [task for task, _ in jobs])
            except Exception as error:
                results = error
            with suppress(RuntimeError):  # the loop has closed, after a forced stop
                seconds = time.monotonic() - began
                self._loop.call_soon_threadsafe(self._deliver, jobs, results, seconds)
        analyser.close()

    def _take(self) -> list[_Job]:
        """Wait for a batch. It is empty at the end."""
        most = min(self.concurrency // (len(self._threads) * _BATCHES_IN_HAND), _LARGEST_BATCH)
        jobs, size = [], 0
        with suppress(Empty):
            job = self._jobs.get()
            while job is not None:
                jobs.append(job)
                size += len(job[0].body)
                if len(jobs) >= most or size >= _BATCH_BYTES:
                    return jobs
                job = self._jobs.get_nowait()
            self._jobs.put(None)  # for the other threads
        return jobs

    def _deliver(
        self, jobs: list[_Job], results: Sequence[Result] | Exception, seconds: float
    ) -> None:
        for place, (_, future) in enumerate(jobs):
            if future.done():
                continue
            if isinstance(results, Exception):
                future.set_exception(results)
            else:
                future.set_result(results[place])
        if self._cores and self._cores.want_another(len(self._threads), seconds):
            self._add()
