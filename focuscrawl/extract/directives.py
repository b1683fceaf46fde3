"""Reads the robots directives of a meta tag or an X-Robots-Tag header."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"([\w*-]++)(\s*+:)?")
# Before a colon, any other word names a robot.
_TAKE_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def robots_directives(header_values: Iterable[str], agent: str) -> tuple[bool, bool]:
    """Return (noindex, nofollow) for the robot named `agent`, from one value for each header."""
    directives = set()
    for value in header_values:
        for_us, is_value = True, False
        for word, colon in _WORD.findall(value.lower()):
            if colon and word not in _TAKE_A_VALUE and not word.isdigit():
                for_us = word in (agent.lower(), "*", "robots")
            elif for_us and not is_value:
                directives.add(word)
            is_value = bool(colon) and word in _TAKE_A_VALUE
    return bool(directives & {"noindex", "none"}), bool(directives & {"nofollow", "none"})
