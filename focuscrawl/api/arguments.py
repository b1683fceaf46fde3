"""Checks the arguments of `crawl`, and turns them into the JSON that starts its process."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from focuscrawl.config.options import SPECS
from focuscrawl.config.overrides import CLEAR, read_overrides, to_json
from focuscrawl.errors import CrawlError


class CrawlOrder(TypedDict):
    """What the crawl's process is to do."""

    options: dict[str, Any]
    settings: dict[str, Any]


def order_for(
    out: str | os.PathLike[str], options: Mapping[str, Any], settings: Mapping[str, Any]
) -> CrawlOrder:
    if not isinstance(settings, Mapping):
        raise CrawlError('settings: expected a dict, such as {"USER_AGENT": "mybot"}')
    typed = {name: _as_typed(name, value) for name, value in options.items()}
    overrides = read_overrides(typed | {"out": os.fspath(out)}, spell=str)
    plain = {name: _as_json(name, value) for name, value in settings.items()}
    return CrawlOrder(options=to_json(overrides), settings=plain)


def _as_typed(name: str, value: object) -> object:
    """Write a Python value as it would stand on the command line."""
    if isinstance(value, bool) and name in SPECS and SPECS[name].may_be_bare:
        return "yes" if value else "no" if name != "semantic" else CLEAR
    if isinstance(value, bytes):
        raise CrawlError(f"{name}: expected text, not bytes")
    if isinstance(value, Iterable) and not isinstance(value, str):  # a set, or a table's column
        return list(value)
    return value


def _as_json(setting: str, value: object) -> Any:
    """A class or function goes by its import path."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {_as_json(setting, key): _as_json(setting, it) for key, it in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(setting, it) for it in value]
    module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    if not name.isidentifier() or module == "__main__":
        raise CrawlError(
            f"{setting}: the crawl has a process of its own, which cannot import {value!r:.80}; "
            "give plain data, or a class from the top level of a module of its own"
        )
    return f"{module}.{name}"
