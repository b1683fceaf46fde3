"""Finds a page's author: in its byline, or else in JSON-LD and `meta` elements."""

import re
from collections.abc import Iterable, Iterator

from focuscrawl.core.limits import MAX_AUTHOR_LENGTH
from focuscrawl.extract.html.bylines import author_in, bare_name, is_name
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import one_line, unescape
from focuscrawl.extract.html.metadata import Metadata
from focuscrawl.extract.html.places import Places

_META_NAMES = """citation_author article:author og:article:author parsely-author sailthru.author
    dc.creator dcterms.creator byl"""
_MARKED = re.compile(
    r' (?:rel|itemprop)="[^"]*author|/(?:authors?|profile|users?|members?)/[^"]|'
    r"space-uid-\d|mod=space&(?:amp;)?uid=|"
    r' (?:class|id)="[^"]*(?:[aA]uthor|[bB]yline)(?:s?[" ]|[-_]*(?:[nN]ame|link))'
)
_INSIDE = 12  # tags of a marked element
_MAX_NAME, _MAX_WORDS = 50, 5


def find_author(layout: Layout, about: Metadata, places: Places) -> str | None:
    """Return the names, or None."""
    site = about.meta.get("og:site_name")
    claims = [about.described.authors, *(about.meta.get(name, "") for name in _META_NAMES.split())]
    declared = _first(claim for claim in claims if claim != site)
    written = _first(author_in(layout.lines[n].text) for n in places.top)
    if declared and (not written or _share_a_word(declared, written)):
        return declared
    # What is declared may be whoever uploaded the page, and plain `author` the template's maker.
    plain = _first([about.meta.get("author", "")])
    shown = written or _first(author_in(layout.lines[n].text) for n in places.bottom)
    marked = _marked(layout, places.tags)
    if marked and (not shown or marked.startswith(shown) or shown.startswith(marked)):
        shown = max(marked, shown or "", key=len)
    return shown or plain


def _first(claims: Iterable[str]) -> str | None:
    names = (bare_name(one_line(claim[:MAX_AUTHOR_LENGTH])) for claim in claims if claim)
    return next(filter(is_name, names), None)


def _share_a_word(one: str, other: str) -> bool:
    return any(word in one.casefold() for word in re.findall(r"\w{2,}", other.casefold()))


def _marked(layout: Layout, positions: list[int]) -> str | None:
    """Return the names in the first elements that the markup calls the author."""
    found: dict[str, None] = {}
    last = 0
    for position in positions:
        if not _MARKED.search(layout.tags[position]):
            continue
        if found and not 0 < position - last < _INSIDE:
            break
        name = _first(filter(_may_be_name, _texts_in(layout, position)))
        if name and not any(name in other or other in name for other in found):
            found[name], last = None, position
    return ", ".join(found)[:MAX_AUTHOR_LENGTH] or None


def _texts_in(layout: Layout, position: int) -> Iterator[str]:
    closer = f"/{layout.element(position)}"
    for at in range(position, min(position + _INSIDE, len(layout.tags))):
        if layout.tags[at] == closer:
            return
        text = one_line(unescape(layout.texts[at][:200]))
        yield author_in(text) or text


def _may_be_name(text: str) -> bool:
    is_short = len(text) <= _MAX_NAME and len(bare_name(text).split()) <= _MAX_WORDS
    return is_short and not re.search(r"\d{4}|\d[:/ ]|(?<!^[Bb]y)[:：?!。#]|^About |^关于", text)
