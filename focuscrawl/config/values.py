"""Readers for the values that users type. Each raises ValueError with what it expected."""

import difflib
import ipaddress
import math
import re
from collections.abc import Callable, Iterable

_LIST_SEPARATOR = re.compile(r"[,，、;；\n]")
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmg])(i?))?b?", re.IGNORECASE)
_LARGEST = 10**15  # well inside SQLite's integers


def whole(least: int, most: int = _LARGEST) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ValueError(f"expected a whole number, {least} or more")
        if int(text) > most:
            raise ValueError(f"expected {most:,} at most")
        return int(text)

    return read


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def seconds(text: str) -> float:
    if not 0 <= _number(text) < _LARGEST:
        raise ValueError("expected a number of seconds, 0 or more")
    return float(text)


def delay(text: str) -> float:
    # A crawl does not wait for work that is more than five minutes away.
    if seconds(text) > 240:
        raise ValueError("expected 240 seconds at most")
    return float(text)


def positive_seconds(text: str) -> float:
    if not 0 < _number(text) < _LARGEST:
        raise ValueError("expected a number of seconds above 0")
    return float(text)


def fraction(text: str) -> float:
    if not 0 <= _number(text) <= 1:
        raise ValueError("expected a number from 0 to 1")
    return float(text)


def error_rate(text: str) -> float:
    if not 1e-12 <= _number(text) <= 0.5:
        raise ValueError("expected a small fraction, such as 0.0001")
    return float(text)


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


def words(text: str) -> tuple[str, ...]:
    """Split a list at commas, whichever keyboard typed them."""
    found = (" ".join(part.split()) for part in _LIST_SEPARATOR.split(text))
    return tuple(dict.fromkeys(filter(None, found)))


def keywords(text: str) -> tuple[str, ...]:
    from focuscrawl.config.keywords import read_keywords  # on use, which keeps `--help` quick

    found = read_keywords([text], "--keywords")
    if not found:
        raise ValueError("expected keywords with commas between them, or a file of them")
    return found


def networks(text: str) -> tuple[str, ...]:
    try:
        found = tuple(str(ipaddress.ip_network(word, strict=False)) for word in words(text))
    except ValueError:
        found = ()
    if not found:
        raise ValueError("expected addresses or networks, such as 127.0.0.0/8,::1")
    return found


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
