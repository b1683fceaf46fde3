"""Readers for the values in a site file. Each raises ValueError with what it expected."""

import math
import re
from collections.abc import Callable
from typing import Any

from focuscrawl.config import values
from focuscrawl.links.patterns import Patterns
from focuscrawl.sites import selectors

SITE_KEYS = (
    "name", "hosts", "seeds", "allow", "deny", "next_page", "delay", "encoding", "headers",
    "cookies", "recrawl", "render", "actions", "records",
)  # fmt: skip
LANGUAGES = {"css": "CSS selector", "xpath": "XPath", "json": "JSON path"}


def selector_in(kind: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        try:
            if not text:
                raise ValueError("it is empty")
            selectors.check(kind, text)
        except ValueError as error:
            raise ValueError(f"{text!r} is not a valid {LANGUAGES[kind]}: {error}") from None
        return text

    return read


def default_for(kind: str | None, given: Any) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        as_given = type(given) if kind is None and isinstance(given, int | float) else str
        convert: Any = {"int": int, "float": float}.get(kind or "", as_given)
        try:
            value = switch(text) if convert is bool else convert(text)
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError
        except ValueError:
            raise ValueError(f"expected a value of type {kind or 'float'}") from None
        return value

    return read


def field_among(names: list[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text not in names:
            hint = values.suggestion(text, names) or f"; the fields are {', '.join(names)}"
            raise ValueError(f"there is no field {text!r}{hint}")
        return text

    return read


def scrolls(text: str) -> int:
    """`true` is 0: it names no limit."""
    return 0 if text == "true" else values.whole(1, 1000)(text)


def expression(text: str) -> str:
    if "\b" in text:
        raise ValueError(r"in double quotes \b is a backspace; put the expression in 'single' ones")
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a valid regular expression: {error}") from None
    return text


def numbered_url(text: str) -> str:
    if text.count("{}") != 1:
        raise ValueError('expected {} in place of the page number, as in "index_{}.html"')
    return name(text)


def pattern(text: str) -> str:
    try:
        Patterns([name(text)])
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a domain, a wildcard or a regular expression ({error})") from None
    return text


def name(text: str) -> str:
    if not text or re.search(r"[\0-\x1f\x7f]", text):
        raise ValueError("expected one line of text")
    return text


def switch(text: str) -> bool:
    return values.one_of("true", "false")(text) == "true"
