"""What the coordinator and a shard tell each other. Each message replaces the one before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from focuscrawl.writer.shards.quota import Quota

Rank = tuple[bool, float]  # whether its work is soon ready, and that work's priority


class Usage(NamedTuple):
    """How a shard stands in one budget."""

    spent: int
    used: int  # spent, or in flight
    held: int  # what it may come to spend: its cap, or more while earlier leases are out
    want: Rank | None = None  # if it has work that counts against this budget


@dataclass(frozen=True, slots=True)
class Directive:
    """How a shard is to run."""

    serial: int = 0  # rises with each change, and with each command in the shard's inbox
    quota: Quota = field(default_factory=Quota)
    paused: bool = False
    is_closing: bool = False  # no shard has work, so this one may do what comes before the end
    cut_short: str | None = None


@dataclass(frozen=True, slots=True)
class ShardState:
    """How a shard stands after a sync."""

    serial: int = -1  # of the directive that the sync obeyed
    is_quiet: bool = False  # only a message or a directive can give it work
    reason: str | None = None  # why it has nothing more to do, once it is closing
    sent: Mapping[int, int] = field(default_factory=dict)  # by shard: the last message's id
    received: Mapping[int, int] = field(default_factory=dict)
    usage: Mapping[str, Usage] = field(default_factory=dict)
    fetched: int = 0
    queued: int = 0
    kept: Mapping[str, int] = field(default_factory=dict)  # by topic, and for all
    fed_to: int | None = None  # a cursor of the shard, if the feeds have all its pages up to that
    deferred: Sequence[str] = ()  # new URLs that are kept from the feeds for now
    verdicts: Sequence[tuple[str, bool]] = ()  # new ones, for --min-harvest
    load: Mapping[str, Any] = field(default_factory=dict)  # of a writer that has its own process
