"""Refuses what cannot be read: other schemes at once, and other types at their headers."""

import re
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.extract.mediatypes import is_readable
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.items.headers import header
from focuscrawl.scheduler.fetches import fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState

_DATA = re.compile(r"(?:application|text)/[^;]*(?:json|javascript|xml)\b")


class GuardMiddleware:
    """Refuses schemes and media types that give no page. The download handler limits sizes."""

    def __init__(self, state: CrawlState) -> None:
        self._state = state

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        guard = cls(CrawlRun.of(crawler).state)
        crawler.signals.connect(guard.headers_received, signals.headers_received)
        return guard

    def process_request(self, request: Request) -> None:
        if not request.url.startswith(("http://", "https://")):
            raise IgnoreRequest(Reason(Code.BAD_SCHEME))

    def headers_received(self, headers: Headers, request: Request) -> None:
        if request.meta.get("download_status") == 200 and (why := self._refusal(request, headers)):
            raise StopDownload from FetchError(ErrorKind.REFUSED, why)

    def process_response(self, request: Request, response: Response) -> Response:
        if 200 <= response.status < 300 and (why := self._refusal(request, response.headers)):
            raise IgnoreRequest(why)
        return response

    def _refusal(self, request: Request, headers: Headers) -> Reason | None:
        fetch, kind = fetch_of(request), header(headers, "Content-Type").lower()
        if fetch is None or not fetch.expects_page or is_readable(kind):
            return None
        config = self._state.config
        if _DATA.search(kind) and (config.options.geo or config.sites.covering(request.url)):
            return None
        return Reason(Code.WRONG_TYPE, kind.partition(";")[0].strip())
