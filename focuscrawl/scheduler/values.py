"""Converts the values in a request's `meta` and `cb_kwargs` to JSON and back, with their types.

A JSON array stands for any value that JSON lacks: `["tuple", [1, 2]]`. Unlike pickle, reading one
imports no module and makes only the kinds of object that are listed here.
"""

import sys
from base64 import b64decode, b64encode
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import reduce
from inspect import ismethod
from pathlib import Path
from typing import Any
from uuid import UUID

from itemadapter import ItemAdapter
from scrapy import Spider

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_SCALARS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "bytes": (bytes, lambda data: b64encode(data).decode(), b64decode),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),  # a subclass of date
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, timedelta.total_seconds, lambda length: timedelta(seconds=length)),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "path": (Path, str, Path),
}
_PAGE_METHOD = "scrapy_playwright.page:PageMethod"


class UnstorableError(ValueError):
    """A value that has no stored form, or a stored form that this process cannot read."""


def class_name(kind: type) -> str:
    name = f"{kind.__module__}:{kind.__qualname__}"
    if class_named(name) is not kind:
        raise UnstorableError(f"the class {kind.__name__} is not at the top level of its module")
    return name


def class_named(name: str) -> Any:
    """Return the class if its module is loaded already, or else None."""
    module, _, path = name.partition(":")
    return reduce(
        lambda it, part: getattr(it, part, None), path.split("."), sys.modules.get(module)
    )


def to_plain(value: Any, spider: Spider) -> Any:
    """Return `value` in JSON's types. A method of `spider` is stored by its name."""
    kind = type(value)
    if isinstance(value, Enum):
        return ["enum", class_name(kind), to_plain(value.value, spider)]
    if value is None or isinstance(value, str | int | float):
        return value
    if kind is dict and all(type(key) is str for key in value):
        return {key: to_plain(member, spider) for key, member in value.items()}
    if kind in (dict, OrderedDict):
        return [kind.__name__, [to_plain(pair, spider) for pair in value.items()]]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [to_plain(member, spider) for member in value]]
    for name, (family, dump, _) in _SCALARS.items():
        if isinstance(value, family):
            return [name, dump(value)]
    if ismethod(value) and value.__self__ is spider:
        return ["method", _method_name(value, spider)]
    if (fields := _fields(value)) is not None:
        return ["object", class_name(kind), to_plain(fields, spider)]
    if callable(value):
        raise UnstorableError(
            f"{getattr(value, '__name__', kind.__name__)} is no method of the spider"
        )
    raise UnstorableError(f"a value of the type {kind.__name__} has no stored form")


def _method_name(method: Any, spider: Spider) -> str:
    if getattr(spider, method.__name__, None) == method:
        return str(method.__name__)
    for name in dir(type(spider)):  # a decorator or two leading underscores have renamed it
        if getattr(type(spider), name) is method.__func__:
            return name
    raise UnstorableError(f"the spider has no name for its method {method.__name__}")


def _is_record(kind: Any) -> bool:
    """Whether a class is made again from its fields: an item, a dataclass or a named tuple."""
    if not isinstance(kind, type) or issubclass(kind, defaultdict):  # its factory would be lost
        return False
    return hasattr(kind, "_fields") if issubclass(kind, tuple) else ItemAdapter.is_item_class(kind)


def _fields(value: Any) -> dict[str, Any] | None:
    if type(value) is class_named(_PAGE_METHOD):
        return {"method": value.method, "args": value.args, "kwargs": value.kwargs}
    if not _is_record(type(value)):
        return None
    fields = value._asdict() if hasattr(value, "_asdict") else dict(ItemAdapter(value))
    try:
        type(value)(**fields)
    except (TypeError, ValueError) as error:
        raise UnstorableError(f"its fields do not make a {type(value).__name__}: {error}") from None
    return fields


def from_plain(plain: Any, spider: Spider) -> Any:
    match plain:
        case dict():
            return {key: from_plain(member, spider) for key, member in plain.items()}
        case ["dict" | "OrderedDict" as name, pairs]:
            kind = dict if name == "dict" else OrderedDict
            return kind(from_plain(pair, spider) for pair in pairs)
        case [name, members] if name in _COLLECTIONS:
            return _COLLECTIONS[name](from_plain(member, spider) for member in members)
        case [name, text] if name in _SCALARS:
            return _SCALARS[name][2](text)
        case ["method", name]:
            if not ismethod(method := getattr(spider, name, None)):
                raise UnstorableError(f"the spider {spider.name} has no method {name}")
            return method
        case ["enum" | "object", name, content]:
            return _instance(name, from_plain(content, spider))
    return plain


def _instance(name: str, content: Any) -> Any:
    kind = class_named(name)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(content)
    if kind and name == _PAGE_METHOD:
        return kind(content["method"], *content["args"], **content["kwargs"])
    if not _is_record(kind):
        raise UnstorableError(f"the item class {name} is not loaded; import it at the spider's top")
    return kind(**content)
