"""Answers the requests of one tab: with its own page, with a download, or not at all."""

import asyncio
import logging
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from focuscrawl.browser.exchange import Ask, Fetch, Reply, may_read
from focuscrawl.browser.polls import Polls
from focuscrawl.links.domains import domain_of
from focuscrawl.links.scope import MAX_REDIRECTS
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.urls import host_of, normalize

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


class Traffic:
    def __init__(self, tab: Page, page: Reply, fetch: Fetch, styles: bool, timeout: float) -> None:
        self._tab = tab
        self._context: BrowserContext = tab.context
        self._page = page
        self._fetch = fetch
        self._kinds = ("script", *_DATA, *("stylesheet",) * styles)
        self._is_loaded = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._timeout = timeout
        self._polls = Polls(timeout)
        self._put_off: list[Route] = []
        self.requests = 0
        self.cut: str | None = None
        self.missed: str | None = None  # a request that came to nothing, which may not matter
        self.moved_to: str | None = None  # where the page has tried to go
        self.trouble: TroubleError | None = None  # that another try may well not have

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def take(self, route: Route) -> None:
        task = asyncio.create_task(self._answer(route))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def begin_step(self, expects_news: bool = False) -> None:
        """The page may poll again."""
        self._polls = Polls(self._timeout, expects_news)
        routes, self._put_off = self._put_off, []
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
                self._put_off.append(route)  # a refusal might put an error in the content's place
            elif reply := await self._download(request):
                await _fulfil(route, reply)
            elif request.resource_type == "stylesheet":  # an app may wait for it to load
                await _fulfil(route, Reply(request.url, 200, _NO_STYLES, b""))
            else:
                await route.abort()

    def _is_poll(self, request: Request) -> bool:
        if self._polls.is_idle(request.url, request.post_data_buffer):
            return True
        if is_endless := self._polls.is_endless(request.url):
            self.cut = f"it kept asking for {_brief(request.url)} for longer than --timeout"
        return is_endless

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
            logger.info("The browser got no %s: %s", _brief(url), trouble.reason)
            if trouble.kind is Kind.POSTPONED or (
                trouble.kind is not Kind.REFUSED and self._is_needed(ask)
            ):
                self.trouble = self.trouble or trouble
            self._miss(request, trouble.reason)
            reply = None
        self._polls.note(request.url, request.post_data_buffer, reply.body if reply else b"")
        if reply is None:
            return None
        if reply.status >= 400:
            self._miss(request, f"HTTP {reply.status}")
        elif not (ask.is_static or may_read(self._page.url, reply)):
            self._miss(request, "its host does not let this page read it")
        return reply if ask.is_static or may_read(self._page.url, reply) else None

    def _is_needed(self, ask: Ask) -> bool:
        """An app's data often comes from a sister host, such as api.example.org."""
        host, own = host_of(ask.url), host_of(self._page.url)
        return host == own or (not ask.is_static and domain_of(host) == domain_of(own))

    def _miss(self, request: Request, reason: str) -> None:
        is_own = domain_of(host_of(request.url)) == domain_of(host_of(self._page.url))
        if request.resource_type != "stylesheet" and (is_own or not self.missed):
            self.missed = f"the browser got no {_brief(request.url)}: {reason}"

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


def _brief(url: str) -> str:
    """A query can hold a token."""
    return (normalize(url) or "").partition("?")[0][:200]


async def _fulfil(route: Route, reply: Reply) -> None:
    headers = {name: it for name, it in reply.headers.items() if name not in _NOT_PASSED_BACK}
    if host_of(reply.url) != host_of(route.request.url):  # after a redirect
        headers.pop("set-cookie", None)
    await route.fulfill(status=reply.status, headers=headers, body=reply.body)
