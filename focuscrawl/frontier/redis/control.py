"""The control node's side: it fills the frontier, gives the orders, and empties the stream.

An entry stays in the stream until it is acknowledged, so after a crash it is read again.
`SqliteFrontier.record` says whether the folder has it already.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable

from redis import Redis

from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.redis import wire
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.messages import Entry, Node, Orders, RunState
from focuscrawl.frontier.redis.rebuild import Rebuild
from focuscrawl.frontier.redis.script import op


class RedisControl(RedisFrontier):
    def __init__(self, client: Redis, name: str, clock: Callable[[], float] | None = None) -> None:
        super().__init__(client, name, clock=clock)
        self._clock = clock
        self._acknowledgements = 0
        self.lost_writes = False  # Redis has gone back in time since the last rebuild

    def rebuild(
        self,
        db: sqlite3.Connection,
        orders: Orders,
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
        rebuild = Rebuild(self._client, self._script, self._clock)
        rebuild.begin()
        if bloom is not None:
            rebuild.load_bloom(bloom, fold)
        rebuild.load_tables(db)
        rebuild.open(orders, kept, state, rest)
        self._acknowledgements, self.lost_writes = 0, False
        return self.join()

    def publish(self, orders: Orders) -> None:
        self._call(wire.publish(orders))

    def set_state(self, state: RunState, reason: str = "") -> None:
        self._call(op("set", fields={"state": RunState(state), "reason": reason}))

    def read(self, count: int = 64, wait: float = 0.0) -> list[Entry]:
        """Return the oldest entries. If there are none, wait for one for so many seconds."""
        stream = self._script.prefix + "stream"
        rows = self._read("XRANGE", stream, "-", "+", "COUNT", count)
        if not rows and wait > 0:
            self._client.xread({stream: "0"}, count=1, block=max(1, round(wait * 1000)))
            return self.read(count)
        return [_entry(entry_id.decode(), fields) for entry_id, fields in rows]

    def acknowledge(self, entries: Iterable[Entry], kept: int | None = None) -> None:
        """Delete entries that are committed. `kept` is the folder's count of kept pages by now."""
        done = [{"id": it.id, "size": len(it.payload), "kept": it.kept} for it in entries]
        (count,) = self._call(op("acknowledge", entries=done, kept=kept))
        self.lost_writes |= count <= self._acknowledgements
        self._acknowledgements = count

    def nodes(self) -> list[Node]:
        """Return the live holders, each with its last report."""
        (rows,) = self._call(op("nodes"))
        nodes = (Node(**row | {"report": json.loads(row["report"])}) for row in rows)
        return sorted(nodes, key=lambda node: node.name)


def _entry(entry_id: str, fields: dict[bytes, bytes]) -> Entry:
    ((kind, value),) = fields.items()
    if kind == b"given_up":
        return Entry(entry_id, given_up=value.decode())
    return Entry(entry_id, value, kept=kind == b"kept", is_proposal=kind == b"proposed")
