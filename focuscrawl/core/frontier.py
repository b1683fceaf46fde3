"""What every frontier promises, whatever holds its data.

1. A URL is known once. A later link to it can raise its priority or lower its depth, no more.
2. A lease is given only for what may be sent now: the host's clock has run out, the host has a
   free place, robots.txt is known, and the page budget has room. SQLite's `lease_ahead` alone
   gives one before the clock has run out, together with the time that its holder must wait.
3. Each lease ends in one `complete`, which is atomic, fenced by the lease's token, and idempotent.
4. A lease whose holder died comes back. After `ALONE_AFTER` losses its URL is leased only to a
   holder with no other lease, and after `GIVE_UP_AFTER` it fails.
5. Policy stays outside. A frontier gets priorities and durations, never instants, so that a shared
   one can run on its own clock.
6. A URL keeps the first user's request that comes while it waits, until it is DONE. Any other is
   counted in `duplicates`.

A *host* has one clock, whatever the scheme or port. An *origin* has one robots.txt and can be
unreachable by itself. A *lane* is a share of the work, such as one topic's: lanes are served in
rotation, each in its own order. A *holder* is a process that takes leases.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple, Protocol

from focuscrawl.core.capture import Capture
from focuscrawl.core.reasons import NO_REASON, Reason

ALONE_AFTER = 2
GIVE_UP_AFTER = 4
HORIZON = 300.0  # work that is more seconds away than this does not keep a crawl running
LONGEST_WAIT = 86_400.0  # that a host can ask for, by Retry-After or Crawl-delay
FIRST_LANE = ""  # is served before the others
LAST_PRIORITY = -1e9
# A request reaches its server a little after it was written, and not always equally late.
SEND_MARGIN = 0.02
SUBRESOURCE_PATIENCE = 120.0  # the longest wait for a subresource lease
SUBRESOURCE_CLAIM = 0.2  # seconds that a busy host is reserved for a subresource that must wait


class State(IntEnum):
    """Where a URL stands. The numbers are stored."""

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
    SUPPRESSED = auto()  # nothing was asked, since the URL is in a trap or on a mirror


class Candidate(NamedTuple):
    """A URL that is offered to the frontier, as a link or a seed."""

    url: str
    priority: float  # higher goes first
    depth: int = 0
    reason: Reason = NO_REASON  # for the priority, or for the state
    lane: str = FIRST_LANE
    redirects: int = 0
    state: State = State.QUEUED
    request: str | None = None  # a user's request, in its stored form


class Score(NamedTuple):
    """A new priority and lane for a queued URL."""

    url: str
    priority: float
    lane: str = FIRST_LANE
    reason: Reason = NO_REASON


class Snooze(NamedTuple):
    """A new time for an origin's next request, sooner or later. Its host's clock still holds."""

    origin: str
    wait: float = 0.0
    problem: Reason | None = None  # or it keeps the one that it has
    rereads: bool = False  # its robots.txt is to be read again first


@dataclass(frozen=True, slots=True)
class Limits:
    """The politeness rules and page budgets that a frontier enforces."""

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


@dataclass(frozen=True)  # slots would slow its pickling
class Lease:
    """The right to download one URL, with what the download needs to know."""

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
    referrer: str | None = None  # the page that first led to it, before any redirects
    is_subresource: bool = False  # its URL has no row, and its outcome leaves none
    request: str | None = None  # the user's request that is to be sent for it


class SubresourceLease(NamedTuple):
    """The answer to a browser's request. With no lease, ask again after `wait`, if there is one."""

    lease: Lease | None = None
    wait: float | None = None  # before the request may be sent


ASK_AGAIN = SubresourceLease(None, SUBRESOURCE_CLAIM / 8)


@dataclass(frozen=True)  # slots would slow its pickling
class Release:
    """How a download ended, for the host's clock and the origin's health."""

    wait: float  # before the host's next request
    failures: int | None = None  # the origin's new count; None if nothing was learnt
    origin_wait: float = 0.0
    problem: Reason | None = None
    strained: bool = False  # one download at a time, until the host answers well


@dataclass(frozen=True, slots=True)
class Robots:
    """An origin's rules, or where to ask for them next."""

    rules: str = ""
    crawl_delay: float = 0.0
    lifetime: float = math.inf
    moved_to: str | None = None


