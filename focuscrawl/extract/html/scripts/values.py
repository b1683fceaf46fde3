"""JavaScript's operators and commonest built-ins, on Python's numbers, strings, lists and dicts.

What cannot be known without a browser is `UNKNOWN`. It is a string, so that one which is
put together from it keeps its other parts, and an address with it is known to be incomplete.
"""

import math
import operator
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urljoin

UNKNOWN = "{unknown}"
_LONGEST = 200_000  # characters of a string
_INTEGER = re.compile(r"\s*[-+]?\d{1,15}")
_ARITHMETIC = {"-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "===": operator.eq, "!=": operator.ne, "!==": operator.ne,
}  # fmt: skip


class SearchParams(dict[str, Any]):
    """A `URLSearchParams`, or with an `address` a `URL`, which is its own `searchParams`."""

    def __init__(self, query: str = "", address: str = "") -> None:
        self._pairs = dict(parse_qsl(query.removeprefix("?"), True, encoding="latin-1"))
        self._address = address and f"{address}?"
        super().__init__(searchParams=self)
        self._write()

    def set(self, name: Any, value: Any) -> None:
        self._pairs[text(name)] = text(value).encode(errors="replace").decode("latin-1")
        self._write()

    def _write(self) -> None:
        self["href"] = self._address + urlencode(self._pairs, encoding="latin-1")


def _url(url: str, base: str = "") -> SearchParams:
    address, _, query = urljoin(base, url).partition("#")[0].partition("?")
    return SearchParams(query, address)


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and UNKNOWN in value


def truth(value: Any) -> bool | None:
    return None if is_unknown(value) else isinstance(value, list | dict) or bool(value)


def text(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("href")  # as `location` has
    if isinstance(value, str):
        return value if len(value) <= _LONGEST else UNKNOWN
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, int | float) and math.isfinite(value) else UNKNOWN


def binary(sign: str, left: Any, right: Any) -> Any:
    strings = isinstance(left, str) + isinstance(right, str)
    if sign == "+" and (strings or isinstance(left, dict)):
        return text(left) + text(right)
    if is_unknown(left) or is_unknown(right):
        return UNKNOWN
    if compare := _COMPARISONS.get(sign):
        if left is None or right is None:
            return compare(left is None, right is None) if sign[0] in "=!" else False
        if strings == 2:
            return compare(left, right)
    function = compare or _ARITHMETIC.get(sign) or (operator.add if sign == "+" else None)
    return attempt(lambda: function(float(left), float(right))) if function else UNKNOWN


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a built-in. With arguments that Python does not take, its result is unknown."""
    if any(map(is_unknown, arguments)):
        return UNKNOWN
    try:
        return function(*arguments)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return UNKNOWN


def _integer(value: Any, _base: Any = 10) -> Any:
    found = _INTEGER.match(text(value))
    return float(found[0]) if found else UNKNOWN


def _slice(whole: Any, start: float, end: float | None = None) -> Any:
    return whole[int(start) : None if end is None else int(end)]


def _joined(parts: list[Any], between: str = ",") -> str:
    texts = list(map(text, parts))
    is_long = sum(map(len, texts)) + len(between) * len(texts) > _LONGEST
    return UNKNOWN if is_long else between.join(texts)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "parseInt": _integer,
    "Number": float,
    "String": text,
    "isNaN": lambda value: _integer(value) == UNKNOWN,
    "encodeURIComponent": lambda value: quote(text(value), safe="!'()*"),
    "encodeURI": lambda value: quote(text(value), safe="!#$&'()*+,/:;=?@"),
    "ceil": math.ceil,
    "floor": math.floor,
    "min": lambda *numbers: min(map(float, numbers)),
    "max": lambda *numbers: max(map(float, numbers)),
}
CLASSES: dict[str, Callable[..., Any]] = {"URL": _url, "URLSearchParams": SearchParams}
METHODS: dict[str, Callable[..., Any]] = {
    "toString": text,
    "trim": str.strip,
    "indexOf": str.find,
    "lastIndexOf": str.rfind,
    "split": lambda whole, between: whole.split(between, 100),
    "replace": lambda whole, old, new: text(whole).replace(old, text(new), 1),
    "slice": _slice,
    "substring": lambda whole, *ends: _slice(whole, *sorted(max(end, 0) for end in ends)),
    "substr": lambda whole, start, length=None: _slice(_slice(whole, start), 0, length),
    "join": _joined,
}
