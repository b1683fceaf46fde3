"""Adds a site file's headers and cookies to the requests for that site, and to no others."""

import os
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from focuscrawl.errors import CrawlError
from focuscrawl.net.cookies import merged_cookies
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.errands import ON_BEHALF_OF
from focuscrawl.sites.lookup import Sites


class SiteMiddleware:
    """It comes after Scrapy's cookie middleware, which replaces any Cookie header.

    A redirect is a new request from the frontier, so nothing is carried to another host.
    """

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def process_request(self, request: Request) -> None:
        sites = self._crawl.plan.sites
        if page := request.meta.get(ON_BEHALF_OF):  # a stranger's script must not use our login
            sites = Sites(sites.covering(page))
        try:
            headers = sites.headers(request.url, os.environ)
        except CrawlError as error:  # a site was added while the crawl ran
            self._crawl.fail(error)
            raise TroubleError(Kind.POSTPONED, "the crawl is stopping") from None
        for name, value in headers.items():
            if name.lower() == "cookie":
                received = (request.headers.get(name) or b"").decode(errors="replace")
                value = merged_cookies(value, received)
            request.headers[name] = value
