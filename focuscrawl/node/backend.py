"""Where a worker gets its leases and hands in its work: a folder of its own, or a cluster."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Candidate, Lease, Outcome, Released, Sent, SubresourceLease
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import Row


class Completed(NamedTuple):
    """A fetch has ended, perhaps with a page to store."""

    lease: Lease
    outcome: Outcome
    record: FetchedPage | None = None


class Added(NamedTuple):
    """Requests that a user's spider or component has made."""

    candidates: Sequence[Candidate]
    are_seeds: bool = False  # they come from the spider's `start`
    source: int | None = None  # the token of the lease whose response has led to them


class SubresourceWanted(NamedTuple):
    """A browser needs a lease for a script, a style sheet or an API call."""

    ticket: int
    url: str


Job = Sent | Released | Completed | Added | SubresourceWanted


@dataclass(frozen=True, slots=True)
class Sync:
    """What one sync of the backend tells the event loop."""

    config: CrawlConfig
    fetched: int
    kept: int
    queued: int
    next_in: float  # seconds until the next sync, if no job comes sooner
    linger: float = 0.0  # seconds from this sync's start until the next, even if jobs come
    # Takes a function, and calls it from any thread if the next sync is to come sooner.
    alarm: Callable[[Callable[[], None]], None] | None = None
    jobs: int = 0  # how many it covered
    duplicates: int = 0  # the users' requests that this run has found to be known already
    rows: Mapping[int, Row | None] = field(default_factory=dict)  # by token; None if not kept
    leases: Sequence[Lease] = ()
    early: Sequence[tuple[Lease, float]] = ()  # more leases, each to be sent at a time.monotonic
    paused: bool = False
    exhausted: str | None = None  # why there is nothing more to do
    cut_short: str | None = None  # why the crawl is to stop with work in hand
    void: Sequence[int] = ()  # the tokens of leases that have been taken away
    safe_until: float = math.inf  # by time.monotonic; after it, any lease may have run out
    arrivals: Sequence[Row] = ()  # kept pages that have no item here: late ones, or other nodes'
    settled: bool = True  # a run that is to stop has given its last verdicts
    subresources: Mapping[int, SubresourceLease] = field(default_factory=dict)  # by ticket


class Backend(Protocol):
    """Commits finished work and gives out leases. Only one thread uses it at a time."""

    downloads: bool  # false on a control node
    round: int  # how often the crawl has finished and been begun again

    @property
    def config(self) -> CrawlConfig: ...

    def explained(self) -> AbstractContextManager[None]:
        """Turn the backend's own kinds of failure into a CrawlError."""

    def begin(self) -> None: ...

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        """Make the jobs durable, and take new leases."""

    def last_rows(self) -> Sequence[Row]:
        """After the last sync, return the kept pages that the feeds have yet to get."""

    def end(self, reason: str) -> str:
        """Let go of everything, and return the summary of the run."""
