"""Readers for the values that users type. Each raises ValueError with what it expected."""

import difflib
import ipaddress
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress

_LIST_SEPARATOR = re.compile(r"[,，、;；\n]")
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmg])(i?))?b?", re.IGNORECASE)
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(\w*)")
_UNITS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds", "秒"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes", "分钟"), 60),
    **dict.fromkeys(("h", "hour", "hours", "小时"), 3600),
    **dict.fromkeys(("d", "day", "days", "天"), 86_400),
    **dict.fromkeys(("w", "week", "weeks", "周"), 604_800),
}
_LARGEST = 10**15  # well inside SQLite's integers


def whole(least: int, most: int = _LARGEST) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ValueError(f"expected a whole number, {least} or more")
        if int(text) > most:
            raise ValueError(f"expected {most:,} at most")
        return int(text)

    return read


def _number(least: float, most: float, expected: str) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if least <= float(text) <= most:
                return float(text)
        raise ValueError(f"expected {expected}")

    return read


# A crawl does not wait for work that is more than five minutes away.
delay = _number(0, 240, "a number of seconds, 0 or more; 240 seconds at most")
positive_seconds = _number(sys.float_info.min, _LARGEST, "a number of seconds above 0")
fraction = _number(0, 1, "a number from 0 to 1")
error_rate = _number(1e-12, 0.5, "a small fraction, such as 0.0001")


def duration(text: str) -> float:
    """Return the seconds in a length of time, such as 90, 15m or 2 days."""
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or found[2] not in _UNITS or not float(found[1]):
        raise ValueError("expected a time above 0, such as 90s, 15m, 6h or 2d")
    return float(found[1]) * _UNITS[found[2]]


def duration_or_zero(text: str) -> float:
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or found[2] not in _UNITS:
        raise ValueError("expected a time, such as 0, 90s, 15m, 6h or 2d")
    return float(found[1]) * _UNITS[found[2]]


def size(text: str) -> int:
    match = _SIZE.fullmatch(text)
    if match:
        power = " kmg".index((match[2] or " ").lower())
        count = int(float(match[1]) * (1024 if match[3] else 1000) ** power)
        if 0 < count < _LARGEST:
            return count
    raise ValueError("expected a size, such as 500kB or 10MiB")


def one_of(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}")
        return text.lower()

    return read


def switch(text: str) -> bool:
    return one_of("no", "yes")(text) == "yes"


def spelt(is_on: bool) -> str:
    return "yes" if is_on else "no"


def words(text: str) -> tuple[str, ...]:
    """Split a list at commas, whichever keyboard typed them."""
    found = (" ".join(part.split()) for part in _LIST_SEPARATOR.split(text))
    return tuple(dict.fromkeys(filter(None, found)))


def networks(text: str) -> tuple[str, ...]:
    with suppress(ValueError):
        if found := words(text):
            return tuple(str(ipaddress.ip_network(word, strict=False)) for word in found)
    raise ValueError("expected addresses or networks, such as 127.0.0.0/8,::1")


def crawl_name(text: str) -> str:
    if not text.isprintable() or len(text) > 100:
        raise ValueError("expected one line of at most 100 characters")
    return text


def header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("expected one line of ASCII, since it is sent in a header")
    return text


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a clause that names the nearest known word, or nothing."""
    near = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {near[0]}?" if near else ""
