"""Sends what the folder has stored on to later pipelines, feeds, receivers and the search index."""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from twisted.python.failure import Failure

from focuscrawl.config.options import Options
from focuscrawl.query.notify.notifier import Notifier, start_notifiers
from focuscrawl.query.notify.receivers import Receiver
from focuscrawl.query.rows import record_rows
from focuscrawl.storage import records as site_records
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import Row
from focuscrawl.storage.shards import shards_of

if TYPE_CHECKING:  # only a crawl with --index pays for importing the search engine
    from focuscrawl.query.search.follower import Follower

logger = logging.getLogger(__name__)


class FeedEmitter:
    """Emits the kept pages and records that have no item in this process. A worker has none."""

    def __init__(self, crawler: Crawler, folder: Folder | None, downloads: bool) -> None:
        self._crawler = crawler
        self._folder = folder
        self._followers: list[Follower] = []
        self.receivers: Sequence[Receiver] = ()
        self._notifiers: list[Notifier] = []
        self._downloads = downloads
        self._pipelines: ItemPipelineManager | None = None
        self.pending: set[asyncio.Task[None]] = set()  # late pages that are in the pipelines
        self.feeds_pages = True
        self.has_storage = False  # the storage pipeline is on

    def open(self, options: Options) -> None:
        has_records = options.geo or any(site.records for site in options.site)
        wants_records = getattr(self._crawler.spider, "feeds_records", False)
        self.feeds_pages = not (has_records and wants_records)
        # A shard's writer that has a process of its own follows its index there.
        if self._folder and options.index and (self._downloads or options.shards == 1):
            from focuscrawl.query.search.follower import Follower

            self._followers = [Follower(it, options.shards) for it in shards_of(self._folder)]
        if self._folder:
            self._notifiers = start_notifiers(self._folder, self.receivers)

    def use_pipelines_after(self, storage: object) -> None:
        """Take over the closing of these, which Scrapy would do before the last rows are known."""
        self.has_storage = True
        manager = self._crawler.engine.scraper.itemproc
        if later := manager.middlewares[manager.middlewares.index(storage) + 1 :]:
            self._pipelines = ItemPipelineManager(*later, crawler=self._crawler)
            for method in self._pipelines.methods["close_spider"]:
                manager.methods["close_spider"].remove(method)

    async def close_pipelines(self) -> None:
        await asyncio.gather(*self.pending)
        try:
            if self._pipelines:
                await self._pipelines.close_spider_async()
        except Exception:
            logger.exception("A pipeline failed to close")

    def feed_pages(self, rows: Sequence[Row]) -> None:
        """For kept pages that have no item here: late ones, and those of other nodes."""
        if self.feeds_pages and rows:
            # In a cluster, pages pass the pipelines on the workers.
            pipelines = self._pipelines if self._downloads else None
            task = asyncio.create_task(self._feed(rows, pipelines))
            self.pending.add(task)
            task.add_done_callback(self.pending.discard)

    async def feed_records(self) -> None:
        """Call at the end of the run, since any page may still add to a record."""
        if self._folder and not self.feeds_pages:
            with numbered(self._folder) as view:
                # A CSV feed takes its columns from the first row.
                blank = dict.fromkeys(site_records.columns(*view.crawl.dbs))
                await self._feed((blank | row for row in record_rows(view)), self._pipelines)

    async def _feed(self, rows: Iterable[Row], pipelines: ItemPipelineManager | None) -> None:
        """Send the signals that Scrapy would, which the feeds and the stats listen to."""
        send = partial(
            self._crawler.signals.send_catch_log_async, response=None, spider=self._crawler.spider
        )
        for row in rows:
            try:
                item = await pipelines.process_item_async(row) if pipelines else row
            except DropItem as error:
                await send(signals.item_dropped, item=row, exception=error)
            except Exception:
                logger.exception("A pipeline failed on %s", row.get("_id") or row["url"])
                await send(signals.item_error, item=row, failure=Failure())  # type: ignore[no-untyped-call]
            else:
                await send(signals.item_scraped, item=item)

    def close_notifiers(self, in_haste: bool) -> None:
        """This blocks, so call it once the folder is closed. What is left waits for a later run."""
        for notifier in self._notifiers:
            notifier.close(0.0 if in_haste else 10.0)

    def close_index(self, in_haste: bool) -> None:
        """This blocks. What is left out is indexed by the next search or crawl."""
        deadline = time.monotonic() + (0.0 if in_haste else 3.0)
        for follower in self._followers:
            follower.close(max(deadline - time.monotonic(), 0.0))
