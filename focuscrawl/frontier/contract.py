"""What every frontier promises, whatever holds its data.

1. A URL is known once. A later sighting can raise its priority or lower its depth, no more.
2. A lease is given only for what may be sent now: the host's clock has run out, the host has a
   free place, robots.txt is known, and the page budget has room. SQLite's `lease_ahead` alone
   gives one before the clock has run out, together with the time that its holder must wait.
3. Each lease ends in one `complete`, which is atomic, fenced by the lease's token, and idempotent.
4. A lease whose holder died comes back. After `ALONE_AFTER` losses its URL is leased only to a
   holder with nothing else in hand, and after `GIVE_UP_AFTER` it fails.
5. Policy stays outside. A frontier gets priorities and durations, never instants, so that a shared
   one can run on its own clock.

A *host* has one clock, whatever the scheme or port. An *origin* has one robots.txt and can be
unreachable by itself. A *lane* is a share of the work: lanes take turns, each with its own order.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple, Protocol

ALONE_AFTER = 2
GIVE_UP_AFTER = 4
HORIZON = 300.0  # work that is more seconds away than this does not keep a crawl running
FIRST_LANE = ""  # is served before the others
LAST_PRIORITY = -1e9
# A request reaches its server a little after it was written, and not always equally late.
SEND_MARGIN = 0.02
LOAN_PATIENCE = 120.0  # the longest wait for a borrowed turn
LOAN_CLAIM = 0.2  # for so long, a borrower who found a host busy keeps the queues off it


class State(IntEnum):
    QUEUED = 0
    LEASED = 1
    WAITING = 2  # for another try
    DONE = 3  # gave a page or a redirect
    FAILED = 4
    REFUSED = 5  # by robots.txt or a download guard
    OUT_OF_SCOPE = 6


class Answer(StrEnum):
    """What came in the place of a page. It is for the folder: no frontier looks at it."""

    OTHER = auto()
    UNCHANGED = auto()
    LISTING = auto()  # a sitemap or a feed
    MISSING = auto()
    GONE = auto()
    BLOCKED = auto()  # a maintenance or challenge page
    HELD = auto()  # nothing was asked, since the URL is in a trap or on a mirror


class Candidate(NamedTuple):
    """One sighting of a URL."""

    url: str
    priority: float  # higher goes first
    depth: int = 0
    reason: str = ""  # for the priority, or for the state
    lane: str = FIRST_LANE
    redirects: int = 0
    state: State = State.QUEUED


class Score(NamedTuple):
    """A new place for a queued URL."""

    url: str
    priority: float
    lane: str = FIRST_LANE
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Limits:
    delay: float = 1.0
    per_host: int = 1
    max_pages: int | None = None
    robots: bool = True
    # A ready host is passed over while its best URL is below `floor` times that of a host
    # which should be ready within `patience` seconds.
    floor: float = 0.0
    patience: float = 0.0
    lane_pages: Mapping[str, int] = field(default_factory=dict)  # exact budgets, like `max_pages`
    # In the place of `delay`, for a `host` (with or without www.), a `*.domain` or `*`.
    delays: Mapping[str, float] = field(default_factory=dict)

    def delay_of(self, host: str) -> float:
        if not self.delays:
            return self.delay
        labels = host.split(".")
        domains = ("*." + ".".join(labels[start:]) for start in range(len(labels)))
        names = (host.removeprefix("www."), *domains, "*")
        return max((self.delays[n] for n in names if n in self.delays), default=self.delay)


@dataclass(frozen=True, slots=True)
class Lease:
    token: int
    url: str
    origin: str
    gap: float  # the host's delay, or its Crawl-delay if that is longer
    failures: int  # of the origin, in a row
    is_robots: bool = False  # `url` is where the origin's robots.txt is to be found
    rules: str = ""  # the origin's robots.txt
    priority: float = 0.0
    depth: int = 0
    lane: str = FIRST_LANE
    redirects: int = 0
    attempts: int = 0  # that ended in an error
    memo: str | None = None  # from the URL's last visit
    is_borrowed: bool = False  # its URL has no row, and its outcome leaves none


class Loan(NamedTuple):
    """With no lease: ask again after `wait`, or with no `wait` either, give up."""

    lease: Lease | None = None
    wait: float | None = None  # before the request may be sent


ASK_AGAIN = Loan(None, LOAN_CLAIM / 8)


@dataclass(frozen=True, slots=True)
class Release:
    """How a download ended, for the host's clock and the origin's health."""

    wait: float  # before the host's next request
    failures: int | None = None  # the origin's new count; None if nothing was learnt
    origin_wait: float = 0.0
    problem: str | None = None
    strained: bool = False  # one download at a time, until the host answers well


@dataclass(frozen=True, slots=True)
class Robots:
    """An origin's rules, or where to ask for them next."""

    rules: str = ""
    crawl_delay: float = 0.0
    lifetime: float = math.inf
    moved_to: str | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a lease ended. QUEUED hands the URL back untried."""

    state: State
    reason: str = ""
    links: tuple[Candidate, ...] = ()
    is_page: bool = False  # counts against the page budgets, once for each URL
    due_in: float | None = None  # until the next try, if WAITING
    memo: str | None = None  # for the next visit, such as an ETag; only the folder keeps it
    spelling: str | None = None  # of the same URL, which the server prefers
    robots: Robots | None = None
    answer: Answer = Answer.OTHER

    @property
    def moved_to(self) -> str | None:
        return self.links[0].url if self.links and self.links[0].redirects else None


UNTRIED = Outcome(State.QUEUED)


@dataclass(frozen=True, slots=True)
class Outlook:
    """`ready` and `wakes_in` leave out the lanes whose own budget is spent."""

    pages: int
    queued: int
    leased: int
    ready: bool  # some queue is neither asleep nor waiting for a lease to end
    wakes_in: float | None  # the next sleeping queue or retry within HORIZON
    lanes: Mapping[str, int] = field(default_factory=dict)  # pages, for each lane that has any

    @property
    def finished(self) -> bool:
        return not self.leased and not self.ready and self.wakes_in is None


class Frontier(Protocol):
    limits: Limits

    def add(self, candidates: Iterable[Candidate]) -> None:
        """Take in sightings that no lease led to, such as seeds."""

    def lease(self, count: int) -> list[Lease]:
        """Return up to `count` leases, best first.

        A host with a gap gives no second lease until the first is `sent` or released.
        """

    def borrow(self, url: str) -> Loan:
        """Lease a host's next turn, ahead of its queues, for a request that a browser makes.

        The lease is for robots.txt if that has to come first.
        """

    def held(self) -> int:
        """Return how many leases this holder has open."""

    def sent(self, lease: Lease) -> None:
        """Start the host's gap early, so that its downloads can overlap."""

    def release(self, lease: Lease, release: Release) -> None:
        """Free the host when the download ends. The lease stays open while the page is read."""

    def complete(self, lease: Lease, outcome: Outcome) -> bool:
        """Add the links and close the lease. Do nothing and return False if it is not open."""

    def recover(self, crashed: bool) -> None:
        """Take back the leases of holders that are gone, and try again what was set aside."""

    def revise(self, candidates: Iterable[Candidate]) -> None:
        """Set the priority, lane and state of URLs that are queued, refused or out of scope."""

    def rescore(self, scores: Iterable[Score]) -> None:
        """Set the priority, lane and reason outright, of those URLs that are queued."""

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        """Queue DONE, FAILED or REFUSED URLs again, with this priority, lane and reason."""

    def outlook(self) -> Outlook: ...
