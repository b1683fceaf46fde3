"""The backend of a worker whose crawl has several shards. It belongs to none of them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from redis import Redis, RedisError

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.overrides import Overrides
from focuscrawl.core.frontier import Candidate, Offers, Terms
from focuscrawl.core.shards import shard_of
from focuscrawl.frontier.redis.keys import shard_name
from focuscrawl.frontier.redis.messages import CrawlGoneError, RunState
from focuscrawl.node.backend import Job, Sync
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.worker import WorkerBackend
from focuscrawl.node.shards.dealer import Dealer

# Seconds between two calls, when nothing else calls for one
_TOP_EVERY, _IDLE_TOP_EVERY = 0.25, 1.0
_SHARD_EVERY = 1.0
_BUSY_POLL, _IDLE_POLL = 0.02, 0.1  # to any shard, of a worker with room
_BUDGET_POLL = 0.05  # to each shard, before a page of a budget is spent
_LAG_POLL = 0.01


class ShardWorker(WorkerBackend):
    """A worker's dealings with one shard."""

    def __init__(self, top: "ShardedWorker", name: str, number: int) -> None:
        super().__init__(top.client, name, top._own)
        self.config, self._models, self._meter = top.config, top._models, top._meter
        self._routes, self._number, self._shard_of = top._routes, number, top.shard_of
        self._outage = connection.Outage(top.client, quiet=True)
        self._most = 0

    @property
    def lag(self) -> int:
        return self._lagging(time.monotonic())

    @property
    def is_busy(self) -> bool:
        """Whether any worker has a lease of this shard, which may bring more work."""
        return bool(self._stats and (self._stats.leased or self._stats.backlog))

    def visit(
        self, jobs: Sequence[Job], leasing: bool, room: int, terms: Terms
    ) -> tuple[Sync, Offers]:
        self._most, self._frontier.terms, self._frontier.offered = room, terms, Offers()
        listens = terms.may_sleep and self._frontier.bell.is_heard
        sync = self.sync(jobs, leasing)
        if sync.alarm and terms.may_sleep and not listens:
            sync.alarm(lambda: None)  # which makes it listen from now on
        sync = sync if listens else replace(sync, alarm=None)
        next_in = min(_SHARD_EVERY, self._frontier.lease_time / 4)
        if self._outage.since is not None or self._version is None:
            next_in = connection.RETRY_EVERY
        elif self.lag:
            next_in = _LAG_POLL
        return replace(sync, next_in=next_in), self._frontier.offered

    def _keep_in_touch(self, now: float) -> None:
        """The top has the models, the warnings and the load."""

    def _free(self, lag: int) -> int:
        return self._most

    def _for_redis(self, links: Sequence[Candidate]) -> tuple[Candidate, ...]:
        """The others go by way of the report, and of the writer's outbox."""
        return tuple(it for it in links if self._shard_of(it.url) == self._number)

    def leave(self) -> None:
        with suppress(RedisError, CrawlGoneError):
            self._frontier.leave()


class ShardedWorker(WorkerBackend):
    """Takes the crawl's state and options from the top, and its leases from the shards."""

    def __init__(self, client: Redis, name: str, own: Overrides, config: CrawlConfig) -> None:
        super().__init__(client, name, own)
        self.config, count = config, config.options.shards
        self.shard_of = lru_cache(maxsize=2**15)(partial(shard_of, shards=count))
        self._shards = [ShardWorker(self, shard_name(name, n, count), n) for n in range(count)]
        self._dealer = Dealer(self._shards)
        self._top: Sync | None = None
        self._top_at = 0.0

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        dealer, configs = self._dealer, [shard.config for shard in self._shards]
        if self._top is None or time.monotonic() >= self._top_at:
            self._ask_top(leasing)
        dealer.assign(jobs)
        free = self.config.options.concurrency - dealer.held - sum(it.lag for it in self._shards)
        room = free if leasing and self._state is RunState.RUNNING else 0
        dealer.deal(room, leasing, self.config, self._fresh_for(self._dealer.is_hungry))
        if configs != [shard.config for shard in self._shards]:  # the top's may have changed too
            self._ask_top(leasing)
        assert self._top is not None
        top = replace(self._top, next_in=max(self._top_at - time.monotonic(), 0.0))
        return dealer.collect(top, self._fresh_for(True))

    def _ask_top(self, leasing: bool) -> None:
        self._top = super().sync((), leasing)
        is_idle = self._state is RunState.RUNNING and not any(it.is_busy for it in self._shards)
        pause = _IDLE_TOP_EVERY if is_idle else _TOP_EVERY
        self._top_at = time.monotonic() + min(pause, self._frontier.lease_time / 4)

    def _fresh_for(self, is_hungry: bool) -> float:
        """Return how long a shard's offers are trusted, if its bell is not heard."""
        is_busy = any(shard.is_busy for shard in self._shards)
        if is_busy and self.config.waits_for_better:
            return _BUDGET_POLL
        poll = _BUSY_POLL if is_busy else _IDLE_POLL
        return min(poll * len(self._shards), _SHARD_EVERY) if is_hungry else _SHARD_EVERY

    def _free(self, lag: int) -> int:
        return 0

    def _load(self) -> dict[str, Any]:
        lanes = {lease.lane for shard in self._shards for lease in shard._in_hand.values()}
        return super()._load() | {"topics": sorted(filter(None, lanes)), "held": self._dealer.held}

    def end(self, reason: str) -> str:
        for shard in self._shards:
            shard.leave()
        return super().end(reason)
