"""Reads the XML in which Hanweb's jpage serves the later entries of a list, as a feed."""

from focuscrawl.core.limits import MAX_LINKS, MAX_WRITTEN
from focuscrawl.core.page import Page
from focuscrawl.core.urls.canonical import Resolver, normalize
from focuscrawl.extract.html.layout import lay_out
from focuscrawl.extract.html.parsing import parse
from focuscrawl.extract.html.scripts.pagers import NEXT
from focuscrawl.extract.html.unmarked import entries_in, unpacked

DATASTORE = "datastore"  # its root element


def read_datastore(source: str, url: str, encoding: str) -> Page:
    itself = normalize(url)
    layout = lay_out(parse(unpacked(source[:MAX_WRITTEN])))
    links = entries_in(layout, itself or "", Resolver(itself, encoding), [])[:MAX_LINKS]
    entries = tuple(link for link in links if link.anchor != NEXT)
    groups = tuple(link.url for link in links if link.anchor == NEXT)
    return Page(url, "", "", None, None, encoding, entries, kind="feed", listings=groups)
