"""Finds the system's Chromium, Chrome or Edge. This module does not load Playwright."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError, how_to_install

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "microsoft-edge",
)
# Windows has neither on PATH, but in one of these folders.
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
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
    folders = [os.environ[name] for name in _WINDOWS_FOLDERS if name in os.environ]
    installed = [str(Path(folder, program)) for program in _WINDOWS_PROGRAMS for folder in folders]
    if path := next(filter(None, map(shutil.which, (*_NAMES, *installed))), None):
        return path
    raise CrawlError("dynamic pages need Chromium: install it, or name it with --browser PATH")
