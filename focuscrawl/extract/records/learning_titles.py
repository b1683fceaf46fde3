"""Reads a title from its `title` attribute, where a list shows only its beginning."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from focuscrawl.core.site import Field, Selector
from focuscrawl.extract.records.document import Document, Element
from focuscrawl.extract.records.fields import read_field
from focuscrawl.extract.records.samples import flat
from focuscrawl.extract.records.selectors import as_xpath, holders

_ELLIPSIS = re.compile(r"\s*(?:\.{2,}|…+|。{3})$")
_TITLE = "string(ancestor-or-self::*[position() <= 3][@title][1]/@title)"


def with_whole_title(field: Field, rows: Sequence[Element], page: Document) -> Field:
    """Prefer the attribute if it continues the text in every row that has one.

    Also where no text is cut in this page, since one on the next page may be.
    """
    if field.attribute:
        return field
    texts = [flat(read_field(field, row, page) or "") for row in rows]
    titles = [_title_of(field, row) for row in rows]
    pairs = [(text, title) for text, title in zip(texts, titles, strict=True) if text and title]
    # A tooltip such as "Title, posted by ..." begins with the text too, but never equals it.
    is_the_title = any(text == title or _ELLIPSIS.search(text) for text, title in pairs)
    if not is_the_title or not all(title.startswith(_ELLIPSIS.sub("", it)) for it, title in pairs):
        return field
    wanted = [title or text for text, title in zip(texts, titles, strict=True)]
    for selector in _title_first(field.selector):
        whole = replace(field, selector=selector)
        if [flat(read_field(whole, row, page) or "") for row in rows] == wanted:
            return whole
    return field


def _title_of(field: Field, row: Element) -> str:
    return next((flat(it.xpath(_TITLE)) for it in holders(field.selector, row)), "")


def _title_first(selector: Selector) -> Iterator[Selector]:
    """Yield unions of the attribute and the text, which serves in a row that has no attribute."""
    if css := selector.css:
        element = css.removesuffix("::text")
        if element == css:
            yield Selector(css=f"{css}::attr(title), {css}:not([title])")
        yield Selector(css=f"{element}::attr(title), {element}::text")
    path = as_xpath(selector)
    yield Selector(xpath=f"{path}/@title | {path}[not(normalize-space(@title))]")
    around = f"{path}/ancestor::*[position() <= 3]/@title"
    yield Selector(xpath=f"({around})[last()] | {path}")
