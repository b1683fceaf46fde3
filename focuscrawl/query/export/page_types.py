"""Picks the rows of `export --type`."""

from collections.abc import Collection, Iterable, Iterator

from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.storage.pages import Row, find_page, is_tombstone
from focuscrawl.storage.view import CrawlView
from focuscrawl.storage.warc import read_response


def of_types(rows: Iterable[Row], wanted: Collection[str], crawl: CrawlView) -> Iterator[Row]:
    """A page that an earlier release stored has no type, so it is read again from the archive."""
    for row in rows:
        if not (row["page_type"] or is_tombstone(row)):
            row["page_type"] = _archived_type(row["url"], crawl)
        if row["page_type"] in wanted or is_tombstone(row):
            yield row


def _archived_type(url: str, crawl: CrawlView) -> str:
    from focuscrawl.extract.analyze import analyze  # the parser takes time to load

    _, folder, db = crawl.shard_at(url)
    page = find_page(db, url_key(url))
    if page is None or page.place is None:
        raise CrawlError(f"{url}: has no stored type and is not archived; export without --type")
    body, content_type = read_response(folder.archive / page.place[0], page.place[1])
    return analyze(body, url, content_type).page_type
