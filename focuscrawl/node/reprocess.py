"""Reads and judges the archived pages again, with no network."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from focuscrawl.core.frontier import Candidate
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import top_priority
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.records import Follow
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.node.analysers.extractor import Extractor, ExtractorConfig, Task
from focuscrawl.node.offline import OfflineCrawl
from focuscrawl.node.prerequisites import check_prerequisites
from focuscrawl.query.undone import REPROCESSING
from focuscrawl.storage.database import write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.own_scores import page_scores
from focuscrawl.storage.pages import StoredPage, page_by_id, pages_after, stored_facts
from focuscrawl.writer.queueing import lanes_of
from focuscrawl.writer.writer import Writer

logger = logging.getLogger(__name__)

_SLICE = 50


def reprocess(top: Writer) -> Iterator[Counter[str]]:
    """Yield the tally so far after each commit. It is safe to stop, and `status` then says so."""
    crawl, options = OfflineCrawl(top), top.config.options
    check_prerequisites(replace(options, site=(), proxy=(), render="never"))  # nothing is fetched
    extractor = Extractor(ExtractorConfig.of(options, top.config.topics))
    tally: Counter[str] = Counter()
    with top.transaction():
        write_meta(top.db, REPROCESSING, True)
    for writer in crawl.writers():
        last = 0
        while pages := pages_after(writer.db, last, _SLICE):
            with writer.transaction():
                for page in pages:
                    tally[_read_again(writer, extractor, page_by_id(writer.db, page.id))] += 1
            last = pages[-1].id
            yield tally
    crawl.work()
    with top.transaction():
        write_meta(top.db, REPROCESSING, False)


def _read_again(writer: Writer, extractor: Extractor, stored: StoredPage) -> str:
    if has_code(stored.dropped, Code.GONE, Code.FORGOTTEN):
        return "gone"
    if stored.place is None:
        return "not archived"
    try:
        body, content_type = writer.archive.read(stored.place)
    except CrawlError as error:
        logger.warning("%s", error)
        return "unreadable"
    result = extractor(Task(body, stored.url, content_type))
    if not isinstance(result, tuple):
        logger.warning("Could not read %s: %s", stored.url, result)
        return "unreadable"
    cut = stored_facts(writer.db, stored.id).get("cut")
    stands = cut and writer.archive.is_partial(stored.place)
    page = replace(result.page, cut=cut) if stands else result.page
    # Whether it is a part is found anew. Other reasons may have come from a header or a pipeline.
    dropped = None if has_code(stored.dropped, Code.PART) else stored.dropped
    fetched_at = datetime.fromisoformat(stored.fetched_at)
    fetched = FetchedPage(page, fetched_at, result.reading, dropped=dropped, replayed=True)
    if (own := page_scores(writer.db, stored.url)) and own.scores:  # an unjudged page is judged now
        fetched = replace(fetched, own=own._replace(judged=True))
    writer.pages.store(replace(fetched, extracted=result.extracted, place=stored.place), stored)
    if result.extracted and not page.nofollow:
        _queue_links(writer, stored.url, result.extracted.get("links", []))
    return "read"


def _queue_links(writer: Writer, url: str, links: list[Follow]) -> None:
    """Leave for the next run the next pages and detail pages that a new rule leads to."""
    row, config = find_url(writer.db, url_key(url)), writer.config
    depth, lane = row.depth + 1 if row else 1, lanes_of(config)[0]
    priority = top_priority(depth, config.options.order)
    wanted = (
        Candidate(link["url"], priority, depth, Reason(Code.RULE_LINK, link["kind"]), lane)
        for link in links
    )
    writer.frontier.add(config.scoped(wanted), url)
