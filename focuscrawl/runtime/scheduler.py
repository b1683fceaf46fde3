"""Scrapy's scheduler, as the seam between its engine and the frontier.

The queue here holds only leased requests, for the moment until the engine takes them. They are
handed in through `engine.crawl`, because that is what wakes the engine.
"""

import asyncio
import logging
from collections import deque
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from focuscrawl.frontier.contract import (
    FIRST_LANE,
    UNTRIED,
    Candidate,
    Lease,
    Outcome,
    Robots,
    State,
)
from focuscrawl.links.order import priority_at
from focuscrawl.net.pace import SET_ASIDE
from focuscrawl.net.robots import MAX_REDIRECTS
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.pages.urls import normalize, url_key
from focuscrawl.runtime.answers import moved
from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.trips import META_KEY, Trip, trip_of

logger = logging.getLogger(__name__)

_WATCH_EVERY = 0.1


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._crawl = Crawl.of(crawler)
        self._ready: deque[Request] = deque()
        self._wake_call = Request("about:wake")
        self._closed = False
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._begin, signals.engine_started)
        crawler.signals.connect(self._component_failed, signals.item_error)
        crawler.signals.connect(self._component_failed, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._spider: Any = spider

    def _begin(self) -> None:
        self._crawl.start(self._dispatch)
        self._watch()

    def close(self, reason: str) -> Deferred[None]:
        self._closed = True
        return deferred_from_coro(self._crawl.close(reason))

    def has_pending_requests(self) -> bool:
        return bool(self._ready or self._crawl.early) or not self._crawl.is_over

    def next_request(self) -> Request | None:
        return self._ready.popleft() if self._ready else None

    def enqueue_request(self, request: Request) -> bool:
        if request is self._wake_call:
            return True
        if trip_of(request) is None:
            return self._take_wish(request)
        self._ready.append(request)
        return True

    def _dispatch(self, leases: list[Lease]) -> None:
        if self._closed:
            return  # the next run takes them back
        crawl = self._crawl
        for lease in leases:
            trip = crawl.trips.begin(lease)
            if outcome := UNTRIED if crawl.stopping else crawl.plan.hold_on(lease):
                crawl.trips.finish(trip, outcome)
                continue
            trip.request = self._spider.request_for(trip)
            self._crawler.engine.crawl(trip.request)
        if crawl.is_over and not crawl.trips.open and not crawl.early:
            self._crawler.engine.crawl(self._wake_call)

    def _idle(self) -> None:
        raise CloseSpider(self._crawl.end_reason or "finished")

    def _take_wish(self, request: Request) -> bool:
        """Queue a request that a user's component made, so that it obeys the same rules."""
        url = normalize(request.url)
        if url is None:
            logger.warning("Ignored %s: not an http or https URL", request)
            return False
        trips, order = self._crawl.trips, self._crawl.options.order
        trip: Trip | None = request.meta.get(META_KEY)
        if trip in trips.open and trip is not None and not trip.answered:
            self._stand_in(trip, request, url)
        else:
            depth = request.meta.get("depth", 0)
            trips.wishes[url_key(url)] = request
            lane = trip.lease.lane if trip else FIRST_LANE
            priority = priority_at(depth, order)
            trips.add([Candidate(url, priority, depth, "the spider's request", lane)])
            self._crawl.exhausted = None
        return True

    def _stand_in(self, trip: Trip, request: Request, url: str) -> None:
        """A downloader middleware has put `request` in the place of the trip's own."""
        trips, lease, wish = self._crawl.trips, trip.lease, trip.wish
        trip.wish = request.replace(callback=wish and wish.callback, errback=wish and wish.errback)
        reason = f"replaced by a middleware with {url}"
        if url_key(url) == url_key(lease.url):
            trips.finish(trip, UNTRIED)
        elif not lease.is_robots:
            trips.finish(trip, moved(lease, url, reason))
        elif lease.redirects < MAX_REDIRECTS:
            trips.wishes[url_key(url)] = trip.wish
            trips.finish(trip, Outcome(State.DONE, robots=Robots(moved_to=url)))
        else:
            trips.fail(trip, TroubleError(Kind.REFUSED, reason))

    def _watch(self) -> None:
        """Notice what Scrapy has no signal for: a stop, and a request that came to nothing."""
        if self._closed:
            return
        asyncio.get_running_loop().call_later(_WATCH_EVERY, self._watch)
        self._crawl.heed_interrupts()
        engine = self._crawler.engine
        assert engine.scraper.slot is not None
        alive = {*self._ready, *engine.downloader.active, *engine.scraper.slot.active}
        for trip in [trip for trip in self._crawl.trips.open if trip.request not in alive]:
            if not trip.lease.is_borrowed:
                self._close_abandoned(trip)
            elif trip.request is None:  # its tab closed just as the loan came
                self._crawl.trips.finish(trip, UNTRIED)

    def _component_failed(self, failure: Failure, response: Response | Failure | None) -> None:
        """A bug is no verdict on the page, so a later run fetches it again."""
        request = getattr(response, "request", None)
        if trip := request and trip_of(request):
            reason = f"a pipeline or callback raised {failure.value!r:.100}"
            self._crawl.trips.finish(trip, Outcome(State.WAITING, reason, due_in=SET_ASIDE))

    def _close_abandoned(self, trip: Trip) -> None:
        if trip.visit is not None:
            trip.visit.dropped = "dropped by a pipeline or middleware"
            self._crawl.commit(trip.visit)
        elif trip.answered:
            reason = "given to the spider's own callback"
            self._crawl.trips.finish(trip, Outcome(State.DONE, reason, is_page=True))
        else:
            self._crawl.trips.fail(
                trip, TroubleError(Kind.REFUSED, "dropped by a Scrapy component")
            )
