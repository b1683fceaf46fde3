"""The rows that users get of a crawl's pages and records: of all its shards, in cursor order."""

import heapq
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter

from focuscrawl.storage import pages, records
from focuscrawl.storage.attachments import archived_at, has_attachments
from focuscrawl.storage.cursors import NumberedView
from focuscrawl.storage.pages import Row
from focuscrawl.storage.view import ShardView


def page_rows(
    view: NumberedView, since: int | None = None, *, copies: bool = False, versions: bool = False
) -> Iterator[Row]:
    """Yield what `pages.kept_pages` does for one shard."""
    crawl, cursors = view.crawl, view.pages

    def rows_of(shard: ShardView) -> Iterator[Row]:
        after = None if since is None else cursors.stored(shard.number, since)
        return pages.kept_pages(shard.db, after, copies=copies, versions=versions, crawl=crawl)

    if len(crawl.shards) == 1:
        return rows_of(crawl.shards[0])
    archives = [shard for shard in crawl.shards if has_attachments(shard.db)]

    def pages_of(shard: ShardView, rows: Iterator[Row]) -> Iterator[list[Row]]:
        """A page's old versions stay with it."""
        for _, group in groupby(rows, itemgetter("id")):
            *older, newest = group
            for row in (*older, newest):
                row["cursor"] = cursors.exported(shard.number, row["cursor"])
            for media in newest["media"] if archives else ():
                media["archived"] = archived_at(crawl, media["url"], archives)
            yield [*older, newest]

    streams = [pages_of(shard, rows_of(shard)) for shard in crawl.shards]
    return chain.from_iterable(heapq.merge(*streams, key=lambda rows: rows[-1]["cursor"]))


def count_page_changes(view: NumberedView, since: int) -> int:
    shards, cursors = view.crawl.shards, view.pages
    return sum(pages.count_changes(it.db, cursors.stored(it.number, since)) for it in shards)


def record_rows(view: NumberedView, since: int | None = None) -> Iterator[Row]:
    """Yield what `records.records` does for one shard. Sites in several may share a record."""
    shards, cursors = view.crawl.shards, view.records
    if len(shards) == 1:
        return records.records(shards[0].db, since)
    holders = [shard for shard in shards if records.last_cursor(shard.db)]

    def records_of(shard: ShardView, after: int) -> Iterator[Row]:
        for own in records.records(shard.db, after):
            latest, row = _shared_record(view, own["_id"], holders, {shard.number: own})
            if latest == shard.number and (since is not None or row["_status"] != "gone"):
                yield row

    starts = [0 if since is None else cursors.stored(it.number, since) for it in holders]
    return heapq.merge(*map(records_of, holders, starts), key=itemgetter("_cursor"))


def record_row(view: NumberedView, identity: str) -> Row:
    """Return the record whose `_id` this is, which some shard must have."""
    return _shared_record(view, identity, list(view.crawl.shards), {})[1]


def _shared_record(
    view: NumberedView, identity: str, holders: list[ShardView], known: dict[int, Row]
) -> tuple[int, Row]:
    """Return the shard that has changed a record last, and the record."""
    found = {it.number: known.get(it.number) or records.record(it.db, identity) for it in holders}
    shares = sorted(
        (view.records.exported(number, row["_cursor"]), number, row)
        for number, row in found.items()
        if row
    )
    cursor, latest, row = shares[-1]
    if len(shares) > 1:
        dbs = [view.crawl.dbs[number] for _, number, _ in shares]
        row = records.joined(dbs, [row for *_, row in shares])
    return latest, row | {"_cursor": cursor}