@dataclass(frozen=True)  # slots would slow its pickling
class Outcome:
    """How a lease ended. QUEUED hands the URL back untried."""

    state: State
    reason: Reason = NO_REASON
    links: tuple[Candidate, ...] = ()
    is_page: bool = False  # counts against the page budgets, once for each URL
    due_in: float | None = None  # until the next try, if WAITING
    memo: str | None = None  # for the next visit, such as an ETag; only the folder keeps it
    spelling: str | None = None  # of the same URL, which the server prefers
    robots: Robots | None = None
    answer: Answer = Answer.OTHER
    request: str | None = None  # for the next try, in the place of the lease's
    capture: Capture | None = None  # a redirect's response; only the folder keeps it
    # These three are for the folder, which tells outages by them.
    answered_at: float = 0.0  # when the download ended, in Unix time
    proxy: str = ""  # that it went through, without its login
    worker: str = ""  # that sent it, in a cluster

    @property
    def route(self) -> str:
        return self.proxy or self.worker

    @property
    def moved_to(self) -> str | None:
        return self.links[0].url if self.links and self.links[0].redirects else None

    def referrer_after(self, lease: Lease) -> str | None:
        """Return the referrer of the links. A redirect passes its own on, as in a browser."""
        if lease.is_robots:
            return None
        return lease.referrer if self.moved_to else lease.url


UNTRIED = Outcome(State.QUEUED)


class Sent(NamedTuple):
    """A call of `Frontier.sent`, as a value that can wait in a batch."""

    lease: Lease


class Released(NamedTuple):
    """A call of `Frontier.release`, likewise."""

    lease: Lease
    release: Release
    at: float = 0.0  # when the download ended, by time.monotonic


@dataclass(frozen=True, slots=True)
class FrontierStats:
    """Counts, and when there is work. `ready` and `wakes_in` ignore lanes with no budget left."""

    pages: int
    queued: int
    leased: int
    ready: bool  # some queue is neither asleep nor waiting for a lease to end
    wakes_in: float | None  # the next sleeping queue or retry within HORIZON
    lanes: Mapping[str, int] = field(default_factory=dict)  # pages, for each lane that has any

    @property
    def finished(self) -> bool:
        return not self.leased and not self.ready and self.wakes_in is None


class Offer(NamedTuple):
    """What one lane of a shard has, for a holder that chooses among several shards."""

    ready: float | None  # the priority of its best URL that may be ready
    awaited: float | None  # below this, a URL is passed over for one of its hosts; see `Limits`
    wakes_in: float | None  # as in FrontierStats, but whatever the budget
    is_open: bool  # its share of the budgets has room
    pages: int

    @property
    def best(self) -> float:
        return self.ready if self.ready is not None else self.awaited or LAST_PRIORITY

    @property
    def is_ready(self) -> bool:
        return self.is_open and self.ready is not None

    @property
    def has_work(self) -> bool:
        return (self.ready, self.awaited, self.wakes_in) != (None, None, None)


class Offers(NamedTuple):
    """What a shard has, by lane."""

    lanes: Mapping[str, Offer] = {}
    needs_all: bool = False  # a URL that is to be fetched alone is next, or is in hand


class Terms(NamedTuple):
    """What a holder asks of one shard, given what the others have."""

    bars: Mapping[str, float] = {}  # by lane: the least priority of a lease
    is_busy: bool = False  # it has leases of other shards
    may_sleep: bool = False  # no shard had enough for it, so it will wait for the bell


class Elsewhere(Protocol):
    """Takes the URLs that a shard's frontier is given, but that belong to other shards."""

    def owns(self, url: str) -> bool: ...

    def add(self, candidate: Candidate, parent: bytes | None, referrer: str | None) -> None: ...

    def reopen(self, candidate: Candidate) -> None: ...


class Frontier(Protocol):
    """Queues URLs, and leases them to downloaders in order of priority and politely."""

    duplicates: int  # of the requests that were added through this object

    def add(self, candidates: Iterable[Candidate], referrer: str | None = None) -> None:
        """Take in URLs that no lease led to, such as seeds or a page's attachments."""

    def lease(self, count: int) -> list[Lease]:
        """Return up to `count` leases, best first.

        A host with a gap gives no second lease until the first is `sent` or released.
        """

    def lease_subresource(self, url: str) -> SubresourceLease:
        """Lease a host's next request, ahead of its queues, to a browser that needs `url`.

        The lease is for robots.txt if that has to come first.
        """

    def sent(self, lease: Lease) -> None:
        """Start the host's gap early, so that its downloads can overlap."""

    def release(self, lease: Lease, release: Release) -> None:
        """Free the host when the download ends. The lease stays open while the page is read."""

    def complete(self, lease: Lease, outcome: Outcome) -> bool:
        """Add the links and close the lease. Do nothing and return False if it is not open."""

    def revise(self, candidates: Iterable[Candidate]) -> None:
        """Set the priority, lane and state of URLs that are queued, refused or out of scope."""

    def rescore(self, scores: Iterable[Score]) -> None:
        """Set the priority, lane and reason outright, of those URLs that are queued."""

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        """Queue WAITING, DONE, FAILED or REFUSED URLs, with this priority, lane and reason."""

    def snooze(self, snoozes: Iterable[Snooze]) -> None:
        """Set when origins may next be asked. An answer to a lease in hand overrules it."""

    def stats(self) -> FrontierStats: ...
