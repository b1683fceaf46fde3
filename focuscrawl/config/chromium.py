"""Finds the system's Chromium. This module does not load Playwright."""

import shutil
from importlib.util import find_spec

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError, how_to_install

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def check_chromium(options: Options) -> None:
    """Raise CrawlError if the options ask for a browser, and there is none."""
    is_asked_for = options.render == "always" or any(site.render for site in options.site)
    if options.render != "never" and (is_asked_for or options.browser):
        find_chromium(options.browser)


def find_chromium(stated: str | None) -> str:
    """Return the program's path, or raise CrawlError with what is missing."""
    if find_spec("playwright") is None:
        raise CrawlError(f"dynamic pages need an extra: {how_to_install('browser')}")
    if stated:
        if path := shutil.which(stated):
            return path
        raise CrawlError(f"--browser {stated}: there is no such program")
    if path := next(filter(None, map(shutil.which, _NAMES)), None):
        return path
    raise CrawlError("dynamic pages need Chromium: install it, or name it with --browser PATH")
