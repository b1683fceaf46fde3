"""Tells Redis outages from errors, waits them out, and words them without secrets."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import redis
from redis import exceptions

from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

RETRY_EVERY = 0.25

_TRANSIENT = re.compile(r"MISCONF|BUSY|NOREPLICAS|UNBLOCKED|READONLY|LOADING|MASTERDOWN|\bOOM\b")
_OF_REDIS_CLUSTER = (exceptions.ClusterDownError, exceptions.AskError)


def is_outage(error: BaseException) -> bool:
    """Whether waiting may help."""
    if isinstance(error, exceptions.AuthenticationError):
        return False
    transient = (exceptions.ReadOnlyError, exceptions.OutOfMemoryError, exceptions.MasterDownError)
    if isinstance(error, (exceptions.ConnectionError, exceptions.TimeoutError, *transient)):
        return True
    return isinstance(error, exceptions.ResponseError) and bool(_TRANSIENT.search(str(error)))


def in_words(error: BaseException) -> str:
    if isinstance(error, redis.sentinel.MasterNotFoundError):  # it quotes the sentinels' settings
        return "no sentinel names a master for that service"
    if isinstance(error, _OF_REDIS_CLUSTER) and not is_outage(error):
        return "this is a node of a Redis Cluster; use redis+cluster://HOST:PORT"
    if "cluster support disabled" in str(error):
        return "this server is not part of a Redis Cluster; use redis://HOST:PORT"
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
    """Swallows the errors that waiting may mend, and logs when an outage begins and ends."""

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
