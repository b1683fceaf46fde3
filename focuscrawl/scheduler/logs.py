"""A crawl's logging: the folder's `crawl.log`, Scrapy's log lines, and notices on the terminal."""

import asyncio
import logging
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter
from scrapy.utils.log import get_scrapy_root_handler

from focuscrawl.errors import CrawlError
from focuscrawl.items.page import PageItem

logger = logging.getLogger(__name__)

QUIET = "FOCUSCRAWL_QUIET"  # the setting that turns the progress line and the summary off


class FolderLog(RotatingFileHandler):
    """Writes every record from INFO up to `crawl.log`, whatever LOG_LEVEL says."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            path,
            maxBytes=50 * 2**20,
            backupCount=3,
            encoding="utf-8",
            errors="backslashreplace",
            delay=True,
        )
        self._lines: list[str] = []
        self.setLevel(logging.INFO)
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(name)s] %(message)s"))
        logging.root.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        """A line for each page would cost a write for each page, so those wait for `flush`."""
        with suppress(Exception):
            self._lines.append(f"{self.format(record)}\n")
        if record.levelno > logging.INFO:
            self.flush()

    def flush(self) -> None:
        """A failure is not reported: on a full disk the crawl itself says so, once."""
        assert self.lock is not None
        with self.lock, suppress(OSError):
            lines, self._lines = self._lines, []
            if not lines:
                return
            if self.stream is not None and self.stream.tell() >= self.maxBytes:
                self.doRollover()
            self.stream = self.stream or self._open()
            self.stream.write("".join(lines))
            self.stream.flush()

    def detach(self) -> None:
        logging.root.removeHandler(self)
        self.flush()
        with suppress(OSError):
            self.close()


class BriefLogFormatter(LogFormatter):
    """Logs responses, items and dropped pages only when debugging.

    Scrapy would warn of each off-topic page with its whole text, and make a record of every
    response and item only for its handler to drop it.
    """

    def __init__(self, is_debugging: bool) -> None:
        self._is_debugging = is_debugging

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG))

    def crawled(self, *args: Any, **kwargs: Any) -> Any:
        return super().crawled(*args, **kwargs) if self._is_debugging else None

    def scraped(self, *args: Any, **kwargs: Any) -> Any:
        return super().scraped(*args, **kwargs) if self._is_debugging else None

    def dropped(self, item: Any, exception: BaseException, *args: Any, **kwargs: Any) -> Any:
        if isinstance(item, PageItem):
            if not self._is_debugging:
                return None
            arguments = {"url": item.get("url"), "why": exception}
            return {"level": logging.DEBUG, "msg": "Dropped %(url)s: %(why)s", "args": arguments}
        return super().dropped(item, exception, *args, **kwargs)


def say(text: str, crawler: Crawler, log: FolderLog | None, level: int = logging.INFO) -> None:
    """Tell the user once on standard error, and in each log that is a file."""
    if level > logging.INFO or not crawler.settings.getbool(QUIET):
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)
    record = logger.makeRecord(logger.name, level, __file__, 0, "%s", (text,), None)
    # Whatever LOG_LEVEL says: under scrapyd, that file is all that the user sees of a job.
    for handler in (log, get_scrapy_root_handler() if crawler.settings["LOG_FILE"] else None):
        if handler is not None:
            handler.handle(record)


def say_error(error: CrawlError, crawler: Crawler, log: FolderLog | None = None) -> None:
    say(f"focuscrawl: {error}", crawler, log, logging.ERROR)


def say_stopping(crawler: Crawler) -> None:
    if sys.stderr.isatty() and not crawler.settings.getbool(QUIET):
        with suppress(OSError):
            print("\r\x1b[KStopping; the work in hand stays queued.", file=sys.stderr, flush=True)


def hide_traceback(error: BaseException) -> None:
    """`scrapy crawl` never reads its crawl's exception, so asyncio would print it in full."""
    with suppress(RuntimeError):
        loop = asyncio.get_running_loop()
        usual = loop.get_exception_handler() or type(loop).default_exception_handler

        def handle(loop: Any, context: dict[str, Any]) -> None:
            if context.get("exception") is not error:
                usual(loop, context)

        loop.set_exception_handler(handle)
