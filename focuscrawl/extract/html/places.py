"""Finds the places of a page where its own author and dates may stand, and not another page's."""

from collections.abc import Iterable
from typing import NamedTuple

from focuscrawl.extract.html.bylines import MAX_BYLINE
from focuscrawl.extract.html.hints import Hint
from focuscrawl.extract.html.layout import Layout

_NEAR = 8  # lines from the headline or an end of the main text
_MOST_TAGS = 40  # of one line


class Places(NamedTuple):
    """Short lines and marked tags around the main text, the likeliest first."""

    headline: int  # or else the first line of the main text
    has_headline: bool
    top: list[int]  # lines
    bottom: list[int]
    tags: list[int]  # positions


NOWHERE = Places(0, False, [], [], [])


def find_places(layout: Layout, headline: int | None, main: list[bool]) -> Places:
    """`main` marks the lines of the main text."""
    if True not in main and headline is None:
        return NOWHERE
    lines = layout.lines
    first = last = headline or 0
    if True in main:
        first, last = main.index(True), len(main) - 1 - main[::-1].index(True)
    start = first if headline is None else headline
    comments = (box.first for box in layout.hinted(Hint.COMMENTS) if box.end > box.first + 1)
    end = min([last + _NEAR, len(lines), *(n for n in comments if n > last)])
    top = [*range(start + 1, start + _NEAR), *range(start, start - 4, -1)]
    between = range(start + _NEAR, min(first, start + 3 * _NEAR))
    top = [
        n for n in dict.fromkeys([*top, *between, *range(first - _NEAR, first + 3)]) if 0 <= n < end
    ]
    bottom = range(max(last - 1, 0), end)
    # Tags between two lines belong to the later, so an empty element is found too.
    spans = (range(lines[n - 1].end if n else 0, lines[n].end) for n in [*top, *bottom])
    tags = layout.tags
    marked = [
        at
        for span in spans
        if _may_tell("".join(tags[span.start : span.stop]))  # most lines have no such tag
        for at in span[-_MOST_TAGS:]
        if len(tags[at]) > 12 and _may_tell(tags[at])
    ]

    def short(numbers: Iterable[int]) -> list[int]:
        return [n for n in numbers if len(lines[n].text) <= MAX_BYLINE]

    return Places(start, headline is not None, short(top), short(bottom), marked)


def _may_tell(tag: str) -> bool:
    """A quick test that passes every tag that marks a date or an author."""
    if "20" in tag or "date" in tag or "ublish" in tag or "odified" in tag:
        return True
    return (
        "uid" in tag
        or "uthor" in tag
        or "yline" in tag
        or "/profile" in tag
        or "/user" in tag
        or "/member" in tag
    )
