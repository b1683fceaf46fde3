"""Where a crawl lives in Redis, and the list of the crawls there.

Every key of a crawl starts with `focuscrawl:{NAME}:`, so a Redis Cluster keeps them on one master.

    meta, config                     epoch, state, limits and counters; the workers' options
    urls, bloom:N                    what is known of each URL
    memos                            the validators of URLs that are queued again
    requests                         users' requests, until they are done
    queue:ID, queues, lanes          the URLs of one origin and lane, by priority
    ready:, asleep:, waiting:LANE    the queues, by best URL and by time
    retries:LANE                     URLs by the time at which they are due
    hosts, origins, robots           clocks, health and rules
    leases, holders, deadlines       who has what, and until when
    hungry, reports                  who has room, and each holder's load
    stream                           what the folder has yet to take in
"""

from collections.abc import Iterable
from functools import cache
from itertools import count, islice
from typing import Any
from urllib.parse import quote

from redis import Redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from focuscrawl.frontier.redis.messages import RunState
from focuscrawl.frontier.redis.slots import server_for

REGISTRY = "focuscrawl:crawls"
_NEAR = 16  # slots; to hit one exactly would take that many times the tries


def prefix_of(name: str) -> str:
    # Quoting keeps a name from acting as a glob, or as the prefix of another crawl's keys.
    return f"focuscrawl:{{{quote(name, safe='')}}}:"


@cache
def shard_name(name: str, number: int, shards: int) -> str:
    """Name a shard so that the shards' slots are evenly spaced.

    A Redis Cluster's masters have equal ranges of slots, and so get equal numbers of shards.
    """
    if shards == 1:
        return name

    def place(of: str) -> int:
        return key_slot(prefix_of(of).encode()) // _NEAR

    places = REDIS_CLUSTER_HASH_SLOTS // _NEAR
    wanted = (place(name) + number * places // shards) % places
    return next(it for salt in count() if place(it := f"{name}/{number}.{salt}") == wanted)


def server_of(client: Redis, name: str) -> Redis:
    """Return the client for all the keys of a crawl."""
    return server_for(client, prefix_of(name))


def register(client: Redis, name: str) -> None:
    server_for(client, REGISTRY).sadd(REGISTRY, name)


def list_crawls(client: Redis) -> dict[str, RunState]:
    """Return each crawl's state, in the order of their names."""
    members: Any = server_for(client, REGISTRY).smembers(REGISTRY)
    names = sorted(name.decode() for name in members)
    states: Any = {it: server_of(client, it).hget(prefix_of(it) + "meta", "state") for it in names}
    return {name: RunState(state.decode()) for name, state in states.items() if state}


def put_state(client: Redis, name: str, state: RunState) -> None:
    """This needs no epoch, so it also reaches a crawl that is half built."""
    server_of(client, name).hset(prefix_of(name) + "meta", mapping={"state": state, "reason": ""})


def drop_queue(client: Redis, name: str) -> None:
    """Leave only the state and the options, for workers that have yet to hear of the end."""
    # These keys refer to each other and to all the rest, so they must go in one command.
    roots = ("lanes", "queues", "urls", "hosts", "origins", "leases", "holders", "deadlines")
    server_of(client, name).unlink(*(prefix_of(name) + key for key in (*roots, "hungry")))
    drop_data(client, name, spare=("meta", "config"))


def drop_data(client: Redis, name: str, spare: Iterable[str] = ("meta",)) -> None:
    client, prefix = server_of(client, name), prefix_of(name)
    spared = {f"{prefix}{key}".encode() for key in spare}
    keys = (key for key in client.scan_iter(prefix + "*", count=1000) if key not in spared)
    while batch := list(islice(keys, 1000)):
        client.unlink(*batch)
