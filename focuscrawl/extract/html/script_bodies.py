"""Recovers an article's body that stands only in JSON-LD, or in the state of a page's scripts.

The state of a list holds the bodies of other pages too, so a body must come with this page's title.
"""

import json
import re
from collections.abc import Iterator
from html import escape, unescape
from itertools import compress
from typing import Any

from focuscrawl.extract.html.layout import Layout, lay_out
from focuscrawl.extract.html.maintext import MainText
from focuscrawl.extract.html.parsing import Markup, parse

_THIN = 2_000  # bytes of main text; a page that shows more is taken to show it all
_LEAST_BODY = 150  # bytes
_MAX_JSON = 3_000_000  # characters that are decoded for one page
_SCRIPT = re.compile(r"<script([^<>]{0,300})>")
_ASSIGNED = re.compile(r"""=\s*(?:(?=\{\s*")|JSON\.parse\((?="))""")
_UNDEFINED = re.compile(r"(?<=[:,\[])undefined(?=[,}\]])")
_TITLE_KEY = re.compile(r"title|headline|^name$|^subject$", re.IGNORECASE)
_BODY_KEY = re.compile(r"body|content|html|^text$|markdown|^blocks$|^paragraphs$", re.IGNORECASE)
_CLUES = ("itle", "eadline", "subject")
_TEXT_KEYS = ("rendered", "html", "text", "value")
_CHILD_KEYS = ("json", "content", "children", "blocks", "data")
_HTML = re.compile(r"</(?:p|div|h\d|li|section|span|a)>|<br\b")
_LETTERS = re.compile(r"[\W_]+")
_MAX_DEPTH = 12  # of rich text


def with_script_body(layout: Layout, main: MainText, title: str) -> tuple[Layout, MainText] | None:
    """Lay the page out again with its body in place, or return None if it shows all it has."""
    shown = [] if main.only_boilerplate else list(compress(layout.lines, main.text))
    if sum([len(line.text) for line in shown]) > _THIN:
        return None
    size = sum(len(line.text.encode()) for line in shown if line.linked < 0.5)
    least = max(2 * size, _LEAST_BODY)
    bodies = _bodies(layout.markup.source, _plain(title), least) if size <= _THIN else ()
    if not (html := max(bodies, key=len, default="")):
        return None
    body = parse(f"<div>{html}</div>")
    said = _plain(unescape("".join(body.texts)))
    if len(said.encode()) < least:
        return None

    at = shown[-1].end if shown else len(layout.tags)
    inner = slice(body.tags.index("div"), -2)
    added = range(at, at + len(body.tags[inner]))
    layout = lay_out(_spliced(layout.markup, at, body.tags[inner], body.texts[inner]))
    # A teaser is the body's own beginning, and a standfirst is not.
    said += _plain(title)
    own = {it.start for it in shown if it.linked < 0.5 and _plain(it.text)[:40] not in said}
    text = [line.start in added or line.start in own for line in layout.lines]
    span = range(min(main.span.start, at) if shown else at, added.stop)
    return (
        (layout, MainText(text, text, span, False, is_from_script=True)) if True in text else None
    )


def _spliced(markup: Markup, at: int, tags: list[str], texts: list[str]) -> Markup:
    return markup._replace(
        tags=markup.tags[:at] + tags + markup.tags[at:],
        texts=markup.texts[:at] + texts + markup.texts[at:],
    )


def _bodies(source: str, title: str, least: int) -> Iterator[str]:
    """Yield as HTML the bodies that go with this title."""
    for state in _states(source, least):
        for fields in _objects(state):
            if any(_is_title(it, title) for key, it in fields.items() if _TITLE_KEY.search(key)):
                yield from (_as_html(it) for key, it in fields.items() if _BODY_KEY.search(key))


def _objects(state: Any) -> Iterator[dict[str, Any]]:
    # Nuxt keeps every value once, in one list, and refers to it by its place.
    if isinstance(state, list) and state and isinstance(state[0], list):
        for node in state:
            if isinstance(node, dict):
                yield {key: _looked_up(value, state) for key, value in node.items()}
        return
    stack = [state]
    while stack:
        if isinstance(node := stack.pop(), dict):
            yield node
            stack += node.values()
        elif isinstance(node, list):
            stack += node


def _states(source: str, least: int) -> Iterator[object]:
    """Yield the JSON of each script that is JSON, or assigns it to a variable."""
    position, budget = 0, _MAX_JSON
    decoder = json.JSONDecoder(strict=False)
    while start := _SCRIPT.search(source, position):
        if (position := source.find("</script", start.end())) < 0:
            return
        if not least / 3 < position - start.end() <= budget:
            continue
        opening = (
            start
            if "json" in start[1]
            else _ASSIGNED.search(source, start.end(), min(start.end() + 500, position))
        )
        code = source[opening.end() : position].lstrip() if opening else ""
        if not any(map(code.__contains__, ("articleBody",) if "ld+json" in start[1] else _CLUES)):
            continue
        if "undefined" in code and opening is not start:
            code = _UNDEFINED.sub("null", code)
        budget -= len(code)
        try:
            state = decoder.raw_decode(code)[0]
            yield decoder.decode(state) if isinstance(state, str) else state
        except (ValueError, RecursionError):
            continue


def _looked_up(value: object, table: list[object]) -> object:
    return table[value] if isinstance(value, int) and 0 <= value < len(table) else value


def _is_title(value: object, title: str) -> bool:
    """The page's title may have the site's name on it."""
    if isinstance(value, dict):
        value = value.get("rendered")
    if not isinstance(value, str) or len(value) > 500:
        return False
    own = _plain(unescape(value))
    return len(own) > len(title) / 3 and (title.startswith(own) or title.endswith(own))


def _as_html(value: Any) -> str:
    """A body is HTML, plain text, or the tree of a rich-text editor."""
    if isinstance(value, str):
        if _HTML.search(value):
            return value
        if "&lt;/p&gt;" in value:
            return unescape(value)
        return "".join(f"<p>{escape(unescape(line))}</p>" for line in value.splitlines())
    for key in _TEXT_KEYS + _CHILD_KEYS if isinstance(value, dict) else ():
        if isinstance(inner := value.get(key), str | list):
            return _as_html(inner)
        if isinstance(inner, dict):
            return _as_html(inner.get("content", []))
    blocks = value if isinstance(value, list) else ()
    return "".join(f"<p>{_inline(block, _MAX_DEPTH)}</p>" for block in blocks)


def _inline(node: Any, depth: int) -> str:
    if isinstance(node, str):
        return node if _HTML.search(node) else escape(unescape(node))
    if isinstance(node, list) and depth:
        return "".join(_inline(child, depth - 1) for child in node)
    if not (isinstance(node, dict) and depth):
        return ""
    inner = next(filter(None, map(node.get, _TEXT_KEYS + _CHILD_KEYS)), None)
    ends_line = "paragraph" in (node.get("type"), node.get("nodeType"))
    return _inline(inner, depth - 1) + "<br>" * ends_line


def _plain(text: str) -> str:
    return _LETTERS.sub("", text).lower()
