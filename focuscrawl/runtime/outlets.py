"""What a run hands on from its folder: pages or records to feeds, and both to the search index."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from focuscrawl.config.options import Options
from focuscrawl.store import site_records
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import Row

if TYPE_CHECKING:
    from focuscrawl.search.follower import Follower

logger = logging.getLogger(__name__)


class Outlets:
    """A worker has no folder, and so nothing to hand on."""

    def __init__(self, crawler: Crawler, folder: Folder | None, fetches: bool) -> None:
        self._crawler = crawler
        self._folder = folder
        self._follower: Follower | None = None
        self._fetches = fetches
        self._pipelines: ItemPipelineManager | None = None
        self.pending: set[asyncio.Task[None]] = set()  # late pages, on their way through those
        self.feeds_pages = True

    def open(self, options: Options) -> None:
        has_records = options.geo == "yes" or any(site.records for site in options.site)
        wants_records = getattr(self._crawler.spider, "feeds_records", False)
        self.feeds_pages = not (has_records and wants_records)
        if self._folder and options.index == "yes":
            from focuscrawl.search.follower import Follower

            self._follower = Follower(self._folder)

    def use_pipelines_after(self, storage: object) -> None:
        """A page that is kept late has yet to pass these. In a cluster they run on the workers."""
        pipelines = self._crawler.engine.scraper.itemproc.middlewares
        later = pipelines[pipelines.index(storage) + 1 :]
        if later and self._fetches:
            self._pipelines = ItemPipelineManager(*later, crawler=self._crawler)

    async def leave_pipelines(self) -> None:
        """Scrapy is closing them."""
        self._pipelines = None
        await asyncio.gather(*self.pending)

    def feed_pages(self, rows: Sequence[Row]) -> None:
        """For kept pages that have no item here: late ones, and those of other nodes."""
        if not (self.feeds_pages and rows):
            return
        if self._pipelines is None:
            self._feed(rows)
            return
        task = asyncio.create_task(self._pass_on(rows, self._pipelines))
        self.pending.add(task)
        task.add_done_callback(self.pending.discard)

    async def _pass_on(self, rows: Sequence[Row], pipelines: ItemPipelineManager) -> None:
        for row in rows:
            try:
                self._feed([await pipelines.process_item_async(row)])
            except DropItem:
                continue
            except Exception:
                logger.exception("A pipeline failed on %s", row["url"])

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
