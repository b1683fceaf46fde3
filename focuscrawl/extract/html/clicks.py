"""Finds where the elements lead that a reader clicks or chooses, but that are no plain anchors."""

import re
from collections.abc import Iterator
from itertools import pairwise

from focuscrawl.core.limits import MAX_CLICKS, MAX_SCRIPT_LENGTH
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.links import Reference
from focuscrawl.extract.html.markup import attribute, end_of, unescape
from focuscrawl.extract.html.redirects import clicked_address
from focuscrawl.extract.html.scripts.page import Scripts

_ENDING = r"\.(?:[sjx]?html?|pdf|docx?)"
_PAGE = re.compile(rf"[^\s<>?#]+{_ENDING}(?:[?#]\S*)?")
_ADDRESS = re.compile(
    r"(?:https?://|\.{0,2}/|\?\w+=|#!?/|[\w/-]++\.(?:php|jsp|aspx?|do|action)\b)\S*"
)
_ARGUMENT = re.compile(r"""(?<![\w$])([\w$]++)\((?:[^()'"]{0,30},)?\s*+(['"])([^'"]++)\2\s*+[,)]""")
_OPENS = re.compile("^(?:go|to)|open|jump|link|href|redirect|navigate", re.IGNORECASE)
_COUNTS = re.compile("track|^_?(?:stat|log|count|push|ga$|gtag)", re.IGNORECASE)
# The last ones are share buttons, which hand the page's address to another site.
_IS_ACTION = re.compile(
    r"confirm\s*\(| data-(?:method|confirm)=| disabled=|[Ss]hare(?!d|holder)|=https?(?::|%3A)"
)
_WITH_VALUE = re.compile(r"""\(\s*+(?:this\s*+,\s*+)?(?!this|event)['"]?[\w/.]|[Pp]age|[Nn]ext""")
_NUMBER = re.compile(r"\d{1,6}")
_LONGEST = 100  # tags within an entry; a longer element is a part of the page


def find_clicks(layout: Layout, scripts: Scripts) -> Iterator[Reference]:
    """Yield each element that leads somewhere, with no address if its script cannot be followed."""
    for start in layout.marked[:MAX_CLICKS]:
        tag, name = layout.tags[start], layout.element(start)
        if name == "link":
            if "next" in attribute(tag, "rel").lower().split():
                yield len(layout.tags) - 1, len(layout.tags) - 1, attribute(tag, "href")
        elif name in ("select", "datalist"):  # the parser's guard may have renamed it
            yield from _choices(layout, start, scripts)
        elif (href := _address(tag, name, scripts)) is not None:
            end = _end(layout, start)
            # An empty element with `data-href` is the place of a widget.
            if "onclick" in tag or name == "a" or shown_text(layout, start, end):
                yield start, end, href


def shown_text(layout: Layout, start: int, end: int) -> str:
    return unescape("".join(layout.markup.texts[start:end])).strip()


def _address(tag: str, name: str, scripts: Scripts) -> str | None:
    handler, stated = _handler(tag), _stated_address(tag, name) if " data-" in tag else None
    is_literal = "location" in handler or "open(" in handler
    if not (stated or is_literal or _WITH_VALUE.search(handler)) or _IS_ACTION.search(tag):
        return None
    if is_literal and (href := clicked_address(handler)):
        return href
    return stated or scripts.opened(handler) or _passed_address(handler)


def _handler(tag: str) -> str:
    if clicked := attribute(tag, "onclick"):
        return clicked[:MAX_SCRIPT_LENGTH]
    scheme, _, code = attribute(tag, "href").partition(":")
    is_code = scheme.strip().lower() == "javascript" and not code.startswith("void(0)")
    return code[:MAX_SCRIPT_LENGTH] if is_code else ""


def _passed_address(handler: str) -> str:
    """Return the address that is handed to a function, as in `openWindow(this, "/a/2.html")`."""
    for function, _, value in (
        _ARGUMENT.findall(handler) if "." in handler or "/" in handler else ()
    ):
        is_opened = _OPENS.search(function) and _ADDRESS.fullmatch(value)
        if (is_opened or _PAGE.fullmatch(value)) and not _COUNTS.search(function):
            return str(value)
    return ""


def _stated_address(tag: str, name: str) -> str | None:
    """`data-url` also names what a widget loads or posts to, so it must look like an entry's."""
    href = (attribute(tag, "data-href") or attribute(tag, "data-link")).strip()
    value, is_entry = href or attribute(tag, "data-url").strip(), href or name in ("tr", "li")
    return value if _PAGE.fullmatch(value) or (is_entry and _ADDRESS.fullmatch(value)) else None


def _choices(layout: Layout, start: int, scripts: Scripts) -> Iterator[Reference]:
    select, options = layout.tags[start], _options(layout, start)
    handler = attribute(select, "onchange")[:MAX_SCRIPT_LENGTH]
    is_series = handler and _is_series([value for _, value in options])
    for at, value in options:
        if is_series:
            this = {"value": value, "selectedIndex": 0, "options": [{"value": value}]}
            yield at, at + 1, scripts.opened(handler, this)
        elif _is_choice_of_page(value, select):
            yield at, at + 1, value


def _options(layout: Layout, start: int) -> list[tuple[int, str]]:
    found = []
    for at in range(start + 1, len(layout.tags)):
        tag = layout.tags[at]
        if not tag.startswith(("opt", "/opt")):
            break
        if tag.startswith("option") and (value := attribute(tag, "value").strip()):
            found.append((at, value))
    return found


def _is_choice_of_page(value: str, select: str) -> bool:
    """A path may also be a value that a form posts, such as that of a folder."""
    if "/" not in value and "." not in value and "?" not in value:
        return False
    is_menu = " onchange=" in select or " name=" not in select or value.startswith("http")
    return bool(_PAGE.fullmatch(value) or (is_menu and _ADDRESS.fullmatch(value)))


def _is_series(values: list[str]) -> bool:
    """Pages and years follow one another. Sort orders and page sizes lead only to other views."""
    numbers = [int(value) for value in values if _NUMBER.fullmatch(value)]
    return len(numbers) == len(values) > 1 and all(abs(a - b) == 1 for a, b in pairwise(numbers))


def _end(layout: Layout, start: int) -> int:
    """An element with no end, or too far a one, counts only with its first text."""
    if layout.element(start) == "input":
        return start + 1
    end = end_of(layout.tags, start, start + _LONGEST)
    return end if start < end < start + _LONGEST else start + 1
