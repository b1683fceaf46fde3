"""Builds the tree of a page's blocks, each with what its class and id say about posts."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from focuscrawl.extract.html.layout import Layout

_WORDS = {
    "forum": r"forum|\b(?:bbs|thread|topic|question|discussion)\b",
    "board": r"forum|\bbbs\b",
    "post": r"post|message|repl(?:y|ies)|answer|comment|floor",
    "reply": r"repl(?:y|ies)|answer|comment",
    "comment": r"comment|cmt|pinglun",
    "body": r"(?:content|body|te?xt|.message|msg)$|markdown|rich.?text",
    "teaser": r"desc(?:ription)?$|excerpt|teaser|last.?post|(?:topic|thread|forum)s?.?list",
    "notice": r"\b(?:alert|notices?|announcements?|rules|respond|sign?)\b|select$",
}
_PATTERNS = [re.compile(pattern) for pattern in _WORDS.values()]
_WORD_BREAK = re.compile("(?<=[a-z])(?=[A-Z])|_")
_NAMING = re.compile(r' (class|id|itemprop)="([^"]{0,200})')
_EDGE = re.compile(r"[0-5dcrp\]DCRP]")
_DIGITS = re.compile(r"\d+")


class Names(NamedTuple):
    """What an element's class and id say: its kind, and which of `_WORDS` they have."""

    kind: str  # the same for the elements that are marked up alike
    classes: str  # the same, where the first class is not enough to tell
    forum: bool
    board: bool
    post: bool
    reply: bool
    comment: bool
    body: bool
    teaser: bool
    notice: bool


@lru_cache(maxsize=4096)
def names_of(tag: str) -> Names:
    found = dict(_NAMING.findall(tag))
    classes = found.get("class", "")
    others = f"{found.get('itemprop', '')} {_DIGITS.sub('', found.get('id', ''))}"
    names = f"{classes} {others}".split()
    kind = f"{tag[:20].partition(' ')[0]} {names[0].rstrip('0123456789') if names else ''}".strip()
    words = frozenset[str]().union(*map(_words_of, names))
    return Names(kind, _DIGITS.sub("", classes), *map(words.__contains__, _WORDS))


@lru_cache(maxsize=8192)
def _words_of(name: str) -> frozenset[str]:
    if name.startswith(("category-", "tag-")):  # these name the subject
        return frozenset()
    name = _WORD_BREAK.sub("-", name).lower()
    return frozenset(word for word, it in zip(_WORDS, _PATTERNS, strict=True) if it.search(name))


@dataclass(slots=True)
class Element:
    """A block element, with its range in `Layout.lines`."""

    names: Names
    kind: str  # its own, or with no class, its place in its parent's
    parent: "Element | None"
    is_boilerplate: bool
    first: int
    end: int

    def lineage(self) -> Iterator["Element"]:
        """Yield this element and those around it."""
        element: Element | None = self
        while element:
            yield element
            element = element.parent


def elements_of(layout: Layout, start: int) -> list[Element]:
    """Return the blocks that hold any line from `start` on, in the order in which they open."""
    tags, letters, texts = layout.tags, layout.letters, layout.texts
    # A short row is one line, which belongs to the cell that it begins in.
    starts = [
        next((at for at in range(it.start, it.end) if texts[at].strip()), it.start)
        if letters[it.block] == "r"
        else it.start
        for it in layout.lines
    ]
    opened, spans = [], []
    for edge in _EDGE.finditer(letters):
        if edge[0] not in "]DCRP":
            opened.append(edge.start())
        elif opened:
            first, end = bisect_left(starts, at := opened.pop()), bisect_left(starts, edge.start())
            if first < end > start:
                spans.append((at, first, end))
    elements: list[Element] = []
    inside: Element | None = None
    for at, first, end in sorted(spans):
        while inside and inside.end <= first:
            inside = inside.parent
        kind = (names := names_of(tags[at])).kind
        if inside and " " not in kind:
            kind = f"{inside.kind[-100:]}>{kind}"
        elements.append(inside := Element(names, kind, inside, letters[at] in "25", first, end))
    return elements
