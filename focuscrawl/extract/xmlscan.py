"""Reads XML as a flat run of tags, however badly it is formed.

An XML parser stops at the first bare `&`, or drops it when told to recover, and sitemaps are full
of them. This reads no DTD, so it cannot fetch or expand an entity. Each pattern also matches what
the end of the text cuts short, so the time is linear.
"""

import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5

from focuscrawl.core.limits import MAX_XML_TAGS

_TOKEN = re.compile(
    r"<(?:!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|([^\s<>][^\s<>/]*+)([^<>]*+)>?|)([^<]*+)",
    re.DOTALL,
)
_ROOT = re.compile(
    r"(?:[\s\ufeff]++|<\?[^>]*+>|<!--.*?-->|<!doctype (?!html)(?:[^>\[]++|\[[^\]]*+\])*+>)*+"
    r"<(?:!doctype\s+)?([a-z][\w:.-]*)",
    re.DOTALL | re.IGNORECASE,
)
# A script's warnings may come before the XML that it writes.
_LATE_ROOT = re.compile(r"<\?xml [^<>]*+>\s*+<(urlset|sitemapindex|rss|feed)\b")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,32});")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
_MAX_ATTRIBUTES = 5_000  # characters


def root_of(source: str) -> str:
    """Return the name of the element that a text begins with, in lower case, or nothing."""
    found = _ROOT.match(source)
    name = found[1].lower() if found else ""
    late = _LATE_ROOT.search(source, 0, 2_000) if name in ("", "br", "b") else None
    return late[1] if late else name


class Scan:
    """Iterates over the tags of XML: each one's name, attributes as written, and following text.

    An end tag's name starts with `/`, and an empty element yields one too. The name is empty for
    text that goes on after a comment or in a CDATA section.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self.cut: str | None = None

    def __iter__(self) -> Iterator[tuple[str, str, str]]:
        count = 0
        for token in _TOKEN.finditer(self._source):
            literal, name, attributes, text = token.groups("")
            count += 1 + text.count("&")
            if count > MAX_XML_TAGS:
                self.cut = f"more than {MAX_XML_TAGS:,} tags and entities"
                return
            if "&" in text:
                text = _ENTITY.sub(_character, text)
            is_empty, attributes = attributes.endswith("/"), attributes[:_MAX_ATTRIBUTES]
            if is_empty:
                yield name, attributes, ""
                yield f"/{name}", "", text
            else:
                yield name, attributes, literal + text


def attributes_of(written: str) -> dict[str, str]:
    """Return the attributes that `Scan` gave, by name."""
    return {
        name: _ENTITY.sub(_character, "".join(value))
        for name, *value in _ATTRIBUTE.findall(written)
    }


def _character(entity: re.Match[str]) -> str:
    if entity[1].startswith("#"):
        return unescape(entity[0])
    return html5.get(f"{entity[1]};", entity[0])
