"""Forum threads and questions with answers, whose main text is all of their posts."""

import re

from focuscrawl.pages.layout import Box, Layout
from focuscrawl.pages.markup import attribute

_POST = re.compile(r"post|reply|message|floor|answer|comment", re.IGNORECASE)
_REPLY = re.compile(r' (?:class|id)="[^"]{0,200}?(?:answer|repl(?:y|ies))')
_DIGITS = re.compile(r"\d+")
_GAP = 15  # lines between the opening post and the first reply


def is_post(layout: Layout, box: Box, siblings: list[Box], worth: list[float]) -> bool:
    """Say whether `box` is one of a run of posts that are marked up alike."""
    others = [other for other in siblings if other is not box]
    if names := _post_names(layout, box):
        return any(
            names & _post_names(layout, other) and max(worth[other.first : other.end]) > 0
            for other in others
        )
    # With no telling name, each must begin as this one does, with a label such as the writer's.
    if len(others) < 2 or not (label := _label(layout, box)):
        return False
    alike = [other for other in others if _label(layout, other) == label]
    return sum(max(worth[other.first + 1 : other.end]) > 0 for other in alike) >= 2


def with_replies(layout: Layout, box: Box, worth: list[float], headline: int | None) -> Box:
    """Widen `box` to hold both an opening post and the replies that stand apart from it."""
    tags = layout.tags
    replies = [
        reply
        for reply in layout.boxes
        if ("answer" in (tag := tags[reply.position]) or "repl" in tag)
        and reply.first > (headline or 0)
        and _REPLY.search(tag)
        and max(worth[reply.first : reply.end]) > 0
    ]
    if len(replies) < 2:
        return box
    start, end = min(reply.first for reply in replies), max(reply.end for reply in replies)
    if start > box.end + _GAP or end <= box.first:
        return box
    first = min(box.first, start)
    if headline is not None and headline + 1 < first == start:
        first = max(range(headline + 1, start), key=worth.__getitem__)
    around = (outer for outer in layout.boxes if outer.holds(first))
    return next((outer for outer in around if outer.end >= max(end, box.end)), box)


def _post_names(layout: Layout, box: Box) -> set[str]:
    tag = layout.tags[box.position]
    names = f"{attribute(tag, 'class')} {attribute(tag, 'id')}".split()
    return {name.rstrip("0123456789") for name in names if _POST.search(name)}


def _label(layout: Layout, box: Box) -> tuple[str, ...]:
    """Return the markup of a box's first line, if that is short and no heading."""
    line = layout.lines[box.first]
    if box.end - box.first < 2 or len(line.text) > 30 or line.block - box.position > 10:
        return ()
    if layout.element(line.block) in ("h1", "h2", "h3", "h4", "p"):
        return ()
    opening = _DIGITS.sub("", layout.tags[box.position])
    return opening, *map(layout.element, range(box.position + 1, line.block + 1))
