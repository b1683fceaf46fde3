"""Runs one page's scripts and its site's actions, and returns what the page has become."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Locator, Page

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Action, Selector
from focuscrawl.fetch.browser.exchange import BrowserResponse, Download, Rendered
from focuscrawl.fetch.browser.interceptor import MOST_REQUESTS, Interceptor
from focuscrawl.fetch.errors import ErrorKind, FetchError

_TICK = 0.05
_QUIET = 0.3  # seconds with no request and no change, after which a page has settled
_QUIET_IF_UNCHANGED = 2.0  # a script may be waiting on a timer
_LONGEST_SETTLING = 5.0  # some pages never rest
_REQUESTS_PER_STEP = 100
_LONGEST_WAIT = 15.0
_BLANK = 200  # characters
_MEASURE = """() => {
    const text = document.body ? document.body.innerText : "";
    let sum = 0;
    for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) | 0;
    return [text.length, sum, document.getElementsByTagName("*").length];
}"""
# A list may scroll in a box of its own. Going up first makes a second scroll count as one.
_SCROLL = """async () => {
    const scrolls = box =>
        box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
    const boxes = [document.scrollingElement, ...[...document.all].filter(scrolls)];
    for (const box of boxes) box.scrollTop -= 50;
    await new Promise(done => setTimeout(done, 50));
    for (const box of boxes) box.scrollTop = box.scrollHeight;
    window.dispatchEvent(new Event("scroll"));
}"""
# A script's click reaches a button that a banner covers.
_CLICK = """([button]) => {
    if (!button || button.disabled) return false;
    button.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
    return true;
}"""
# The page is stored as UTF-8, but the queries of its links go out in the encoding that it came in.
# What its scripts write is in it now, so they are marked not to be evaluated for links.
_READ = """() => {
    for (const script of document.scripts) script.toggleAttribute("data-ran", true);
    if (document.characterSet != "UTF-8")
        for (const link of document.links)
            if (/\\?[^#]*[^\\0-\\x7f]/.test(link.getAttribute("href"))) link.href = link.href;
    return document.documentElement.outerHTML;
}"""


async def render(
    context: BrowserContext,
    page: BrowserResponse,
    actions: Sequence[Action],
    download: Download,
    timeout: float,
) -> Rendered:
    """Each step may take `timeout` seconds, besides the time that its requests take."""
    tab = await context.new_page()
    interceptor = Interceptor(tab, page, download, styles=bool(actions), timeout=timeout)
    try:
        await context.route("**/*", interceptor.take)
        return await _TabDriver(tab, interceptor, timeout).run(page.url, actions)
    finally:
        await interceptor.close()


class _TabDriver:
    """Loads a page and performs its actions, on a clock that leaves out the waits for hosts."""

    def __init__(self, tab: Page, interceptor: Interceptor, timeout: float) -> None:
        self._tab = tab
        self._interceptor = interceptor
        self._timeout = timeout
        self._clock = 0.0
        self._step_began = 0.0
        self._cut: str | None = None
        self._has_crashed = False
        tab.set_default_timeout(0)
        tab.on("crash", lambda _: setattr(self, "_has_crashed", True))
        tab.on("popup", _close)

    async def run(self, url: str, actions: Sequence[Action]) -> Rendered:
        work = asyncio.create_task(self._work(url, actions))
        try:
            while not work.done():
                began = time.monotonic()
                await asyncio.wait([work], timeout=_TICK)
                self._clock += 0.0 if self._interceptor.is_busy else time.monotonic() - began
                if self._has_crashed:
                    raise FetchError(ErrorKind.ERROR, Reason(Code.BROWSER_CRASHED))
                if self._clock - self._step_began > self._timeout:
                    raise FetchError(ErrorKind.ERROR, Reason(Code.SLOW_SCRIPTS, self._timeout))
            return work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _work(self, url: str, actions: Sequence[Action]) -> Rendered:
        await self._tab.goto(url, wait_until="commit")
        await self._settle(before=None)
        moved_to, self._interceptor.moved_to = self._interceptor.moved_to, None
        for action in actions:
            await (self._wait if action.kind == "wait" else self._repeat)(action)
        if self._interceptor.requests >= MOST_REQUESTS:
            self._cut = f"the browser made {MOST_REQUESTS} requests"
        html, seen = f"<!doctype html>{await self._tab.evaluate(_READ)}", self._interceptor
        return Rendered(
            html, moved_to, seen.error, self._cut or seen.cut, seen.missed, seen.moved_to
        )

    async def _settle(self, before: list[int] | None) -> bool:
        """Wait until the page rests, and return whether it differs from `before`."""
        self._step_began = quiet_since = self._clock
        last, requests = None, self._interceptor.requests
        while self._clock - self._step_began < min(_LONGEST_SETTLING, self._timeout / 2):
            now = await self._tab.evaluate(_MEASURE)
            if now != last or self._interceptor.is_busy:
                last, quiet_since = now, self._clock
            is_unchanged = now[0] < _BLANK if before is None else now == before
            if self._clock - quiet_since >= (_QUIET_IF_UNCHANGED if is_unchanged else _QUIET):
                break
            if self._interceptor.requests - requests > _REQUESTS_PER_STEP and before is not None:
                break
            await asyncio.sleep(2 * _TICK)
        self._step_began = self._clock
        return last != before

    async def _wait(self, action: Action) -> None:
        began = self._clock
        self._interceptor.begin_step(expects_change=True)
        while self._clock - began < (_LONGEST_WAIT if action.selector else action.seconds):
            self._step_began = self._clock
            if action.selector and await self._find(action.selector).count():
                break
            await asyncio.sleep(2 * _TICK)
        else:
            self._cut = "what it was to wait for never came" if action.selector else self._cut
        await self._settle(before=[])

    async def _repeat(self, action: Action) -> None:
        target = self._find(action.selector).filter(visible=True).first if action.selector else None
        for _ in range(action.times):
            before, missed = await self._tab.evaluate(_MEASURE), self._interceptor.missed
            self._interceptor.begin_step()
            if target is None:
                await self._tab.evaluate(_SCROLL)
            elif not await self._click(target):
                return
            has_changed = await self._settle(before)
            if not has_changed and self._interceptor.missed != missed:
                self._cut = self._interceptor.missed
            if not has_changed or self._interceptor.error:
                return
        if target is None or await target.count():
            self._cut = f"there may be more after {action.kind} {action.times}, the last allowed"

    async def _click(self, target: Locator) -> bool:
        if not await target.count():
            await self._settle(await self._tab.evaluate(_MEASURE))  # it may hide while it loads
        return bool(await target.evaluate_all(_CLICK))

    def _find(self, selector: Selector) -> Locator:
        return self._tab.locator(
            f"css={selector.css}" if selector.css else f"xpath={selector.xpath}"
        )


async def _close(popup: Page) -> None:
    with suppress(Error):
        await popup.close()
