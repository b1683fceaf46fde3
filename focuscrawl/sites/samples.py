"""Find where in a page the values that a user typed or clicked stand."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from focuscrawl.errors import CrawlError
from focuscrawl.sites.document import Document, Element, text_of
from focuscrawl.sites.model import Selector
from focuscrawl.sites.selectors import select

MAX_SPOTS = 200


class Spot(NamedTuple):
    element: Element
    attribute: str | None = None  # without one, the value is in the element's text


class Sample(NamedTuple):
    field: str
    value: str
    spots: tuple[Spot, ...]  # each place that the user may have meant, the likeliest first


def flat(text: str) -> str:
    return " ".join(text.split())


def typed(page: Document, field: str, value: str) -> Sample:
    value = flat(value)
    anywhere = list(_innermost(page.root, value)) if value else []
    in_text = [spot for spot in anywhere if spot.element.tag != "title"]
    whole = [spot for spot in in_text if flat(text_of(spot.element)) == value]
    # "7" is not meant as a part of "2017", though a Chinese word has no such edges.
    word = re.compile(rf"(?<![0-9A-Za-z]){re.escape(value)}(?![0-9A-Za-z])")
    inside = [s for s in in_text if s not in whole and word.search(flat(text_of(s.element)))]
    spots = whole + inside or list(_in_attributes(page, value)) or anywhere
    if not value or not spots:
        hint = "copy it as the page shows it; if a script writes it, save the page from a browser"
        raise CrawlError(f"{field}: {value[:200]!r} is not in the page; {hint}")
    return Sample(field, value, tuple(spots[:MAX_SPOTS]))


def clicked(page: Document, field: str, xpath: str) -> Sample:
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
            return Sample(field, value, (Spot(found[0], attribute or None),))
    raise CrawlError(f"{field}: the page has no text at {xpath[:200]}")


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
