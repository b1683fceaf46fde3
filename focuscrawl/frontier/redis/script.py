"""The Lua script, and the form of a call to it: a list of operations in one round trip."""

import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from focuscrawl.core import frontier
from focuscrawl.frontier.redis.bell import LONGEST_SLEEP

Op = dict[str, Any]

# Each file uses the ones before it.
_FILES = (
    "crawl", "queues", "hosts", "bloom", "urls", "leases", "sharing", "lanes", "choosing",
    "offers", "subresources", "control",
)  # fmt: skip
_CONSTANTS = (
    "ALONE_AFTER", "GIVE_UP_AFTER", "HORIZON", "LAST_PRIORITY", "SEND_MARGIN",
    "SUBRESOURCE_CLAIM", "SUBRESOURCE_PATIENCE",
)  # fmt: skip
_FOREVER = 1e12  # seconds


@cache
def source() -> str:
    folder = files("focuscrawl.frontier.redis") / "lua"
    constants = [f"local {name} = {getattr(frontier, name)!r}" for name in _CONSTANTS]
    constants.append(f"local LONGEST_SLEEP = {LONGEST_SLEEP}")
    parts = [(folder / f"{name}.lua").read_text("utf-8") for name in (*_FILES, "main")]
    return "\n".join(constants + parts)


def present(**fields: Any) -> dict[str, Any]:
    """Leave out what is None, since JSON's null is true in Lua. JSON has no infinity either."""
    return {
        name: min(value, _FOREVER) if isinstance(value, float) else value
        for name, value in fields.items()
        if value is not None
    }


def op(name: str, **fields: Any) -> Op:
    """A field that is `bytes` travels as an argument of its own, and Lua gets its index."""
    return present(name=name, **fields)


def arguments(ops: Iterable[Op], **caller: Any) -> list[bytes]:
    """Return the script's ARGV: the call as JSON, and then its binary fields."""
    blobs: list[bytes] = []

    def indexed(value: object) -> object:
        if not isinstance(value, bytes):
            return value
        blobs.append(value)
        return len(blobs) + 1

    steps = [{name: indexed(value) for name, value in each.items()} for each in ops]
    call = json.dumps(present(ops=steps, **caller), ensure_ascii=False, allow_nan=False)
    # cjson refuses a lone surrogate's escape, which a server's header can bring.
    return [call.encode(errors="replace"), *blobs]
