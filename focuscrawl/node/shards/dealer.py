"""Spreads one holder's work over the shards: jobs go where their leases came from, and new leases
come from the shards with the best URLs.

Each shard's answer says what its lanes have on offer. The best offers of the others are a bar: a
shard gives no URL far below them. So the order is nearly that of one queue, and yet one call
brings a batch. Offers age, so every shard is asked now and then.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import FIRST_LANE, Offer, Offers, Terms
from focuscrawl.core.lanes import SPECIAL
from focuscrawl.core.shards import shard_of
from focuscrawl.node.backend import Added, Completed, Job, SubresourceWanted, Sync

# How far below the best URL elsewhere one may be, as a share of that priority. Under a page budget
# the order matters more than the number of calls.
_SLACK, _SLACK_UNDER_BUDGET = 0.5, 0.1
_LANE_LEAD = 8  # pages by which a topic may be ahead of one that has work in another shard


class ShardBackend(Protocol):
    """The backend of one shard, for a holder that has several."""

    @property
    def config(self) -> CrawlConfig: ...

    def visit(
        self, jobs: Sequence[Job], leasing: bool, room: int, terms: Terms
    ) -> tuple[Sync, Offers]:
        """Sync, and take at most `room` leases. `next_in` is when to come back in any case."""


@dataclass(slots=True, eq=False)
class _Shard:
    backend: ShardBackend
    jobs: list[Job] = field(default_factory=list)
    offers: Offers = field(default_factory=Offers)
    last: Sync | None = None
    visited_at: float = -math.inf
    due_at: float = -math.inf
    wakes_at: float = math.inf

    def stale_at(self, fresh_for: float) -> float:
        """Return when it may have more than it has offered."""
        will_ring = self.last is not None and self.last.alarm is not None
        return min(self.wakes_at, math.inf if will_ring else self.visited_at + fresh_for)

    def listen(self, wake: Callable[[], None]) -> None:
        def on_ring() -> None:
            self.wakes_at = -math.inf
            wake()

        if self.last and self.last.alarm:
            self.last.alarm(on_ring)


class Dealer:
    """Call `assign` and `deal` as often as needed, and then `collect`."""

    def __init__(self, backends: Sequence[ShardBackend]) -> None:
        self._shards = [_Shard(backend) for backend in backends]
        self._sources: dict[int, _Shard] = {}  # of the leases in hand, by token
        self._syncs: list[Sync] = []
        self._merged: tuple[tuple[CrawlConfig, ...], CrawlConfig] | None = None
        self.is_hungry = False  # the last deal left room

    @property
    def held(self) -> int:
        return len(self._sources)

    def assign(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            match job:
                case Added(candidates, _, token):  # it is committed with the page that made it
                    source = self._sources.get(token) if token is not None else None
                    shard = source or self._owner_of(candidates[0].url)
                case SubresourceWanted(_, url):
                    shard = self._owner_of(url)
                case _:
                    shard = self._sources.get(job.lease.token) or self._owner_of(job.lease.url)
            shard.jobs.append(job)
            if isinstance(job, Completed):
                self._sources.pop(job.lease.token, None)

    def _owner_of(self, url: str) -> _Shard:
        return self._shards[shard_of(url, len(self._shards))]

    def wake(self, number: int) -> None:
        self._shards[number].due_at = -math.inf

    def deal(self, room: int, leasing: bool, config: CrawlConfig, fresh_for: float) -> None:
        """Visit the shards that have jobs or are due, and those that may fill the `room`."""
        now, slack = time.monotonic(), _SLACK_UNDER_BUDGET if config.waits_for_better else _SLACK
        due = [it for it in self._shards if it.jobs or it.due_at <= now or not leasing]
        stale = [it for it in self._shards if it not in due and it.stale_at(fresh_for) <= now]
        due += stale if room > 0 else ()
        for _ in range(3 * len(self._shards)):
            worthy = self._worthy(slack) if room > 0 else []
            if not (choices := [it for it in worthy if it in due] or worthy or due):
                break
            shard = min(choices, key=lambda it: it.visited_at)
            due = [it for it in due if it is not shard]
            room -= self._visit(shard, leasing, room, slack)
        for shard in due:
            self._visit(shard, leasing, 0, slack)
        self.is_hungry = room > 0

    def _worthy(self, slack: float) -> list[_Shard]:
        """Return the shards that seem to have a URL above the bars."""
        if alone := [it for it in self._shards if it.offers.needs_all]:
            return [] if self._sources else alone[:1]
        bars = self._bars(self._shards, slack)
        return [it for it in self._shards if _passes(it.offers.lanes, bars)]

    def _bars(self, shards: Sequence[_Shard], slack: float) -> dict[str, float]:
        bars: dict[str, float] = {}
        for shard in shards:
            for lane, offer in shard.offers.lanes.items():
                ready = None if offer.ready is None else offer.ready - slack * abs(offer.ready)
                for bar in (ready, offer.awaited):
                    if bar is not None and bar > bars.get(lane, -math.inf):
                        bars[lane] = bar
        return bars | dict.fromkeys(self._lanes_ahead(shards), math.inf)

    def _lanes_ahead(self, shards: Sequence[_Shard]) -> list[str]:
        """Return the topics that must wait for one which these shards have work for."""
        pages: dict[str, int] = {}
        for shard in self._shards:
            for lane, offer in shard.offers.lanes.items():
                if lane != FIRST_LANE and lane not in SPECIAL:
                    pages[lane] = pages.get(lane, 0) + offer.pages
        if len(pages) < 2:
            return []
        ready = (it for shard in shards for it in shard.offers.lanes.items() if it[1].is_ready)
        least = min((pages[lane] for lane, _ in ready if lane in pages), default=math.inf)
        return [lane for lane, count in pages.items() if count > least + _LANE_LEAD]

    def _visit(self, shard: _Shard, leasing: bool, room: int, slack: float) -> int:
        """Return how many leases it has given."""
        others = [it for it in self._shards if it is not shard]
        if any(it.offers.needs_all for it in others) and not shard.offers.needs_all:
            room = 0
        is_busy = any(source is not shard for source in self._sources.values())
        terms = Terms(self._bars(others, slack), is_busy, self.is_hungry)
        jobs, shard.jobs = shard.jobs, []
        sync, offers = shard.backend.visit(jobs, leasing, max(room, 0), terms)
        leases = [*sync.leases, *(lease for lease, _ in sync.early)]
        if len(leases) < room:
            offers = _without_refused(offers, terms.bars)
        shard.last, shard.offers, shard.visited_at = sync, offers, time.monotonic()
        shard.due_at = shard.visited_at + sync.next_in
        waits = (it.wakes_in for it in offers.lanes.values() if it.is_open)
        wait = min((it for it in waits if it is not None), default=math.inf)
        shard.wakes_at = shard.visited_at + wait
        self._syncs.append(sync)
        for token in sync.void:
            self._sources.pop(token, None)
        more = [it.lease for it in sync.subresources.values() if it.lease]
        self._sources.update((lease.token, shard) for lease in (*leases, *more))
        return len(leases)

    def config(self, top: CrawlConfig) -> CrawlConfig:
        """Return the top's options, with what the shards have learnt."""
        parts = (top, *(it.backend.config for it in self._shards))
        if self._merged is None or parts != self._merged[0]:
            learnt: dict[str, Any] = {
                name: frozenset().union(*(getattr(it, name) for it in parts))
                for name in ("seed_hosts", "closed", "suppressions", "benched")
            }
            self._merged = parts, replace(top, **learnt)
        return self._merged[1]

    def _listen(self, wake: Callable[[], None]) -> None:
        for shard in self._shards:
            shard.listen(wake if self.is_hungry else lambda: None)

    def collect(self, top: Sync, fresh_for: float) -> Sync:
        """Return the visits since the last call as one sync, with the state that `top` has."""
        syncs, self._syncs = self._syncs, []
        lasts = [it.last for it in self._shards if it.last]
        times = [it.due_at for it in self._shards]
        if self.is_hungry:
            times += (it.stale_at(fresh_for) for it in self._shards)
        in_use = (it.last.safe_until for it in set(self._sources.values()) if it.last)
        return replace(
            top,
            config=self.config(top.config),
            fetched=sum(it.fetched for it in lasts),
            kept=sum(it.kept for it in lasts),
            queued=sum(it.queued for it in lasts),
            duplicates=sum(it.duplicates for it in lasts),
            next_in=max(min(min(times) - time.monotonic(), top.next_in), 0.0),
            linger=max((it.linger for it in syncs), default=0.0),
            alarm=self._listen if any(it.alarm for it in lasts) else None,
            jobs=top.jobs + sum(it.jobs for it in syncs),
            rows={token: row for it in syncs for token, row in it.rows.items()},
            leases=[lease for it in syncs for lease in it.leases],
            early=[pair for it in syncs for pair in it.early],
            void=[token for it in syncs for token in it.void],
            safe_until=min(in_use, default=math.inf),
            arrivals=[row for it in syncs for row in it.arrivals],
            settled=all(it.settled for it in lasts),
            subresources={n: lease for it in syncs for n, lease in it.subresources.items()},
        )


def _passes(offers: Mapping[str, Offer], bars: Mapping[str, float]) -> bool:
    return any(it.is_ready and it.best >= bars.get(lane, -math.inf) for lane, it in offers.items())


def _without_refused(offers: Offers, bars: Mapping[str, float]) -> Offers:
    """What passed the bars and was kept back, as for a hungrier worker, is no offer."""
    lanes = {
        lane: it._replace(ready=None) if _passes({lane: it}, bars) else it
        for lane, it in offers.lanes.items()
    }
    return offers._replace(lanes=lanes)
