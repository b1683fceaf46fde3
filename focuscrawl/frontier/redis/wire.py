"""The contract's values as the script takes and gives them.

A Lua error would leave a call half done, so whatever Redis could choke on is refused here.
"""

import json
import math
import struct
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from focuscrawl.frontier.contract import HORIZON, Candidate, Lease, Limits, Robots, State
from focuscrawl.frontier.redis.bits import BloomBits
from focuscrawl.frontier.redis.messages import (
    ClusterOutlook,
    Completed,
    Orders,
    Released,
    RunState,
)
from focuscrawl.frontier.redis.script import Op, op, present
from focuscrawl.pages.urls import host_of, origin_of, url_key

# With 80 bits, two of a billion URLs collide in one crawl of two million. A longer key would take
# each queued URL to the allocator's next size.
_HEAD = struct.Struct(">10sBdIB")
_DEEPEST = 2**24 - 1
_FOREVER = 1e12  # seconds; JSON has no infinity


def seconds(duration: float) -> float:
    return min(duration, _FOREVER)


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


@lru_cache(maxsize=4096)
def _queue(origin: str, lane: str) -> bytes:
    return b"".join(_sized(text.encode()) for text in (origin, host_of(origin), lane))


def sightings(candidates: Iterable[Candidate], bloom: BloomBits | None) -> bytes:
    parts: list[bytes] = []
    for url, priority, depth, _, lane, redirects, state in candidates:
        if math.isnan(priority):
            raise ValueError(f"the priority of {url} is not a number")
        key, origin = url_key(url), origin_of(url)
        parts += (
            _HEAD.pack(key, state, priority, min(depth, _DEEPEST), min(redirects, 255)),
            _queue(origin, lane),
            _sized(url[len(origin) :].encode()),
            _sized(bloom.of(key) if bloom else b""),
        )
    return b"".join(parts)


def in_scope(candidates: Iterable[Candidate]) -> Iterable[Candidate]:
    return (new for new in candidates if new.state != State.OUT_OF_SCOPE)


def release(step: Released) -> Op:
    lease, how = step
    return op(
        "release",
        token=str(lease.token),
        wait=seconds(how.wait),
        failures=how.failures,
        origin_wait=seconds(how.origin_wait),
        has_problem=how.problem is not None,
        strained=how.strained,
    )


def robots(answer: Robots) -> dict[str, Any]:
    return present(
        rules=answer.rules,
        crawl_delay=seconds(answer.crawl_delay),
        lifetime=seconds(answer.lifetime),
        moved_to=answer.moved_to,
        moved_to_host=answer.moved_to and host_of(answer.moved_to),
    )


def complete(step: Completed, bloom: BloomBits | None, is_unanswered: bool) -> Op:
    lease, outcome, payload, kept = step
    spelling = outcome.spelling
    return op(
        "complete",
        token=str(lease.token),
        is_unanswered=is_unanswered,
        state=int(outcome.state),
        is_page=outcome.is_page,
        due_in=outcome.due_in and seconds(outcome.due_in),
        path=spelling and spelling.removeprefix(origin_of(spelling)),
        robots=outcome.robots and robots(outcome.robots),
        bits=bloom.of(url_key(lease.url)) if bloom else b"",
        urls=sightings(in_scope(outcome.links), bloom),
        payload=payload,
        kept=kept,
    )


def limits_json(limits: Limits) -> str:
    values = {field.name: getattr(limits, field.name) for field in fields(limits)}
    values |= {"lane_pages": dict(limits.lane_pages), "delays": dict(limits.delays)}
    return json.dumps(present(**values), allow_nan=False)


def version_of(config: bytes) -> str:
    return blake2b(config, digest_size=8).hexdigest()


def publish(orders: Orders) -> Op:
    bounds = present(
        max_kept=orders.max_kept, backlog=orders.backlog, backlog_bytes=orders.backlog_bytes
    )
    published = {
        "limits": limits_json(orders.limits),
        "bounds": json.dumps(bounds, allow_nan=False),
        "version": version_of(orders.config),
    }
    return op("set", fields=published, config=orders.config)


def read_lease(reply: dict[str, Any]) -> Lease:
    numbers: dict[str, Any] = {
        "token": int(reply["token"]),
        "gap": float(reply["gap"]),
        "priority": float(reply.get("priority", 0)),
    }
    return Lease(**reply | numbers)


def read_outlook(reply: dict[str, Any]) -> ClusterOutlook:
    wait, state = float(reply.pop("wait")), RunState(reply.pop("state"))
    wakes_in = max(wait, 0.0) if wait <= HORIZON else None
    lanes = dict(reply.pop("lanes"))
    return ClusterOutlook(sum(lanes.values()), wakes_in=wakes_in, lanes=lanes, state=state, **reply)
