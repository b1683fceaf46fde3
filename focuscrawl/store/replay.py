"""Reads a downloaded page back from the archive."""

from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import State
from focuscrawl.links.scope import MAX_REDIRECTS
from focuscrawl.pages.routes import routed
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store.folder import Folder
from focuscrawl.store.trail import redirect_of
from focuscrawl.store.warc import read_response


def archived_response(folder: Folder, address: str) -> tuple[bytes, str, str]:
    """Return the body, URL and Content-Type of the page that `address` led to."""
    url = routed(address)
    if url is None:
        raise CrawlError("not a valid URL")
    with folder.reading() as db:
        for _ in range(MAX_REDIRECTS + 2):
            key = url_key(url)
            place = db.execute(
                """SELECT warc_file, warc_offset FROM pages
                   WHERE key = ? AND warc_file IS NOT NULL ORDER BY cursor DESC""",
                (key,),
            ).fetchone()
            if place is not None:
                body, content_type = read_response(folder.archive / place[0], place[1])
                return body, url, content_type
            known = db.execute("SELECT state, reason FROM urls WHERE key = ?", (key,))
            state, reason = known.fetchone() or (State.QUEUED, "")
            target = redirect_of(db, url)
            if state in (State.QUEUED, State.LEASED):
                origin = db.execute(
                    "SELECT problem FROM origins WHERE origin = ?", (origin_of(url),)
                )
                raise CrawlError((origin.fetchone() or [None])[0] or "not downloaded")
            if state != State.DONE or target is None:
                raise CrawlError(reason)
            url = target
    raise CrawlError("redirects in a circle")
