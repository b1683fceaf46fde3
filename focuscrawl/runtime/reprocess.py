"""Reads and judges the archived pages again, with no network."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from focuscrawl.errors import CrawlError
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.runtime.analyst import Analyst, Brief, Task
from focuscrawl.runtime.readiness import check_readiness
from focuscrawl.store.pages import A_PART, GONE, Stored, page_by_id, pages_after
from focuscrawl.store.records import PageRecord

logger = logging.getLogger(__name__)

_SLICE = 50


def reprocess(ledger: Ledger) -> Iterator[Counter[str]]:
    """Yield the tally so far after each commit. It is safe to stop at any point."""
    options = ledger.plan.options
    check_readiness(replace(options, site=(), render="never"))  # nothing is fetched
    analyst = Analyst(Brief.of(options, ledger.plan.topics))
    tally: Counter[str] = Counter()
    last = 0
    while pages := pages_after(ledger.db, last, _SLICE):
        with ledger.transaction():
            for page in pages:
                tally[_read_again(ledger, analyst, page_by_id(ledger.db, page.id))] += 1
        last = pages[-1].id
        yield tally
    ledger.finish_judging()
    with ledger.transaction():
        ledger.collection.learner.save()


def _read_again(ledger: Ledger, analyst: Analyst, stored: Stored) -> str:
    if (stored.dropped or "").startswith(GONE):
        return "gone"
    if stored.place is None:
        return "not archived"
    try:
        body, content_type = ledger.archive.read(stored.place)
    except CrawlError as error:
        logger.warning("%s", error)
        return "unreadable"
    result = analyst(Task(body, stored.url, content_type))
    if not isinstance(result, tuple):
        logger.warning("Could not read %s: %s", stored.url, result)
        return "unreadable"
    query = "SELECT fetched_at, json_extract(facts, '$.cut') FROM pages WHERE id = ?"
    when, cut = ledger.db.execute(query, (stored.id,)).fetchone()
    stands = cut and ledger.archive.is_partial(stored.place)
    page = replace(result.page, cut=cut) if stands else result.page
    # Whether it is a part is found anew. Other reasons may have come from a header or a pipeline.
    dropped = None if (stored.dropped or "").startswith(A_PART) else stored.dropped
    record = PageRecord(page, datetime.fromisoformat(when), result.reading, dropped=dropped)
    record = replace(record, harvest=result.harvest, place=stored.place, replayed=True)
    ledger.intake.store(record, stored)
    return "read"
