"""What a run hands on from its folder: pages or records to feeds, and both to the search index."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from focuscrawl.config.options import Options
from focuscrawl.store import site_records
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import Row

if TYPE_CHECKING:
    from focuscrawl.search.follower import Follower


class Outlets:
    """A worker has no folder, and so nothing to hand on."""

    def __init__(self, crawler: Crawler, folder: Folder | None) -> None:
        self._crawler = crawler
        self._folder = folder
        self._follower: Follower | None = None
        self.feeds_pages = True

    def open(self, options: Options) -> None:
        has_records = options.geo == "yes" or any(site.records for site in options.site)
        wants_records = getattr(self._crawler.spider, "feeds_records", False)
        self.feeds_pages = not (has_records and wants_records)
        if self._folder and options.index == "yes":
            from focuscrawl.search.follower import Follower

            self._follower = Follower(self._folder)

    def feed_pages(self, rows: Iterable[Row]) -> None:
        """For pages that other nodes have fetched; the pipelines have run there."""
        if self.feeds_pages:
            self._feed(rows)

    def feed_records(self) -> None:
        """Call at the end of the run, since any page may still add to a record."""
        if self._folder and not self.feeds_pages:
            with self._folder.reading() as db:
                blank = dict.fromkeys(site_records.columns(db))  # a CSV feed fixes its columns
                self._feed(blank | row for row in site_records.records(db))

    def _feed(self, rows: Iterable[Row]) -> None:
        for row in rows:
            facts = {"item": row, "response": None, "spider": self._crawler.spider}
            self._crawler.signals.send_catch_log(signals.item_scraped, **facts)

    def close_index(self, in_haste: bool) -> None:
        """This blocks. What is left out is indexed by the next search or crawl."""
        if self._follower:
            self._follower.close(0.0 if in_haste else 3.0)
