"""The answers of `focuscrawl urls` and of its API routes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from focuscrawl.core.frontier import State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.frontier.sqlite.queries import UrlRow
from focuscrawl.storage.url_lists import STATE_NAMES, UrlFilter, list_urls
from focuscrawl.storage.view import CrawlView

_PLACES = 2**47  # for each shard, so that all of them together are exact in JavaScript


@dataclass(frozen=True, slots=True)
class ListedUrl:
    """A URL, with the reason for its state; while it is queued, for its priority."""

    url: str
    state: str
    host: str
    reason: str
    reason_code: Reason
    depth: int


@dataclass(frozen=True, slots=True)
class UrlPage:
    """One batch of URLs."""

    urls: list[ListedUrl]
    next: int | None  # the `after` of the next batch


@dataclass(frozen=True, slots=True)
class UrlGroup:
    """How many URLs share a state, a host and a reason."""

    urls: int
    state: str
    host: str
    reason: str
    reason_code: Reason


def _listed(crawl: CrawlView, wanted: UrlFilter, after: int) -> Iterator[tuple[int, UrlRow]]:
    """Shard after shard, each with a range of places of its own."""
    for shard in crawl.shards[after // _PLACES :]:
        start = shard.number * _PLACES
        for place, row in list_urls(shard.db, wanted, max(after - start, 0)):
            yield start + place, row


def url_page(crawl: CrawlView, wanted: UrlFilter, limit: int, after: int) -> UrlPage:
    found = list(islice(_listed(crawl, wanted, after), limit + 1))
    urls = [
        ListedUrl(
            it.url, STATE_NAMES[it.state], host_of(it.url), str(it.reason), it.reason, it.depth
        )
        for _, it in found[:limit]
    ]
    return UrlPage(urls, found[limit - 1][0] if len(found) > limit else None)


def url_groups(crawl: CrawlView, wanted: UrlFilter) -> list[UrlGroup]:
    """Return the largest first."""
    rows = (row for _, row in _listed(crawl, wanted, 0))
    counts = Counter((STATE_NAMES[row.state], host_of(row.url), _shared(row)) for row in rows)
    return [
        UrlGroup(urls, state, host, str(reason), reason)
        for (state, host, reason), urls in counts.most_common()
    ]


def _shared(row: UrlRow) -> Reason:
    """Leave out what would give each URL a group of its own: its score, or where it leads."""
    if row.state in (State.QUEUED, State.LEASED):
        return Reason(Code.NOT_DOWNLOADED)
    if row.reason.code in (Code.HTTP_REDIRECT, Code.PAGE_REDIRECT, Code.REDIRECTED):
        return Reason(Code.REDIRECTED, "…")
    return row.reason
