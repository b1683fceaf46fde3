"""Answers the requests of one tab: with its own page, with a download, or not at all."""

import asyncio
import logging
from contextlib import suppress

from playwright.async_api import Error, Page, Request, Route

from focuscrawl.core.urls.canonical import host_of, normalize
from focuscrawl.core.urls.domains import domain_of
from focuscrawl.core.urls.scope import MAX_REDIRECTS
from focuscrawl.fetch.browser.exchange import BrowserRequest, BrowserResponse, Download, may_read
from focuscrawl.fetch.browser.polls import PollDetector
from focuscrawl.fetch.errors import ErrorKind, FetchError

logger = logging.getLogger(__name__)

MOST_REQUESTS = 500
_DATA = ("xhr", "fetch")
_NO_STYLES = {"content-type": "text/css", "access-control-allow-origin": "*"}
_NOT_PASSED_ON = ("accept-encoding", "connection", "content-length", "cookie", "host", "user-agent")
_NOT_PASSED_BACK = (
    "content-disposition",
    "content-encoding",
    "content-length",
    "transfer-encoding",
)


class Interceptor:
    """Handles every request that Playwright routes to it, and notes what the page did not get."""

    def __init__(
        self, tab: Page, page: BrowserResponse, download: Download, styles: bool, timeout: float
    ) -> None:
        self._tab = tab
        self._page = page
        self._download = download
        self._kinds = ("script", *_DATA, *("stylesheet",) * styles)
        self._is_loaded = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._timeout = timeout
        self._polls = PollDetector(timeout)
        self._deferred: list[Route] = []
        self.requests = 0
        self.cut: str | None = None
        self.missed: str | None = None  # a request that came to nothing, which may not matter
        self.moved_to: str | None = None  # where the page has tried to go
        self.error: FetchError | None = None  # that another try may well not have

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def take(self, route: Route) -> None:
        task = asyncio.create_task(self._answer(route))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def begin_step(self, expects_change: bool = False) -> None:
        """Reset poll detection, and answer the polls that were deferred."""
        self._polls = PollDetector(self._timeout, expects_change)
        routes, self._deferred = self._deferred, []
        for route in routes:
            self.take(route)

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
            elif self._is_poll(request):
                self._deferred.append(route)  # a refusal might put an error in the content's place
            elif response := await self._subresource(request):
                await _fulfil(route, response)
            elif request.resource_type == "stylesheet":  # an app may wait for it to load
                await _fulfil(route, BrowserResponse(request.url, 200, _NO_STYLES, b""))
            else:
                await route.abort()

    def _is_poll(self, request: Request) -> bool:
        if self._polls.is_idle(request.url, request.post_data_buffer):
            return True
        if is_endless := self._polls.is_endless(request.url):
            self.cut = f"it kept asking for {_brief(request.url)} for longer than --timeout"
        return is_endless

    def _navigation(self, request: Request) -> BrowserResponse:
        """Answer the first navigation with the page, and others with 204, which changes nothing."""
        if request.frame == self._tab.main_frame:
            if not self._is_loaded:
                self._is_loaded = True
                return self._page
            if request.method == "GET":
                self.moved_to = self.moved_to or normalize(request.url)
        return BrowserResponse(request.url, 204, {}, b"")

    async def _subresource(self, request: Request) -> BrowserResponse | None:
        url, kind = normalize(request.url), request.resource_type
        if url is None or kind not in self._kinds or request.method not in ("GET", "POST"):
            return None
        headers = {name: it for name, it in request.headers.items() if name not in _NOT_PASSED_ON}
        wanted = BrowserRequest(
            url, request.method, headers, request.post_data_buffer or b"", kind not in _DATA
        )
        try:
            response = await self._followed(wanted)
        except FetchError as error:
            logger.info("The browser got no %s: %s", _brief(url), error.reason)
            if error.kind is ErrorKind.POSTPONED or (
                error.kind is not ErrorKind.REFUSED and self._is_needed(wanted)
            ):
                self.error = self.error or error
            self._miss(request, str(error))
            response = None
        self._polls.note(request.url, request.post_data_buffer, response.body if response else b"")
        if response is None:
            return None
        is_readable = wanted.is_static or may_read(self._page.url, response)
        if response.status >= 400:
            self._miss(request, f"HTTP {response.status}")
        elif not is_readable:
            self._miss(request, "its host does not let this page read it")
        return response if is_readable else None

    def _is_needed(self, wanted: BrowserRequest) -> bool:
        """Say whether it goes to the page's host, or for data to one such as api.example.org."""
        host, own = host_of(wanted.url), host_of(self._page.url)
        return host == own or (not wanted.is_static and domain_of(host) == domain_of(own))

    def _miss(self, request: Request, reason: str) -> None:
        is_own = domain_of(host_of(request.url)) == domain_of(host_of(self._page.url))
        if request.resource_type != "stylesheet" and (is_own or not self.missed):
            self.missed = f"the browser got no {_brief(request.url)}: {reason}"

    async def _followed(self, wanted: BrowserRequest) -> BrowserResponse | None:
        """Download and follow redirects here, since the browser would follow them unintercepted."""
        for _ in range(MAX_REDIRECTS):
            if self.requests >= MOST_REQUESTS:
                break
            self.requests += 1
            jar = await self._tab.context.cookies(wanted.url)
            cookies = [f"{it['name']}={it['value']}" for it in jar]
            headers = wanted.headers | ({"cookie": "; ".join(cookies)} if cookies else {})
            response = await self._download(wanted._replace(headers=headers))
            if response.moved_to is None:
                return response if not 300 <= response.status < 400 else None
            if host_of(response.moved_to) != host_of(wanted.url):
                wanted = wanted._replace(headers={"accept": wanted.headers.get("accept", "*/*")})
            if response.status not in (307, 308):
                wanted = wanted._replace(method="GET", body=b"")
            wanted = wanted._replace(url=response.moved_to)
        return None


def _brief(url: str) -> str:
    """Leave out the query, which can hold a token."""
    return (normalize(url) or "").partition("?")[0][:200]


async def _fulfil(route: Route, response: BrowserResponse) -> None:
    headers = {name: it for name, it in response.headers.items() if name not in _NOT_PASSED_BACK}
    if host_of(response.url) != host_of(route.request.url):  # after a redirect
        headers.pop("set-cookie", None)
    await route.fulfill(status=response.status, headers=headers, body=response.body)
