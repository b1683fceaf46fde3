"""Learns each site's name and template from its first pages, and mends the pages that have them."""

import sqlite3

from focuscrawl.core.page import PageType
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.extract.repeats import SAMPLE, marks_of, repeated
from focuscrawl.storage import repeats
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import is_content
from focuscrawl.storage.saving import touch

_MOST_MARKS = 100


def learn_repeats(db: sqlite3.Connection, fetched: FetchedPage) -> None:
    """Add a page that has just been stored to its site's sample, if there is room."""
    page = fetched.page
    if page.title_sources is None:
        return
    origin = origin_of(page.url)
    page_id, is_copy = repeats.add_to_site(db, origin, url_key(page.url))
    # Lists, copies and later parts repeat what is truly another page's own.
    is_derived = page.page_type == PageType.LISTING or is_copy or page.part > 1
    if is_derived or not is_content(fetched.dropped):
        return
    sampled, before = repeats.site_state(db, origin)
    earlier = repeats.marks_at(db, origin, page_id)
    if earlier is None and sampled >= SAMPLE:
        return
    # Earlier marks stay, since after a redesign the old template is still in stored pages.
    own = fetched.prepared.marks or marks_of(page, page.title_sources)
    marks = dict.fromkeys([*own, *(earlier or ())])
    repeats.save_marks(db, origin, page_id, list(marks)[:_MOST_MARKS])
    sample = repeats.sample_of(db, origin)
    after = repeated(sample)
    repeats.save_site(db, origin, len(sample), after)
    if after != before:
        mended = [
            other
            for other, *content in repeats.kept_pages_of(db, origin)
            if repeats.without(before, *content) != repeats.without(after, *content)
        ]
        for other in mended:
            touch(db, other)
