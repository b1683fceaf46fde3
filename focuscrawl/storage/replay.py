"""Reads a downloaded page back from the archive."""

import json
import sqlite3

from focuscrawl.core.frontier import State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.core.urls.routes import routed
from focuscrawl.core.urls.scope import MAX_REDIRECTS
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.host_reports import origin_state
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import Place, find_page
from focuscrawl.storage.trail import redirect_of
from focuscrawl.storage.view import viewing
from focuscrawl.storage.warc import read_response


def archived_response(folder: Folder, address: str) -> tuple[bytes, str, str]:
    """Return the body, URL and Content-Type of the page that `address` led to."""
    url = routed(address)
    if url is None:
        raise CrawlError("not a valid URL")
    with viewing(folder) as crawl:
        for _hop in range(MAX_REDIRECTS + 2):
            _, shard, db = crawl.shard_at(url)
            page, known = find_page(db, url_key(url)), find_url(db, url_key(url))
            if page and page.place:
                body, content_type = read_response(shard.archive / page.place[0], page.place[1])
                return body, url, content_type
            if known is None or known.state in (State.QUEUED, State.LEASED):
                problem, _ = origin_state(db, origin_of(url))
                raise CrawlError(problem or Reason(Code.NOT_DOWNLOADED))
            target = redirect_of(db, url)
            if known.state is not State.DONE or target is None:
                raise CrawlError(known.reason)
            url = target
    raise CrawlError("redirects in a circle")


def places_of(db: sqlite3.Connection, url: str, version: int) -> list[tuple[str, Place | None]]:
    """Return the URL of each part of one version of a page, and where its body is archived."""
    file, offset, facts, is_newest = db.execute(
        """SELECT warc_file, warc_offset, facts, 1 FROM pages WHERE key = ?1 AND version = ?2
            UNION ALL SELECT warc_file, warc_offset, facts, 0 FROM versions
            WHERE page = (SELECT id FROM pages WHERE key = ?1) AND version = ?2""",
        (url_key(url), version),
    ).fetchone() or (None, None, "{}", False)
    places: list[tuple[str, Place | None]] = [(url, (file, int(offset or 0)) if file else None)]
    for part in json.loads(facts).get("parts", ())[1:]:
        # Nothing records which download of a later part an old version had.
        page = find_page(db, url_key(part)) if is_newest else None
        places.append((part, page.place if page else None))
    return places
