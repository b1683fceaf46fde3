"""Tells the frontier how each download went, which sets the host's clock.

The waiting itself is the frontier's: it leases only what is about to be sent, so a slow host holds
no place that another could use.
"""

import time
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from focuscrawl.core.frontier import HORIZON
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.downloader.handler import ON_SENT
from focuscrawl.fetch.errors import ErrorKind, FetchError, status_error, stopping_error
from focuscrawl.fetch.networks import is_public
from focuscrawl.fetch.politeness import AddressCap, retry_after
from focuscrawl.items.failures import fetch_error_of
from focuscrawl.items.headers import header
from focuscrawl.scheduler.fetches import Fetch, Fetches, fetch_of
from focuscrawl.scheduler.run import CrawlRun
from focuscrawl.scheduler.state import CrawlState


class PolitenessMiddleware:
    """Caps the downloads per address, and releases each host as soon as its download ends."""

    def __init__(self, state: CrawlState, fetches: Fetches) -> None:
        self._state = state
        self._fetches = fetches
        self._addresses = AddressCap()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = CrawlRun.of(crawler)
        return cls(run.state, run.fetches)

    def process_request(self, request: Request) -> None:
        request.meta.pop(ON_SENT, None)
        request.meta.pop("download_latency", None)
        fetch = fetch_of(request)
        if fetch is None:
            return
        options, now = self._state.options, time.monotonic()
        if fetch.lease.is_robots:  # here, after any middleware that sends all to scrapy-playwright
            request.meta.pop("playwright", None)
        _note_headers(fetch, request)
        if self._state.stopping:
            raise stopping_error()
        if not self._fetches.may_send(fetch):
            raise FetchError(ErrorKind.POSTPONED, Reason(Code.LEASE_EXPIRED))
        if fetch.address is not None and is_public(fetch.address):
            cap = max(options.per_address, options.per_host)
            if wait := self._addresses.enter(fetch.address, cap, now):
                raise FetchError(ErrorKind.POSTPONED, Reason(Code.ADDRESS_BUSY), wait)
            fetch.on_release = partial(self._addresses.leave, fetch.address)
        if 0 < fetch.lease.gap <= HORIZON and options.per_host > 1:
            request.meta[ON_SENT] = partial(self._fetches.sent, fetch)
        fetch.sent_at = now

    def process_response(self, request: Request, response: Response) -> Response:
        if fetch := fetch_of(request):
            _note_headers(fetch, request)  # a cache may have answered before `process_request`
            fetch.status = response.status
            pause = header(response.headers, "Retry-After")
            wait = retry_after(pause, header(response.headers, "Date")) if pause else 0.0
            error = status_error(response.status, wait)
            # A robots.txt has gone well only once it is unpacked and read.
            if error or not fetch.lease.is_robots:
                self._fetches.release(fetch, error)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """A user's request that was only put off goes back to the scheduler, not to its errback."""
        if fetch := fetch_of(request):
            _note_headers(fetch, request)
            if fetch.is_users:  # nothing ties an errback's requests to this one, if they copy it
                request.headers = Headers(fetch.stated[0] if fetch.stated else None)
            error = fetch_error_of(exception)
            self._fetches.release(fetch, error)
            if fetch.is_users and error.kind is ErrorKind.POSTPONED:
                return request
        return None


def _note_headers(fetch: Fetch, request: Request) -> None:
    """What the middlewares have added may be secret, so the scheduler takes it off any copy."""
    fetch.sent_headers = dict(request.headers)
    if b"Proxy-Authorization" in fetch.sent_headers:
        fetch.sent_proxy = request.meta.get("proxy")
