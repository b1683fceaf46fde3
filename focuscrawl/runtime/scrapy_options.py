"""The crawl options that a Scrapy user gives as spider arguments, or as familiar settings."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

from focuscrawl.config.given import Given, read_given
from focuscrawl.config.options import SPECS
from focuscrawl.errors import CrawlError
from focuscrawl.runtime.egg import shadowing, with_egg_files

logger = logging.getLogger(__name__)

_ASYNCIO_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
_URI = re.compile(r"\w{2,}:")
_ZERO_IS_NO_LIMIT = ("DEPTH_LIMIT", "DOWNLOAD_MAXSIZE", "CONCURRENT_REQUESTS")


def read_arguments(arguments: Mapping[str, object]) -> Given:
    if warning := shadowing():
        logger.warning("%s", warning)
    with with_egg_files(arguments) as located:
        return read_given(located, spell=lambda name: f"-a {name}")


def check_components(settings: BaseSettings) -> None:
    """Refuse now what would otherwise fail with a traceback, or after the pages are fetched."""
    for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS"):
        for path, order in settings.getdict(name).items():
            try:
                if order is not None:
                    load_object(path)
            except (ImportError, NameError, ValueError) as error:
                raise CrawlError(f"{name}: cannot load {path}: {error}") from None
    for feed in map(str, settings.getdict("FEEDS")):
        if not _URI.match(feed):
            place = next(
                path for path in (Path(feed), *Path(feed).parents) if os.path.lexists(path)
            )
            if place.is_dir() == (place == Path(feed)) or not os.access(place, os.W_OK):
                raise CrawlError(f"{feed}: cannot write the feed there")


def options_in_settings(settings: BaseSettings) -> tuple[Given, Given]:
    """Return the options that the project's settings imply, and those that `-s` does."""
    if settings["TWISTED_REACTOR"] != _ASYNCIO_REACTOR:
        raise CrawlError(f"TWISTED_REACTOR: focuscrawl needs Scrapy's default, {_ASYNCIO_REACTOR}")
    in_project: dict[str, object] = {}
    on_command_line: dict[str, object] = {}
    for name, spec in SPECS.items():
        priority = settings.getpriority(spec.setting) if spec.setting else None
        if spec.setting is None or not priority:
            continue
        value = settings[spec.setting]
        if name == "robots":
            value = "ignore" if str(value).lower() in ("0", "false") else "obey"
        elif spec.setting in _ZERO_IS_NO_LIMIT and str(value) == "0":
            continue
        (on_command_line if priority >= SETTINGS_PRIORITIES["cmdline"] else in_project)[name] = (
            value
        )

    def spell(name: str) -> str:
        return SPECS[name].setting or name

    return read_given(in_project, spell), read_given(on_command_line, spell)
