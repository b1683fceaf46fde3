"""Tells a page's main text from everything around it.

1. What the markup calls boilerplate is set aside.
2. Prose counts for a box, links and boilerplate count against it, and the best box wins.
3. That box grows to the document of which it is only a table, a post or an introduction.
4. The headline, bylines, notices and lists of other pages are trimmed from it.

Sizes are in bytes of UTF-8, which weighs a Han character about as much as it says.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, compress, islice
from operator import attrgetter
from typing import NamedTuple

from focuscrawl.extract.html.boilerplate import without_boilerplate, without_comments
from focuscrawl.extract.html.hints import Hint
from focuscrawl.extract.html.layout import Box, Layout
from focuscrawl.extract.html.threads import find_thread, may_be_thread, quoted_post
from focuscrawl.extract.html.trimming import trim

_LABEL = 50  # text of this size counts half, since short lines are often labels
_LINK_COST = 0.5
_BOILERPLATE_COST = 0.1
_LINE_COST = 10
_PURITY = 2
_TEASER = 400
_LITTLE = 25
_INTRODUCTION = 400
_BONUS = {Hint.BODY: 1.4, Hint.CONTENT: 1.03}
_PARTS = frozenset(("p", "pre", "table", "tr", "ul", "ol", "li", "dl", "dd", "blockquote"))
_FLOW = frozenset(("p", "pre", "h2", "h3", "h4", "h5", "h6"))
_CLOSE = attrgetter("close")
_FRONT = 10  # lines between a headline and its text
_MAX_GROWTH = 12  # levels


class MainText(NamedTuple):
    """Says of each line whether it is main text. If a page has any lines, some are."""

    text: list[bool]
    region: list[bool]  # the same, and the lists of links within or just after it
    span: range  # the positions of the tags of the content, from its headline if that is close
    only_boilerplate: bool  # the text is menus and footers, for want of anything else
    is_thread: bool = False  # the text is a subject and its posts
    is_from_script: bool = False  # the markup does not show it


def find_main_text(layout: Layout, headline: int | None) -> MainText:
    """Choose the lines of the main text. `headline` is the one that shows the page's title."""
    lines = layout.lines
    sizes = [len(line.text.encode()) for line in lines]
    plain = [size * (1 - line.linked) for line, size in zip(lines, sizes, strict=True)]
    prose = [size * size / (size + _LABEL) for size in plain]
    weights = [amount + 0.1 * size for amount, size in zip(prose, sizes, strict=True)]
    if post := quoted_post(layout):
        return _thread(layout, post, post)
    if may_be_thread(layout):
        kept = without_boilerplate(layout, weights, [True] * len(lines), headline)
        if posts := find_thread(layout, prose, kept, headline):
            return _thread(layout, posts, kept)
    region = without_comments(layout, weights, headline)
    region = without_boilerplate(layout, weights, region, headline)
    only_boilerplate = True not in region
    if only_boilerplate:
        region = [True] * len(lines)
    scores = _line_scores(layout, sizes, prose, region)
    span = range(len(layout.tags))
    if (box := _best_box(layout, scores, headline)) and True in region[box.first : box.end]:
        box = _grown(layout, box, scores, region, headline)
        close_by = headline is not None and 0 < box.first - headline <= _FRONT
        span = range(lines[headline or 0].start if close_by else box.position, box.close)
        region[: box.first] = [False] * box.first
        region[box.end :] = [False] * (len(lines) - box.end)
    text = trim(layout, region, sizes, headline)
    if True not in text:
        return MainText(region, region, span, only_boilerplate)
    start = text.index(True)
    return MainText(text, [False] * start + region[start:], span, only_boilerplate)


def _thread(layout: Layout, posts: list[bool], kept: list[bool]) -> MainText:
    first, end = posts.index(True), len(posts) - posts[::-1].index(True)
    region = [posts[n] or (keep and first <= n < end) for n, keep in enumerate(kept)]
    span = range(layout.lines[first].start, layout.lines[end - 1].end)
    return MainText(posts, region, span, only_boilerplate=False, is_thread=True)


