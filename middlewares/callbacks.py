"""The spider middleware that ties what a callback yields to the lease that it ran under."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from focuscrawl.items.page import PageItem
from focuscrawl.scheduler.fetches import PARENT, START, fetch_of
from focuscrawl.scheduler.run import CrawlRun


class CallbackMiddleware:
    """Notes each request's parent. It stands just inside Scrapy's `HttpErrorMiddleware`."""

    def __init__(self, runs_start: bool) -> None:
        self._runs_start = runs_start

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlRun.of(crawler).has_folder)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """A cluster has one start, which is its control node's."""
        if not self._runs_start:
            return
        async for output in start:
            if isinstance(output, Request):
                output.meta[PARENT] = START
            yield output

    def process_spider_input(self, response: Response) -> None:
        if response.request and (fetch := fetch_of(response.request)):
            fetch.answered = True

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        """The page goes last, since its commit ends the lease, and a kill must lose no request."""
        fetch, pages = response.request and fetch_of(response.request), []
        async for output in result:
            if isinstance(output, PageItem):
                pages.append(output)
                continue
            if isinstance(output, Request):
                output.meta[PARENT] = fetch
            yield output
        for page in pages:
            yield page
