"""Reads what a page declares: title, language, robots directives, base, canonical URL, feeds."""

import re
from typing import NamedTuple

from focuscrawl.core.limits import MAX_ANNOUNCED, MAX_TITLE_LENGTH
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.directives import robots_directives
from focuscrawl.extract.html.headline import Title, find_title
from focuscrawl.extract.html.layout import Layout
from focuscrawl.extract.html.markup import attribute, one_line, unescape
from focuscrawl.extract.html.schema_org import Described, read_json_ld

_ROBOTS = ("robots", "focuscrawl")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_NAME = re.compile(r' (?:name|property|itemprop|http-equiv)="([^"]*)')
_TITLE_NAMES = ("og:title", "articletitle", "twitter:title", "citation_title")
_SITE_NAMES = ("og:site_name", "application-name", "sitename")


class Metadata(NamedTuple):
    """The page's title, and what its `meta` elements say."""

    found: Title
    described: Described
    language: str
    nofollow: bool
    noindex: bool
    meta: dict[str, str]  # the first content under each name, which is in lower case

    @property
    def title(self) -> str:
        return self.found.text

    @property
    def headline(self) -> int | None:
        """The line that shows the title."""
        return self.found.line


def read_metadata(layout: Layout) -> Metadata:
    """Gather the page's claims about itself."""
    meta: dict[str, str] = {}
    directives: list[str] = []
    for position in layout.positions("m"):
        tag = layout.tags[position]
        for name in map(str.lower, _NAME.findall(tag)):
            content = attribute(tag, "content")
            meta.setdefault(name, content)
            if name.strip() in _ROBOTS:
                directives.append(content)
    noindex, nofollow = robots_directives(directives, _ROBOTS[1])
    described = read_json_ld(layout)
    shared = [*(meta.get(name, "") for name in _TITLE_NAMES), described.headline]
    shared = [one_line(title[:MAX_TITLE_LENGTH]) for title in shared if title]
    sites = [meta[name] for name in _SITE_NAMES if name in meta]
    return Metadata(
        found=find_title(layout, _title_element(layout)[:MAX_TITLE_LENGTH], shared, sites),
        described=described,
        language=attribute(layout.tags[0], "lang") or meta.get("content-language", ""),
        nofollow=nofollow,
        noindex=noindex,
        meta=meta,
    )


def page_resolver(layout: Layout, url: str | None, encoding: str) -> Resolver:
    """Return what makes the addresses of the page at a normalised URL absolute."""
    for position in layout.positions("e"):
        if ' href="' in (tag := layout.tags[position]):
            return Resolver(normalize(attribute(tag, "href"), url) or url, encoding)
    return Resolver(url, encoding)


def read_relations(layout: Layout, resolver: Resolver) -> tuple[str | None, tuple[str, ...]]:
    """Return the canonical URL, and the feeds and sitemaps that the page announces."""
    canonical = None
    listings: dict[str, None] = {}
    for position in layout.positions("l"):
        tag = layout.tags[position]
        relations, href = attribute(tag, "rel").lower().split(), attribute(tag, "href")
        kind = attribute(tag, "type").lower().lstrip()
        is_feed = "feed" in relations or ("alternate" in relations and kind.startswith(_FEED_TYPES))
        if href and "canonical" in relations:
            canonical = canonical or resolver.resolve(href)
        elif href and (is_feed or "sitemap" in relations) and (url := resolver.resolve(href)):
            listings[url] = None
    return canonical, tuple(listings)[:MAX_ANNOUNCED]


def _title_element(layout: Layout) -> str:
    in_picture = False
    for tag, text in zip(layout.tags, layout.markup.texts, strict=True):
        if tag.startswith(("svg", "/svg")):
            in_picture = tag[0] != "/"
        elif not in_picture and (tag == "title" or tag[:6] == "title "):
            return one_line(unescape(text))
    return ""
