"""Refuses what cannot be read: other schemes at once, and other types at their headers."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from focuscrawl.links.lanes import ATTACHMENTS
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.mediatypes import is_readable
from focuscrawl.runtime.trips import Trip, trip_of


class GuardMiddleware:
    """Sizes are the download handler's to enforce, and after it the decompression's."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        guard = cls()
        crawler.signals.connect(guard.headers_received, signals.headers_received)
        return guard

    def process_request(self, request: Request) -> None:
        if not request.url.startswith(("http://", "https://")):
            raise IgnoreRequest("not an http or https URL")

    def headers_received(self, headers: Headers, request: Request) -> None:
        trip = _page_trip(request)
        if trip and request.meta.get("download_status") == 200 and (why := _wrong_type(headers)):
            trip.trouble = TroubleError(Kind.REFUSED, why)
            raise StopDownload

    def process_response(self, request: Request, response: Response) -> Response:
        is_page = _page_trip(request) and 200 <= response.status < 300
        if is_page and (why := _wrong_type(response.headers)):
            raise IgnoreRequest(why)
        return response


def _page_trip(request: Request) -> Trip | None:
    """robots.txt and attachments come in any type, and a user's own callback may want any."""
    trip = trip_of(request)
    if trip is None or trip.lease.is_robots or (trip.wish and trip.wish.callback):
        return None
    return None if trip.lease.lane == ATTACHMENTS else trip


def _wrong_type(headers: Headers) -> str | None:
    kind = (headers.get("Content-Type") or b"").decode("latin-1").lower()
    if is_readable(kind):
        return None
    return f"type {kind.partition(';')[0].strip()}, not a page"
