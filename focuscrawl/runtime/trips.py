"""The leases that this worker has in hand, each on its trip from request to outcome."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from scrapy import Request

from focuscrawl.frontier.contract import (
    HORIZON,
    UNTRIED,
    Candidate,
    Lease,
    Loan,
    Outcome,
    Robots,
    State,
)
from focuscrawl.net.networks import Address
from focuscrawl.net.pace import outcome_after, release_after
from focuscrawl.net.trouble import TroubleError
from focuscrawl.pages.urls import url_key
from focuscrawl.runtime.coordinator import Coordinator
from focuscrawl.runtime.desk import Added, Completed, Job, Released, Sent, Turn, Wanted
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
    void: bool = False  # its lease has been taken away
    trouble: TroubleError | None = None
    robots: Robots | None = None
    sitemaps: Sequence[str] = ()  # those that robots.txt names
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
    """Tells the desk how each trip goes. Only for use on the event loop."""

    def __init__(self, coordinator: Coordinator, retries: int) -> None:
        self._retries = retries
        self._coordinator = coordinator
        self.open: set[Trip] = set()
        # The frontier knows only URLs. A user's own request waits here for its URL's lease.
        self.wishes: dict[bytes, Request] = {}
        self._uncommitted: dict[int, asyncio.Future[Row | None]] = {}  # by lease token
        self._borrowers: dict[int, asyncio.Future[tuple[Trip | None, float | None]]] = {}
        self._tickets = count()
        self._broken = False
        self._safe_until = math.inf
        self.unreported = 0  # jobs that no turn has covered yet

    def begin(self, lease: Lease) -> Trip:
        trip = Trip(lease, wish=self.wishes.pop(url_key(lease.url), None) if self.wishes else None)
        self.open.add(trip)
        return trip

    def borrow(self, url: str) -> asyncio.Future[tuple[Trip | None, float | None]]:
        """Ask for a `Loan`, whose lease comes as a trip that has begun."""
        ticket = next(self._tickets)
        future = self._borrowers[ticket] = asyncio.get_running_loop().create_future()
        self._submit(Wanted(ticket, url))
        return future

    def _lend(self, ticket: int, loan: Loan) -> None:
        future, trip = self._borrowers.pop(ticket), Trip(loan.lease) if loan.lease else None
        if trip is not None:
            self.open.add(trip)
        if not future.done():
            future.set_result((trip, loan.wait))
        elif trip is not None:  # its tab has closed meanwhile
            self.finish(trip, UNTRIED)

    def sent(self, trip: Trip) -> None:
        self._submit(Sent(trip.lease))

    def release(self, trip: Trip, trouble: TroubleError | None) -> None:
        """Say that the download is over. The first word on that counts."""
        if trip.released:
            return
        trip.released = True
        if trip.on_release is not None:
            trip.on_release()
        release = release_after(trip.lease, trouble, trip.latency(), self._retries)
        if release.problem and max(release.wait, release.origin_wait) > HORIZON:
            logger.info("Set aside %s: %s", trip.lease.origin, release.problem)
        elif release.problem:
            logger.info("Trouble with %s: %s", trip.lease.url, release.problem)
        self._submit(Released(trip.lease, release, time.monotonic()))

    def finish(self, trip: Trip, outcome: Outcome) -> None:
        """End a trip that gave no page."""
        if trip not in self.open:
            return
        self.release(trip, None)
        self._end(trip)
        if trip.wish and outcome.state in (State.QUEUED, State.WAITING):
            self.wishes[url_key(trip.lease.url)] = trip.wish
        elif trip.wish and outcome.moved_to:
            self.wishes[url_key(outcome.moved_to)] = trip.wish
        if outcome.state is not State.QUEUED and not trip.lease.is_robots:
            logger.info("%s %s: %s", outcome.state.name.title(), trip.lease.url, outcome.reason)
        self._submit(Completed(trip.lease, outcome))

    def fail(self, trip: Trip, trouble: TroubleError) -> None:
        self.release(trip, trouble)
        self.finish(trip, outcome_after(trip.lease, trouble, self._retries))

    def store(self, trip: Trip, outcome: Outcome, record: PageRecord) -> asyncio.Future[Row | None]:
        """End a trip with its page. The future gives a kept page's row, once it is on disk."""
        future: asyncio.Future[Row | None] = asyncio.get_running_loop().create_future()
        self.release(trip, None)
        self._end(trip)
        if self._broken:
            future.set_result(None)
            return future
        self._uncommitted[trip.lease.token] = future
        self._submit(Completed(trip.lease, outcome, record))
        return future

    def add(self, candidates: Sequence[Candidate]) -> None:
        self._submit(Added(candidates))

    def note(self, turn: Turn) -> None:
        self.unreported -= turn.jobs
        self._retries = turn.plan.options.retries
        for token, row in turn.rows.items():
            self._committed(token, row)
        for ticket, loan in turn.loans.items():
            self._lend(ticket, loan)
        self._safe_until = turn.safe_until
        for trip in self.open if turn.void else ():
            trip.void |= trip.lease.token in turn.void

    def may_send(self, trip: Trip) -> bool:
        """After a freeze or an outage, another worker may have the host's turn by now."""
        return not trip.void and time.monotonic() < self._safe_until

    def break_off(self) -> None:
        """Stop waiting for a desk that takes no more."""
        self._broken = True
        for token in list(self._uncommitted):
            self._committed(token, None)

    def _committed(self, token: int, row: Row | None) -> None:
        future = self._uncommitted.pop(token, None)
        if future is not None and not future.done():
            future.set_result(row)

    def _end(self, trip: Trip) -> None:
        self.open.discard(trip)
        # These point back at the trip, and would keep a page's bytes until a full collection.
        trip.request = trip.visit = trip.trouble = None

    def _submit(self, job: Job) -> None:
        self.unreported += 1
        self._coordinator.submit(job)
