"""Resolves each request's host through the crawl's DNS cache, and applies `--networks`."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError
from scrapy.utils.httpobj import urlparse_cached

from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.scheduler.fetches import fetch_of
from focuscrawl.scheduler.run import CrawlRun


class DnsMiddleware:
    """Refuses a host with no allowed address. The download handler checks again as it connects."""

    def __init__(self, addresses: AddressBook) -> None:
        self._addresses = addresses

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlRun.of(crawler).addresses)

    async def process_request(self, request: Request) -> None:
        host = (urlparse_cached(request).hostname or "").removesuffix(".")
        if request.meta.get("proxy"):
            await self._addresses.check_proxied(host)
            return
        try:
            addresses = await self._addresses.allowed(host)
        except FetchError as error:
            if error.kind is ErrorKind.UNREACHABLE:  # as errbacks and the retry middleware know it
                raise CannotResolveHostError(str(error)) from error
            raise
        if fetch := fetch_of(request):
            fetch.address = min(addresses, key=lambda address: address.packed)
