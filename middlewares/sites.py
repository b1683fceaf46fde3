"""Adds a site file's headers and cookies to the requests for that site, and to no others."""

import os
from collections.abc import Callable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from focuscrawl.downloader.browser_fetcher import ON_BEHALF_OF
from focuscrawl.errors import CrawlError
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.fetch.cookies import merged_cookies
from focuscrawl.fetch.errors import stopping_error
from focuscrawl.items.headers import header
from focuscrawl.scheduler.fetches import fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState


class SiteMiddleware:
    """Adds the site files' headers, after Scrapy's cookie middleware has replaced Cookie.

    The scheduler takes them off any copy of the request, so none is stored or sent to another host.
    """

    def __init__(self, state: CrawlState, fail: Callable[[CrawlError], None]) -> None:
        self._state = state
        self._fail = fail

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = CrawlRun.of(crawler)
        return cls(run.state, run.fail)

    def process_request(self, request: Request) -> None:
        sites = self._state.config.sites
        if page := request.meta.get(ON_BEHALF_OF):  # a stranger's script must not use our login
            sites = Sites(sites.covering(page))
        try:
            headers = sites.headers(request.url, os.environ)
        except CrawlError as error:  # a site was added while the crawl ran
            self._fail(error)
            raise stopping_error() from None
        for name, value in headers.items():
            if name.lower() == "cookie":
                value = merged_cookies(value, header(request.headers, name, "utf-8"))
            request.headers[name] = value
        if headers and (fetch := fetch_of(request)):
            fetch.sent_headers = dict(request.headers)
