"""Commits each page with its links, and lets only the kept ones go on to feeds and pipelines."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from focuscrawl.runtime.crawl import Crawl
from focuscrawl.runtime.visit import Visit


class StoragePipeline:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, Visit):
            return item
        row = await self._crawl.commit(item)
        if row is None:
            raise DropItem(item.objection or "not stored")
        # Fields that an earlier pipeline added go on too, though the folder does not hold them.
        return row | {name: value for name, value in item.items() if name not in row}
