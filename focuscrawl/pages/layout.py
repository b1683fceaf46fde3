"""A page as a reader meets it: lines of text, the boxes around them, and the anchors in them.

A position is an index into `Markup.tags`. The patterns here read the letters of `tags.py`.
"""

import re
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import add
from typing import NamedTuple

from focuscrawl.pages.hints import Hint
from focuscrawl.pages.markup import one_line, preformatted, unescape
from focuscrawl.pages.parsing import Markup
from focuscrawl.pages.tags import letters_of

_ANCHOR = re.compile("[ah][^aAh]*")
_INLINE = ".xmletfiv"
_ANCHOR_WITH_BLOCKS = re.compile(f"a[{_INLINE}]*+[^aAh]+")
_HIDDEN = re.compile("[xhv]")
_DATA_ROWS = re.compile(r"r[^r0-5p\]R]*+R(?:r[^r0-5p\]R]*+R)*+")
# A block with no other inside it, or else any one tag that ends a line.
_BOUNDARY = re.compile(rf"[0-5bdcrp](?:[{_INLINE}aAh]*+[\]DCRP]|)|[\]DCRP|]")
_GAPS = dict.fromkeys(f"{_INLINE}aAh", "") | dict.fromkeys("012345bdcrp]DCRP|", " ")
_WITHIN_ROW = str.maketrans(dict.fromkeys(_GAPS.keys() - "rR", "."))
_HINTS = {str(hint.value): hint for hint in Hint}
_MAX_ROW_LENGTH = 600  # a longer table row is page layout, and not data
_LONGEST_REMEMBERED = 120


@dataclass(slots=True)
class Line:
    text: str
    linked: float  # the share of it that is anchor text
    block: int  # position of the innermost block around it
    start: int
    end: int


@dataclass(slots=True)
class Box:
    """A block element that holds several lines, or has a hint and holds one."""

    hint: Hint
    position: int
    close: int  # position of its end tag
    first: int  # its range in `Layout.lines`
    end: int

    def holds(self, line: int | None) -> bool:
        return line is not None and self.first <= line < self.end


class Layout(NamedTuple):
    tags: list[str]
    texts: list[str]  # the visible text after each tag, still escaped
    lines: list[Line]
    boxes: list[Box]  # each comes after the boxes inside it
    anchors: list[tuple[int, int]]  # positions of their start and end tags
    letters: str

    def positions(self, letters: str, start: int = 0, end: int = sys.maxsize) -> list[int]:
        """Return the positions of the tags that have one of these letters."""
        return [found.start() for found in _any_of(letters).finditer(self.letters, start, end)]

    def element(self, position: int) -> str:
        """Return the name of the element that starts at a position."""
        return self.tags[position][:20].partition(" ")[0]


@cache
def _any_of(letters: str) -> re.Pattern[str]:
    return re.compile(f"[{letters}]")


def lay_out(markup: Markup) -> Layout:
    """Group a parsed page into lines and boxes."""
    letters = letters_of(markup.tags)
    layout = _lay_out(markup, letters, _visible(markup, letters))
    # Hidden text is better than none: the page may be one button, or wait for a script.
    return layout if layout.lines else _lay_out(markup, letters, markup.texts.copy())


def _lay_out(markup: Markup, letters: str, texts: list[str]) -> Layout:
    anchors = list(map(re.Match.span, _ANCHOR.finditer(letters)))
    layout = Layout(markup.tags, texts, [], [], anchors, letters)

    def keep_words_apart(start: int, end: int) -> None:
        texts[start:end] = map(add, map(_GAPS.__getitem__, letters[start:end]), texts[start:end])

    def a_line_each(rows: re.Match[str]) -> str:
        start, end = rows.span()
        if len("".join(texts[start:end])) <= _MAX_ROW_LENGTH:
            keep_words_apart(start, end)
            return rows[0].translate(_WITHIN_ROW)
        done = []
        for row in rows[0].split("R")[:-1]:
            end = start + len(row) + 1
            is_data = len("".join(texts[start:end])) <= _MAX_ROW_LENGTH
            if is_data:
                keep_words_apart(start, end)
            done.append("r".ljust(len(row), ".") if is_data else row)
            start = end
        return "R".join([*done, ""])

    for card in _ANCHOR_WITH_BLOCKS.finditer(letters):
        keep_words_apart(*card.span())
    _fill(layout, _DATA_ROWS.sub(a_line_each, letters))
    return layout


def _visible(markup: Markup, letters: str) -> list[str]:
    """Return the texts, with those of hidden inline elements blanked."""
    tags, texts = markup.tags, markup.texts.copy()
    end = 0
    for hidden in _HIDDEN.finditer(letters):
        if (start := hidden.start()) < end:
            continue
        name = tags[start].partition(" ")[0]
        closer, opener = f"/{name}", f"{name} "
        depth = 0
        for end in range(start, len(tags)):
            tag = tags[end]
            depth += -1 if tag == closer else tag == name or tag.startswith(opener)
            if not depth:
                break
        texts[start:end] = [""] * (end - start)
    return texts


def _read(raw: str, is_preformatted: int) -> tuple[str, int]:
    """Return a line's text, and about the length that it has with its escapes."""
    text, escapes = (unescape(raw), 4 * raw.count("&")) if "&" in raw else (raw, 0)
    text = preformatted(text) if is_preformatted else one_line(text)
    return text, len(text) + escapes


_read_short = lru_cache(maxsize=8192)(_read)  # a site's menus are on each of its pages


def _fill(layout: Layout, letters: str) -> None:
    """Add the lines and boxes. This is the hottest loop of a crawl, so it calls little."""
    texts, lines, boxes = layout.texts, layout.lines, layout.boxes
    anchor_lengths = [0] * len(texts)
    for start, end in layout.anchors:
        if end - start == 1:
            anchor_lengths[start] = len(texts[start].strip())
        else:
            anchor_lengths[start:end] = map(len, map(str.strip, texts[start:end]))

    def add_line(raw: str, block: int, start: int, end: int) -> None:
        read = _read_short if len(raw) <= _LONGEST_REMEMBERED else _read
        text, length = read(raw, in_pre or letters[block] == "p")
        if text:
            linked = sum(anchor_lengths[start:end]) / length
            lines.append(Line(text, linked if linked < 1 else 1.0, block, start, end))

    blocks = [(0, 0)]  # the open ones, each with its position and its first line
    start = in_pre = 0
    for position, after in map(re.Match.span, _BOUNDARY.finditer(letters)):
        raw = texts[start] if position - start == 1 else "".join(texts[start:position])
        if raw and not raw.isspace():
            add_line(raw, blocks[-1][0], start, position)
        start = after - 1
        letter = letters[position]
        if start > position:
            raw = "".join(texts[position:start])
            if raw and not raw.isspace():
                first = len(lines)
                add_line(raw, position, position, start)
                if letter in "12345":
                    boxes.append(Box(_HINTS[letter], position, start, first, len(lines)))
        elif letter in "]DCRP":
            opened, first = blocks.pop() if len(blocks) > 1 else blocks[0]
            in_pre -= letters[opened] == "p"
            if len(lines) > first + (letters[opened] not in "12345"):
                hint = _HINTS.get(letters[opened], Hint.NONE)
                boxes.append(Box(hint, opened, position, first, len(lines)))
        elif letter != "|":
            in_pre += letter == "p"
            blocks.append((position, len(lines)))
