"""Tells a page's own title and text from its site's name and template, which other pages repeat.

A page is known by its marks: hashes of the parts of its title, and of its lines of prose. What half
of a site's sampled pages have is the site's.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from urllib.parse import urlsplit

from focuscrawl.core.page import Page, TitleSources
from focuscrawl.extract.titles import parts_of, without_ends

SAMPLE = 50  # the first pages of a site

_LEAST_FOR_NAME, _LEAST_FOR_LINE = 3, 5  # pages
_AT_EACH_END = 12  # lines of prose
_SENTENCE = 40  # bytes; shorter lines repeat by chance, as "See below." does
_PARAGRAPH = 200  # bytes of a line that is prose even with no full stop
_STOPS = tuple(".!?。！？")
_OWN_SHARE = 0.25  # a page with less of its own is a form, whose fixed words are its content


def marks_of(page: Page, sources: TitleSources) -> list[int]:
    names = parts_of(sources.element) + parts_of(page.title)
    prose = list(filter(_is_prose, page.text.split("\n")))
    lines = prose[:_AT_EACH_END] + prose[-_AT_EACH_END:]
    return list({*map(_name_mark, filter(None, [*names, sources.heading])), *map(_mark, lines)})


def repeated(sample: Sequence[Sequence[int]]) -> frozenset[int]:
    """Return the marks that are the site's, given those of each sampled page."""
    least = max(len(sample) / 2, _LEAST_FOR_NAME)
    counts = Counter(chain.from_iterable(sample)).items()
    return frozenset(it for it, n in counts if n >= least and (it % 2 or n >= _LEAST_FOR_LINE))


def own_title(url: str, title: str, sources: TitleSources, repeats: Collection[int]) -> str:
    """Return the title without the site's name, or a heading if it is nothing but that name."""
    own = _without_names(title, repeats)
    if own:
        return title if sources.is_shown else own
    if not any(part.strip("/") for part in urlsplit(url)[2:4]):  # a home page is named for its site
        return title
    heading = "" if _name_mark(sources.heading) in repeats else sources.heading
    return _without_names(sources.element, repeats) or heading or title


def own_text(text: str, repeats: Collection[int]) -> str:
    """Return the text without the paragraphs of the site's template."""
    if all(mark % 2 for mark in repeats):
        return text
    lines = text.split("\n")
    own = "\n".join(line for line in lines if not (_is_prose(line) and _mark(line) in repeats))
    return own if len(own) >= _OWN_SHARE * len(text) else text


def _without_names(title: str, repeats: Collection[int]) -> str:
    return without_ends(title, lambda part: _name_mark(part) in repeats)


def _is_prose(line: str) -> bool:
    """Rows of a table and lines of code are not, however often they come."""
    size = len(line.encode())
    if size < _SENTENCE or "\t" in line or " | " in line or line[0] == " ":
        return False
    return size >= _PARAGRAPH or line.endswith(_STOPS)


def _mark(line: str) -> int:
    """Marks are stored, so this must not change. Those of lines are even, and of names odd."""
    data = line.encode()
    return (len(data) << 32 | zlib.crc32(data)) << 1


def _name_mark(name: str) -> int:
    return _mark(name.strip()) | 1
