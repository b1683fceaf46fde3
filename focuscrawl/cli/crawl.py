"""`focuscrawl crawl`: the same spider and settings as `scrapy crawl topic_spider`."""

import argparse
import gc
from collections.abc import Mapping

from focuscrawl.cli.arguments import Commands, add_command, add_options, checked, given_in
from focuscrawl.config.given import Given
from focuscrawl.config.options import RECRAWL_ONLY, SPECS
from focuscrawl.errors import CrawlError


def register(commands: Commands) -> None:
    parser = add_command(commands, "crawl", "start a crawl, or resume one", run)
    parser.epilog = (
        "Options are saved in the folder, and those given later replace them. "
        "The value `none` puts an option back to its default."
    )
    add_options(parser, (name for name in SPECS if name not in RECRAWL_ONLY))
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-s",
        dest="settings",
        metavar="NAME=VALUE",
        type=checked(_setting),
        action="append",
        default=[],
        help="a Scrapy setting, as for `scrapy crawl` (repeatable)",
    )


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError("expected NAME=VALUE")
    return name, value


def run(args: argparse.Namespace) -> int:
    if "out" not in args:
        raise CrawlError("name the crawl folder: --out DIR")
    return crawl(given_in(args), dict(args.settings))


def crawl(
    given: Given,
    overrides: Mapping[str, object],
    in_project: bool = True,
    spider: str = "topic_spider",
) -> int:
    """Run a crawl to its end, and return the exit status. A process can do so only once."""
    gc.disable()  # the imports leave no garbage; a crawl that starts turns it on again
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings
    from scrapy.utils.project import get_project_settings

    from focuscrawl import settings as ours

    try:
        settings = get_project_settings() if in_project else Settings()
    except ImportError as error:
        raise CrawlError(f"cannot load the Scrapy project's settings: {error}") from None
    settings.setmodule(ours, "addon")
    for addon, order in ours.ADDONS.items():
        settings["ADDONS"].setdefault(addon, order)
    settings.setdict(dict(overrides), "cmdline")
    try:
        process = AsyncCrawlerProcess(settings)
    except (ValueError, ImportError, NameError) as error:
        raise CrawlError(f"Scrapy cannot start with these settings: {error}") from None
    process.crawl(spider, _given=given)
    process.start()
    return int(process.bootstrap_failed)
