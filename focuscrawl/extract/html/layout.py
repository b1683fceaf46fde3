"""Lays out a parsed page as lines of text, the boxes around them, and the anchors in them.

A position is an index into `Markup.tags`. The patterns here read the letters of `tags.py`.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

from focuscrawl.extract.html.hints import Hint
from focuscrawl.extract.html.markup import end_of, one_line, preformatted, unescape
from focuscrawl.extract.html.notation import write_notation
from focuscrawl.extract.html.parsing import Markup
from focuscrawl.extract.html.tags import letters_of

_ANCHOR = re.compile("[ah][^aAh]*")
_INLINE = ".xmletfivs"
_ANCHOR_WITH_BLOCKS = re.compile(f"a[{_INLINE}]*+[^aAh]+")
_HIDDEN = re.compile("[xhv]")
_HEADING = re.compile(r"(?:h[2-6]|dt)(?: |$)")
_DATA_ROWS = re.compile(r"r[^r0-5p\]R]*+R(?:r[^r0-5p\]R]*+R)*+")
# A block with no other inside it, or else any one tag that ends a line.
_BOUNDARY = re.compile(rf"[0-5bdcrp](?:[{_INLINE}aAh]*+[\]DCRP]|)|[\]DCRP|]")
_GAPS = dict.fromkeys(f"{_INLINE}aAh", "") | dict.fromkeys("012345bdcrp]DCRP|", " ")
_WITHIN_ROW = str.maketrans(dict.fromkeys(_GAPS.keys() - "rR", "."))
_HINTS = dict.fromkeys(_GAPS, Hint.NONE) | {str(hint.value): hint for hint in Hint}
_MAX_ROW_LENGTH = 600  # a longer table row is page layout, and not data


@dataclass(slots=True)
class Line:
    """A run of text that a browser shows between two line breaks or block boundaries."""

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
    """A page as a reader meets it. Every later step of the analysis reads this."""

    tags: list[str]
    texts: list[str]  # the visible text after each tag, still escaped
    lines: list[Line]
    boxes: list[Box]  # each comes after the boxes inside it
    anchors: list[tuple[int, int]]  # positions of their start and end tags
    letters: str
    markup: Markup
    marked: Sequence[int] = ()  # positions of the tags that may lead somewhere with no `href`

    def positions(self, letters: str, start: int = 0, end: int = sys.maxsize) -> list[int]:
        """Return the positions of the tags that have one of these letters."""
        found = re.compile(f"[{letters}]").finditer(self.letters, start, end)
        return [match.start() for match in found]

    def hinted(self, hint: Hint) -> list[Box]:
        """Return the boxes that have this hint."""
        return [box for box in self.boxes if box.hint is hint]

    def element(self, position: int) -> str:
        """Return the name of the element that starts at a position."""
        return self.tags[position][:20].partition(" ")[0]


def lay_out(markup: Markup) -> Layout:
    """Group a parsed page into lines and boxes."""
    letters, marked = letters_of(markup.tags)
    texts = _visible(markup, letters)
    write_notation(markup.tags, letters, texts)
    layout = _lay_out(markup, letters, texts)
    # Hidden text is better than none: the page may be one button, or wait for a script.
    layout = layout if layout.lines else _lay_out(markup, letters, markup.texts.copy())
    return layout._replace(marked=marked) if marked else layout


def _lay_out(markup: Markup, letters: str, texts: list[str]) -> Layout:
    anchors = list(map(re.Match.span, _ANCHOR.finditer(letters)))
    layout = Layout(markup.tags, texts, [], [], anchors, letters, markup)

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
        if tags[start].startswith("button") and _labels_panel(markup, start):
            continue
        end = end_of(tags, start)
        texts[start:end] = [""] * (end - start)
    return texts


def _labels_panel(markup: Markup, button: int) -> bool:
    """Say whether a button is a whole heading, or a question that a click answers."""
    if _HEADING.match(markup.tags[button - 1]) and not markup.texts[button - 1].strip():
        return True
    label = "".join(markup.texts[button : end_of(markup.tags, button)])
    return " aria-expanded=" in markup.tags[button] and label.rstrip().endswith(("?", "？"))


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
        text, escapes = (unescape(raw), 4 * raw.count("&")) if "&" in raw else (raw, 0)
        text = preformatted(text) if in_pre or letters[block] == "p" else one_line(text)
        if text:
            # Anchors are measured with their escapes, so the line is too.
            linked = sum(anchor_lengths[start:end]) / (len(text) + escapes)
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
                boxes.append(Box(_HINTS[letters[opened]], opened, position, first, len(lines)))
        elif letter != "|":
            in_pre += letter == "p"
            blocks.append((position, len(lines)))
