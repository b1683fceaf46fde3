"""Reads the fields of one row."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lxml import etree

from focuscrawl.core.records import Fields
from focuscrawl.core.site import Field
from focuscrawl.extract.records.document import Document, text_of
from focuscrawl.extract.records.merging import is_absent
from focuscrawl.extract.records.selectors import select
from focuscrawl.extract.records.values import (
    to_auto,
    to_date,
    to_float,
    to_int,
    vulnerability_ids,
)

_LINK = etree.XPath("string(descendant-or-self::*/@*[name() = 'href' or name() = 'src'])")
_CONVERTERS: dict[str, Callable[[str], Any]] = {
    "int": to_int,
    "float": to_float,
    "date": to_date,
    "auto": to_auto,
}


def read_fields(fields: Iterable[Field], row: Any, page: Document) -> Fields:
    """Return what the row says. Defaults are left to the caller: another page may say more."""
    return {field.name: read_field(field, row, page) for field in fields}


def is_complete(fields: Iterable[Field], values: Fields) -> bool:
    """Whether something was found, and all that is required."""
    found = False
    for field in fields:
        if not is_absent(values[field.name]):
            found = found or not (field.is_constant or field.page_url)
        elif field.required and field.default is None:
            return False
    return found


def defaults_of(fields: Iterable[Field]) -> Fields:
    return {field.name: _default(field) for field in fields if field.default is not None}


def read_field(field: Field, row: Any, page: Document) -> Any:
    """Return the first value that a match gives, or with `many` all of them."""
    if field.is_constant:
        return _default(field)
    matches = [page.url or ""] if field.page_url else select(field.selector, row)
    values = (value for match in matches for value in _values(field, match, page))
    if field.type == "cve":
        # Sources meet by the CVE id, so it comes before a CNVD or CNNVD one.
        values = (v for v in sorted(dict.fromkeys(values), key=lambda v: not v.startswith("CVE")))
    return list(values) if field.many else next(values, None)


def _default(field: Field) -> Any:
    return list(field.default) if isinstance(field.default, tuple) else field.default


def _values(field: Field, match: Any, page: Document) -> Iterator[Any]:
    if field.fields:
        nested = read_fields(field.fields, match, page)
        if is_complete(field.fields, nested):
            defaults = defaults_of(field.fields).items()
            yield nested | {name: value for name, value in defaults if is_absent(nested[name])}
        return
    if isinstance(match, Document):
        match = match.root if match.data is None else match.source
    if not (field.type or field.regex or isinstance(match, str) or etree.iselement(match)):
        yield match
        return
    whole = _text(field, match)
    for text in _captures(field.regex, whole) if field.regex else [whole]:
        if not (text := text.strip()):
            continue
        if field.type == "cve":
            yield from vulnerability_ids(text)
            continue
        convert = page.resolve if field.type == "url" else _CONVERTERS.get(field.type or "", str)
        if (value := convert(text)) is not None:
            yield value


def _text(field: Field, match: Any) -> str:
    if isinstance(match, str):
        return match
    if not etree.iselement(match):
        return json.dumps(match, ensure_ascii=False)
    if not isinstance(match.tag, str):  # an entity or a processing instruction
        return ""
    if field.attribute:
        attributes = dict(match.attrib)
        return str(attributes.get(field.attribute) or attributes.get(field.attribute.lower(), ""))
    if field.type == "html":
        return str(etree.tostring(match, method="html", encoding="unicode", with_tail=False))
    if field.type == "url" and not field.regex:
        if link := str(_LINK(match)):
            return link
        text = text_of(match)
        # Any word would pass for a relative address, such as the "Next" of a disabled button.
        return text if text.startswith(("http://", "https://", "/")) else ""
    stated = match.get("datetime") if field.type in ("date", "auto") and not field.regex else None
    return str(stated or (match.tag == "meta" and match.get("content")) or text_of(match))


def _captures(regex: str, text: str) -> Iterator[str]:
    for found in re.finditer(regex, text, re.MULTILINE):
        yield next((group for group in found.groups() if group), "") if found.groups() else found[0]
