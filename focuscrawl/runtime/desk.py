"""Where a worker gets its leases and hands in its work: a folder of its own, or a cluster."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from focuscrawl.frontier.contract import Candidate, Lease, Loan, Outcome, Release
from focuscrawl.ledger.plan import Plan
from focuscrawl.store.pages import Row
from focuscrawl.store.records import PageRecord


class Sent(NamedTuple):
    lease: Lease


class Released(NamedTuple):
    lease: Lease
    release: Release
    at: float  # when the download ended, by time.monotonic


class Completed(NamedTuple):
    lease: Lease
    outcome: Outcome
    record: PageRecord | None = None


class Added(NamedTuple):
    candidates: Sequence[Candidate]


class Wanted(NamedTuple):
    """A request of the browser's, which needs a turn on its host's clock."""

    ticket: int
    url: str


Job = Sent | Released | Completed | Added | Wanted


@dataclass(frozen=True, slots=True)
class Turn:
    jobs: int  # how many it covered
    rows: dict[int, Row | None]  # for each page, by its lease's token: its row if it is kept
    leases: list[Lease]
    plan: Plan
    fetched: int
    kept: int
    queued: int
    rest: float  # seconds until the next turn, if no job comes sooner
    lull: float = 0.0  # seconds from this turn's start until the next, even if jobs come
    early: Sequence[tuple[Lease, float]] = ()  # more leases, each to be sent at a time.monotonic
    paused: bool = False
    exhausted: str | None = None  # why there is nothing more to do
    cut_short: str | None = None  # why the crawl is to stop with work in hand
    void: Sequence[int] = ()  # the tokens of leases that have been taken away
    safe_until: float = math.inf  # by time.monotonic; after it, any lease may have run out
    arrivals: Sequence[Row] = ()  # kept pages that have no item here: late ones, or other nodes'
    settled: bool = True  # a run that is to stop has given its last verdicts
    loans: Mapping[int, Loan] = field(default_factory=dict)  # by ticket


class Desk(Protocol):
    """Opened by one thread and then used by another, never by two at once."""

    fetches: bool

    @property
    def plan(self) -> Plan: ...

    def explained(self) -> AbstractContextManager[None]:
        """Turn the desk's own kinds of failure into a CrawlError."""

    def begin(self) -> None: ...

    def turn(self, jobs: Sequence[Job], leasing: bool) -> Turn:
        """Make the jobs safe, and take new leases."""

    def last_rows(self) -> Sequence[Row]:
        """After the last turn, return the kept pages that the feeds have yet to get."""

    def end(self, reason: str) -> str:
        """Let go of everything, and return the summary of the run."""
