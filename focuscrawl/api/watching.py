"""Shows the library's caller how a crawl goes, by reading its folder."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from focuscrawl.api.folder import CrawlFolder
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder

Progress = bool | Callable[[dict[str, Any]], object]

_LIVE_EVERY, _LOGGED_EVERY = 0.5, 10.0  # seconds


class Watcher:
    """Redraws one line in a terminal or a notebook, and elsewhere prints one now and then."""

    def __init__(self, folder: Folder, progress: Progress) -> None:
        self._folder = folder
        self._progress = progress
        self._is_live = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._every = _LIVE_EVERY if self._is_live or callable(progress) else _LOGGED_EVERY
        self._due = 0.0
        self._width = 0  # of the line that is on show

    def update(self) -> None:
        if not self._progress or time.monotonic() < self._due or not self._folder.is_running():
            return
        self._due = time.monotonic() + self._every
        try:
            status = CrawlFolder(self._folder.path).status()
        except CrawlError:  # the crawl itself will say what is wrong
            return
        if callable(self._progress):
            self._progress(status)
            return
        line = "fetched {fetched:,}  kept {kept:,}  harvest {harvest:.0%}  queue {queued:,}"
        line = line.format_map(status)
        if self._is_live:
            _write(f"\r{line:{self._width}}")
            self._width = max(self._width, len(line))
        else:
            self.say(line)

    def finish(self, folder: CrawlFolder) -> None:
        if callable(self._progress):
            self._progress(folder.status())

    def say(self, line: str) -> None:
        self.erase()
        _write(f"{line}\n")

    def erase(self) -> None:
        if self._width:  # with spaces, since a notebook ignores a terminal's escape codes
            _write(f"\r{'':{self._width}}\r")
            self._width = 0


def _write(text: str) -> None:
    with suppress(OSError):  # the terminal may be gone; the crawl goes on
        print(text, end="", file=sys.stderr, flush=True)
