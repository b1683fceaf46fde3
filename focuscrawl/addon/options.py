"""Reads the crawl options that a Scrapy user gives as spider arguments, or as settings."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.misc import load_object

from focuscrawl.addon.egg import shadowing, with_egg_files
from focuscrawl.config.options import SPECS, SWITCH
from focuscrawl.config.overrides import CLEAR, Overrides, read_overrides
from focuscrawl.config.values import suggestion
from focuscrawl.downloader.tls import tls_settings
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.proxies import configured_proxies
from focuscrawl.items.scores import SCORER, scorer_class
from focuscrawl.scheduler.logs import QUIET
from focuscrawl.scheduler.run import TRUSTED_HOSTS
from focuscrawl.storage.folder import Folder

logger = logging.getLogger(__name__)

_ASYNCIO_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
_URI = re.compile(r"\w{2,}:")
_ZERO_IS_NO_LIMIT = ("DEPTH_LIMIT", "DOWNLOAD_MAXSIZE", "CONCURRENT_REQUESTS")
PREFIX = "FOCUSCRAWL_"
# By setting. Of two for one option, ours comes later and wins.
OPTIONS = {spec.setting: name for name, spec in SPECS.items() if spec.setting}
OPTIONS |= {PREFIX + name.upper(): name for name in SPECS}
_OTHER_SETTINGS = (QUIET, SCORER, TRUSTED_HOSTS)
_ATTRIBUTES = {
    "download_delay": "DOWNLOAD_DELAY",
    "max_concurrent_requests": "CONCURRENT_REQUESTS_PER_DOMAIN",
}


def read_arguments(arguments: Mapping[str, object]) -> Overrides:
    if warning := shadowing():
        logger.warning("%s", warning)
    with with_egg_files(arguments) as located:
        return read_overrides(located, spell=lambda name: f"-a {name}")


def check_components(settings: BaseSettings) -> None:
    """Refuse now what would otherwise fail with a traceback, or after the pages are fetched."""
    for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS"):
        for path, order in settings.getdict(name).items():
            try:
                if order is not None:
                    load_object(path)
            except (ImportError, NameError, ValueError) as error:
                raise CrawlError(f"{name}: cannot load {path}: {error}") from None
    scorer_class(settings)
    for feed in map(str, settings.getdict("FEEDS")):
        if not _URI.match(feed):
            path = Path(feed)
            nearest = next(filter(os.path.lexists, (path, *path.parents)))
            # The file itself must be no folder, and the nearest of its parents must be one.
            if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
                raise CrawlError(f"{feed}: cannot write the feed there")


def _check_answer_settings(settings: BaseSettings) -> None:
    for name in ("RETRY_ENABLED", "REDIRECT_ENABLED", "DOWNLOAD_FAIL_ON_DATALOSS"):
        try:
            settings.getbool(name)
        except ValueError:
            raise CrawlError(f"{name}: expected True or False") from None
    if not all(str(code).strip().isdecimal() for code in settings.getlist("RETRY_HTTP_CODES")):
        raise CrawlError("RETRY_HTTP_CODES: expected statuses with commas between them")


class SettingOptions(NamedTuple):
    """The options in Scrapy's settings, weakest first. The folder's saved ones come second."""

    implied: Overrides  # by the project's DOWNLOAD_DELAY and the like
    stated: Overrides  # by its FOCUSCRAWL_* settings
    typed: Overrides  # by either kind, after `-s`


def options_in_settings(settings: BaseSettings) -> SettingOptions:
    if settings["TWISTED_REACTOR"] != _ASYNCIO_REACTOR:
        raise CrawlError(f"TWISTED_REACTOR: focuscrawl needs Scrapy's default, {_ASYNCIO_REACTOR}")
    for setting in map(str, settings):
        if setting.startswith(PREFIX) and setting not in (known := (*OPTIONS, *_OTHER_SETTINGS)):
            logger.warning("%s is no setting of ours%s", setting, suggestion(setting, known))
    found = SettingOptions({}, {}, {})
    for setting, name in OPTIONS.items():
        priority, value = settings.getpriority(setting), settings[setting]
        if (
            not priority
            or value in (None, "")
            or (setting in _ZERO_IS_NO_LIMIT and str(value) == "0")
        ):
            continue
        group = found.implied if setting == SPECS[name].setting else found.stated
        group = found.typed if priority >= SETTINGS_PRIORITIES["cmdline"] else group
        group |= _read(name, setting, _spelt(name, value))
    if not settings.getbool("RETRY_ENABLED"):
        is_typed = (settings.getpriority("RETRY_ENABLED") or 0) >= SETTINGS_PRIORITIES["cmdline"]
        (found.typed if is_typed else found.implied)["retries"] = 0
    return found


def _read(name: str, setting: str, value: object) -> Overrides:
    with with_egg_files({name: value}) as located:
        return read_overrides(located, spell=lambda _: setting)


def _spelt(name: str, value: object) -> object:
    """Take Scrapy's ways to write a boolean."""
    is_on = {"1": True, "true": True, "0": False, "false": False}.get(str(value).lower())
    if is_on is not None and name == "robots":
        return "obey" if is_on else "ignore"
    if is_on is not None and (SPECS[name].metavar == SWITCH or SPECS[name].may_be_bare):
        return "yes" if is_on else CLEAR if SPECS[name].may_be_bare else "no"
    return value


class Wanted(NamedTuple):
    """The crawl that a spider asks for."""

    overrides: Overrides  # these win over the folder's saved options
    defaults: Overrides  # and these yield to them
    has_redis: bool
    plain_spider: str | None = None  # its name, if it is no `TopicSpider`

    @property
    def folder(self) -> Folder | None:
        return Folder(self.overrides["out"]) if self.overrides.get("out") else None


def wanted_by(crawler: Crawler, arguments: Overrides) -> Wanted:
    settings = crawler.settings
    check_components(settings)
    # Bad ones are refused before a folder is made.
    configured_proxies()
    tls_settings(settings)
    _check_answer_settings(settings)
    # Scrapy copies these attributes to the settings only after the add-ons have run.
    for attribute, setting in _ATTRIBUTES.items():
        if hasattr(spider := crawler.spider or crawler.spidercls, attribute):
            settings.set(setting, getattr(spider, attribute), "spider")
    implied, stated, typed = options_in_settings(settings)
    overrides = stated | typed
    if "out" in overrides:
        overrides["out"] = overrides["out"].replace("%(name)s", str(spider.name))
    overrides |= arguments
    in_settings = "redis" not in overrides and (settings["REDIS_URL"] or settings["REDIS_HOST"])
    return Wanted(overrides, implied, bool(overrides.get("redis") or in_settings))
