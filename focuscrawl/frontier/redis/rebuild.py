"""Fill Redis from the folder's tables.

The old epoch goes first and the new one comes last, so workers see nothing in between. Each batch
names the rebuild that it belongs to, so one that was overtaken or flushed cannot finish. Times
travel as durations, because the folder's clock is not Redis's.
"""

import secrets
import sqlite3
import time
from collections.abc import Callable

from redis import Redis

from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.contract import Candidate, Robots, State
from focuscrawl.frontier.redis import wire
from focuscrawl.frontier.redis.bits import BloomBits, parts_of, shape_of
from focuscrawl.frontier.redis.keys import REGISTRY, drop_data
from focuscrawl.frontier.redis.messages import Orders, RunState
from focuscrawl.frontier.redis.script import Op, Script, op, present

_ROWS = 1000
_ORIGINS = 50  # each may bring 500 kB of rules


class Rebuild:
    def __init__(self, client: Redis, script: Script, clock: Callable[[], float] | None) -> None:
        self._client = client
        self._script = script
        self._clock = clock or time.time
        self._epoch = secrets.token_hex(8)
        self._bloom: BloomBits | None = None

    def _call(self, *ops: Op) -> None:
        self._script.call(ops, epoch=self._epoch, building=True)

    def begin(self) -> None:
        meta = self._script.prefix + "meta"
        with self._client.pipeline() as pipeline:
            pipeline.unlink(meta)
            pipeline.hset(
                meta, mapping={"building": self._epoch, "state": RunState.BUILDING, "reason": ""}
            )
            pipeline.sadd(REGISTRY, self._script.name)
            pipeline.execute()
        drop_data(self._client, self._script.name)

    def load_bloom(self, finished: FinishedUrls, fold: bool) -> None:
        bloom = finished.filter
        for number, part in enumerate(parts_of(bloom)):
            self._call(op("load_bloom", part=number, bytes=part))
        room = bloom.capacity - bloom.count if fold else 0
        self._call(op("set", fields={"bloom_shape": shape_of(bloom), "bloom_room": room}))
        self._bloom = BloomBits(shape_of(bloom))

    def load_tables(self, db: sqlite3.Connection) -> None:
        self._call(op("load_lanes", pages=dict(db.execute("SELECT lane, pages FROM lanes"))))
        self._load_hosts(db)
        self._load_origins(db)
        self._load_urls(db)

    def _until(self, instant: float) -> float:
        return wire.seconds(max(instant - self._clock(), 0.0))

    def _load_hosts(self, db: sqlite3.Connection) -> None:
        cursor = db.execute(
            "SELECT host, next_at, strained FROM hosts WHERE strained OR next_at > ?",
            (self._clock(),),
        )
        while batch := cursor.fetchmany(_ROWS):
            rows = [
                {"host": host, "wait": self._until(next_at), "strained": bool(strained)}
                for host, next_at, strained in batch
            ]
            self._call(op("load_hosts", rows=rows))

    def _load_origins(self, db: sqlite3.Connection) -> None:
        cursor = db.execute(
            """SELECT origin, host, next_at, failures, problem, rules, crawl_delay, robots_until
               FROM origins LEFT JOIN robots USING (origin)
               WHERE problem IS NOT NULL OR rules IS NOT NULL"""
        )
        while batch := cursor.fetchmany(_ORIGINS):
            rows = []
            for origin, host, next_at, failures, problem, rules, crawl_delay, until in batch:
                row = {"origin": origin, "host": host, "wait": self._until(next_at)}
                row |= {"failures": failures, "has_problem": problem is not None}
                if rules is not None:
                    row["robots"] = wire.robots(Robots(rules, crawl_delay, self._until(until)))
                rows.append(row)
            self._call(op("load_origins", rows=rows))

    def _load_urls(self, db: sqlite3.Connection) -> None:
        cursor = db.execute(
            f"""SELECT url, priority, depth, lane, redirects,
                    iif(state = {State.LEASED}, {State.QUEUED}, state),
                    attempts, losses, counted, due_at, iif(state <= {State.WAITING}, memo, NULL)
                FROM urls CROSS JOIN queues ON queues.id = queue
                WHERE state != {State.OUT_OF_SCOPE} ORDER BY urls.id"""
        )
        while batch := cursor.fetchmany(_ROWS):
            urls, rows = [], []
            for url, priority, depth, lane, redirects, state, *history in batch:
                urls.append(Candidate(url, priority, depth, "", lane, redirects, state))
                attempts, losses, counted, due_at, memo = history
                due_in = None if due_at is None else self._until(due_at)
                row = present(attempts=attempts, losses=losses, due_in=due_in, memo=memo)
                rows.append(row | {"counted": bool(counted)})
            self._call(op("load_urls", urls=wire.sightings(urls, self._bloom), rows=rows))

    def open(self, orders: Orders, kept: int, state: RunState, rest: bool) -> None:
        facts = op("set", fields={"kept": kept})
        self._call(wire.publish(orders), facts, op("open", state=RunState(state), rest=rest))
