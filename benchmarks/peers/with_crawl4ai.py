"""crawl4ai's best-first deep crawl over HTTP, with no browser. It makes Markdown of each page."""

from confinement import CONCURRENCY, PAGES, START  # isort: skip

import asyncio
from typing import Any

from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BestFirstCrawlingStrategy


class Fetcher(AsyncHTTPCrawlerStrategy):
    async def crawl(self, *arguments: Any, **more: Any) -> Any:
        """Its parser refuses a page that begins with an XML declaration, as PostgreSQL's do."""
        response = await super().crawl(*arguments, **more)
        if response.html.startswith("<?xml"):
            response.html = response.html.partition("?>")[2]
        return response


async def main() -> None:
    config = CrawlerRunConfig(
        deep_crawl_strategy=BestFirstCrawlingStrategy(100, include_external=False, max_pages=PAGES),
        cache_mode=CacheMode.BYPASS,
        semaphore_count=CONCURRENCY,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    async with AsyncWebCrawler(crawler_strategy=Fetcher()) as crawler:
        async for _ in await crawler.arun(START, config=config):
            pass


asyncio.run(main())
