"""Why a crawl has run out of URLs early, and the way on: `nofollow`, or a login wall."""

import sqlite3

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import (
    find_url,
    last_url_id,
    pages_by_lane,
    urls_with_reason,
)
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.labels import is_seed
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.view import CrawlView
from focuscrawl.storage.walls import walled_urls

_SMALL = 100_000  # known URLs. The causes take a pass over them, and a larger crawl got far.
# With more fetched pages than so many, it is only a corner that is barred, such as "My account".
_PAGES_FOR_EACH_WALL, _PAGES_FOR_EACH_LINK = 4, 25


def dead_ends(crawl: CrawlView) -> list[Reason]:
    """Return the causes, if the last run has finished."""
    if (
        read_meta(crawl.top, "run", {}).get("state") != "finished"
        or crawl.total(last_url_id) > _SMALL
    ):
        return []
    causes = []
    fetched = sum(crawl.totals(pages_by_lane).values())
    walled = [
        it for it in crawl.gather(walled_urls, crawl) if not _is_form(crawl.at(it), url_key(it))
    ]
    seeds = [url for url in walled if is_seed(crawl.at(url), url)]
    if seeds or (walled and len(walled) * _PAGES_FOR_EACH_WALL >= fetched):
        causes.append(Reason(Code.ENDED_AT_LOGIN, len(walled), (seeds or walled)[0][:200]))
    barred = crawl.gather(urls_with_reason, Reason(Code.NOFOLLOW))
    if barred and len(barred) * _PAGES_FOR_EACH_LINK >= fetched:
        causes.append(Reason(Code.ENDED_AT_NOFOLLOW, len(barred), barred[0][:200]))
    return causes


def _is_form(db: sqlite3.Connection, key: bytes) -> bool:
    """A login page that a redirect led to is the wall itself, and not behind it."""
    row = find_url(db, key)
    return bool(row and row.redirects and find_page(db, key))


def has_barred_links(crawl: CrawlView, key: bytes) -> bool:
    """Whether `nofollow` keeps out a URL that this page was the first to link to."""
    is_small = crawl.total(last_url_id) <= _SMALL
    return is_small and bool(crawl.gather(urls_with_reason, Reason(Code.NOFOLLOW), key))
