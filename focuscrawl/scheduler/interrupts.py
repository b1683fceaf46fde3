"""Takes over Ctrl-C and SIGTERM: Scrapy stops uncleanly on a second one, or during start-up."""

import signal
import threading
from typing import Any

from scrapy.crawler import CrawlerProcessBase

from focuscrawl.errors import CrawlError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_OURS = 3  # further signals are Scrapy's again, for a crawl that will not stop


class Interrupts:
    """Counts the signals, in a process that runs this crawl alone. Others keep Scrapy's ways."""

    def __init__(self) -> None:
        self.count = 0
        self._earlier: Any = signal.getsignal(signal.SIGINT)
        process = getattr(self._earlier, "__self__", None)
        self._active = (
            isinstance(process, CrawlerProcessBase)
            and len(process.crawlers) == 1
            and threading.current_thread() is threading.main_thread()
        )
        if self._active and "kill" in repr(self._earlier):  # Scrapy has had the first one
            raise CrawlError("interrupted before the crawl began")
        self._install(self._note)

    def happened(self) -> bool:
        return self.count > 0

    def _note(self, number: int, frame: object) -> None:
        self.count += 1
        if self.count > _OURS:
            self.restore()
            self._earlier(number, frame)

    def restore(self) -> None:
        self._install(self._earlier)
        self._active = False

    def _install(self, handler: Any) -> None:
        for number in _SIGNALS if self._active else ():
            signal.signal(number, handler)
