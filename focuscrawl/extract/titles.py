"""Splits a title into its parts: the page's own name, its section and its site."""

import re
from collections.abc import Callable

# A bare hyphen or underscore between ASCII characters is part of a name.
SEPARATOR = re.compile(
    r"\s?[|｜丨]\s?|\s(?:[-–—·•»«>/_~]|--|::)\s|(?<=[^\0-\x7f])[-_—－]+|[-_—－]+(?=[^\0-\x7f])"
)
_BETWEEN = re.compile(f"({SEPARATOR.pattern}|: | \\(|(?<=[\u3000-\u9fff\uff00-\uffef])\\s)")


def parts_of(title: str) -> list[str]:
    """Split wherever a site's name may be joined on, which in Chinese is also at a space."""
    return _BETWEEN.split(title)[::2]


def without_ends(title: str, is_name: Callable[[str], bool]) -> str:
    """Take the parts that are names off both ends. Nothing is left if all of them are."""
    pieces = _BETWEEN.split(title)
    own = [n for n in range(0, len(pieces), 2) if pieces[n] and not is_name(pieces[n])]
    rest = "".join(pieces[own[0] : own[-1] + 1]).strip() if own else ""
    return rest if rest.count("(") == rest.count(")") else title
