"""Deals out every table of a crawl. One that has no rule here stops it, so none is ever lost."""

import sqlite3
from collections.abc import Iterable

from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.dealing import deal_lanes, deal_queue, insert, rows_of
from focuscrawl.frontier.sqlite.queries import pages_by_lane
from focuscrawl.storage.cursors import NumberedView
from focuscrawl.storage.outbox import Claim, put_claim
from focuscrawl.storage.pages import last_page_id
from focuscrawl.storage.records import Row
from focuscrawl.storage.resharding.archive import ArchiveDealer
from focuscrawl.storage.resharding.homes import home_of
from focuscrawl.storage.resharding.meta import deal_meta
from focuscrawl.storage.resharding.pages import BY_PAGE, PageDealer, deal_record
from focuscrawl.storage.trail import end_of, step_to
from focuscrawl.storage.view import CrawlView

# The column that holds a URL, an origin or a host; in a budget's name, after its kind.
_BY_ADDRESS = {
    "redirects": "url", "visits": "url", "parts": "url", "held": "url", "suspects": "url",
    "record_parts": "url", "record_details": "url", "origins": "origin", "robots": "origin",
    "witnesses": "origin", "blocked": "origin", "sites": "origin", "mirrors": "copy",
    "hosts": "host", "budgets": "name", "shapes": "name",
}  # fmt: skip
_BY_KEY = {"labels": "key", "page_scores": "key", "link_scores": "key", "rule_checks": "page"}
_TO_EVERY_SHARD = ("vouches", "example_texts")
_BY_OWN_RULES = (
    "pages", "records", "urls", "evidence", "queues", "queue_counts", "lanes", "rule_health",
    "seeds", "models", "history", "meta",
)  # fmt: skip
_MADE_ANEW = ("tally", "kept", "warcs", "twins", "uncatalogued", "claims")
_OF_A_RUN = ("leases", "sqlite_sequence", "outbox", "deliveries", "bulletins")
_KNOWN = {
    *_BY_ADDRESS,
    *_BY_KEY,
    *_TO_EVERY_SHARD,
    *BY_PAGE,
    *_BY_OWN_RULES,
    *_MADE_ANEW,
    *_OF_A_RUN,
}


def deal_tables(
    old: NumberedView, records: Iterable[Row], new: CrawlView, archive: ArchiveDealer
) -> None:
    """`records` are all of the old export's. No message between its shards may be on its way."""
    names = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_stat*'"
    if unknown := {name for db in old.crawl.dbs for (name,) in db.execute(names)} - _KNOWN:
        raise CrawlError(f"the database has a table that cannot be dealt out: {min(unknown)}")
    pages = PageDealer(old, new, archive)
    pages.deal()
    for source, db in enumerate(old.crawl.dbs):
        deal_queue(db, lambda address: new.shards[home_of(new, address)].db)
        _deal_plain_tables(old.crawl, source, new)
    deal_lanes(old.crawl.totals(pages_by_lane), new.dbs)
    _deal_rule_health(old.crawl, new)
    _give_details(old.crawl, new)
    _claim_files(old.crawl, new)
    for row in records:
        deal_record(new, row)
    _copy_top(old.crawl.top, new)
    deal_meta(old.crawl, new)
    pages.mark_recrawls()


def _deal_plain_tables(old: CrawlView, source: int, new: CrawlView) -> None:
    db, dbs = old.dbs[source], new.dbs
    for table, column in _BY_ADDRESS.items():
        for row in rows_of(db, f"SELECT * FROM {table}"):
            address = row[column].split(" ")[column == "name"]
            # A shard may have a row for another's host, which that one knows better.
            conflict = "REPLACE" if home_of(old, address) == source else "IGNORE"
            insert(dbs[home_of(new, address)], table, row, conflict)
    for table, column in _BY_KEY.items():
        for row in rows_of(db, f"SELECT * FROM {table}"):
            step = step_to(old, row[column])  # a URL may be labelled before it is met
            insert(new.at(step.url) if step else dbs[0], table, row, "IGNORE")
    for table in _TO_EVERY_SHARD:
        for row in rows_of(db, f"SELECT * FROM {table}"):
            for target in dbs:
                insert(target, table, row, "IGNORE")


def _deal_rule_health(old: CrawlView, new: CrawlView) -> None:
    """Only the sum over the shards counts, but each needs the row to take its checks back from."""
    counts = ("matched", "missed", "lost", "streak")
    sums = ", ".join(f"{name} = {name} + :{name}" for name in counts)
    update = f"""UPDATE rule_health SET {sums}, example = coalesce(example, :example)
        WHERE (site, name, field) = (:site, :name, :field)"""
    for row in old.gather(rows_of, "SELECT * FROM rule_health"):
        for db in new.dbs:
            insert(db, "rule_health", {it: row[it] for it in ("site", "name", "field")}, "IGNORE")
        new.dbs[home_of(new, row["example"]) if row["example"] else 0].execute(update, row)


def _give_details(old: CrawlView, new: CrawlView) -> None:
    """A row's detail page may lie in another shard now."""
    lacking = """SELECT DISTINCT detail FROM record_parts
        WHERE detail NOT NULL AND detail NOT IN (SELECT page FROM record_details)"""
    for db in new.dbs:
        for (page,) in db.execute(lacking).fetchall():
            for row in old.gather(rows_of, "SELECT * FROM record_details WHERE page = ?", page):
                insert(db, "record_details", row, "IGNORE")


def _claim_files(old: CrawlView, new: CrawlView) -> None:
    """An attachment that is yet to come may be fetched by another shard than its page's."""
    for shard in new.shards:
        for (key,) in shard.db.execute("SELECT key FROM attachments WHERE warc_file IS NULL"):
            if step := step_to(old, key):
                url = end_of(old, step.url)
                if new.at(url) is not shard.db or new.at(step.url) is not shard.db:
                    put_claim(new.at(url), Claim(url_key(url), shard.number, key))


def _copy_top(top: sqlite3.Connection, new: CrawlView) -> None:
    for row in rows_of(top, "SELECT * FROM history"):
        insert(new.top, "history", row)
    for db in dict.fromkeys((new.top, *new.dbs)):
        for row in rows_of(top, "SELECT * FROM seeds"):
            insert(db, "seeds", row)
        for row in rows_of(top, "SELECT * FROM models"):
            insert(db, "models", row | {"pages": last_page_id(db)})
