"""One run of a crawl: it starts and stops the parts that the Scrapy components share."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from focuscrawl.config.given import Given
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import Lease
from focuscrawl.links.order import is_scored
from focuscrawl.net.addresses import AddressBook
from focuscrawl.net.dns import DnsCache
from focuscrawl.net.networks import Networks
from focuscrawl.net.pace import Bandwidth
from focuscrawl.net.proxies import configured_proxies
from focuscrawl.runtime import messages
from focuscrawl.runtime.analysers import Analysers, default_processes
from focuscrawl.runtime.analysis import Brief
from focuscrawl.runtime.coordinator import Coordinator, Turn
from focuscrawl.runtime.ledger import Ledger
from focuscrawl.runtime.progress import ProgressLine
from focuscrawl.runtime.scrapy_options import options_in_settings
from focuscrawl.runtime.trips import Trips
from focuscrawl.runtime.visit import Visit
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import Row
from focuscrawl.store.report import describe
from focuscrawl.store.status import status_of

logger = logging.getLogger(__name__)

GRACE = 1.5  # seconds that work in hand gets to end by itself, once the crawl is to stop


class Crawl:
    def __init__(self, crawler: Crawler, given: Given) -> None:
        if not given.get("out"):
            raise CrawlError("name the crawl folder: --out DIR, or -a out=DIR for scrapy")
        self._crawler = crawler
        self.proxies = configured_proxies()
        defaults, overrides = options_in_settings(crawler.settings)
        self._ledger = Ledger(Folder(given["out"]), {**overrides, **given}, defaults)
        self.options = options = self._ledger.options
        self.addresses = AddressBook(DnsCache(), Networks(options.networks))
        self.bandwidth = Bandwidth()
        self._seed_hosts: frozenset[str] = frozenset()
        self._coordinator = Coordinator(
            self._ledger,
            partial(self._from_thread, self._on_turn),
            partial(self._from_thread, self.fail),
        )
        self.trips = Trips(self._ledger, self._coordinator)
        processes = default_processes() if options.processes is None else options.processes
        brief = Brief(options.topics, options.segmenter, is_scored(options.order))
        self.analysers = Analysers(brief, processes)
        self.on_abort: list[Callable[[], None]] = [self.addresses.dns.abort, self.analysers.abort]
        self._stop_reason: str | None = None
        self.exhausted: str | None = None
        self.error: CrawlError | None = None
        self._progress = ProgressLine()
        self._log = messages.FolderLog(self._ledger.folder.log)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        crawl = getattr(crawler.spider, "crawl", None)
        if not isinstance(crawl, cls):
            raise NotConfigured
        return crawl

    def start(self, dispatch: Callable[[list[Lease]], None]) -> None:
        """Begin to lease. `dispatch` is called after every turn, with the new leases."""
        self._loop = asyncio.get_running_loop()
        self._dispatch = dispatch
        logger.info("Crawling into %s with %s", self._ledger.folder, self.options)
        try:
            with self._ledger.folder.explained():
                self._ledger.begin()
        except CrawlError as error:
            self._loop.call_soon(self.fail, error)
            return
        self.analysers.warm_up()
        self._coordinator.start()

    def _from_thread(self, function: Callable[[Any], None], argument: object) -> None:
        with suppress(RuntimeError):  # the loop has closed, after a second Ctrl-C
            self._loop.call_soon_threadsafe(function, argument)

    def _on_turn(self, turn: Turn) -> None:
        self.options = turn.options
        if turn.seed_hosts is not self._seed_hosts:
            self._seed_hosts = turn.seed_hosts
            self.addresses.add_seeds(turn.seed_hosts)
        self.trips.unreported -= len(turn.done)
        for job, result in turn.done:
            if job.then is not None:
                job.then(result)
        if turn.cut_short:
            self.stop(turn.cut_short)
        self.exhausted = None if self.trips.unreported else turn.exhausted
        self._progress.update(turn.outlook.pages, turn.kept, turn.outlook.queued, turn.paused)
        self._dispatch(turn.leases)

    def commit(self, visit: Visit) -> asyncio.Future[Row | None]:
        logger.info("%s %s", "Dropped" if visit.objection else "Kept", visit.page.url)
        outcome, record = visit.outcome(self.options), visit.record(self.options)
        return self.trips.store(visit.trip, outcome, record)

    def stop(self, reason: str) -> None:
        """Take no new work, and soon cut off what is in hand. It stays queued for the next run."""
        if self.stopping:
            return
        self._stop_reason = reason
        self._coordinator.stop_leasing(reason)
        self._loop.call_later(GRACE, self._abort)

    @property
    def end_reason(self) -> str | None:
        return self._stop_reason or self.exhausted

    @property
    def stopping(self) -> bool:
        return self._stop_reason is not None

    def _abort(self) -> None:
        for abort in self.on_abort:
            abort()

    def fail(self, error: CrawlError) -> None:
        self.error = self.error or error
        self.trips.break_off()
        self.stop("error")
        self._dispatch([])

    async def close(self, reason: str) -> None:
        self._stop_reason = reason
        await asyncio.to_thread(self._coordinator.join)
        self.analysers.close()
        self._progress.close()
        summary = ""
        try:
            with self._ledger.folder.explained():
                summary = self._sign_off(reason)
        except CrawlError as error:
            self.error = self.error or error
        finally:
            self._ledger.close()
        if self.error is None:
            messages.say(summary, self._crawler, self._log)
        else:
            messages.say_error(self.error, self._crawler, self._log)
            messages.exit_with_failure(self._crawler)
        self._log.detach()

    def _sign_off(self, reason: str) -> str:
        ledger = self._ledger
        ledger.end("error" if self.error else reason)
        if self.error is None:
            ledger.tidy(everything=True)
        return describe(status_of(ledger.db, running=False), ledger.db, ledger.folder)
