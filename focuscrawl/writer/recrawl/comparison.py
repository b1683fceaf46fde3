"""The step that keeps a new way of reading from being reported as a change of the page.

Each release reads some pages differently. So a page that seems to have changed is compared with
its archived copy, as this release reads that.
"""

from contextlib import suppress

from focuscrawl.core.page import Page
from focuscrawl.errors import CrawlError
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import StoredPage, hash_of
from focuscrawl.storage.warc import Archive
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.learning.rereading import from_archive
from focuscrawl.writer.recrawl.schedule import content_digest


class ArchiveComparison(Step):
    """Notes that a revisited page is what it was. `reprocess` gives it its new reading."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        page, earlier, digest = fetched.page, commit.earlier, commit.visit.digest
        if not (commit.is_revisit and earlier and digest is not None) or page.is_truncated:
            return fetched
        stored = (digest, earlier.title, earlier.content_hash)
        now = (fetched.prepared.digest or content_digest(page), page.title, hash_of(page.text))
        if stored == now and not commit.has_news:
            return fetched
        archived = self._archived(earlier, fetched)
        if archived and _content(archived) == _content(page):
            commit.is_as_archived = True
            if {link.url for link in archived.links} >= {link.url for link in page.links}:
                commit.has_news = False  # an older release overlooked those links
        return fetched

    def _archived(self, earlier: StoredPage, fetched: FetchedPage) -> Page | None:
        """A document is slow to read, and has other bytes only when it has been edited."""
        if fetched.page.kind == "html":
            return from_archive(self._archive, earlier)
        if earlier.place and fetched.capture:
            with suppress(CrawlError):
                if self._archive.read(earlier.place)[0] == fetched.capture.body:
                    return fetched.page
        return None


def _content(page: Page) -> tuple[int, set[str]]:
    return content_digest(page), {it.url for it in page.media if it.kind == "attachment"}
