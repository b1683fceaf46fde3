"""Hands leases to Scrapy's engine as requests, and sees that each comes to an outcome.

Requests go in through `engine.crawl`, because that is what wakes the engine.
"""

import asyncio
import math
from collections import deque
from collections.abc import Iterable, Sequence

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.http import Response
from twisted.python.failure import Failure

from focuscrawl.config.options import Options
from focuscrawl.core.frontier import UNTRIED, Lease, Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.fetch.politeness import SET_ASIDE
from focuscrawl.scheduler.fetches import META_KEY, Fetch, fetch_of
from focuscrawl.scheduler.in_flight import is_in_flight
from focuscrawl.scheduler.requests import Requests, outcome_of_user_request
from focuscrawl.scheduler.run import CrawlRun

_WATCH_EVERY = 0.1
_TICK = 0.02  # deferred leases that fall due within it are sent together, which is cheaper


class Dispatcher:
    """Holds the leased requests until the engine takes them, and closes the spider at the end."""

    def __init__(self, crawler: Crawler, run: CrawlRun) -> None:
        self._crawler = crawler
        self._run = run
        self._state = run.state
        self._fetches = run.fetches
        self.requests = Requests(crawler, run)
        self._deferred = 0  # leases in hand whose hosts' delays have yet to pass
        self._ready: deque[Request] = deque()
        self._incoming: Request | None = None  # the one that is passing through `engine.crawl`
        self._wake_call = Request("about:wake", dont_filter=True)
        self._closing: asyncio.Future[None] | None = None
        self._closed = False
        crawler.signals.connect(self._begin, signals.engine_started)
        crawler.signals.connect(self._component_failed, signals.item_error)
        crawler.signals.connect(self._component_failed, signals.spider_error)

    @property
    def is_pending(self) -> bool:
        """An idle engine closes as "finished", so it may be idle only when that is true."""
        return self._has_work or self._state.stopping or self._run.end_reason != "finished"

    @property
    def _has_work(self) -> bool:
        return bool(self._ready or self._deferred or self._fetches.open) or not self._run.is_over

    def takes(self, request: Request) -> bool:
        """Take a leased request, or what a downloader middleware has put in its place."""
        if request is self._wake_call:
            return True
        if request is self._incoming:
            self._ready.append(request)
            return True
        fetch = request.meta.get(META_KEY)
        if fetch is None or fetch not in self._fetches.open or self._is_in_scrapy(fetch):
            return False
        self.requests.replace(fetch, request)
        return True

    def next_request(self) -> Request | None:
        if self._ready:
            return self._ready.popleft()
        if self._fetches.in_callbacks:  # the engine asks again each time that it is done with one
            self._end_finished(self._fetches.in_callbacks)
        return None

    async def close(self, reason: str) -> None:
        self._closed = True
        self._end_finished(self._fetches.open)
        await self._run.close(reason)

    def _begin(self) -> None:
        self._run.start(self._dispatch)
        self._watch()

    def _dispatch(self, leases: Sequence[Lease], early: Sequence[tuple[Lease, float]] = ()) -> None:
        if self._closed:
            return  # the next run takes them back
        for lease, due in early:
            self._deferred += 1
            when = math.ceil(due / _TICK) * _TICK
            asyncio.get_running_loop().call_at(when, self._fall_due, lease, self._state.options)
        for lease in leases:
            self._send(self._fetches.begin(lease))
        self._close_if_over()

    def _close_if_over(self) -> None:
        engine, reason = self._crawler.engine, self._run.end_reason
        if not self.is_pending:
            engine.crawl(self._wake_call)  # `start` or a handler of `spider_idle` may have more
        elif reason and not self._has_work and not self._closing:
            self._closing = asyncio.ensure_future(engine.close_spider_async(reason=reason))

    def _send(self, fetch: Fetch) -> None:
        state = self._state
        if outcome := UNTRIED if state.stopping else state.config.suppression_of(fetch.lease):
            self._fetches.finish(fetch, outcome)
            return
        try:
            fetch.request = self._incoming = self.requests.for_fetch(fetch)
        except CrawlError as error:
            self._fetches.finish(fetch, UNTRIED)
            self._run.fail(error)
            return
        self._crawler.engine.crawl(fetch.request)
        self._incoming = None

    def _fall_due(self, lease: Lease, leased_under: Options) -> None:
        self._deferred -= 1
        if self._state.paused or self._state.options != leased_under:
            self._fetches.finish(self._fetches.begin(lease), UNTRIED)
            self._dispatch([])
        else:
            self._dispatch([lease])

    def _watch(self) -> None:
        """Notice what Scrapy has no signal for: a stop, and a request that came to nothing."""
        if not self._closed:
            asyncio.get_running_loop().call_later(_WATCH_EVERY, self._watch)
            self._run.heed_interrupts()
            self._end_finished(self._fetches.open)
            self._close_if_over()

    def _is_in_scrapy(self, fetch: Fetch) -> bool:
        engine, request = self._crawler.engine, fetch.request
        if fetch.lease.is_subresource:  # the browser's fetcher ends it, unless its tab has closed
            return request is not None
        return is_in_flight(request, engine) or request in self._ready

    def _end_finished(self, fetches: Iterable[Fetch]) -> None:
        finished = [fetch for fetch in fetches if not self._is_in_scrapy(fetch)]
        if finished and (feeds := self._crawler.get_extension(FeedExporter)):
            for slot in feeds.slots:  # or a kill would lose the items of pages that count as done
                if slot.file is not None:
                    slot.file.flush()
        for fetch in finished:
            self._end(fetch)

    def _end(self, fetch: Fetch) -> None:
        """End a fetch that Scrapy is done with, though none of our components has ended it."""
        if fetch.lease.is_subresource:
            self._fetches.finish(fetch, UNTRIED)
        elif fetch.item is not None:
            fetch.item.dropped = Reason(Code.PIPELINE_DROPPED)
            self._fetches.commit(fetch.item)
        elif fetch.answered and fetch.outcome:
            self._fetches.finish(fetch, fetch.outcome)
        elif outcome := outcome_of_user_request(fetch):
            self._fetches.finish(fetch, outcome)
        else:
            self._fetches.fail(fetch, FetchError(ErrorKind.REFUSED, Reason(Code.COMPONENT_DROPPED)))

    def _component_failed(self, failure: Failure, response: Response | Failure | None) -> None:
        """A bug is no verdict on the page, so a later run fetches it again."""
        request = getattr(response, "request", None)
        if fetch := request and fetch_of(request):
            reason = Reason(Code.COMPONENT_RAISED, f"{failure.value!r:.100}")
            self._fetches.finish(fetch, Outcome(State.WAITING, reason, due_in=SET_ASIDE))
