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

    def open_spider(self) -> None:
        self._crawl.outlets.use_pipelines_after(self)

    async def close_spider(self) -> None:
        await self._crawl.outlets.leave_pipelines()

    async def process_item(self, item: Any) -> Any:
        visit = item if isinstance(item, Visit) else self._copied_from(item)
        if visit is None:
            return item
        row = await self._crawl.commit(visit)
        if row is None:
            raise DropItem("not kept")
        if not self._crawl.outlets.feeds_pages:
            raise DropItem("the feeds get records")
        # Fields that an earlier pipeline added go on too, though the folder does not hold them.
        return row | {name: value for name, value in item.items() if name not in row}

    def _copied_from(self, item: Any) -> Visit | None:
        """An earlier pipeline may have passed on a new dict in the place of the one it got."""
        for trip in self._crawl.trips.open if isinstance(item, dict) else ():
            visit = trip.visit
            if visit is not None and visit.judged and visit.page.url == item.get("url"):
                visit.update(item)
                return visit
        return None
