"""Refuses what is not a web page: other schemes at once, and other types at their headers."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.runtime.trips import Trip, trip_of

PAGE_TYPES = ("text/html", "application/xhtml+xml")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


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
        if _page_trip(request) and 200 <= response.status < 300:
            if why := _wrong_type(response.headers):
                raise IgnoreRequest(why)
            head = response.body[:1024]
            if head.count(0) > 2 and not head.startswith(_UTF16_MARKS) and b"<" not in head[:8]:
                raise IgnoreRequest("binary data, not a page")
        return response


def _page_trip(request: Request) -> Trip | None:
    """robots.txt comes in any type, and a user's own callback may want any."""
    trip = trip_of(request)
    if trip is None or trip.lease.is_robots or (trip.wish and trip.wish.callback):
        return None
    return trip


def _wrong_type(headers: Headers) -> str | None:
    kind = (headers.get("Content-Type") or b"").decode("latin-1").lower()
    if "/" not in kind or any(wanted in kind for wanted in PAGE_TYPES):
        return None
    return f"type {kind.partition(';')[0].strip()}, not a page"
