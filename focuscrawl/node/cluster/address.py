"""Makes the Redis client from a URL and parameters. No message holds a secret."""

import re
from pkgutil import resolve_name
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.slots import Address, SlotClient, Topology

_FORMS = (
    "redis://HOST:PORT, rediss://… for TLS, redis+sentinel://HOST:PORT,HOST:PORT/SERVICE "
    "or redis+cluster://HOST:PORT,HOST:PORT"
)


class RedisAddress(NamedTuple):
    """All that a process needs to reach the cluster's Redis."""

    url: str | None
    params: dict[str, Any]  # for redis-py; `redis_cls` may name a class of its own

    def connect(self) -> redis.Redis:
        """Return a client that reports a lost connection: its caller knows what to send again."""
        url, params = self.url, self.params | {"retry": Retry(NoBackoff(), 0)}
        kind: Any = params.pop("redis_cls", redis.Redis)
        try:
            if url:
                _check_parts(url)
            if url and re.match(r"rediss?\+sentinel://", url):
                return through_sentinel(url, params)
            if url and re.match(r"rediss?\+cluster://", url):
                return _in_cluster(url, params)
            kind = resolve_name(kind) if isinstance(kind, str) else kind
            client: redis.Redis = kind.from_url(url, **params) if url else kind(**params)
            client.connection_pool.make_connection()  # an unknown parameter shows here
        except (ValueError, TypeError):
            hint = "percent-encode any @ / ? # in a password"
            raise CrawlError(
                f"the Redis URL or its parameters are wrong; use {_FORMS}; {hint}"
            ) from None
        return client


def _check_parts(url: str) -> None:
    """redis-py would take half of a password for the host, and a mistyped database for 0."""
    parts = urlsplit(url)
    if "@" in parts.path + parts.query + parts.fragment:
        raise ValueError
    if parts.scheme in ("redis", "rediss") and not re.fullmatch(r"/?\d*/?", parts.path):
        raise ValueError


def split_url(url: str, default_port: int) -> tuple[list[Address], str, dict[str, Any]]:
    """Return the addresses, the path and the parameters of a URL with several hosts."""
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    login, at, hosts = authority.rpartition("@")
    places = [urlsplit(f"//{host}") for host in hosts.split(",")]
    if not all(place.hostname for place in places):
        raise ValueError
    params: dict[str, Any] = parse_url(f"redis://{login}{at}host?{query}")  # type: ignore[no-untyped-call]
    del params["host"]
    if scheme.startswith("rediss"):
        params["ssl"] = True
    return [(place.hostname or "", place.port or default_port) for place in places], path, params


def through_sentinel(url: str, params: dict[str, Any]) -> redis.Redis:
    places, path, found = split_url(url, 26379)
    service, _, db = path.partition("/")
    if not service:
        raise ValueError
    own = {k.removeprefix("sentinel_"): v for k, v in found.items() if k.startswith("sentinel_")}
    params |= {"db": int(db.rstrip("/"))} if db else {}
    params |= {k: v for k, v in found.items() if not k.startswith("sentinel_")}
    shared = {k: v for k, v in params.items() if k.startswith(("ssl", "socket_")) or k == "retry"}
    sentinel = redis.Sentinel(places, sentinel_kwargs=shared | own, **params)
    client: redis.Redis = sentinel.master_for(unquote(service))
    client.connection_pool.make_connection()
    return client


def _in_cluster(url: str, params: dict[str, Any]) -> redis.Redis:
    places, path, found = split_url(url, 6379)
    params |= found
    if path not in ("", "0") or params.get("db"):
        raise CrawlError("a Redis Cluster has only database 0; leave the number out of its URL")
    client = SlotClient(Topology(places, params), params)
    client.connection_pool.make_connection()
    return client
