"""Seeds that are pushed to Redis, as scrapy-redis's users do it: plain, or as {"url": ...}."""

import json
import logging
from itertools import groupby
from operator import itemgetter
from typing import Any

from redis import Redis

from focuscrawl.config.addresses import checked_seed
from focuscrawl.frontier.redis.keys import list_crawls
from focuscrawl.frontier.redis.messages import OVER
from focuscrawl.frontier.redis.slots import server_for

logger = logging.getLogger(__name__)

_BATCH = 1000

Pushed = list[tuple[str, bytes, bytes]]  # key, its type, and the entry


class StartUrls:
    """Reads the start_urls keys. An entry is removed only after its seed is committed."""

    def __init__(self, client: Redis, name: str, common_key: str) -> None:
        self._client = client
        self._own_key = f"{name}:start_urls"
        self.common_key = common_key
        self._warned = False

    def peek(self) -> Pushed:
        own = self._entries(self._own_key)
        common = [] if self.common_key == self._own_key else self._entries(self.common_key)
        if common and sum(state not in OVER for state in list_crawls(self._client).values()) > 1:
            if not self._warned:
                message = "Several crawls share this Redis, so %s is left alone; push to %s"
                logger.warning(message, self.common_key, self._own_key)
            self._warned, common = True, []
        return own + common

    def _entries(self, key: str) -> Pushed:
        server = server_for(self._client, key)
        kind: Any = server.type(key)
        entries: Any = []
        if kind == b"list":
            entries = server.lrange(key, 0, _BATCH - 1)
        elif kind == b"set":
            entries = server.srandmember(key, _BATCH)
        elif kind == b"zset":
            entries = server.zrevrange(key, 0, _BATCH - 1)
        return [(key, kind, entry) for entry in entries]

    def remove(self, pushed: Pushed) -> None:
        commands = {b"list": ("LREM", 1), b"set": ("SREM",), b"zset": ("ZREM",)}
        for key, entries in groupby(pushed, itemgetter(0)):
            with server_for(self._client, key).pipeline(transaction=False) as pipeline:
                for _, kind, entry in entries:
                    command, *more = commands[kind]
                    pipeline.execute_command(command, key, *more, entry)  # type: ignore[no-untyped-call]
                pipeline.execute()


def seeds_in(pushed: Pushed) -> list[str]:
    return [url for key, _, entry in pushed if (url := _seed(key, entry.decode(errors="replace")))]


def _seed(key: str, text: str) -> str | None:
    if text.lstrip().startswith("{"):
        try:
            request = json.loads(text)
            text, method = str(request["url"]), str(request.get("method", "GET"))
        except (ValueError, KeyError, RecursionError):
            logger.warning('%s: skipped an entry that is not JSON with a "url"', key)
            return None
        if method.upper() != "GET":
            logger.warning("%s: skipped the seed %r: only GET is sent", key, text[:200])
            return None
    return checked_seed(text, key)
