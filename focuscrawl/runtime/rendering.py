"""Decides which downloads go through the browser, and turns each into the page that it shows."""

import asyncio
import logging
import os
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.browser.exchange import Reply
from focuscrawl.config.chromium import find_chromium
from focuscrawl.errors import CrawlError
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.net.cookies import cookies_in
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.model import Page
from focuscrawl.pages.routes import route_of
from focuscrawl.runtime.errands import Errands, reply_of
from focuscrawl.runtime.trips import Trip
from focuscrawl.store.warc import RENDERED

if TYPE_CHECKING:
    from focuscrawl.browser.chromium import Chromium
    from focuscrawl.browser.tab import Rendered
    from focuscrawl.runtime.crawl import Crawl

logger = logging.getLogger(__name__)

_HTML = "text/html; charset=utf-8"
_LITTLE = 200  # bytes of text
_MOST_WARNINGS = 5  # the log has the others
# A shell stays the same while its content changes, so a recrawl must not ask by these.
_STALE_HEADERS = ("ETag", "Last-Modified", "Content-Length")


class Shown(NamedTuple):
    response: Response  # with the browser's document as its body
    moved_to: str | None
    cut: str | None
    missed: str | None  # a request that came to nothing


class Renderer:
    def __init__(self, crawler: Crawler, crawl: "Crawl") -> None:
        self._crawler = crawler
        self._crawl = crawl
        self._errands = Errands(crawler, crawl)
        self._chromium: Chromium | None = None
        self._tasks: set[asyncio.Task[Rendered]] = set()
        self._is_missing = False
        self._warnings = 0

    def wants(self, page: Page, has_records: bool) -> bool:
        """`page` is what the download shows without a browser."""
        mode, site = self._crawl.options.render, self._crawl.plan.sites.rendering(page.url)
        if page.kind != "html" or mode == "never" or page.obstacle == "challenge":
            return False
        if site is not None or mode == "always":
            return site is None or bool(site.render)
        is_shell = route_of(page.url) or (page.shell and not has_records)
        if not is_shell or page.moved_to or self._is_missing:
            return False
        try:
            find_chromium(self._crawl.options.browser)
        except CrawlError as error:
            self._do_without(page.url, error)
        return not self._is_missing

    def _do_without(self, url: str, error: CrawlError) -> None:
        if not self._is_missing:
            logger.warning("Pages such as %s are empty until a browser runs them; %s", url, error)
        self._is_missing = True

    async def show(self, trip: Trip, response: Response, encoding: str) -> Shown | None:
        """Raises TroubleError if the page deserves another try.

        A browser that does not start gives None, or CrawlError if the user has asked for one.
        """
        try:
            return await self._show(trip, response, encoding)
        except CrawlError as error:
            options, url = self._crawl.options, trip.lease.url
            if (
                options.render == "always"
                or options.browser
                or self._crawl.plan.sites.rendering(url)
            ):
                raise
            self._do_without(url, error)
            return None

    async def _show(self, trip: Trip, response: Response, encoding: str) -> Shown:
        stopping = TroubleError(Kind.POSTPONED, "the crawl is stopping")
        if self._crawl.stopping:
            raise stopping
        reply = reply_of(response)
        reply.headers["content-type"] = f"text/html; charset={encoding}"
        task = asyncio.create_task(self._render(trip, reply))
        self._tasks.add(task)
        await asyncio.wait([task])
        self._tasks.discard(task)
        if task.cancelled():
            raise stopping
        html, moved_to, trouble, cut, missed = task.result()
        if trouble and trouble.kind is Kind.POSTPONED:
            raise trouble
        if trouble:
            cut = f"a request of its scripts failed: {trouble.reason}"
            # A part of a page must not take the place of the whole one, and of its records.
            if trip.lease.attempts < self._crawl.options.retries or trip.lease.lane == RECRAWL:
                raise TroubleError(Kind.ERROR, cut)
        # The mark outranks any charset that the page or a site file states.
        body = BOM_UTF8 + html.encode(errors="replace")
        if len(body) > self._crawl.options.max_size:
            raise TroubleError(Kind.REFUSED, "larger than --max-size in the browser")
        headers = response.headers.copy()
        for name in _STALE_HEADERS:
            headers.pop(name, None)
        headers.update({"Content-Type": _HTML, RENDERED: "chromium"})
        return Shown(response.replace(body=body, headers=headers), moved_to, cut, missed)

    def finished(self, page: Page, shown: Shown, has_records: bool) -> Page:
        """Add to the browser's page where it leads, and why a part of it may be missing."""
        is_empty = not has_records and (page.shell or len(page.text.encode()) < _LITTLE)
        if self._crawl.plan.sites.expects_records(page.url):
            is_empty = not has_records
        cut = page.cut or shown.cut or (shown.missed if is_empty else None)
        moved_to = page.moved_to or (shown.moved_to if page.shell or not page.text else None)
        if cut and not moved_to and self._warnings < _MOST_WARNINGS:
            self._warnings += 1
            logger.warning("%s may be incomplete: %s", page.url, cut)
        return replace(page, moved_to=moved_to, cut=cut)

    async def _render(self, trip: Trip, reply: Reply) -> "Rendered":
        options = self._crawl.options
        if self._chromium is None:
            program = find_chromium(options.browser)
            from focuscrawl.browser.chromium import Chromium

            self._chromium = Chromium(program, options.browser_memory)
        from playwright.async_api import Error

        from focuscrawl.browser.tab import render

        site = self._crawl.plan.sites.rendering(reply.url)
        assert trip.request is not None
        agent, sent = (trip.request.headers.get(name) or b"" for name in ("User-Agent", "Cookie"))
        stated = cookies_in(self._crawl.plan.sites.cookies(reply.url, os.environ))
        try:
            async with self._chromium.context(agent.decode(errors="replace")) as context:
                for name, value in cookies_in(sent.decode(errors="replace")).items():
                    # A site file's cookie is added outside the browser, where no script sees it.
                    if not name or stated.get(name) == value:
                        continue
                    cookie = {"name": name, "value": value, "httpOnly": name in stated}
                    cookie["url"] = f"{trip.lease.origin}/"
                    with suppress(Error):  # one that Chromium would not have taken either
                        await context.add_cookies([cookie])  # type: ignore[list-item]
                fetch = partial(self._errands.fetch, trip)
                return await render(
                    context, reply, site.actions if site else (), fetch, options.timeout
                )
        except Error as error:
            why = error.message.partition("\n")[0]
            raise TroubleError(Kind.ERROR, f"the browser failed: {why}") from None

    def abort(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def close(self) -> None:
        if self._chromium is not None:
            await self._chromium.close()
