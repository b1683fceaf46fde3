"""Runs work that a stop of the crawl cuts off."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from focuscrawl.fetch.errors import stopping_error
from focuscrawl.scheduler.state import CrawlState

T = TypeVar("T")


class Stoppable:
    """Gives each piece of work its own task, so that a stop cancels it and not its caller."""

    def __init__(self, state: CrawlState) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        state.on_abort.append(self._abort)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Raises FetchError if it is cut off."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        await asyncio.wait([task])
        self._tasks.discard(task)
        if task.cancelled():
            raise stopping_error()
        return task.result()

    def _abort(self) -> None:
        for task in self._tasks:
            task.cancel()
