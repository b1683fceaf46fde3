"""Locates in a page the sample values that a user typed or clicked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.site import Selector
from focuscrawl.errors import CrawlError
from focuscrawl.extract.dates import find_date
from focuscrawl.extract.records.document import Document, Element, text_of
from focuscrawl.extract.records.selectors import select

MAX_SPOTS = 200
_DATES = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?(?: \d\d?:\d\d(?::\d\d)?)?",
    r"[A-Z][a-z]{2,8}\.? \d\d?, \d{4}",
    r"\d\d? [A-Z][a-z]{2,8} \d{4}",
)
_SHORT_DATE = re.compile(r"\W*\d\d?[-/月]\d\d?日?\W*")  # lists often leave the year out
_LONGEST_TITLE = 120  # a longer text that ends in a date is a paragraph
_EMPHASIS = frozenset({"b", "br", "code", "em", "font", "i", "mark", "strong", "sub", "sup", "u"})
_PROSE = frozenset({"a", "blockquote", "h1", "h2", "h3", "h4", "p"})


class Spot(NamedTuple):
    """A place in the page that holds a sample value."""

    element: Element
    attribute: str | None = None  # without one, the value is in the element's text


class SampleValue(NamedTuple):
    """A user's example of one field."""

    field: str
    value: str
    spots: tuple[Spot, ...]  # each place that the user may have meant, the likeliest first


def flat(text: str) -> str:
    return " ".join(text.split())


def own_texts(element: Element) -> list[str]:
    """Return the texts that stand directly in an element, between its children."""
    return [flat(text) for text in element.xpath("text()[normalize-space()]")]


def date_splits(text: str) -> Iterator[tuple[str, str]]:
    """Yield expressions for the date at an end of a text, and for the rest of it."""
    for date in _DATES:
        last, first = rf"({date})\W*$", rf"^\W*({date})"
        if re.search(last, text):
            yield last, rf"^(.+?)(?:[\s(\[（【|·–—-]*{date}\W*)?$"
        elif re.search(first, text):
            yield first, rf"^(?:\W*{date}[\s)\]）】|·:：–—-]*)?(.+)"


def typed(page: Document, field: str, value: str) -> SampleValue:
    value = flat(value)
    anywhere = list(_innermost(page.root, value)) if value else []
    in_text = [spot for spot in anywhere if spot.element.tag != "title"]
    whole = [spot for spot in in_text if flat(text_of(spot.element)) == value]
    # "7" is not meant as a part of "2017", though a Chinese word has no such edges.
    word = re.compile(rf"(?<![0-9A-Za-z]){re.escape(value)}(?![0-9A-Za-z])")
    inside = [s for s in in_text if s not in whole and word.search(flat(text_of(s.element)))]
    spots = whole + inside or list(_in_attributes(page, value)) or anywhere
    if not value or not spots:
        raise CrawlError(Reason(Code.NO_SAMPLE, field, repr(value[:200])))
    return SampleValue(field, value, tuple(spots[:MAX_SPOTS]))


def clicked(page: Document, field: str, xpath: str) -> SampleValue:
    """`xpath` is as a browser gives it, and may end in an attribute, as `/@href`."""
    path, _, attribute = xpath.partition("/@")
    for spelling in (path, re.sub(r"/tbody(\[1\])?(?=/)", "", path)):
        try:
            found = [e for e in select(Selector(xpath=spelling), page) if etree.iselement(e)]
        except ValueError:
            found = []
        if found and (
            value := flat(found[0].get(attribute, "") if attribute else text_of(found[0]))
        ):
            return SampleValue(field, value, (Spot(found[0], attribute or None),))
    raise CrawlError(f"{field}: the page has no text at {xpath[:200]}")


def narrowed(sample: SampleValue, text: str, offset: int) -> SampleValue:
    """Narrow a click to the part of its element that was meant: a date, or the words beside one.

    `text` is the text node under the pointer, and `offset` the pointer's place in it.
    """
    element, own = sample.spots[0].element, flat(text)
    if sample.spots[0].attribute or own not in own_texts(element):
        return sample
    children = [child for child in element.iterchildren("*") if text_of(child)]
    is_prose = element.tag in _PROSE or all(child.tag in _EMPHASIS for child in children)
    is_beside_date = any(_is_date(text_of(child)) for child in children)
    if is_prose and len(own_texts(element)) > 1 and not _is_date(own):
        return sample  # a sentence with a link or a bold word in it
    for date, rest in date_splits(own):
        found, words = re.search(date, own), re.search(rest, own)
        if found and words and find_date(found[1]) and not _is_date(own):
            is_on_date = found.start(1) <= len(flat(text[:offset])) <= found.end(1)
            if is_on_date or len(own) <= _LONGEST_TITLE:
                return sample._replace(value=found[1] if is_on_date else words[1])
    is_apart = _is_date(own) or is_beside_date or not is_prose
    return sample._replace(value=own) if is_apart else sample


def _is_date(text: str) -> bool:
    """Whether it is a date with at most brackets around it."""
    is_whole = any(re.fullmatch(rf"\W*{date}\W*", text) for date in _DATES)
    return is_whole or bool(_SHORT_DATE.fullmatch(text))


def _innermost(top: Element, value: str) -> Iterator[Spot]:
    waiting = [top] if value in flat(text_of(top)) else []
    while waiting:
        element = waiting.pop()
        children = (c for c in element.iterchildren("*") if c.tag not in ("script", "style"))
        holders = [child for child in children if value in flat(text_of(child))]
        waiting += reversed(holders)
        if not holders:
            yield Spot(element)


def _in_attributes(page: Document, value: str) -> Iterator[Spot]:
    url = page.resolve(value)
    for element in page.root.iter("*"):
        for name, stated in element.attrib.items():
            is_link = name in ("href", "src") and url and page.resolve(stated) == url
            if is_link or flat(stated) == value:
                yield Spot(element, name)
