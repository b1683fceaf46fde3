"""Calls to the Lua script: a list of operations in one round trip, under one epoch."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from redis import Redis, ResponseError

from focuscrawl.frontier import contract
from focuscrawl.frontier.redis.keys import prefix_of
from focuscrawl.frontier.redis.messages import CrawlGoneError

Op = dict[str, Any]

# Each file uses the ones before it.
_FILES = (
    "crawl", "queues", "hosts", "bloom", "urls", "leases", "sharing", "turns", "choosing", "loans",
    "control",
)  # fmt: skip
_CONSTANTS = ("ALONE_AFTER", "GIVE_UP_AFTER", "LAST_PRIORITY", "SEND_MARGIN")


@cache
def _source() -> str:
    folder = files("focuscrawl.frontier.redis") / "lua"
    constants = [f"local {name} = {getattr(contract, name)!r}" for name in _CONSTANTS]
    parts = [(folder / f"{name}.lua").read_text("utf-8") for name in (*_FILES, "main")]
    return "\n".join(constants + parts)


def present(**fields: Any) -> dict[str, Any]:
    """Leave out what is None, since JSON's null is true in Lua."""
    return {name: value for name, value in fields.items() if value is not None}


def op(name: str, **fields: Any) -> Op:
    """A field that is `bytes` travels as an argument of its own, and Lua gets its index."""
    return present(name=name, **fields)


def to_json(value: object) -> bytes:
    # cjson refuses a lone surrogate's escape, which a server's header can bring.
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace")


class Script:
    def __init__(self, client: Redis, name: str, clock: Callable[[], float] | None) -> None:
        if client.get_encoder().decode_responses:
            raise ValueError("the Redis client must not decode responses")
        self.name = name
        self.prefix = prefix_of(name)
        self._clock = clock
        self._script = client.register_script(_source())

    def gone(self) -> CrawlGoneError:
        return CrawlGoneError(f"the crawl {self.name!r} is not in Redis, or has been rebuilt")

    def call(self, ops: Iterable[Op], **caller: Any) -> list[Any]:
        blobs: list[bytes] = []

        def indexed(value: object) -> object:
            if not isinstance(value, bytes):
                return value
            blobs.append(value)
            return len(blobs) + 1

        steps = [{name: indexed(value) for name, value in each.items()} for each in ops]
        now = self._clock() if self._clock else None
        head = to_json(present(ops=steps, now=now, **caller))
        try:
            return list(json.loads(self._script([self.prefix + "meta"], [head, *blobs])))
        except ResponseError as error:
            if "CRAWLGONE" in str(error):
                raise self.gone() from None
            raise
