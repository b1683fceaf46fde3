"""The connection to Redis, by scrapy-redis's settings. No message from here holds a secret."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from scrapy.settings import BaseSettings
from scrapy_redis.connection import get_redis_from_settings

from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

PASSWORD_VARIABLE = "FOCUSCRAWL_REDIS_PASSWORD"
RETRY_EVERY = 0.25

_FORMS = "redis://HOST:PORT, rediss://… for TLS, or redis+sentinel://HOST:PORT,HOST:PORT/SERVICE"
_PASSING = re.compile(r"MISCONF|BUSY|NOREPLICAS|UNBLOCKED|READONLY|LOADING|MASTERDOWN|\bOOM\b")
_OF_REDIS_CLUSTER = (exceptions.ClusterDownError, exceptions.AskError)


def connect(settings: BaseSettings, url: str | None) -> redis.Redis:
    """Return a client that reports a lost connection: only the caller knows what to send again."""
    url = url or settings["REDIS_URL"]
    params: dict[str, Any] = {
        "socket_timeout": 10,
        "socket_connect_timeout": 3,
        "password": os.environ.get(PASSWORD_VARIABLE) or None,
        **settings.getdict("REDIS_PARAMS"),
        "retry": Retry(NoBackoff(), 0),
        "retry_on_timeout": False,
        "decode_responses": False,
    }
    try:
        if url:
            _check_parts(url)
        if url and re.match(r"rediss?\+sentinel://", url):
            return _through_sentinel(url, params)
        ours = settings.copy()
        ours.setdict({"REDIS_URL": url, "REDIS_PARAMS": params, "REDIS_DECODE_RESPONSES": 0}, 100)
        client: redis.Redis = get_redis_from_settings(ours)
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


def _through_sentinel(url: str, params: dict[str, Any]) -> redis.Redis:
    scheme, _, rest = url.partition("://")
    authority, _, tail = rest.partition("/")
    login, at, hosts = authority.rpartition("@")
    path, _, query = tail.partition("?")
    service, _, db = path.partition("/")
    if not service:
        raise ValueError
    places = [urlsplit(f"//{host}") for host in hosts.split(",")]
    found: dict[str, Any] = parse_url(f"redis://{login}{at}host/{db}?{query}")  # type: ignore[no-untyped-call]
    own = {k.removeprefix("sentinel_"): v for k, v in parse_qsl(query) if k.startswith("sentinel_")}
    params |= {k: v for k, v in found.items() if k != "host" and not k.startswith("sentinel_")}
    if scheme.startswith("rediss"):
        params["ssl"] = True
    shared = {k: v for k, v in params.items() if k.startswith(("ssl", "socket_")) or k == "retry"}
    del params["retry_on_timeout"]
    sentinel = redis.Sentinel(
        [(place.hostname or "", place.port or 26379) for place in places],
        sentinel_kwargs=shared | own,
        **params,
    )
    client: redis.Redis = sentinel.master_for(unquote(service))
    client.connection_pool.make_connection()
    return client


def is_outage(error: BaseException) -> bool:
    """Whether waiting may help."""
    if isinstance(error, exceptions.AuthenticationError):
        return False
    passing = (exceptions.ReadOnlyError, exceptions.OutOfMemoryError, exceptions.MasterDownError)
    if isinstance(error, (exceptions.ConnectionError, exceptions.TimeoutError, *passing)):
        return True
    return isinstance(error, exceptions.ResponseError) and bool(_PASSING.search(str(error)))


def in_words(error: BaseException) -> str:
    if isinstance(error, redis.sentinel.MasterNotFoundError):  # it quotes the sentinels' settings
        return "no sentinel names a master for that service"
    if isinstance(error, _OF_REDIS_CLUSTER) and not is_outage(error):
        return "Redis Cluster is not supported; use one server, or Sentinel"
    # A server that does not know a command quotes its arguments, and HELLO's hold the password.
    words, is_unknown, _ = str(error).partition(", with args beginning")
    if is_unknown:
        words += "; use Redis 6 or later, and redis+sentinel:// for a sentinel"
    return words.splitlines()[0][:300] if words else type(error).__name__


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except exceptions.AuthenticationError:
        raise CrawlError("Redis refused the user or the password") from None
    except exceptions.RedisError as error:
        raise CrawlError(f"Redis: {in_words(error)}") from None


class Outage:
    """Swallows the errors that waiting may mend, and says so once each way."""

    def __init__(self, client: redis.Redis, quiet: bool = False) -> None:
        self._client = client
        self._level = logging.INFO if quiet else logging.WARNING
        self.since: float | None = None
        self.problem = ""

    @contextmanager
    def tolerated(self) -> Iterator[None]:
        try:
            yield
        except exceptions.RedisError as error:
            if not is_outage(error):
                raise
            self.problem = in_words(error)
            self._client.connection_pool.disconnect()  # the master may have moved
            if self.since is None:
                self.since = time.monotonic()
                logger.log(self._level, "Waiting for Redis: %s", self.problem)
        else:
            if self.since is not None:
                logger.log(self._level, "Redis is back after %.0f s", time.monotonic() - self.since)
            self.since = None


def wait_for_server(client: redis.Redis, patience: float, interrupted: Callable[[], bool]) -> None:
    """Redis may be starting too; but a wrong address must not hang."""
    outage, deadline = Outage(client, quiet=True), time.monotonic() + patience
    while True:
        with outage.tolerated():
            client.ping()
            return
        if time.monotonic() > deadline or interrupted():
            raise CrawlError(f"cannot reach Redis: {outage.problem}")
        time.sleep(RETRY_EVERY)


def warn_of_risks(client: redis.Redis) -> None:
    # INFO answers where CONFIG is forbidden, as on most hosted services.
    with suppress(exceptions.RedisError):
        info: Any = client.info()
        policy = info.get("maxmemory_policy", "noeviction")
        if policy != "noeviction":
            logger.warning(
                "Redis may evict keys (maxmemory-policy %s), which damages the queue; "
                "set it to noeviction",
                policy,
            )
        if not info.get("aof_enabled"):
            logger.warning(
                "Redis has no AOF (appendonly no); after a restart, the queue is rebuilt from the "
                "folder and some pages are fetched again"
            )
