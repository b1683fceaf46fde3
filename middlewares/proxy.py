"""Picks a request's proxy from the environment. Scrapy's own middleware then handles the login."""

from typing import Self
from urllib.request import proxy_bypass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.runtime.crawl import Crawl


class ProxyMiddleware:
    """Scrapy alone ignores all_proxy, and would speak TLS to an https_proxy with no scheme."""

    def __init__(self, proxies: dict[str, str]) -> None:
        self._proxies = proxies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        proxies = Crawl.of(crawler).proxies
        if not proxies or not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls(proxies)

    def process_request(self, request: Request) -> None:
        if "proxy" not in request.meta:
            url = urlparse_cached(request)
            direct = proxy_bypass(url.netloc) or proxy_bypass(url.hostname or "")
            request.meta["proxy"] = None if direct else self._proxies.get(url.scheme)
