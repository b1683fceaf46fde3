"""Finds the lines that the markup sets apart from the content: menus, sidebars, comments."""

import re
from bisect import bisect_left
from collections import Counter
from itertools import accumulate, compress
from operator import mul

from focuscrawl.extract.html.hints import CONSENT, VAGUE, Hint, boilerplate_names
from focuscrawl.extract.html.layout import Box, Layout
from focuscrawl.extract.html.markup import attribute

# Names lie: the wrapper of a whole page may be called `sidebar-layout`, or be hidden until a
# script has run. So a box is taken at its word only up to this share of the page's weight.
_MOST = {Hint.BOILERPLATE: 0.6, Hint.HIDDEN: 0.8}
_SMALL = 400  # a lighter box is no wrapper, unless the rest of the page is next to nothing
_NOTHING = 6
_LABEL = 15  # a lighter line is no sentence
_ARTICLE = 100  # the least weight that comments can be comments on
_STORY = 300  # this much under a headline is its text, however much stands beside it
_BESIDE = frozenset(("aside", "sidebar", "related", "recommended", "popular", "trending", "footer"))
_COOKIES = re.compile(
    r"\b(?:we|site|partners)\b.{0,40}\bus\w+ .{0,20}cookies|使用.{0,6}cookie", re.I
)
_CONSENTS = re.compile(
    r"\W*(?:i )?(?:accept|agree|allow|got it|ok\b|我?(?:接受|同意|知道了))", re.I
)
_CONTROLS = re.compile(r' (?:aria-controls="|data-(?:bs-)?target="#|href="#)([^"]+)')


def without_boilerplate(
    layout: Layout, weights: list[float], kept: list[bool], headline: int | None
) -> list[bool]:
    """Say of each `kept` line whether it may be content. `weights` is how much each one says."""
    kept = kept.copy()
    named = [box for box in layout.boxes if box.hint in _MOST]
    for notice in _cookie_notices(layout, headline):
        _drop(kept, notice)
    before = [0.0, *accumulate(map(mul, weights, kept))]
    total = before[-1]

    def weight(box: Box) -> float:
        return before[box.end] - before[box.first]

    sentences: list[float] = []  # as `before`, without labels; few pages need it
    body = max(layout.hinted(Hint.BODY), key=weight, default=None)
    if body and weight(body) < total / 4:
        body = None

    def is_wrapper(box: Box) -> bool:
        if box.hint is Hint.BOILERPLATE:
            if body and box.holds(body.first) and box.holds(body.end - 1):
                return True
            if box.holds(headline) and box.end - box.first > 8:
                return weight(box) > total * _MOST[box.hint] / 2
        if weight(box) <= total * _MOST[box.hint]:
            return False
        if layout.element(box.position) in ("nav", "footer"):
            return weight(box) > 5 * _SMALL
        if headline is not None and (names := _names(layout, box) & _BESIDE):
            enough = _STORY if names == {"sidebar"} else _ARTICLE  # it may name a layout
            if not sentences:
                said = (it * (it > _LABEL) for it in map(mul, weights, kept))
                sentences.extend(accumulate(said, initial=0.0))
            if sentences[box.first] - sentences[headline + 1] > enough:
                return False
        return weight(box) > _SMALL or total - weight(box) < _NOTHING

    panels = _panels(layout, [it for it in named if it.hint is Hint.HIDDEN and weight(it) > _LABEL])
    named = [box for box in named if box.position not in panels and not is_wrapper(box)]
    if misnomers := _misnomers(layout, named, weights, kept, headline):
        area, names = misnomers
        named = [it for it in named if not (_overlap(it, area) and _is_only(layout, it, names))]
    return _without(kept, named)


def without_comments(layout: Layout, weights: list[float], headline: int | None) -> list[bool]:
    """Leave out readers' comments, unless they are all that the page has to say."""
    comments = [it for it in layout.hinted(Hint.COMMENTS) if not it.holds(headline)]
    kept = _without([True] * len(weights), comments)
    if comments:
        start = 0 if headline is None else headline + 1
        rest = sum(weight for weight in compress(weights[start:], kept[start:]) if weight > _LABEL)
        end = min(box.first for box in comments)
        opening = sum(weight for weight in weights[start:end] if weight > _LABEL)
        if opening < _ARTICLE and sum(weights[start:]) > 2 * rest:
            return [True] * len(kept)
    return kept