def _line_scores(
    layout: Layout, sizes: list[int], prose: list[float], kept: list[bool]
) -> list[float]:
    scores = []
    after_link = False
    for line, size, amount, keep in zip(layout.lines, sizes, prose, kept, strict=True):
        if not keep:
            scores.append(-_BOILERPLATE_COST * min(size, 200))
        elif line.linked > 0.7:
            scores.append(0.0 if layout.element(line.block) == "tr" else -_LINK_COST * size)
        else:
            # A short paragraph under a linked heading is a teaser for another page.
            scores.append(amount * (0.2 if after_link and size < _TEASER else 1))
        is_dateline = after_link and not line.linked and size < _LABEL
        after_link = is_dateline or (line.linked > 0.9 and size > 25)
    return scores


def _best_box(layout: Layout, scores: list[float], headline: int | None) -> Box | None:
    """Return the box that is richest in prose, or None for a page with next to none."""
    gains = [0.0, *accumulate([amount if amount > 0 else 0.0 for amount in scores])]
    costs = [0.0 if amount > _LINE_COST else _LINE_COST - amount for amount in scores]
    losses = [0.0, *accumulate(costs)]

    def score(box: Box) -> float:
        gain = gains[box.end] - gains[box.first]
        if not gain:
            return 0.0
        loss = losses[box.end] - losses[box.first]
        total = gain * (gain / (gain + loss + 1)) ** _PURITY * _BONUS.get(box.hint, 1.0)
        if headline is None:
            return total
        if box.end <= headline:
            return total * 0.3
        return total / (1 + max(box.first - headline, 0) / 100)

    best = max(layout.boxes, key=score, default=None)
    if best is None or score(best) < (0 if best.hint is Hint.BODY else _LITTLE):
        marked = (box for box in layout.boxes if _is_main_element(layout, box))
        return next(marked, None)
    return best


def _is_main_element(layout: Layout, box: Box) -> bool:
    return layout.element(box.position) == "main" or ' role="main"' in layout.tags[box.position]


def _grown(
    layout: Layout, best: Box, scores: list[float], kept: list[bool], headline: int | None
) -> Box:
    """Widen the best box for as long as what lies around it is more of the same document."""
    introduction = best.hint is not Hint.BODY and sum(scores[best.first : best.end]) < _INTRODUCTION
    enough = 1 if introduction else 2
    # Around a `div` or a cell, rows and tables are the layout of the page.
    is_part = layout.element(best.position) in _PARTS
    box = inner = best
    for outer, children in islice(_ancestors(layout, best), _MAX_GROWTH):
        same_text = inner.end - inner.first <= box.end - box.first + 1
        if (
            (same_text and is_part and layout.element(inner.position) in _PARTS)
            or (same_text and _own_paragraphs(layout, outer, children, kept) >= enough)
            or (introduction and _introduces_list(layout, best, outer, kept))
        ):
            box = outer
        if outer.holds(headline):
            introduction = False
        inner = outer
    return box


def _ancestors(layout: Layout, box: Box) -> Iterator[tuple[Box, list[Box]]]:
    """Yield the boxes around one, from the inside out, each with the boxes directly in it."""
    boxes = layout.boxes
    for n, outer in enumerate(boxes):
        if outer.position < box.position and box.end <= outer.end:
            children = []
            # Boxes are in the order in which they close, so what is inside a child is skipped.
            while n and (child := boxes[n - 1]).position > outer.position:
                children.append(child)
                n = bisect_right(boxes, child.position, hi=n - 1, key=_CLOSE)
            yield outer, children


def _own_paragraphs(layout: Layout, outer: Box, children: list[Box], kept: list[bool]) -> int:
    """Count the paragraphs and headings directly in `outer`."""
    own = set(range(outer.first, outer.end))
    for child in children:
        own.difference_update(range(child.first, child.end))
    lines = (layout.lines[n] for n in own if kept[n])
    return sum(layout.element(line.block) in _FLOW and line.linked < 0.5 for line in lines)


def _introduces_list(layout: Layout, best: Box, outer: Box, kept: list[bool]) -> bool:
    """Say whether `best` is a few words at the top of a hub, whose content is its links."""
    below = list(compress(layout.lines[best.end : outer.end], kept[best.end : outer.end]))
    linked = sum(len(line.text) * line.linked for line in below)
    own = sum(len(line.text) for line in layout.lines[best.first : best.end])
    has_links = sum(line.linked > 0 for line in below)
    return linked > own and has_links > 0.7 * len(below)
