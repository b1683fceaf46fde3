"""Runs a crawl in this process, as `scrapy crawl` would."""

from collections.abc import Mapping

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from scrapy.utils.project import get_project_settings

from focuscrawl import settings as defaults
from focuscrawl.config.overrides import Overrides
from focuscrawl.errors import CrawlError
from focuscrawl.node.tuning import collect_less


def run_crawl(
    overrides: Overrides,
    extra_settings: Mapping[str, object],
    in_project: bool = True,
    spider: str = "topic_spider",
) -> int:
    """Return the exit status. A process can call this once, since a reactor cannot restart."""
    try:
        settings = get_project_settings() if in_project else Settings()
    except ImportError as error:
        raise CrawlError(f"cannot load the Scrapy project's settings: {error}") from None
    settings.setmodule(defaults, "addon")
    for addon, order in defaults.ADDONS.items():
        settings["ADDONS"].setdefault(addon, order)
    settings.setdict(dict(extra_settings), "cmdline")
    try:
        process = AsyncCrawlerProcess(settings)
    except (ValueError, ImportError, NameError) as error:
        raise CrawlError(f"Scrapy cannot start with these settings: {error}") from None
    crawler = process.create_crawler(spider)
    crawler.signals.connect(collect_less, signals.engine_started)
    process.crawl(crawler, _overrides=overrides)
    process.start()
    return int(process.bootstrap_failed)
