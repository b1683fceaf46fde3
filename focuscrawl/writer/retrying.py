"""The writer's part of `focuscrawl retry`."""

from dataclasses import replace

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Candidate, Snooze
from focuscrawl.core.lanes import ATTACHMENTS, RECRAWL, RESERVED
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import priority_at
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.queries import UrlRow
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.url_lists import UrlFilter, list_urls
from focuscrawl.writer.queueing import lanes_of, only_queued
from focuscrawl.writer.writer import Writer

RECEIPTS = "retries"  # in `meta`: by ticket, how many URLs were queued and how many were not

_BY_DEFAULT = ("failed", "to_retry")
_RECEIPTS_KEPT = 20
_ADVICE = {
    "done": "`focuscrawl recrawl --all` visits pages again",
    "out_of_scope": "a change of --scope, --allow, --deny or --max-depth lets them in",
}


def retriable(wanted: UrlFilter) -> UrlFilter:
    for state in wanted.states:
        if state not in (*_BY_DEFAULT, "refused"):
            advice = _ADVICE.get(state, "they are on their way already")
            raise CrawlError(f"URLs that are {state} cannot be retried; {advice}")
    return replace(wanted, states=wanted.states or _BY_DEFAULT)


def retry(writer: Writer, ticket: str, wanted: UrlFilter) -> None:
    """Queue the URLs again, unless they are out of scope by now, and leave a receipt."""
    db, config = writer.db, writer.config
    receipts = read_meta(db, RECEIPTS, {})
    if ticket in receipts:
        return
    rows = [row for _, row in list_urls(db, retriable(wanted))]
    urls = only_queued(config.scoped(_placed(config, it) for it in rows))
    writer.frontier.reopen(urls)
    disallowed = {origin_of(row.url) for row in rows if has_code(row.reason, Code.DISALLOWED)}
    origins = {origin_of(it.url) for it in urls}
    writer.frontier.snooze([Snooze(it, rereads=it in disallowed) for it in sorted(origins)])
    receipts[ticket] = (len(urls), len(rows) - len(urls))
    write_meta(db, RECEIPTS, dict(list(receipts.items())[-_RECEIPTS_KEPT:]))


def _placed(config: CrawlConfig, row: UrlRow) -> Candidate:
    """A URL gets its old place back, if this run serves that lane."""
    lanes, lane, priority = lanes_of(config), row.lane, row.priority
    if config.options.recrawl and lane != ATTACHMENTS:
        lane, priority = RECRAWL, RESERVED
    elif lane not in (*lanes, ATTACHMENTS):
        lane, priority = lanes[0], priority_at(row.depth, config.options.order)
    return Candidate(row.url, priority, row.depth, Reason(Code.RETRIED), lane, row.redirects)
