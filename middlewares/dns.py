"""Resolves each request's host through the crawl's DNS cache, and applies `--networks`."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.trips import trip_of


class DnsMiddleware:
    """The download handler asks the same cache, and checks the address again as it connects."""

    def __init__(self, crawl: Crawl) -> None:
        self._addresses = crawl.addresses

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    async def process_request(self, request: Request) -> None:
        host = (urlparse_cached(request).hostname or "").removesuffix(".")
        if request.meta.get("proxy"):
            await self._addresses.check_proxied(host)
            return
        addresses = await self._addresses.allowed(host)
        if trip := trip_of(request):
            trip.address = min(addresses, key=lambda address: address.packed)
