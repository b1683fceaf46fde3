"""The duplicate filter, with the interface of Scrapy's and scrapy-redis's."""

from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.request import RequestFingerprinter

from focuscrawl.core.urls.canonical import normalize
from focuscrawl.core.urls.identity import with_fingerprint
from focuscrawl.scheduler.fetches import PARENT, Fetch


def identity_of(request: Request, crawler: Crawler) -> str | None:
    """Return the URL of a plain GET, else the URL with its fingerprint. None if it is no http URL.

    A project's own fingerprinter may tell any two requests apart, so it has a say in all.
    """
    url, fingerprinter = normalize(request.url), crawler.request_fingerprinter
    is_plain = request.method == "GET" and not request.body
    if url is None or (is_plain and type(fingerprinter) is RequestFingerprinter):
        return url
    return with_fingerprint(url, request.method, fingerprinter.fingerprint(request))


class FrontierDupeFilter(BaseDupeFilter):
    """Drops the requests that one callback repeats. The frontier drops all other duplicates.

    It does so in the very step that queues a request. A filter that first marked the request as
    seen, as scrapy-redis's does, would lose it to a kill between the two.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def from_spider(cls, spider: Spider) -> Self:
        return cls(spider.crawler)

    def request_seen(self, request: Request) -> bool:
        parent = request.meta.get(PARENT)
        if not isinstance(parent, Fetch) or not (identity := identity_of(request, self._crawler)):
            return False
        parent.children[identity] += 1
        return parent.children[identity] > 1

    def log(self, request: Request, spider: Spider) -> None:
        self._crawler.stats.inc_value("dupefilter/filtered")
