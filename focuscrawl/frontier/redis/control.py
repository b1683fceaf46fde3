"""The control node's side: it fills the frontier, publishes the config, and empties the stream.

An entry stays in the stream until it is acknowledged, so after a crash it is read again.
`SqliteFrontier.record` says whether the folder has it already.
"""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterable
from typing import Any

from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.redis import wire
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.keys import drop_data, put_state, register
from focuscrawl.frontier.redis.messages import ClusterConfig, RunState, StreamEntry
from focuscrawl.frontier.redis.rebuild import loading_ops
from focuscrawl.frontier.redis.script import op


class RedisControl(RedisFrontier):
    """The shared frontier, with the calls that only the control node makes."""

    is_listed = True  # among the crawls that a worker may join, which a shard is not
    lost_writes = False  # Redis has gone back in time since the last rebuild
    _acknowledgements = 0  # Redis counts them too, and a lower count there shows such a loss

    def rebuild(
        self,
        db: sqlite3.Connection,
        config: ClusterConfig,
        bloom: FinishedUrls | None = None,
        *,
        fold: bool = True,
        kept: int = 0,
        state: RunState = RunState.RUNNING,
        rest: bool = True,
    ) -> str:
        """Replace the crawl, stream and all, by the folder's tables. Return the new epoch.

        `bloom` is the folder's filter. Unless `fold`, it is only read, and new URLs stay exact.
        With `rest`, each host first waits for its gap. After an error, call this again.
        """
        # The old epoch goes first and the new one comes last, so workers see nothing in between.
        # Each call names its rebuild, so one that was overtaken or flushed cannot finish.
        epoch = self._begin_rebuild()
        for load in loading_ops(db, bloom, fold, (self._clock or time.time)()):
            self._run_script([load], epoch=epoch, building=True)
        opening = (op("set", fields={"kept": kept}), op("open", state=state, rest=rest))
        self._run_script([wire.publish(config), *opening], epoch=epoch, building=True)
        self._acknowledgements, self.lost_writes = 0, False
        return self.join()

    def _begin_rebuild(self) -> str:
        epoch, meta = secrets.token_hex(8), self._prefix + "meta"
        with self._client.pipeline() as pipeline:
            pipeline.unlink(meta)
            pipeline.hset(meta, "building", epoch)
            put_state(pipeline, self._name, RunState.BUILDING)
            pipeline.execute()
        if self.is_listed:
            register(self._client, self._name)
        drop_data(self._client, self._name)
        return epoch

    def publish(self, config: ClusterConfig) -> None:
        self._call(wire.publish(config))

    def set_state(self, state: RunState, reason: str = "") -> None:
        self._call(op("set", fields={"state": state, "reason": reason}))

    def read(self, count: int = 64, wait: float = 0.0) -> list[StreamEntry]:
        """Return the oldest entries. If there are none, wait for one for so many seconds."""
        stream = self._prefix + "stream"
        rows = self._read("XRANGE", stream, "-", "+", "COUNT", count)
        if not rows and wait > 0:
            self.wait_for_entry(wait)
            return self.read(count)
        return [_entry(entry_id.decode(), fields) for entry_id, fields in rows]

    def wait_for_entry(self, seconds: float) -> bool:
        block = max(1, round(seconds * 1000))
        return bool(self._client.xread({self._prefix + "stream": "0"}, count=1, block=block))

    def acknowledge(self, entries: Iterable[StreamEntry], kept: int | None = None) -> None:
        """Delete entries that are committed. `kept` is the folder's count of kept pages by now."""
        done = [{"id": it.id, "size": len(it.payload), "kept": it.kept} for it in entries]
        (count,) = self._call(op("acknowledge", entries=done, kept=kept))
        self.lost_writes |= count <= self._acknowledgements
        self._acknowledgements = count

    def nodes(self) -> list[dict[str, Any]]:
        """Return each live holder's last report, with its `name`, `in_flight` and `silent_for`."""
        (rows,) = self._call(op("nodes"))
        nodes = (json.loads(row.pop("report")) | row for row in rows)
        return sorted(nodes, key=lambda node: node["name"])


def _entry(entry_id: str, fields: dict[bytes, bytes]) -> StreamEntry:
    kind, value = next(iter(fields.items()))
    if kind == b"given_up":
        return StreamEntry(entry_id, given_up=value.decode(errors="replace"))
    return StreamEntry(entry_id, value, kept=kind == b"kept", is_proposal=kind == b"proposed")
