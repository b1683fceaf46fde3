"""Where a crawl lives in Redis, and the list of the crawls there.

Every key of a crawl starts with `focuscrawl:{NAME}:`.

    meta, config                     epoch, state, limits and counters; the workers' options
    urls, bloom:N                    what is known of each URL
    memos                            the validators of URLs that are queued again
    queue:ID, queues, lanes          the URLs of one origin and lane, by priority
    ready:, asleep:, waiting:LANE    the queues, by best URL and by time
    retries:LANE                     URLs by the time at which they are due
    hosts, origins, robots, troubled clocks, health and rules
    leases, holders, deadlines       who has what, and until when
    hungry, reports                  who has room, and each holder's load
    stream                           what the folder has yet to take in
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote

from redis import Redis

from focuscrawl.frontier.redis.messages import RunState

REGISTRY = "focuscrawl:crawls"


class Crawl(NamedTuple):
    name: str
    state: RunState
    reason: str


def prefix_of(name: str) -> str:
    # Quoted, no name is a pattern, or the start of another crawl's keys.
    return f"focuscrawl:{{{quote(name, safe='')}}}:"


def list_crawls(client: Redis) -> list[Crawl]:
    members: Any = client.smembers(REGISTRY)
    names = sorted(name.decode() for name in members)
    with client.pipeline(transaction=False) as pipeline:
        for name in names:
            pipeline.hmget(prefix_of(name) + "meta", ["state", "reason"])
        states = pipeline.execute()
    return [
        Crawl(name, RunState(state.decode()), reason.decode())
        for name, (state, reason) in zip(names, states, strict=True)
        if state is not None
    ]


def drop_crawl(client: Redis, name: str) -> None:
    """Delete all of a crawl's keys. The epoch goes first, so that no worker writes meanwhile."""
    client.unlink(prefix_of(name) + "meta")
    drop_data(client, name)
    client.srem(REGISTRY, name)


def drop_data(client: Redis, name: str, spare: Iterable[str] = ("meta",)) -> None:
    prefix = prefix_of(name)
    spared = {f"{prefix}{key}".encode() for key in spare}
    keys = (key for key in client.scan_iter(prefix + "*", count=1000) if key not in spared)
    while batch := list(islice(keys, 1000)):
        client.unlink(*batch)
