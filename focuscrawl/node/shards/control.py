"""The backend of one shard's writer in a cluster. It does a control node's work for that shard."""

import time
from typing import Any

from redis import Redis

from focuscrawl.frontier.redis.messages import ClusterStats, RunState
from focuscrawl.node.backend import Sync
from focuscrawl.node.cluster.control import ControlBackend
from focuscrawl.node.shards.controller import ShardController
from focuscrawl.node.shards.protocol import Directive, ShardState
from focuscrawl.writer.writer import Writer

_SHORTEST_LINGER, _LONGEST_LINGER = 0.01, 1.0  # seconds from one sync to the next
_LINGER_PER_URL = 0.005  # that is queued


class ShardControl(ShardController, ControlBackend):
    """Applies its own stream to its own folder. Seeds, workers and commands are the top's."""

    nodes_every = 2.0
    wait = 0.0  # its process waits between the syncs, for more than the stream

    def __init__(self, writer: Writer, client: Redis, name: str, directive: Directive) -> None:
        super().__init__(writer, client, "", None, name)
        self.waits_for_seed = False
        self.enlist(directive)
        self._frontier.granted = self._held
        self.stats: ClusterStats | None = None
        self._was_full, self._synced_at = False, time.monotonic()
        self._row: dict[str, Any] = {}

    def begin(self, cluster: str | None = None) -> None:
        super().begin(self.name)

    @property
    def is_behind(self) -> bool:
        """Whether the next sync has work already."""
        return (
            self.has_messages
            or self.is_judging
            or self.purge.is_busy
            or self._was_full
            or self._feeds.has_late_rows
            or not self._built
        )

    def wait_for_report(self, seconds: float) -> bool:
        """This may be called on any thread."""
        return self._shared.wait_for_entry(seconds)

    def _linger_after(self, reports: int) -> float:
        """A commit has a cost for each other shard, so it pays to wait while workers have work."""
        now, most = time.monotonic(), min(self._batch, self.config.options.backlog / 4)
        passed, self._synced_at = now - self._synced_at, now
        self._was_full = reports >= self._batch
        is_short = any(it.held - it.spent < self._batch for it in self._usage.values())
        if self.config.waits_for_better or is_short or not self.stats:
            return _SHORTEST_LINGER
        wanted = self.stats.queued * _LINGER_PER_URL
        return min(
            max(wanted, _SHORTEST_LINGER), _LONGEST_LINGER, passed * most / max(reports, 1e-3)
        )

    def _take_seeds(self) -> bool:
        return False

    def _for_workers(self, reason: str) -> str:
        return reason  # they go by the top's

    def _agree_on_state(self, found: RunState) -> None:
        self._publisher.state = found
        if not self.cut_short:
            self._publisher.set_state(RunState.PAUSED if self.paused else RunState.RUNNING)

    def _see_if_done(self, stats: ClusterStats) -> None:
        self.stats = stats
        if self._publisher.is_current:
            self.measure(stats, stats.kept, self._shared.offers().lanes if self.budgets else {})
            self._frontier.granted = self._held
        super()._see_if_done(stats)

    def _load(self, stats: ClusterStats) -> dict[str, Any]:
        load = super()._load(stats)
        own = {"role": "writer", "shard": self._writer.place.number, "backlog": stats.backlog}
        self._row = load["nodes"][0] | own
        return load

    def state_after(self, sync: Sync) -> ShardState:
        return self.state(sync.exhausted, self._row)
