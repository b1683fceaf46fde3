"""Picks a request's proxy. Scrapy's own middleware then handles the login."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.downloader.routes import NEXT_PROXY_IN, POOLED
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.errors import ErrorKind, FetchError, stopping_error
from focuscrawl.fetch.proxies import Proxy, goes_direct
from focuscrawl.fetch.proxy_pool import ProxyPool
from focuscrawl.scheduler.fetches import fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState

_PAUSE = 1.0  # while all proxies rest, or the whole queue would be leased in vain, over and over


class ProxyMiddleware:
    """Sets `meta["proxy"]`. Scrapy ignores all_proxy, and speaks TLS to a bare https_proxy."""

    def __init__(
        self,
        proxies: dict[str, tuple[Proxy, ...]],
        state: CrawlState,
        fail: Callable[[CrawlError], None],
    ) -> None:
        pools = {listed: ProxyPool(listed) for listed in proxies.values()}
        self._pools = {scheme: pools[listed] for scheme, listed in proxies.items()}
        self._state = state
        self._fail = fail
        self._goes_direct = lru_cache(maxsize=4096)(goes_direct)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = CrawlRun.of(crawler)
        is_enabled = run.state.options.proxy or crawler.settings.getbool("HTTPPROXY_ENABLED")
        if not run.proxies or not is_enabled:
            raise NotConfigured
        return cls(run.proxies, run.state, run.fail)

    async def process_request(self, request: Request) -> None:
        if "proxy" not in request.meta:
            scheme, site, *_ = urlparse_cached(request)
            pool = None if self._goes_direct(f"{scheme}://{site}/") else self._pools.get(scheme)
            if pool:
                proxy = await self._choose(pool)
                request.meta[POOLED] = pool, proxy
            request.meta["proxy"] = proxy.url if pool else None
            if fetch := fetch_of(request):
                fetch.sent_proxy = request.meta["proxy"]

    async def _choose(self, pool: ProxyPool) -> Proxy:
        try:
            proxy = pool.choose(self._state.config.benched, self._state.options.patience)
        except CrawlError as error:
            self._fail(CrawlError(f"{error}; the URLs stay queued"))
            raise stopping_error() from None
        if proxy is None:
            await asyncio.sleep(_PAUSE)
            raise FetchError(ErrorKind.POSTPONED, Reason(Code.PROXIES_REST), NEXT_PROXY_IN)
        return proxy
