"""Reads the folder's frontier as the operations that fill Redis with it.

Times travel as durations, because the folder's clock is not Redis's.
"""

import sqlite3
from collections.abc import Iterator
from typing import Any

from focuscrawl.core.frontier import Candidate, State
from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.redis import wire
from focuscrawl.frontier.redis.bits import BloomBits, parts_of
from focuscrawl.frontier.redis.script import Op, op, present
from focuscrawl.frontier.sqlite.queries import pages_by_lane

_ROWS = 1000
_ORIGIN_ROWS = 50  # each may bring 500 kB of rules

# The columns are named as control.lua reads them.
_HOSTS = """SELECT host, max(next_at - :now, 0) AS wait, strained
    FROM hosts WHERE strained OR next_at > :now"""
_ORIGINS = """SELECT origin, host, max(next_at - :now, 0) AS wait, failures, problem, rules,
        crawl_delay, max(robots_until - :now, 0) AS lifetime
    FROM origins LEFT JOIN robots USING (origin) WHERE problem IS NOT NULL OR rules IS NOT NULL"""
_URLS = f"""SELECT url, priority, depth, lane, redirects, request,
        iif(state = {State.LEASED}, {State.QUEUED}, state) AS state, attempts, losses, counted,
        iif(state = {State.DONE}, NULL, referrer) AS referrer,
        max(due_at - :now, 0) AS due_in, iif(state <= {State.WAITING}, memo, NULL) AS memo
    FROM urls CROSS JOIN queues ON queues.id = queue
    WHERE state != {State.OUT_OF_SCOPE} ORDER BY urls.id"""
_CANDIDATE = ("url", "priority", "depth", "lane", "redirects", "state", "request")


def loading_ops(
    db: sqlite3.Connection, finished: FinishedUrls | None, fold: bool, now: float
) -> Iterator[Op]:
    """Yield operations, each small enough for one call."""
    bits = None
    if finished is not None:
        bloom = finished.filter
        for number, part in enumerate(parts_of(bloom)):
            yield op("load_bloom", part=number, bytes=part)
        shape = f"{bloom.num_slices}x{bloom.bits_per_slice}"
        room = bloom.capacity - bloom.count if fold else 0
        yield op("set", fields={"bloom_shape": shape, "bloom_room": room})
        bits = BloomBits(shape)
    yield op("load_lanes", pages=pages_by_lane(db))
    for rows in _batches(db.execute(_HOSTS, {"now": now}), _ROWS):
        yield op("load_hosts", rows=rows)
    for rows in _batches(db.execute(_ORIGINS, {"now": now}), _ORIGIN_ROWS):
        yield op("load_origins", rows=rows)
    for rows in _batches(db.execute(_URLS, {"now": now}), _ROWS):
        urls = [Candidate(**{name: row.pop(name, None) for name in _CANDIDATE}) for row in rows]
        yield op("load_urls", urls=wire.pack(urls, bits), rows=rows)


def _batches(cursor: sqlite3.Cursor, size: int) -> Iterator[list[dict[str, Any]]]:
    names = [column[0] for column in cursor.description]
    while rows := cursor.fetchmany(size):
        yield [present(**dict(zip(names, row, strict=True))) for row in rows]
