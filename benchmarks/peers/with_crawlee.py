"""Crawlee over HTTP with its default storage, following links and nothing else."""

from confinement import CONCURRENCY, PAGES, START  # isort: skip

import asyncio
import logging

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext


async def follow(context: ParselCrawlingContext) -> None:
    await context.enqueue_links(strategy="same-origin")


async def main() -> None:
    logging.disable(logging.ERROR)
    pace = ConcurrencySettings(CONCURRENCY, CONCURRENCY, desired_concurrency=CONCURRENCY)
    crawler = ParselCrawler(
        request_handler=follow, max_requests_per_crawl=PAGES, concurrency_settings=pace
    )
    await crawler.run([START])


asyncio.run(main())
