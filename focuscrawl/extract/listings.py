"""Reads sitemaps and feeds, as pages that have links and no text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from html import unescape

from focuscrawl.core.limits import (
    MAX_ANCHOR_LENGTH,
    MAX_CONTEXT_LENGTH,
    MAX_ENTRIES,
    MAX_TITLE_LENGTH,
)
from focuscrawl.core.page import Link, Page, PageType
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.html.markup import one_line
from focuscrawl.extract.xmlscan import Scan, attributes_of, root_of

LISTING_ROOTS = ("urlset", "sitemapindex", "rss", "rdf", "feed")
_ENTRIES = ("url", "sitemap", "item", "entry")
# For each purpose, the elements of an entry that serve it, the best first.
_ADDRESSES = ("loc", "feedburner:origlink", "link", "atom:link", "guid", "rdf:about", "id")
_TITLES = ("title", "news:title", "video:title", "dc:title", "image:title")
_SUMMARIES = ("description", "summary", "content", "content:encoded", "news:keywords")
_FIELDS = frozenset((*_ADDRESSES, *_TITLES, *_SUMMARIES))
_OLDER = ("next", "prev-archive")  # how a feed goes on, by RFC 5005
_HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")
_UNEXPANDED = re.compile(r"&\w+;(?!\w+=)")
_LINE = re.compile(r"[^\s#][^\r\n]*+")
_URL_LINE = re.compile(r"https?://[^\s<>]+\s*", re.IGNORECASE)
_READ_OF_SUMMARY = 2_000  # characters


@dataclass(slots=True)
class _Entry:
    element: str
    base: str = ""
    fields: dict[str, str] = field(default_factory=dict)

    def address(self) -> str:
        for name in _ADDRESSES:
            value = self.fields.get(name, "")
            # An identifier is an address only if it looks like one.
            if value and (name not in ("guid", "id") or value.startswith(("http:", "https:"))):
                return "" if _UNEXPANDED.search(value) else value
        return ""

    def words(self, names: tuple[str, ...]) -> str:
        text = next(filter(None, map(self.fields.get, names)), "")[:_READ_OF_SUMMARY]
        return text and one_line(unescape(_HTML_TAG.sub(" ", text)))


def is_url_list(source: str) -> bool:
    """Say whether a text is a sitemap in the plain form: a URL on each line."""
    lines = [line.strip() for line in source[:10_000].splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    return bool(lines) and sum(map(bool, map(_URL_LINE.fullmatch, lines))) >= 0.8 * len(lines)


def read_url_list(source: str, url: str, encoding: str) -> Page:
    lines = (line[0].strip() for line in _LINE.finditer(source))
    entries = (_Entry("url", fields={"guid": line}) for line in lines)
    return _page_of(entries, url, encoding, "sitemap")


def read_listing(source: str, url: str, encoding: str) -> Page:
    """Read a sitemap, an index of sitemaps, or a feed in RSS, RDF or Atom."""
    prefix, colon, root = root_of(source).rpartition(":")
    scan, whole = Scan(source), _Entry(root)
    kind = "sitemap" if root in ("urlset", "sitemapindex") else "feed"
    page = _page_of(_entries(scan, prefix + colon, whole, url), url, encoding, kind)
    return replace(page, title=whole.words(_TITLES)[:MAX_TITLE_LENGTH], cut=page.cut or scan.cut)


def _entries(scan: Scan, prefix: str, whole: _Entry, url: str) -> Iterator[_Entry]:
    """Yield the entries, and fill `whole` with what stands outside them."""
    entry = whole
    pieces: list[str] = []
    reading = ""  # the field that is open
    for name, attributes, text in scan:
        closes = name.startswith("/")
        name = name.lower().lstrip("/").removeprefix(prefix)
        if reading and name != entry.element:
            if closes and name == reading:
                entry.fields.setdefault(reading, "".join(pieces).strip())
                reading = ""
            elif len(pieces) < _READ_OF_SUMMARY:
                pieces.append(f" {text}" if name else text)
            continue
        reading = ""
        stated = attributes_of(attributes) if "=" in attributes else {}
        if name in _ENTRIES and (entry is whole or name == entry.element):
            if entry is not whole:
                yield entry
            entry = whole if closes else _Entry(name, whole.base)
            if "rdf:about" in stated:
                entry.fields["rdf:about"] = stated["rdf:about"]
        if "xml:base" in stated:
            entry.base = normalize(stated["xml:base"], entry.base or url) or entry.base
        if closes or stated.get("isPermaLink") == "false":
            continue
        if name in ("link", "atom:link") and "href" in stated:
            if stated.get("rel", "alternate") == "alternate":
                entry.fields.setdefault(name, stated["href"].strip())
            elif entry is whole and stated["rel"] in _OLDER:
                yield _Entry("sitemap", whole.base, {"loc": stated["href"].strip()})
        elif name in _FIELDS or name in ("source", "image"):  # the last two have titles of theirs
            reading, pieces = name, [text]
    if entry is not whole:
        yield entry


def _page_of(entries: Iterable[_Entry], url: str, encoding: str, kind: str) -> Page:
    """Return a page with the pages and the sitemaps that are listed, and the limit that was met."""
    links: dict[str, Link] = {}
    sitemaps: dict[str, None] = {}
    resolve = Resolver(normalize(url)).resolve
    cut = None
    for count, entry in enumerate(entries):
        if count >= MAX_ENTRIES:
            cut = f"more than {MAX_ENTRIES:,} entries"
            break
        address = entry.address()
        target = address and (Resolver(entry.base).resolve if entry.base else resolve)(address)
        if target and entry.element == "sitemap":
            sitemaps[target] = None
        elif target and target not in links:
            anchor = entry.words(_TITLES)[:MAX_ANCHOR_LENGTH]
            context = entry.words(_SUMMARIES)[:MAX_CONTEXT_LENGTH]
            links[target] = Link(target, anchor, context or anchor, True)
    page = Page(url, "", "", None, None, encoding, tuple(links.values()))
    return replace(page, cut=cut, kind=kind, page_type=PageType.LISTING, listings=tuple(sitemaps))
