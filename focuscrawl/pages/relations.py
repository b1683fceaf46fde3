"""What `base` and `link` elements say: the base URL, the canonical URL, feeds and sitemaps."""

from focuscrawl.pages.layout import Layout
from focuscrawl.pages.limits import MAX_ANNOUNCED
from focuscrawl.pages.markup import attribute
from focuscrawl.pages.urls import Resolver, normalize

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")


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
