"""What the nodes of a cluster tell each other, beyond the frontier's contract."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from focuscrawl.core.frontier import FrontierStats, Lease, Limits, Outcome


class CrawlGoneError(Exception):
    """Redis has no such crawl, or it was rebuilt. Nothing was changed, and all leases are void."""

    def __str__(self) -> str:
        return f"the crawl {self.args[0]!r} is not in Redis, or has been rebuilt"


class RunState(StrEnum):
    """The state of a crawl in Redis, which all its nodes obey."""

    BUILDING = "building"
    RUNNING = "running"  # the only state in which leases are given
    PAUSED = "paused"
    STOPPED = "stopped"
    FINISHED = "finished"


OVER = (RunState.STOPPED, RunState.FINISHED)


@dataclass(frozen=True, slots=True)
class ClusterConfig:
    """The limits and options that the control node publishes."""

    limits: Limits = field(default_factory=Limits)
    config: bytes = b""  # for the workers; Redis does not look inside
    max_kept: int | None = None
    # No lease is given while the stream holds more entries or bytes than these.
    backlog: int = 2000
    backlog_bytes: int = 256 * 2**20


@dataclass(frozen=True, slots=True, kw_only=True)
class ClusterStats(FrontierStats):
    """The frontier's counts, with the stream's backlog and the crawl's state."""

    held: int  # of `leased`, by the holder who asked
    backlog: int  # entries that the folder has yet to take in
    backlog_bytes: int
    kept: int  # by the folder, and perhaps in the backlog
    state: RunState
    reason: str
    version: str  # a digest of the config, so it stays true over a rebuild

    @property
    def finished(self) -> bool:
        return not (self.leased or self.ready or self.backlog) and self.wakes_in is None


class UrlHistory(NamedTuple):
    """What the folder knows of a URL that is to be fetched again."""

    memo: str | None = None
    counted: bool = True  # it has been a page
    referrer: str | None = None


class CompletedStep(NamedTuple):
    """A call of `Frontier.complete`. If the lease is open, `payload` enters the stream with it."""

    lease: Lease
    outcome: Outcome
    payload: bytes | None = None  # None adds nothing to the stream
    kept: bool = False  # the payload counts against `max_kept` until it is acknowledged


class ProposedStep(NamedTuple):
    """URLs that no page links to. The folder must hear of them, or a rebuild would lose them."""

    payload: bytes


class Exchange(NamedTuple):
    """The answer to a batch of steps."""

    accepted: dict[int, bool]  # by token, for each CompletedStep: False if it was fenced
    leases: list[Lease]
    gone: list[int]  # tokens of leases that Redis no longer has for this holder
    stats: ClusterStats


class StreamEntry(NamedTuple):
    """One item of the stream: a worker's payload, or a URL that Redis has given up."""

    id: str
    payload: bytes = b""
    kept: bool = False
    given_up: str | None = None
    is_proposal: bool = False
