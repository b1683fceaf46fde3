"""Deals pages out to the analysers, each of which is fed by a thread of its own.

Pages that are waiting go as one batch. They then pass through the pipelines and the ledger together
too, and each step costs about half as much when it repeats at once.
"""

import asyncio
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.runtime.analyser import Analyser
from focuscrawl.runtime.analyst import Brief, Result, Task
from focuscrawl.runtime.cores import Cores

_BATCHES_IN_HAND = 3  # being downloaded, analysed and stored
_LARGEST_BATCH = 16
_BATCH_BYTES = 400_000


class _Order(NamedTuple):
    task: Task
    future: asyncio.Future[Result]


class Analysers:
    """Only for use on the event loop."""

    def __init__(self, brief: Brief, processes: int | None, concurrency: int) -> None:
        """With no processes, a thread does the work. With None, they are added as needed."""
        self.brief = brief  # when it changes, each process is replaced before its next page
        self._processes = processes
        self.concurrency = concurrency
        self._cores = Cores() if processes is None else None
        self._orders: SimpleQueue[_Order | None] = SimpleQueue()
        self._crew: dict[Analyser, threading.Thread] = {}
        self._aborted = False

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        for _ in range(self._processes or 1):
            self._add()

    def _add(self) -> None:
        analyser = Analyser(inline=self._processes == 0)
        thread = threading.Thread(target=self._feed, args=[analyser], name="analyser", daemon=True)
        self._crew[analyser] = thread
        thread.start()

    async def analyse(self, task: Task) -> Result:
        if self._aborted:
            raise TroubleError(Kind.POSTPONED, "the crawl is stopping")
        order = _Order(task, self._loop.create_future())
        self._orders.put(order)
        return await order.future

    def abort(self) -> None:
        self._aborted = True
        for analyser in self._crew:
            analyser.abort()

    def close(self) -> None:
        self.abort()
        self._orders.put(None)
        for thread in self._crew.values():
            thread.join()

    def _feed(self, analyser: Analyser) -> None:
        with suppress(Exception):  # the first real page will tell of any trouble
            analyser.run(self.brief, [Task(b"", "http://localhost/", "text/html")])
        while orders := self._take():
            began = time.monotonic()
            results: Sequence[Result] | Exception
            try:
                results = analyser.run(self.brief, [order.task for order in orders])
            except Exception as error:
                results = error
            with suppress(RuntimeError):  # the loop has closed, after a forced stop
                seconds = time.monotonic() - began
                self._loop.call_soon_threadsafe(self._deliver, orders, results, seconds)
        analyser.close()

    def _take(self) -> list[_Order]:
        """Wait for a batch. It is empty at the end."""
        most = min(self.concurrency // (len(self._crew) * _BATCHES_IN_HAND), _LARGEST_BATCH)
        orders, size = [], 0
        with suppress(Empty):
            order = self._orders.get()
            while order is not None:
                orders.append(order)
                size += len(order.task.body)
                if len(orders) >= most or size >= _BATCH_BYTES:
                    return orders
                order = self._orders.get_nowait()
            self._orders.put(None)  # for the other threads
        return orders

    def _deliver(
        self, orders: list[_Order], results: Sequence[Result] | Exception, seconds: float
    ) -> None:
        for place, (_, future) in enumerate(orders):
            if future.done():
                continue
            if isinstance(results, Exception):
                future.set_exception(results)
            else:
                future.set_result(results[place])
        if self._cores and not self._aborted and self._cores.want_another(len(self._crew), seconds):
            self._add()
