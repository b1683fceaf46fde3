"""Asks Scrapy's engine whether it still holds a request. It has no signal for being done with one.

This is the one place that reads its undocumented sets. tests/addon/test_plain_spiders.py fails if
they move.
"""

from scrapy import Request
from scrapy.core.engine import ExecutionEngine


def is_in_flight(request: Request | None, engine: ExecutionEngine) -> bool:
    """Whether the downloader, a callback or the pipelines of its items are at work on it."""
    assert engine.scraper.slot is not None
    return request in engine.scraper.slot.active or request in engine.downloader.active
