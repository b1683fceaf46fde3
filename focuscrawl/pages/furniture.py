"""Find the lines that the markup itself sets apart from the content: menus, sidebars, comments."""

import re
from itertools import accumulate, compress
from operator import mul

from focuscrawl.pages.hints import Hint
from focuscrawl.pages.layout import Box, Layout

# Names lie: the wrapper of a whole page may be called `sidebar-layout`, or be hidden until a
# script has run. So a box is taken at its word only up to this share of the page's weight.
_MOST = {Hint.FURNITURE: 0.6, Hint.HIDDEN: 0.8}
_SMALL = 400  # a lighter box is no wrapper, unless the rest of the page is next to nothing
_NOTHING = 6
_ARTICLE = 100  # the least weight that comments can be comments on
_OPENING_POST = re.compile(r't(?:opic|hread)[-_]?(?:content|body|text)[" ]')


def without_furniture(layout: Layout, weights: list[float], headline: int | None) -> list[bool]:
    """Say of each line whether it may be content. `weights` is how much each one says."""
    kept = _without_comments(layout, weights, headline)
    before = [0.0, *accumulate(map(mul, weights, kept))]
    total = before[-1]

    def weight(box: Box) -> float:
        return before[box.end] - before[box.first]

    body = max((box for box in layout.boxes if box.hint is Hint.BODY), key=weight, default=None)
    if body and weight(body) < total / 4:
        body = None

    def is_wrapper(box: Box) -> bool:
        if box.hint is Hint.FURNITURE:
            if body and box.holds(body.first) and box.holds(body.end - 1):
                return True
            if box.holds(headline) and box.end - box.first > 8:
                return weight(box) > total * _MOST[box.hint] / 2
        if weight(box) <= total * _MOST[box.hint]:
            return False
        if layout.element(box.position) in ("nav", "footer"):
            return weight(box) > 5 * _SMALL
        return weight(box) > _SMALL or total - weight(box) < _NOTHING

    reached = len(kept)
    for box in reversed(layout.boxes):
        if box.hint in _MOST and box.first < reached and not is_wrapper(box):
            _drop(kept, box)
            reached = box.first
    return kept


def _without_comments(layout: Layout, weights: list[float], headline: int | None) -> list[bool]:
    """Leave out readers' comments, unless they are what the page is for, as in a forum."""
    kept = [True] * len(weights)
    reached = len(kept)
    for box in reversed(layout.boxes):
        if box.hint is Hint.COMMENTS and box.first < reached and not box.holds(headline):
            _drop(kept, box)
            reached = box.first
    if reached < len(kept):
        if any(_OPENING_POST.search(layout.tags[box.position]) for box in layout.boxes):
            return [True] * len(kept)
        start = 0 if headline is None else headline + 1
        rest = sum(weight for weight in compress(weights[start:], kept[start:]) if weight > 15)
        opening = sum(weight for weight in weights[start:reached] if weight > 15)
        if opening < _ARTICLE and sum(weights[start:]) > 2 * rest:
            return [True] * len(kept)
    return kept


def _drop(kept: list[bool], box: Box) -> None:
    kept[box.first : box.end] = [False] * (box.end - box.first)
