"""`focuscrawl.crawl` and `acrawl`: run a crawl to its end, and stop it cleanly if interrupted."""

import asyncio
import time
from collections.abc import Mapping
from os import PathLike
from typing import Any

from focuscrawl.api.arguments import order_for
from focuscrawl.api.folder import CrawlFolder
from focuscrawl.api.process import CrawlProcess
from focuscrawl.api.watching import Progress

_POLL_EVERY = 0.05


def crawl(
    out: str | PathLike[str],
    *,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = True,
    **options: Any,
) -> CrawlFolder:
    """Crawl into the folder `out`, or resume the crawl there, and return the results.

    `options` are those of `focuscrawl crawl`, such as `keywords=["tea"]` and `max_pages=200`, and
    `settings` are Scrapy's. `progress` is False for silence, or a function that is called with
    the crawl's status. Raises `CrawlError`. Ctrl-C stops the crawl cleanly, and is then raised.
    """
    process = CrawlProcess(order_for(out, options, settings or {}), progress)
    try:
        while process.is_running():
            process.show_progress()
            time.sleep(_POLL_EVERY)
    finally:
        with process.stopping():
            while process.is_running():
                time.sleep(_POLL_EVERY)
    return process.result()


async def acrawl(
    out: str | PathLike[str],
    *,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = True,
    **options: Any,
) -> CrawlFolder:
    """The same as `crawl`, but the event loop goes on. Cancelling stops the crawl cleanly."""
    order = await asyncio.to_thread(order_for, out, options, settings or {})  # it reads files
    process = CrawlProcess(order, progress)
    try:
        while process.is_running():
            process.show_progress()
            await asyncio.sleep(_POLL_EVERY)
    finally:
        with process.stopping():
            while process.is_running():
                await asyncio.sleep(_POLL_EVERY)
    return process.result()
