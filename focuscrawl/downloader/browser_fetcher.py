"""Fetches what a browser asks for, on each host's clock and through the crawl's middlewares."""

import asyncio
import time
from collections import OrderedDict
from typing import NamedTuple
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.http import Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.downloader.subresources import Download, Subresources
from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.browser.exchange import BrowserRequest, BrowserResponse, may_reach
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.items.headers import redirect_target
from focuscrawl.scheduler.fetches import Fetch, Fetches
from focuscrawl.scheduler.state import CrawlState

ON_BEHALF_OF = "focuscrawl_on_behalf_of"  # request meta: the URL of the page that asks
_CACHE_SIZE = 32 * 2**20
_CACHE_SECONDS = 600
_ENTRY_OVERHEAD = 2000  # bytes


class _Cached(NamedTuple):
    response: BrowserResponse
    until: float
    pages: set[str]  # a script may be a page's data, so a page's next visit asks for it anew


class BrowserFetcher:
    """Downloads the subresources of rendered pages, each under a lease from the frontier."""

    def __init__(
        self,
        state: CrawlState,
        fetches: Fetches,
        addresses: AddressBook | None,  # None behind a proxy, which resolves names itself
        download: Download,
    ) -> None:
        self._state = state
        self._addresses = addresses
        self._subresources = Subresources(fetches, download)
        # A site's pages share their scripts, and each request for one costs the host's delay.
        self._static: OrderedDict[tuple[str, str], _Cached] = OrderedDict()
        self._hosts: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def download(self, page: Fetch, wanted: BrowserRequest) -> BrowserResponse:
        """Raises FetchError, also for a status such as 503."""
        key = (page.lease.origin, wanted.url)  # it may have been fetched with that site's secrets
        async with self._hosts.setdefault(host_of(wanted.url), asyncio.Lock()):
            cached = self._static.pop(key, None) if wanted.is_static else None
            if cached and time.monotonic() < cached.until and page.lease.url not in cached.pages:
                cached.pages.add(page.lease.url)
                self._static[key] = cached
                return cached.response
            await self._check(page, wanted.url)
            response = browser_response(await self._fetch(page, wanted))
            if wanted.is_static and "no-store" not in response.headers.get("cache-control", ""):
                until = time.monotonic() + _CACHE_SECONDS
                self._static[key] = _Cached(response, until, {page.lease.url})
                self._trim_cache()
            return response

    def _trim_cache(self) -> None:
        size = sum(len(it.response.body) + _ENTRY_OVERHEAD for it in self._static.values())
        while size > _CACHE_SIZE:
            size -= len(self._static.popitem(last=False)[1].response.body) + _ENTRY_OVERHEAD

    async def _check(self, page: Fetch, url: str) -> None:
        if rule := self._state.config.denial(url):
            raise FetchError(ErrorKind.REFUSED, rule)
        if self._addresses and host_of(url) != host_of(page.lease.url):
            addresses = await self._addresses.allowed(host_of(url))
            if not all(may_reach(page.address, address) for address in addresses):
                raise FetchError(ErrorKind.REFUSED, Reason(Code.PUBLIC_TO_PRIVATE))

    async def _fetch(self, page: Fetch, wanted: BrowserRequest) -> Response:
        # The browser has its own cookies.
        meta = {"dont_merge_cookies": True, "verbatim_url": True, ON_BEHALF_OF: page.lease.url}
        request = Request(wanted.url, None, wanted.method, wanted.headers, wanted.body, meta=meta)
        return await self._subresources.fetch(request, wanted.url)


def browser_response(response: Response) -> BrowserResponse:
    headers = {}
    for name, values in response.headers.items():
        key = name.decode("latin-1").lower()
        headers[key] = (b"\n" if key == "set-cookie" else b", ").join(values).decode("latin-1")
    moved_to = redirect_target(response)
    return BrowserResponse(response.url, response.status, headers, response.body, moved_to)
