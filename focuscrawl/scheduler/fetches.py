"""Tracks each lease that this process holds, from its request to its outcome."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from scrapy import Request
from scrapy.http import Headers

from focuscrawl.core.frontier import (
    HORIZON,
    UNTRIED,
    Candidate,
    Lease,
    Outcome,
    Released,
    Sent,
    State,
)
from focuscrawl.core.lanes import ATTACHMENTS
from focuscrawl.core.messages import Code
from focuscrawl.core.probes import as_probed, is_probe
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.errors import NO_GATEWAY, ErrorKind, FetchError
from focuscrawl.fetch.networks import Address
from focuscrawl.fetch.politeness import outcome_after, release_after
from focuscrawl.fetch.proxies import Proxy
from focuscrawl.fetch.robots import NO_RULES
from focuscrawl.items.page import PageItem
from focuscrawl.node.backend import Added, Completed, Job, SubresourceWanted, Sync
from focuscrawl.node.thread import BackendThread
from focuscrawl.scheduler.state import CrawlState
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import Row

logger = logging.getLogger(__name__)

META_KEY = "focuscrawl_fetch"  # request meta: the request's `Fetch`
PARENT = "focuscrawl_parent"  # request meta: the `Fetch` whose callback made it, or START
START = object()
PASSES_ROBOTS = "focuscrawl_passes_robots"  # request meta: it is a step of a login, not crawling


@dataclass(slots=True, eq=False)
class Fetch:
    """What the components learn about one lease while it is downloaded and read."""

    lease: Lease
    request: Request | None = None
    is_users: bool = False  # its answer goes to a user's callback, by Scrapy's own rules
    stated: tuple[Headers, dict[str, Any]] | None = None  # its stored headers and meta
    sent_headers: dict[bytes, list[bytes]] = field(default_factory=dict)
    sent_proxy: str | None = None  # if the environment or a login has gone into it
    children: Counter[str] = field(default_factory=Counter)  # the requests that its callback made
    address: Address | None = None
    sent_at: float | None = None
    on_release: Callable[[], None] | None = None
    released: bool = False
    answered_at: float = 0.0  # when it was released, in Unix time
    void: bool = False  # its lease has been taken away
    status: int | None = None
    error: FetchError | None = None
    outcome: Outcome | None = None  # should it give no item
    has_walled_script: bool = False  # a request of its scripts met a login wall
    answered: bool = False  # the spider has it
    item: PageItem | None = None

    @property
    def is_attachment(self) -> bool:
        return self.lease.lane == ATTACHMENTS

    @property
    def expects_page(self) -> bool:
        """Whether the response is of use only as a page, so that other media types are refused."""
        return not (
            self.outcome or self.is_attachment or self.lease.is_subresource or self.is_users
        )

    def stamped(self, outcome: Outcome) -> Outcome:
        """Add when and by which proxy the answer came, and why none did if the URL goes back."""
        error, reason = self.error, outcome.reason
        if outcome.state is State.QUEUED and error and error.kind is not ErrorKind.POSTPONED:
            reason = error.reason
        return replace(outcome, reason=reason, answered_at=self.answered_at, proxy=self._proxy)

    @property
    def _proxy(self) -> str:
        proxy = Proxy.parse(self.sent_proxy) if self.sent_proxy else None
        return proxy.address if proxy else ""

    def traced(self, error: FetchError | None) -> FetchError | None:
        """Name the proxy in a host's problem, if the status may be the proxy's own."""
        if error is None or error.reason not in NO_GATEWAY or not self._proxy:
            return error
        reason = Reason(Code.THROUGH_PROXY, self._proxy, error.reason)
        return FetchError(error.kind, reason, error.retry_after)

    def latency(self) -> float | None:
        """Return the time until the host answered or failed, or None if it was not asked."""
        if self.sent_at is None or self.request is None:
            return None
        return float(self.request.meta.get("download_latency", time.monotonic() - self.sent_at))


def fetch_of(request: Request) -> Fetch | None:
    """Return the request's fetch. One that a user's component downloads by itself has none."""
    fetch: Fetch | None = request.meta.get(META_KEY)
    return fetch if fetch is not None and fetch.request is request else None


class Fetches:
    """Holds the open fetches, and tells the backend how each goes. Only for the event loop."""

    def __init__(self, state: CrawlState, backend_thread: BackendThread) -> None:
        self._state = state
        self._backend_thread = backend_thread
        self.open: set[Fetch] = set()
        self.in_callbacks: set[Fetch] = set()  # open ones that end when Scrapy is done with them
        self._uncommitted: dict[int, asyncio.Future[Row | None]] = {}  # by lease token
        self._subresources: dict[int, asyncio.Future[tuple[Fetch | None, float | None]]] = {}
        self._tickets = count()
        self._safe_until = math.inf
        self.on_completed: Callable[[Completed], None] = lambda job: None
        self.unreported = 0  # jobs that no sync has covered yet

    def begin(self, lease: Lease) -> Fetch:
        fetch = Fetch(lease)
        if lease.is_robots:
            fetch.outcome = Outcome(State.DONE, robots=NO_RULES)  # until RobotsMiddleware reads any
        self.open.add(fetch)
        return fetch

    def meta_for(self, fetch: Fetch) -> dict[str, Any]:
        return {
            "download_maxsize": self._state.options.max_size,
            "download_timeout": self._state.options.timeout,
            META_KEY: fetch,
        }

    def lease_subresource(self, url: str) -> asyncio.Future[tuple[Fetch | None, float | None]]:
        """Ask for a `SubresourceLease`, whose lease comes as a fetch that has begun."""
        ticket = next(self._tickets)
        future = self._subresources[ticket] = asyncio.get_running_loop().create_future()
        self._submit(SubresourceWanted(ticket, url))
        return future

    def sent(self, fetch: Fetch) -> None:
        self._submit(Sent(fetch.lease))

    def release(self, fetch: Fetch, error: FetchError | None) -> None:
        """Free the host, since the download is over. Only the first call counts."""
        if fetch.released:
            return
        fetch.released, fetch.error, fetch.answered_at = True, error, time.time()
        if fetch.on_release is not None:
            fetch.on_release()
        options, error = self._state.options, fetch.traced(error)
        release = release_after(fetch.lease, error, fetch.latency(), options.retries, options.delay)
        if release.problem and max(release.wait, release.origin_wait) > HORIZON:
            logger.info(Reason(Code.LOG_SET_ASIDE, fetch.lease.origin, release.problem))
        elif release.problem:
            logger.info(Reason(Code.LOG_ERROR, fetch.lease.url, release.problem))
        self._submit(Released(fetch.lease, release, time.monotonic()))

    def finish(self, fetch: Fetch, outcome: Outcome) -> None:
        """End a fetch that gave no page."""
        if fetch not in self.open:
            return
        self.release(fetch, None)
        self._end(fetch)
        outcome = as_probed(outcome) if is_probe(fetch.lease.url) else outcome
        if outcome.state is State.FAILED and not fetch.lease.is_robots:
            logger.info(Reason(Code.LOG_FAILED, fetch.lease.url, outcome.reason))
        elif outcome.state is not State.QUEUED and not fetch.lease.is_robots:
            logger.info("%s %s: %s", outcome.state.name.title(), fetch.lease.url, outcome.reason)
        self._submit(Completed(fetch.lease, fetch.stamped(outcome)))

    def finish_after_callback(self, fetch: Fetch, outcome: Outcome) -> None:
        """The callback may yet yield requests, which must be queued before its lease ends."""
        if fetch in self.open:
            fetch.outcome = outcome
            self.in_callbacks.add(fetch)

    def fail(self, fetch: Fetch, error: FetchError) -> None:
        self.release(fetch, error)
        self.finish(fetch, outcome_after(fetch.lease, error, self._state.options.retries))

    def commit(self, item: PageItem) -> asyncio.Future[Row | None]:
        """Store an item's page and links, as the pipelines have left it."""
        record = item.record(self._state.config)
        logger.info("%s %s", "Kept" if record.kept else "Dropped", item.page.url)
        if item.page.cut:
            logger.info("Read only a part of %s: %s", item.page.url, item.page.cut)
        outcome = item.outcome(self._state.config, record)
        return self.store(item.response.meta[META_KEY], outcome, record)

    def store(
        self, fetch: Fetch, outcome: Outcome, record: FetchedPage
    ) -> asyncio.Future[Row | None]:
        """End a fetch with its page. The future gives a kept page's row, once it is on disk."""
        future: asyncio.Future[Row | None] = asyncio.get_running_loop().create_future()
        self.release(fetch, None)
        self._end(fetch)
        if self._state.error:
            future.set_result(None)
            return future
        self._uncommitted[fetch.lease.token] = future
        self._submit(Completed(fetch.lease, fetch.stamped(outcome), record))
        return future

    def add(self, candidates: Sequence[Candidate], are_seeds: bool, source: Fetch | None) -> None:
        self._submit(Added(candidates, are_seeds, source.lease.token if source else None))

    def on_sync(self, sync: Sync) -> None:
        self.unreported -= sync.jobs
        for token, row in sync.rows.items():
            self._committed(token, row)
        for ticket, subresource in sync.subresources.items():
            future = self._subresources.pop(ticket)
            fetch = self.begin(subresource.lease) if subresource.lease else None
            if not future.done():
                future.set_result((fetch, subresource.wait))
            elif fetch is not None:  # its tab has closed meanwhile
                self.finish(fetch, UNTRIED)
        self._safe_until = sync.safe_until
        for fetch in self.open if sync.void else ():
            fetch.void |= fetch.lease.token in sync.void

    def may_send(self, fetch: Fetch) -> bool:
        """After a freeze or an outage, another worker may hold the lease by now."""
        return not fetch.void and time.monotonic() < self._safe_until

    def abandon_commits(self) -> None:
        """Stop waiting for a backend that takes no more."""
        for token in list(self._uncommitted):
            self._committed(token, None)

    def _committed(self, token: int, row: Row | None) -> None:
        future = self._uncommitted.pop(token, None)
        if future is not None and not future.done():
            future.set_result(row)

    def _end(self, fetch: Fetch) -> None:
        self.open.discard(fetch)
        self.in_callbacks.discard(fetch)
        # These point back at the fetch, and would keep a page's bytes until a full collection.
        fetch.request = fetch.item = None

    def _submit(self, job: Job) -> None:
        if isinstance(job, Completed):
            self.on_completed(job)
        self.unreported += 1
        self._backend_thread.submit(job)
