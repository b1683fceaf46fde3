"""`focuscrawl crawl`: runs the same spider and settings as `scrapy crawl topic_spider`."""

import argparse
import gc
from collections.abc import Mapping
from typing import Any

from focuscrawl.cli.arguments import (
    add_options,
    add_repeatable,
    checked,
    overrides_in,
)
from focuscrawl.config.options import RECRAWL_ONLY, SPECS
from focuscrawl.config.overrides import Overrides
from focuscrawl.errors import CrawlError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Options are saved in the folder, and those given later replace them. "
        "The value `none` puts an option back to its default."
    )
    add_options(parser, (name for name in SPECS if name not in RECRAWL_ONLY))
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    summary = "a Scrapy setting, as for `scrapy crawl`"
    add_repeatable(parser, "-s", "NAME=VALUE", summary, dest="settings", type=checked(_setting))


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError("expected NAME=VALUE")
    return name, value


def run(args: argparse.Namespace) -> int:
    if "out" not in args:
        raise CrawlError("name the crawl folder: --out DIR")
    return crawl(overrides_in(args), dict(args.settings))


def crawl(overrides: Overrides, settings: Mapping[str, object], **more: Any) -> int:
    """Load Scrapy, which only a command that crawls should pay for, and call `run_crawl`."""
    gc.disable()  # the imports leave no garbage; a crawl that starts turns it on again
    from focuscrawl.addon.runner import run_crawl

    return run_crawl(overrides, settings, **more)
