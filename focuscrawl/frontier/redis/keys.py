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


def put_state(client: Redis, name: str, state: RunState) -> None:
    """This needs no epoch, so it also reaches a crawl that is half built."""
    client.hset(prefix_of(name) + "meta", mapping={"state": state, "reason": ""})


def drop_queue(client: Redis, name: str) -> None:
    """Leave only the state and the options, for workers that have yet to hear of the end."""
    # These name each other and lead to all the rest, so such a worker must find all or none.
    roots = ("lanes", "queues", "urls", "hosts", "origins", "leases", "holders", "deadlines")
    client.unlink(*(prefix_of(name) + key for key in (*roots, "hungry")))
    drop_data(client, name, spare=("meta", "config"))


def drop_data(client: Redis, name: str, spare: Iterable[str] = ("meta",)) -> None:
    prefix = prefix_of(name)
    spared = {f"{prefix}{key}".encode() for key in spare}
    keys = (key for key in client.scan_iter(prefix + "*", count=1000) if key not in spared)
    while batch := list(islice(keys, 1000)):
        client.unlink(*batch)
