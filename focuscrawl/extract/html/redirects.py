"""Finds client-side redirects: refresh tags, and scripts that set `location`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from focuscrawl.core.limits import MAX_SCRIPT_LENGTH
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import attribute

_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d{0,9})[\d.]*+\s*+[;,\s]\s*+(?:url\s*+=\s*+)?(.+)", re.IGNORECASE | re.DOTALL
)
# Only a whole literal will do: an address that is put together at run time cannot be known.
_LITERAL = r"""(?P<quote>["'`])(?P<address>[^"'`\s<>{]{1,2048}+)(?P=quote)(?!\s*+[+.])"""
_ASSIGNMENT = re.compile(
    r"location(?<![\w$]location)(?:(?:\.href)?\s*+=|\.(?:replace|assign)\s*+\()\s*+"
    rf"(?:{_LITERAL}|(?P<variable>[\w$]++)(?=\s*+(?:[;)}}]|$)))",
    re.MULTILINE,
)
_MOVES = re.compile(r"location(?:\.(?:href|replace|assign))?\s*+[=(/]")
_VARIABLE = re.compile(rf"\b(?:var|let|const)\s++(?P<name>[\w$]++)\s*+=\s*+{_LITERAL}")
_OPENING = re.compile(rf"\bopen\(\s*+{_LITERAL}")
_OWNER = re.compile(r"(?:\b(?:var|let|const)\s+|([\w$]+)\.)$")
_WINDOWS = ("window", "document", "self", "top", "parent")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?<![^\s;{}])//[^\n]*", re.DOTALL)
_CONDITION = re.compile(r"\b(?:if|switch)\s*\(|&&|click|submit|change|\bfunction\s+(\w+)")
_MAX_DELAY = 30  # seconds; a later refresh is a slide show or a session's timeout


class Redirect(NamedTuple):
    """An address that the page sends a browser to."""

    position: int
    href: str  # as written
    certain: bool  # it happens soon, to every browser, with no click


def find_redirects(layout: Layout) -> list[Redirect]:
    """Return where refresh tags and short scripts lead."""
    found: list[Redirect] = []
    for position in layout.positions("m"):
        tag = layout.tags[position]
        if "http-equiv" in tag and attribute(tag, "http-equiv").strip().lower() == "refresh":
            found += _refresh(position, attribute(tag, "content"), layout)
    scripts = [
        code
        for tag, code in layout.markup.scripts
        if len(code) <= MAX_SCRIPT_LENGTH and _MOVES.search(code) and is_program(tag)
    ]
    if (body := layout.letters.find("b")) >= 0:
        scripts.append(attribute(layout.tags[body], "onload"))
    for script in scripts:
        if script and len(script) <= MAX_SCRIPT_LENGTH:
            code = without_comments(script)
            hrefs = list(_locations(code))
            certain = len(hrefs) == 1 and _always_runs(code)
            found += [Redirect(len(layout.tags) - 1, href, certain) for href in hrefs]
    return found


def without_comments(code: str) -> str:
    return _COMMENT.sub("", code)


def clicked_address(code: str) -> str:
    """Return the literal address that a click's handler goes to or opens, if it has one."""
    opened = _OPENING.search(code)
    return opened["address"] if opened else next(_locations(code), "")


def is_program(script_tag: str) -> bool:
    """Say whether a script element is run, and is not data or a template."""
    kind = attribute(script_tag, "type").lower()
    return not kind or "script" in kind or kind == "module"


def _refresh(position: int, content: str, layout: Layout) -> Iterator[Redirect]:
    if found := _REFRESH.match(content):
        href = found[2]
        href = href[1:].partition(href[0])[0] if href[0] in "'\"" else href
        before = layout.tags[max(position - 3, 0) : position]
        without_scripts = before.count("noscript") > before.count("/noscript")
        yield Redirect(position, href, int(found[1] or 0) <= _MAX_DELAY and not without_scripts)


def _locations(code: str) -> Iterator[str]:
    """Yield the literal addresses that a script gives to the window's `location`."""
    for found in _ASSIGNMENT.finditer(code):
        owner = _OWNER.search(code, max(found.start() - 20, 0), found.start())
        if owner and owner[1] not in _WINDOWS:
            continue
        address, name = found["address"], found["variable"]
        if name and len(re.findall(rf"\b{re.escape(name)}\s*\+?=", code)) == 1:
            literals = {it["name"]: it["address"] for it in _VARIABLE.finditer(code)}
            address = literals.get(name)
        if address:
            yield address.replace("\\/", "/")


def _always_runs(code: str) -> bool:
    """Say whether the code has no condition, event handler or function that is never called."""
    return all(found[1] and code.count(found[1]) > 1 for found in _CONDITION.finditer(code))
