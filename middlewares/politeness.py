"""Tells the frontier how each download went, which sets the host's clock.

The waiting itself is the frontier's: it leases only what is about to be sent, so a slow host holds
no place that another could use.
"""

import time
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.net.networks import is_public
from focuscrawl.net.pace import AddressCap, retry_after
from focuscrawl.net.trouble import Kind, TroubleError, status_trouble
from focuscrawl.runtime.answers import header, trouble_of
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.handler import ON_SENT
from focuscrawl.runtime.trips import trip_of


class PolitenessMiddleware:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._addresses = AddressCap()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def process_request(self, request: Request) -> None:
        request.meta.pop(ON_SENT, None)
        request.meta.pop("download_latency", None)
        trip = trip_of(request)
        if trip is None:
            return
        options, now = self._crawl.options, time.monotonic()
        if self._crawl.stopping:
            raise TroubleError(Kind.POSTPONED, "the crawl is stopping")
        if not self._crawl.trips.may_send(trip):
            raise TroubleError(Kind.POSTPONED, "its lease has run out")
        if trip.address is not None and is_public(trip.address):
            cap = max(options.per_address, options.per_host)
            if wait := self._addresses.enter(trip.address, cap, now):
                raise TroubleError(Kind.POSTPONED, "its address is busy", wait)
            trip.on_release = partial(self._addresses.leave, trip.address)
        if trip.lease.gap and options.per_host > 1:
            request.meta[ON_SENT] = partial(self._crawl.trips.sent, trip)
        trip.sent_at = now

    def process_response(self, request: Request, response: Response) -> Response:
        if trip := trip_of(request):
            pause = header(response, "Retry-After")
            wait = retry_after(pause, header(response, "Date")) if pause else 0.0
            trouble = status_trouble(response.status, wait)
            # A robots.txt has gone well only once it is unpacked and read.
            if trouble or not trip.lease.is_robots:
                self._crawl.trips.release(trip, trouble)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if trip := trip_of(request):
            self._crawl.trips.release(trip, trip.trouble or trouble_of(exception))
