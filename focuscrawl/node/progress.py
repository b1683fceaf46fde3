"""The live line on a terminal; elsewhere, a line in the log now and then."""

import logging
import shutil
import sys
import time
from collections import deque
from contextlib import suppress

logger = logging.getLogger(__name__)

_REDRAW_EVERY = 0.2
_LOG_EVERY = 30.0
_RATE_OVER = 10.0  # seconds
_ERASE = "\r\x1b[K"


class ProgressLine:
    """Shows a crawl's counts and speed, and erases itself before each log record."""

    def __init__(self, quiet: bool) -> None:
        self._live = sys.stderr.isatty() and not quiet
        self._samples: deque[tuple[float, int]] = deque()
        self._logged_at = time.monotonic()
        self._shown = False
        self._handlers = [h for h in logging.root.handlers if getattr(h, "stream", 0) is sys.stderr]
        for handler in self._handlers:
            handler.addFilter(self._erase)

    def update(self, fetched: int, kept: int, queued: int, paused: bool) -> None:
        now = time.monotonic()
        if self._samples and now - self._samples[-1][0] < _REDRAW_EVERY:
            return
        self._samples.append((now, fetched))
        while now - self._samples[0][0] > _RATE_OVER:
            self._samples.popleft()
        since, before = self._samples[0]
        rate = (fetched - before) / (now - since) if now > since else 0.0
        line = (
            f"fetched {fetched:,}  kept {kept:,}  harvest {kept / max(fetched, 1):.0%}  "
            f"{rate:.1f} pages/s  queue {queued:,}{'  (paused)' if paused else ''}"
        )
        if now - self._logged_at >= _LOG_EVERY:
            self._logged_at = now
            logger.info("%s", line)
        if self._live:
            self._write(_ERASE + line[: shutil.get_terminal_size().columns - 1])
            self._shown = True

    def close(self) -> None:
        self._erase(None)
        self._live = False
        for handler in self._handlers:
            handler.removeFilter(self._erase)

    def _erase(self, record: logging.LogRecord | None) -> bool:
        if self._shown:
            self._shown = False
            self._write(_ERASE)
        return True

    def _write(self, text: str) -> None:
        with suppress(OSError):  # the terminal may be gone; the crawl goes on
            sys.stderr.write(text)
            sys.stderr.flush()
