"""The leases that this worker has in hand, each on its trip from request to outcome."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from scrapy import Request

from focuscrawl.frontier.contract import HORIZON, Candidate, Lease, Outcome, Robots, State
from focuscrawl.net.networks import Address
from focuscrawl.net.pace import outcome_after, release_after
from focuscrawl.net.trouble import TroubleError
from focuscrawl.pages.urls import url_key
from focuscrawl.runtime.coordinator import Coordinator, Job
from focuscrawl.runtime.ledger import Ledger
from focuscrawl.store.pages import Row
from focuscrawl.store.records import PageRecord

if TYPE_CHECKING:
    from focuscrawl.runtime.visit import Visit

logger = logging.getLogger(__name__)

META_KEY = "focuscrawl_trip"


@dataclass(slots=True, eq=False)
class Trip:
    lease: Lease
    request: Request | None = None
    wish: Request | None = None  # the user's own request for this URL
    address: Address | None = None
    sent_at: float | None = None
    on_release: Callable[[], None] | None = None
    released: bool = False
    trouble: TroubleError | None = None
    robots: Robots | None = None
    answered: bool = False  # the spider has it
    visit: "Visit | None" = None

    def latency(self) -> float | None:
        """Return the time until the host answered or failed, or None if it was not asked."""
        if self.sent_at is None or self.request is None:
            return None
        return float(self.request.meta.get("download_latency", time.monotonic() - self.sent_at))


def trip_of(request: Request) -> Trip | None:
    """Return the request's trip. One that a user's component downloads by itself has none."""
    trip: Trip | None = request.meta.get(META_KEY)
    return trip if trip is not None and trip.request is request else None


class Trips:
    """Tells the ledger how each trip goes. Only for use on the event loop."""

    def __init__(self, ledger: Ledger, coordinator: Coordinator) -> None:
        self._ledger = ledger
        self._coordinator = coordinator
        self.open: set[Trip] = set()
        # The frontier knows only URLs. A user's own request waits here for its URL's lease.
        self.wishes: dict[bytes, Request] = {}
        self._uncommitted: set[asyncio.Future[Row | None]] = set()
        self._broken = False
        self.unreported = 0  # jobs that no turn has covered yet

    def begin(self, lease: Lease) -> Trip:
        trip = Trip(lease, wish=self.wishes.pop(url_key(lease.url), None) if self.wishes else None)
        self.open.add(trip)
        return trip

    def sent(self, trip: Trip) -> None:
        self._submit(Job(partial(self._ledger.frontier.sent, trip.lease)))

    def release(self, trip: Trip, trouble: TroubleError | None) -> None:
        """Say that the download is over. The first word on that counts."""
        if trip.released:
            return
        trip.released = True
        if trip.on_release is not None:
            trip.on_release()
        release = release_after(trip.lease, trouble, trip.latency(), self._ledger.options.retries)
        if release.problem and max(release.wait, release.origin_wait) > HORIZON:
            logger.info("Set aside %s: %s", trip.lease.origin, release.problem)
        elif release.problem:
            logger.info("Trouble with %s: %s", trip.lease.url, release.problem)
        self._submit(Job(partial(self._ledger.frontier.release, trip.lease, release)))

    def finish(self, trip: Trip, outcome: Outcome) -> None:
        """End a trip that gave no page."""
        if trip not in self.open:
            return
        self.release(trip, None)
        self._end(trip)
        if trip.wish and outcome.state in (State.QUEUED, State.WAITING):
            self.wishes[url_key(trip.lease.url)] = trip.wish
        elif trip.wish and outcome.links:  # a redirect
            self.wishes[url_key(outcome.links[0].url)] = trip.wish
        if outcome.state is not State.QUEUED and not trip.lease.is_robots:
            logger.info("%s %s: %s", outcome.state.name.title(), trip.lease.url, outcome.reason)
        self._submit(Job(partial(self._ledger.complete, trip.lease, outcome, None)))

    def fail(self, trip: Trip, trouble: TroubleError) -> None:
        self.release(trip, trouble)
        self.finish(trip, outcome_after(trip.lease, trouble, self._ledger.options.retries))

    def store(self, trip: Trip, outcome: Outcome, record: PageRecord) -> asyncio.Future[Row | None]:
        """End a trip with its page. The future gives a kept page's row, once it is on disk."""
        future: asyncio.Future[Row | None] = asyncio.get_running_loop().create_future()
        self.release(trip, None)
        self._end(trip)
        if self._broken:
            future.set_result(None)
            return future
        self._uncommitted.add(future)
        work = partial(self._ledger.complete, trip.lease, outcome, record)
        self._submit(Job(work, partial(self._committed, future)))
        return future

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._submit(Job(partial(self._ledger.add, candidates)))

    def break_off(self) -> None:
        """Stop waiting for a ledger that can write no more."""
        self._broken = True
        for future in list(self._uncommitted):
            self._committed(future, None)

    def _committed(self, future: asyncio.Future[Row | None], row: Row | None) -> None:
        self._uncommitted.discard(future)
        if not future.done():
            future.set_result(row)

    def _end(self, trip: Trip) -> None:
        self.open.discard(trip)
        # These point back at the trip, and would keep a page's bytes until a full collection.
        trip.request = trip.visit = trip.trouble = None

    def _submit(self, job: Job) -> None:
        self.unreported += 1
        self._coordinator.submit(job)
