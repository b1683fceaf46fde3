"""Turns the frontier's values into the script's operations.

A Lua error would leave a call half done, so whatever Redis could choke on is refused here.
"""

import json
import math
import struct
from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache
from hashlib import blake2b

from focuscrawl.core.frontier import Candidate, Lease, Release, Snooze, State, Terms
from focuscrawl.core.urls.canonical import host_of, origin_of, url_key
from focuscrawl.frontier.redis.bits import BloomBits
from focuscrawl.frontier.redis.messages import ClusterConfig, CompletedStep
from focuscrawl.frontier.redis.script import Op, op, present

# With 80 bits, two of a billion URLs collide in one crawl of two million. A longer key would take
# each queued URL to the allocator's next size.
_HEAD = struct.Struct(">10sBdIB")
_DEEPEST = 2**24 - 1


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


@lru_cache(maxsize=4096)
def _queue(origin: str, lane: str) -> bytes:
    return b"".join(_sized(text.encode()) for text in (origin, host_of(origin), lane))


def pack(candidates: Iterable[Candidate], bloom: BloomBits | None) -> bytes:
    """Return the binary form that `candidates` in urls.lua reads."""
    parts: list[bytes] = []
    for url, priority, depth, _, lane, redirects, state, request in candidates:
        if math.isnan(priority):
            raise ValueError(f"the priority of {url} is not a number")
        key, origin = url_key(url), origin_of(url)
        parts += (
            _HEAD.pack(key, state, priority, min(depth, _DEEPEST), min(redirects, 255)),
            _queue(origin, lane),
            _sized(url[len(origin) :].encode()),
            _sized(bloom.of(key) if bloom else b""),
            _sized((request or "").encode()),
        )
    return b"".join(parts)


def in_scope(candidates: Iterable[Candidate]) -> Iterable[Candidate]:
    return (new for new in candidates if new.state != State.OUT_OF_SCOPE)


def release(lease: Lease, how: Release) -> Op:
    return op(
        "release",
        token=str(lease.token),
        wait=how.wait,
        failures=how.failures,
        origin_wait=how.origin_wait,
        has_problem=how.problem is not None,
        strained=how.strained,
    )


def terms(it: Terms) -> Op:
    return {"bars": present(**it.bars), "is_busy": it.is_busy}


def snooze(it: Snooze) -> Op:
    facts = {"wait": it.wait, "has_problem": it.problem is not None, "rereads": it.rereads}
    return present(origin=it.origin, host=host_of(it.origin), **facts)


def complete(step: CompletedStep, bloom: BloomBits | None, is_unanswered: bool) -> Op:
    lease, outcome, payload, kept = step
    spelling, robots = outcome.spelling, outcome.robots
    moved_to_host = robots and robots.moved_to and host_of(robots.moved_to)
    return op(
        "complete",
        token=str(lease.token),
        is_unanswered=is_unanswered,
        state=int(outcome.state),
        is_page=outcome.is_page,
        due_in=outcome.due_in,
        path=spelling and spelling.removeprefix(origin_of(spelling)),
        robots=robots and present(**asdict(robots), moved_to_host=moved_to_host),
        bits=bloom.of(url_key(lease.url)) if bloom else b"",
        urls=pack(in_scope(outcome.links), bloom),
        referrer=outcome.referrer_after(lease),
        request=outcome.request and outcome.request.encode(),
        payload=payload,
        kept=kept,
    )


def version_of(config: bytes) -> str:
    return blake2b(config, digest_size=8).hexdigest()


def publish(new: ClusterConfig) -> Op:
    bounds = present(max_kept=new.max_kept, backlog=new.backlog, backlog_bytes=new.backlog_bytes)
    fields = {
        "limits": json.dumps(present(**asdict(new.limits)), allow_nan=False),
        "bounds": json.dumps(bounds),
        "version": version_of(new.config),
    }
    return op("set", fields=fields, config=new.config)