def _cookie_notices(layout: Layout, headline: int | None) -> list[Box]:
    """Return the requests for consent, which can be longer than the text that they cover."""
    lines = layout.lines
    if headline is not None and "cookie" in lines[headline].text.lower():
        return []
    said = [n for n, line in enumerate(lines) if "ookie" in line.text][:10]
    if not said:
        return []
    named = (box for box in layout.boxes if box.hint in _MOST and any(map(box.holds, said)))
    found = [box for box in named if _names(layout, box) & CONSENT]
    for n in [n for n in said if _COOKIES.search(lines[n].text, 0, 400)]:
        # With no telling name, it opens with that sentence and has a button to agree with.
        around = (box for box in layout.boxes if n - 2 <= box.first <= n < box.end)
        found += [box for box in around if _asks_consent(layout, box)][:1]
    has_more = (box for box in found[-20:] if box.end - box.first < len(lines))
    return [box for box in has_more if not (box.holds(headline) or _holds_content(layout, box))]


def _asks_consent(layout: Layout, box: Box) -> bool:
    labels = layout.markup.texts[max(box.position, box.close - 30) : box.close]
    return any(len(label.strip()) < 30 and _CONSENTS.match(label) for label in labels)


def _holds_content(layout: Layout, box: Box) -> bool:
    return any(tag.startswith(("main", "article")) for tag in layout.tags[box.position : box.close])


def _panels(layout: Layout, hidden: list[Box]) -> set[int]:
    """Return the positions of the hidden boxes that a tab or a heading opens."""
    tags, lines = layout.tags, layout.lines
    if not (hidden := [box for box in hidden if not _names(layout, box)]):
        return set()
    ids = {name: it.position for it in hidden if (name := attribute(tags[it.position], "id"))}
    opened = ids.keys() & _CONTROLS.findall("".join(tags)) if ids else ()
    # With nothing to say so, they are several alike, each under its own label.
    labelled = [it for it in hidden if it.first and lines[it.first - 1].text.endswith(("?", "？"))]
    labelled += [it for it in hidden if layout.element(it.position) == "dd"]
    return {ids[name] for name in opened} | {it.position for it in labelled if len(labelled) > 1}


def _misnomers(
    layout: Layout, named: list[Box], weights: list[float], kept: list[bool], headline: int | None
) -> tuple[Box, frozenset[str]] | None:
    """Return the area of the headline and the vague names under which most of its prose stands."""
    start = 0 if headline is None else headline + 1
    lines = layout.lines
    said = [n for n in range(start, len(lines)) if weights[n] > _LABEL and lines[n].linked < 0.5]
    named = [it for it in named if bisect_left(said, it.first) < bisect_left(said, it.end)]
    vague = [box for box in named if _is_only(layout, box, VAGUE)]
    if not vague:
        return None
    surely = [it for it in named if not (_is_only(layout, it, VAGUE) or it.holds(headline))]
    kept, prose = _without(kept, surely), [0.0] * len(lines)
    for n in said:
        prose[n] = weights[n] * kept[n]
    before = [0.0, *accumulate(prose)]
    areas = (box for box in layout.boxes if headline is not None and box.holds(headline))
    page = Box(Hint.NONE, 0, len(layout.tags), 0, len(prose))
    area = next((box for box in areas if before[box.end] - before[start] > _STORY), page)
    under: list[frozenset[str]] = [frozenset()] * len(prose)
    for box in reversed(vague):  # from the outside in
        if not (names := _names(layout, box)) <= under[box.first]:
            under[box.first : box.end] = [names | it for it in under[box.first : box.end]]
    amounts: Counter[frozenset[str]] = Counter()
    for n in range(start, area.end):
        amounts[under[n]] += round(prose[n])
    unnamed = amounts.pop(frozenset(), 0)
    for names, amount in amounts.most_common(1):
        if amount > max(1.5 * unnamed, _ARTICLE):
            return area, names
    return None


def _names(layout: Layout, box: Box) -> frozenset[str]:
    return boilerplate_names(layout.tags[box.position])


def _is_only(layout: Layout, box: Box, names: frozenset[str]) -> bool:
    return box.hint is Hint.BOILERPLATE and _names(layout, box) <= names


def _overlap(one: Box, other: Box) -> bool:
    return one.first < other.end and other.first < one.end


def _without(kept: list[bool], boxes: list[Box]) -> list[bool]:
    kept, reached = kept.copy(), len(kept)
    for box in reversed(boxes):
        if box.first < reached:
            _drop(kept, box)
            reached = box.first
    return kept


def _drop(kept: list[bool], box: Box) -> None:
    kept[box.first : box.end] = [False] * (box.end - box.first)
