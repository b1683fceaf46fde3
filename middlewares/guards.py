"""Refuses what cannot be read: other schemes at once, and other types at their headers."""

import re
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from focuscrawl.links.lanes import ATTACHMENTS
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.mediatypes import is_readable
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.trips import Trip, trip_of

_DATA = re.compile(r"(?:application|text)/[^;]*(?:json|javascript|xml)\b")


class GuardMiddleware:
    """Sizes are the download handler's to enforce, and after it the decompression's."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        guard = cls(Crawl.of(crawler))
        crawler.signals.connect(guard.headers_received, signals.headers_received)
        return guard

    def process_request(self, request: Request) -> None:
        if not request.url.startswith(("http://", "https://")):
            raise IgnoreRequest("not an http or https URL")

    def headers_received(self, headers: Headers, request: Request) -> None:
        trip = _page_trip(request)
        is_page = trip and request.meta.get("download_status") == 200
        if trip and is_page and (why := self._wrong_type(request.url, headers)):
            trip.trouble = TroubleError(Kind.REFUSED, why)
            raise StopDownload

    def process_response(self, request: Request, response: Response) -> Response:
        is_page = _page_trip(request) and 200 <= response.status < 300
        if is_page and (why := self._wrong_type(request.url, response.headers)):
            raise IgnoreRequest(why)
        return response

    def _wrong_type(self, url: str, headers: Headers) -> str | None:
        kind, plan = (
            (headers.get("Content-Type") or b"").decode("latin-1").lower(),
            self._crawl.plan,
        )
        if is_readable(kind):
            return None
        if _DATA.search(kind) and (plan.options.geo == "yes" or plan.sites.covering(url)):
            return None
        return f"type {kind.partition(';')[0].strip()}, not a page"


def _page_trip(request: Request) -> Trip | None:
    """Any type will do for robots.txt, an attachment, the browser and a user's own callback."""
    trip = trip_of(request)
    if trip is None or trip.lease.is_robots or (trip.wish and trip.wish.callback):
        return None
    return None if trip.lease.lane == ATTACHMENTS or trip.lease.is_borrowed else trip
