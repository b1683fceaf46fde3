"""What the nodes of a cluster tell each other, beyond the frontier's contract."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from focuscrawl.frontier.contract import Lease, Limits, Outcome, Outlook, Release


class CrawlGoneError(Exception):
    """Redis has no such crawl, or it was rebuilt. Nothing was changed, and all leases are void."""


class RunState(StrEnum):
    BUILDING = "building"
    RUNNING = "running"  # the only state in which leases are given
    PAUSED = "paused"
    STOPPED = "stopped"
    FINISHED = "finished"


@dataclass(frozen=True, slots=True)
class Orders:
    """What the control node publishes."""

    limits: Limits = field(default_factory=Limits)
    config: bytes = b""  # for the workers; Redis does not look inside
    max_kept: int | None = None
    # No lease is given while the stream holds more entries or bytes than these.
    backlog: int = 2000
    backlog_bytes: int = 256 * 2**20


class Config(NamedTuple):
    version: str  # a digest, so it stays true over a rebuild
    blob: bytes


@dataclass(frozen=True, slots=True, kw_only=True)
class ClusterOutlook(Outlook):
    held: int  # of `leased`, by the holder who asked
    backlog: int  # entries that the folder has yet to take in
    backlog_bytes: int
    kept: int  # by the folder, and perhaps in the backlog
    state: RunState
    reason: str
    version: str  # of the config

    @property
    def finished(self) -> bool:
        return not (self.leased or self.ready or self.backlog) and self.wakes_in is None


class Past(NamedTuple):
    """What the folder knows of a URL that is to be fetched again."""

    memo: str | None = None
    counted: bool = True  # it has been a page


class Sent(NamedTuple):
    lease: Lease


class Released(NamedTuple):
    lease: Lease
    release: Release


class Completed(NamedTuple):
    lease: Lease
    outcome: Outcome
    payload: bytes | None = None  # None adds nothing to the stream
    kept: bool = False  # the payload counts against `max_kept` until it is acknowledged


class Proposed(NamedTuple):
    """URLs that no page links to. The folder must hear of them, or a rebuild would lose them."""

    payload: bytes


class Exchange(NamedTuple):
    """The answer to a batch of steps."""

    accepted: dict[int, bool]  # by token, for each Completed: False if it was fenced
    leases: list[Lease]
    gone: list[int]  # tokens of leases that Redis no longer has for this holder
    outlook: ClusterOutlook


class Entry(NamedTuple):
    """One item of the stream: a worker's payload, or a URL that Redis has given up."""

    id: str
    payload: bytes = b""
    kept: bool = False
    given_up: str | None = None
    is_proposal: bool = False


class Node(NamedTuple):
    name: str
    held: int
    silent_for: float
    report: Mapping[str, Any]
