"""Commits each page with its links, and lets only the kept ones go on to feeds and pipelines."""

import logging
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from focuscrawl.core.frontier import UNTRIED
from focuscrawl.errors import CrawlError
from focuscrawl.scheduler.fetches import META_KEY
from focuscrawl.scheduler.run import CrawlRun

from .copies import page_item_of

logger = logging.getLogger(__name__)


class StoragePipeline:
    """Hands each page to the writer, and waits until it is on disk."""

    def __init__(self, run: CrawlRun, has_feed: bool = True) -> None:
        self._run = run
        self._warns_of_items = not (has_feed or run.has_folder)
        self._fetches, self._feeds = run.fetches, run.feeds

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlRun.of(crawler), bool(crawler.settings.getdict("FEEDS")))

    def open_spider(self) -> None:
        self._feeds.use_pipelines_after(self)

    async def process_item(self, item: Any) -> Any:
        page_item = page_item_of(item, self._fetches)
        if page_item is None:
            if self._warns_of_items:
                self._warns_of_items = False
                logger.warning(
                    "The spider's own items go to this worker's pipelines, and to no feed. "
                    "For that, give the control node --workers 0, and start workers with -o"
                )
            return item
        try:
            page_item.settle(self._run.state.config)
        except CrawlError as error:  # the next page would most likely fare no better
            self._fetches.finish(page_item.response.meta[META_KEY], UNTRIED)
            self._run.fail(CrawlError(f"{page_item.page.url}: {error}"))
            raise DropItem("not valid") from None
        row = await self._fetches.commit(page_item)
        if row is None:
            raise DropItem("not kept")
        if not self._feeds.feeds_pages:
            raise DropItem("the feeds get records")
        # Fields that an earlier pipeline added go on too, though the folder does not hold them.
        return row | {name: it for name, it in item.items() if name not in row and name != "score"}
