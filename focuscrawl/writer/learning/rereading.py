"""Reads stored pages again for a new or edited topic, and gets back the text of a dropped page."""

import logging
import sqlite3
from dataclasses import replace

from focuscrawl.core.page import Page, UnreadableError
from focuscrawl.errors import CrawlError
from focuscrawl.relevance.reading import outlinks, slots_of
from focuscrawl.storage import outlines, parts, texts
from focuscrawl.storage.pages import StoredPage, is_content
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.learning.sampling import Sampler

logger = logging.getLogger(__name__)


def read_again(
    db: sqlite3.Connection, archive: Archive, sampler: Sampler, page: StoredPage
) -> None:
    """Bring a page's reading up to date with the topics."""
    earlier = outlines.load_reading(db, page.id)
    if earlier is not None and earlier.is_for(sampler.topics):
        return
    old, text = texts.old_outline(db, page.id), parts.own_text(db, page)
    has_links = earlier is not None or old is not None
    archived = None if text is not None and has_links else from_archive(archive, page)
    if text is None:
        text = archived.text if archived else old[0] if old else ""
    else:
        texts.forget_old_outline(db, page.id)
    if earlier is not None:
        links = earlier.outline.links
    else:
        found = archived.links if archived else ()
        links = outlinks(old[1] if old else slots_of([link.url for link in found]))
    bare = Page(page.url, page.title, text, page.language, page.published, "utf-8", ())
    fresh = sampler.reader.read(bare, links=False)
    reading = replace(fresh, outline=fresh.outline._replace(links=links))
    outlines.save_reading(db, page.id, reading, earlier, is_content(page.dropped))


def from_archive(archive: Archive, page: StoredPage) -> Page | None:
    from focuscrawl.extract.analyze import analyze  # the parser takes time to load

    if page.place is None:
        return None
    try:
        body, content_type = archive.read(page.place)
        return analyze(body, page.url, content_type)
    except (CrawlError, UnreadableError) as error:
        logger.info("Not in the archive any more: %s (%s)", page.url, error)
        return None
