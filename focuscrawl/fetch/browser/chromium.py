"""One Chromium for a worker: started on first use, replaced when it dies, and kept small."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import psutil
from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.browser.features import DISABLE_FEATURES
from focuscrawl.fetch.errors import ErrorKind, FetchError

logger = logging.getLogger(__name__)

TABS = 3
PAGES_PER_PROCESS = 200
_WATCH_EVERY = 0.5
_CLOSING_TIME = 10.0
# The tab's requests are answered by the crawl. Any that is not, such as a WebSocket or a
# prefetch, finds no address: the rule covers numeric ones too.
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
    "--disable-gpu",
    DISABLE_FEATURES,
)


class Chromium:
    """Runs the browser process, and gives each page a context in it."""

    def __init__(self, program: str, memory: int) -> None:
        """A tab that holds more than `memory` bytes is killed."""
        self._program = program
        self._memory = memory
        self._tabs = asyncio.Semaphore(TABS)
        self._starting = asyncio.Lock()
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._process: psutil.Process | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._sandbox = not hasattr(os, "geteuid") or os.geteuid() != 0  # root cannot have one
        self._open = self._served = 0
        self._idle = asyncio.Event()

    @asynccontextmanager
    async def context(
        self, user_agent: str, cookies: Iterable[Any]
    ) -> AsyncIterator[BrowserContext]:
        """Open a blank profile, so that nothing passes from one page to the next."""
        async with self._tabs:
            browser = await self._running()
            self._open, self._served = self._open + 1, self._served + 1
            self._idle.clear()
            try:
                context = await browser.new_context(
                    user_agent=user_agent, service_workers="block", accept_downloads=False
                )
                try:
                    for cookie in cookies:
                        with suppress(Error):  # one that Chromium would not take from a site either
                            await context.add_cookies([cookie])
                    yield context
                finally:
                    await self._close_context(context)
            except Error as error:
                raise FetchError(
                    ErrorKind.ERROR, Reason(Code.BROWSER_FAILED, _why(error))
                ) from None
            finally:
                self._open -= 1
                if not self._open:
                    self._idle.set()

    async def _close_context(self, context: BrowserContext) -> None:
        try:
            await asyncio.wait_for(context.close(), _CLOSING_TIME)
        except TimeoutError:
            self._kill()
        except Error:  # the browser has gone, and is replaced for the next page
            pass

    async def _running(self) -> Browser:
        async with self._starting:
            if self._served >= PAGES_PER_PROCESS:
                await self._idle.wait()
                await self._stop()
            if self._browser is None or not self._browser.is_connected():
                await self._stop()
                try:
                    self._browser = await self._launch()
                except Error as error:
                    message = f"cannot start the browser {self._program}: {_why(error)}"
                    raise CrawlError(message) from None
            return self._browser

    async def _launch(self) -> Browser:
        self._driver = await async_playwright().start()
        while True:
            try:
                browser = await self._driver.chromium.launch(
                    executable_path=self._program,
                    args=_FLAGS,
                    chromium_sandbox=self._sandbox,
                    handle_sigint=False,
                    env=_environment(),
                )
                break
            except Error as error:
                if not (self._sandbox and "sandbox" in error.message.lower()):
                    raise
                logger.warning("This system gives Chromium no sandbox, so it runs without one")
                self._sandbox = False
        session = await browser.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        with suppress(psutil.Error):
            process = psutil.Process(next(it["id"] for it in processes if it["type"] == "browser"))
            if psutil.Process() in process.parents():  # in a container of its own, ids differ
                self._process = process
                self._watcher = asyncio.create_task(self._watch(process))
        return browser

    async def _watch(self, browser: psutil.Process) -> None:
        while browser.is_running():
            await asyncio.sleep(_WATCH_EVERY)
            if self._open:
                await asyncio.to_thread(self._enforce_memory, browser)

    def _enforce_memory(self, browser: psutil.Process) -> None:
        with suppress(psutil.Error):
            for process in (*browser.children(recursive=True), browser):
                with suppress(psutil.Error):
                    if process.memory_info().rss > self._memory:
                        logger.info("A process of the browser passed --browser-memory")
                        process.kill()

    def _kill(self) -> None:
        if self._process is not None:
            with suppress(psutil.Error):
                self._process.kill()

    async def _stop(self) -> None:
        if self._watcher is not None:
            self._watcher.cancel()
        with suppress(Exception):  # a driver that has died raises no class of its own
            if self._browser is not None:
                await asyncio.wait_for(self._browser.close(), _CLOSING_TIME)
        self._kill()
        with suppress(Exception):
            if self._driver is not None:
                await asyncio.wait_for(self._driver.stop(), _CLOSING_TIME)
        self._driver = self._browser = self._process = self._watcher = None
        self._served = 0

    async def close(self) -> None:
        async with self._starting:
            await self._stop()


def _why(error: Error) -> str:
    return error.message.partition("\n")[0]


def _environment() -> dict[str, str | float | bool]:
    """Return the few variables that the browser needs. Others may hold the crawl's secrets."""
    names = ("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")
    windows = ("SYSTEMROOT", "SYSTEMDRIVE", "TEMP", "TMP", "USERPROFILE", "LOCALAPPDATA")
    return {name: os.environ[name] for name in names + windows if name in os.environ}
