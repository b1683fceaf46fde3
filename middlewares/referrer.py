"""Tells a server which page led to a request, since many give their files only to their own."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.spidermiddlewares.referer import RefererMiddleware, ReferrerPolicy

from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.scheduler.fetches import META_KEY


class ReferrerMiddleware:
    """Sets `Referer` from the lease. Scrapy's own middleware sees only what a spider yields."""

    def __init__(self, policy: ReferrerPolicy | None) -> None:
        self._policy = policy

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        if not settings.getbool("REFERER_ENABLED"):
            raise NotConfigured
        is_stated = bool(settings.getpriority("REFERRER_POLICY"))
        return cls(RefererMiddleware(settings).default_policy() if is_stated else None)

    def process_request(self, request: Request) -> None:
        fetch = request.meta.get(META_KEY)
        # A stored request has been through Scrapy's middleware, which may have chosen to send none.
        if fetch is None or fetch.lease.request or not (page := fetch.lease.referrer):
            return
        choose = self._policy.referrer if self._policy else as_browsers_send
        if value := choose(page, request.url):
            request.headers.setdefault("Referer", value)


def as_browsers_send(page: str, target: str) -> str | None:
    """Apply strict-origin-when-cross-origin. Scrapy's class for it parses each URL five times."""
    home = f"{origin_of(page)}/"
    if target.startswith(home):
        return page.partition("#")[0]
    return None if page.startswith("https:") and not target.startswith("https:") else home
