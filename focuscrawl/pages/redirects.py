"""The addresses that a page sends a browser on to, without HTTP."""

import re

from focuscrawl.pages.limits import MAX_SCRIPT_LENGTH
from focuscrawl.pages.markup import attribute

_REFRESH = re.compile(r"\s*+[\d.]++\s*+[;,\s]\s*+(?:url\s*+=\s*+)?(.+)", re.IGNORECASE | re.DOTALL)
# Only a whole literal will do: an address that is put together at run time cannot be known.
_ASSIGNMENT = re.compile(
    r"""location(?<![\w$]location)(?:(?:\.href)?\s*+=|\.(?:replace|assign)\s*+\()\s*+"""
    r"""(["'])([^"'\s<>]{1,2048}+)\1(?!\s*+[+.])"""
)
_OWNER = re.compile(r"(?:\b(?:var|let|const)\s+|([\w$]+)\.)$")
_WINDOWS = ("window", "document", "self", "top", "parent")


def refresh_target(meta: str) -> str:
    """Return the address in a refresh meta tag as it is written, or an empty string."""
    if "http-equiv" not in meta or attribute(meta, "http-equiv").strip().lower() != "refresh":
        return ""
    found = _REFRESH.match(attribute(meta, "content"))
    if not found:
        return ""
    target = found[1]
    return target[1:].partition(target[0])[0] if target[0] in "'\"" else target


def script_targets(tag: str, script: str) -> list[str]:
    """Return the literal addresses that a short script gives to the window's `location`."""
    if len(script) > MAX_SCRIPT_LENGTH or "location" not in script:
        return []
    kind = attribute(tag, "type").lower()
    if kind and "script" not in kind and kind != "module":
        return []
    targets = []
    for found in _ASSIGNMENT.finditer(script):
        owner = _OWNER.search(script, max(found.start() - 20, 0), found.start())
        if owner is None or owner[1] in _WINDOWS:
            targets.append(found[2].replace("\\/", "/"))
    return targets
