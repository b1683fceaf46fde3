"""Runs the browser on a thread with an event loop of its own.

Playwright starts its driver as a subprocess, which Scrapy's selector loop cannot do on Windows.
"""

import asyncio
import sys
import threading
from collections.abc import Coroutine, Iterable, Sequence
from typing import Any, TypeVar

from focuscrawl.core.site import Action
from focuscrawl.fetch.browser.chromium import Chromium
from focuscrawl.fetch.browser.exchange import BrowserRequest, BrowserResponse, Download, Rendered
from focuscrawl.fetch.browser.tab import render

T = TypeVar("T")


class BrowserThread:
    """Renders pages for another event loop, on which their downloads still run."""

    def __init__(self, program: str, memory: int) -> None:
        self._chromium = Chromium(program, memory)
        if sys.platform == "win32":
            self._loop = asyncio.ProactorEventLoop()
        else:
            self._loop = asyncio.SelectorEventLoop()
        threading.Thread(target=self._run, name="browser", daemon=True).start()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_forever()

    async def render(
        self,
        user_agent: str,
        cookies: Iterable[Any],
        page: BrowserResponse,
        actions: Sequence[Action],
        download: Download,
        timeout: float,
    ) -> Rendered:
        home = asyncio.get_running_loop()

        async def at_home(request: BrowserRequest) -> BrowserResponse:
            return await download(request)

        async def in_a_tab() -> Rendered:
            async with self._chromium.context(user_agent, cookies) as context:
                return await render(
                    context, page, actions, lambda request: _on(home, at_home(request)), timeout
                )

        return await _on(self._loop, in_a_tab())

    async def close(self) -> None:
        await _on(self._loop, self._chromium.close())
        self._loop.call_soon_threadsafe(self._loop.stop)


async def _on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on another thread's loop. Cancelling the wait cancels the work."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
