"""Picks a request's proxy from the environment. Scrapy's own middleware then handles the login."""

from functools import lru_cache
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.net.proxies import goes_direct
from focuscrawl.runtime.crawl import Crawl


class ProxyMiddleware:
    """Scrapy alone ignores all_proxy, and would speak TLS to an https_proxy with no scheme."""

    def __init__(self, proxies: dict[str, str]) -> None:
        self._proxies = proxies
        self._goes_direct = lru_cache(maxsize=4096)(goes_direct)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        proxies = Crawl.of(crawler).proxies
        if not proxies or not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls(proxies)

    def process_request(self, request: Request) -> None:
        if "proxy" not in request.meta:
            scheme, site, *_ = urlparse_cached(request)
            is_direct = self._goes_direct(f"{scheme}://{site}/")
            request.meta["proxy"] = None if is_direct else self._proxies.get(scheme)
