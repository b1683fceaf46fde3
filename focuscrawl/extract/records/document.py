"""Parses a page for selectors: as an lxml tree of HTML or XML, or as JSON data."""

import json
import math
import re
from codecs import BOM_UTF8
from contextlib import suppress
from functools import cached_property
from html import escape
from html.entities import html5
from typing import Any

from lxml import etree
from w3lib.encoding import to_unicode

from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.core.urls.routes import fragment_of
from focuscrawl.extract.decoding import decode
from focuscrawl.extract.html.guards import defuse

Element = Any  # lxml has no type annotations

_BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl",
    "dt", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header",
    "hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "title", "tr", "ul",
})  # fmt: skip
_UNSEEN = frozenset({"script", "style", "template"})
# lxml stops reading at these, and browsers do not.
_EARLY_END = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"\s*<\?xml[^>]*>")
_HTML_START = re.compile(r"<(?:!doctype\s+)?html", re.IGNORECASE)
# CDATA and comments are matched only to be passed over.
_HTML_ENTITY = re.compile(
    r"<!\[CDATA\[.*?(?:]]>|\Z)|<!--.*?(?:-->|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(\w{2,32};)",
    re.DOTALL,
)
_JSONP = re.compile(r"\s*+(?:/\*\*/)?\s*+[\w$.]++\s*+\(")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SPACE = re.compile(r"[^\S\u3000]+")
_BREAK = "\0"  # lxml's texts cannot hold it


class Document:
    """A page, parsed on demand. `url` is None for a saved one. No bytes make it raise."""

    def __init__(
        self, body: bytes, url: str | None, content_type: str = "", encoding: str | None = None
    ) -> None:
        self.url = url
        self._type = content_type.partition(";")[0].strip().lower()
        if encoding and not body.startswith(BOM_UTF8):
            self.source, self.encoding = to_unicode(body, encoding).lstrip("\ufeff"), encoding
        else:
            self.source, self.encoding = decode(body, content_type)

    @cached_property
    def data(self) -> Any:
        """The JSON that the page is, whatever its Content-Type says, or None."""
        return read_json(self.source)

    @cached_property
    def root(self) -> Element:
        declared = _XML_DECLARATION.match(self.source)
        source = self.source[declared.end() :] if declared else self.source
        root = None
        if (declared or self._type.endswith("xml")) and not _HTML_START.search(source, 0, 2000):
            root = _parse_xml(source)
        elif self._type == "text/plain":
            source = f"<pre>{escape(source, quote=False)}</pre>"
        return parse_html(source) if root is None else root

    def add_tbodies(self) -> None:
        """Insert the `tbody` that a browser would, since selectors copied from one name it."""
        for table in list(self.root.iter("table")):
            body = None
            for child in list(table):
                if child.tag == "tr":
                    if body is None:
                        child.addprevious(body := etree.Element("tbody"))
                    body.append(child)
                elif child.tag in ("thead", "tbody", "tfoot"):
                    body = None

    def resolve(self, href: str) -> str | None:
        """Return a link's URL. In a page with no address, a relative link stays as it is.

        The fragment stays too: it may be all that tells one row from the next.
        """
        url = self._resolver.resolve(href)
        if url is None and self.url is None and normalize(href, "http://relative.invalid/"):
            return href
        return url and url + fragment_of(href)

    @cached_property
    def _resolver(self) -> Resolver:
        url = self.url and self.url.partition("#")[0]
        if self.data is not None:
            return Resolver(url)
        stated = self.root.xpath("string(//base/@href)")
        return Resolver((stated and normalize(stated, url)) or url, self.encoding)


def read_json(text: str) -> Any:
    """Return the object or list in JSON or JSONP text, or None."""
    call = _JSONP.match(text)
    text = text[call.end() :].rstrip("); \r\n").lstrip() if call else text.lstrip()
    if not text.startswith(("{", "[")):
        return None
    try:
        data = json.loads(text, strict=False, parse_constant=lambda _: None, parse_float=_finite)
        if _SURROGATE.search(text):  # half a pair could be neither stored nor printed
            data = json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return data


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def parse_html(source: str, classes: etree.ElementClassLookup | None = None) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    parser.set_element_class_lookup(classes)
    data = defuse(_EARLY_END.sub("", source), tags=0).replace("\0", "").encode(errors="replace")
    with suppress(etree.LxmlError):
        if (root := etree.fromstring(data, parser)) is not None:
            return root
    return etree.Element("html")


def _parse_xml(source: str) -> Element:
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
    source = _HTML_ENTITY.sub(_by_number, source)
    with suppress(etree.LxmlError, ValueError):
        if (root := etree.fromstring(source.encode(errors="replace"), parser)) is not None:
            for element in root.iter("{*}*"):  # so that selectors need no namespaces
                element.tag = re.split("[}:]", element.tag)[-1]
            return root
    return None


def _by_number(entity: re.Match[str]) -> str:
    """Feeds use HTML's entities, such as `&nbsp;`, which XML knows only by number."""
    characters = html5.get(entity[1] or "", "")
    return "".join(f"&#{ord(character)};" for character in characters) or entity[0]


def text_of(element: Element) -> str:
    """Return an element's text as it is shown: a line for each block, and single spaces."""
    if element.tag in _UNSEEN or element.tag == "pre":
        return "".join(element.itertext()).strip("\r\n")
    pieces = []
    preformatted = 0
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        entering = event == "start"
        if node.tag in _BLOCKS:
            pieces.append(_BREAK)
        elif node.tag in ("td", "th"):
            pieces.append(" ")
        if node.tag == "pre":
            preformatted += 1 if entering else -1
        if entering and node.tag in _UNSEEN:
            walk.skip_subtree()
        elif text := node.text if entering else node is not element and node.tail:
            pieces.append(text.replace("\n", _BREAK) if preformatted else text)
    lines = map(str.strip, _SPACE.sub(" ", "".join(pieces)).split(_BREAK))
    return "\n".join(filter(None, lines))
