"""Answers the requests of one tab: with its own page, with a download, or not at all."""

import asyncio
import logging
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from focuscrawl.browser.exchange import Ask, Fetch, Reply, may_read
from focuscrawl.links.scope import MAX_REDIRECTS
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.urls import host_of, normalize

logger = logging.getLogger(__name__)

MOST_REQUESTS = 500
_DATA = ("xhr", "fetch")
_NOT_PASSED_ON = ("accept-encoding", "connection", "content-length", "cookie", "host", "user-agent")
_NOT_PASSED_BACK = (
    "content-disposition",
    "content-encoding",
    "content-length",
    "transfer-encoding",
)


class Traffic:
    def __init__(self, tab: Page, page: Reply, fetch: Fetch, styles: bool) -> None:
        self._tab = tab
        self._context: BrowserContext = tab.context
        self._page = page
        self._fetch = fetch
        self._kinds = ("script", *_DATA, *("stylesheet",) * styles)
        self._is_loaded = False
        self._tasks: set[asyncio.Task[None]] = set()
        self.requests = 0
        self.moved_to: str | None = None  # where the page has tried to go
        self.trouble: TroubleError | None = None  # that another try may well not have

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def take(self, route: Route) -> None:
        task = asyncio.create_task(self._answer(route))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        self.requests = max(self.requests, MOST_REQUESTS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _answer(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # the tab has closed, or has dropped the request
            if request.is_navigation_request():
                await _fulfil(route, self._navigation(request))
            elif reply := await self._download(request):
                await _fulfil(route, reply)
            else:
                await route.abort()

    def _navigation(self, request: Request) -> Reply:
        """The page itself, once. A 204 leaves a tab or a frame as it is."""
        if request.frame == self._tab.main_frame:
            if not self._is_loaded:
                self._is_loaded = True
                return self._page
            self.moved_to = self.moved_to or (
                normalize(request.url) if request.method == "GET" else None
            )
        return Reply(request.url, 204, {}, b"")

    async def _download(self, request: Request) -> Reply | None:
        url, kind = normalize(request.url), request.resource_type
        if url is None or kind not in self._kinds or request.method not in ("GET", "POST"):
            return None
        headers = {name: it for name, it in request.headers.items() if name not in _NOT_PASSED_ON}
        ask = Ask(url, request.method, headers, request.post_data_buffer or b"", kind not in _DATA)
        try:
            reply = await self._followed(ask)
        except TroubleError as trouble:
            logger.info("The browser got no %s: %s", url, trouble.reason)
            is_own = host_of(url) == host_of(self._page.url) and trouble.kind is not Kind.REFUSED
            if is_own or trouble.kind is Kind.POSTPONED:
                self.trouble = self.trouble or trouble
            return None
        return reply if reply and (ask.is_static or may_read(self._page.url, reply)) else None

    async def _followed(self, ask: Ask) -> Reply | None:
        """The browser would follow a redirect by itself, past the interception."""
        for _ in range(MAX_REDIRECTS):
            if self.requests >= MOST_REQUESTS:
                break
            self.requests += 1
            cookies = [f"{it['name']}={it['value']}" for it in await self._context.cookies(ask.url)]
            headers = ask.headers | ({"cookie": "; ".join(cookies)} if cookies else {})
            reply = await self._fetch(ask._replace(headers=headers))
            if reply.moved_to is None:
                return reply if not 300 <= reply.status < 400 else None
            if host_of(reply.moved_to) != host_of(ask.url):
                ask = ask._replace(headers={"accept": ask.headers.get("accept", "*/*")})
            if reply.status not in (307, 308):
                ask = ask._replace(method="GET", body=b"")
            ask = ask._replace(url=reply.moved_to)
        return None


async def _fulfil(route: Route, reply: Reply) -> None:
    headers = {name: it for name, it in reply.headers.items() if name not in _NOT_PASSED_BACK}
    if host_of(reply.url) != host_of(route.request.url):  # after a redirect
        headers.pop("set-cookie", None)
    await route.fulfill(status=reply.status, headers=headers, body=reply.body)
