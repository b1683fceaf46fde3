"""One run of a crawl: it starts and stops the parts that the Scrapy components share."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Lease
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.addresses import AddressBook
from focuscrawl.fetch.dns import DnsCache
from focuscrawl.fetch.http.sockets import SocketBudget, raise_file_limit
from focuscrawl.fetch.networks import Networks
from focuscrawl.fetch.politeness import Bandwidth
from focuscrawl.fetch.proxies import configured_proxies
from focuscrawl.fetch.robots import AGENT, agent_token
from focuscrawl.node.analysers.extractor import ExtractorConfig
from focuscrawl.node.analysers.pool import AnalyserPool
from focuscrawl.node.backend import Backend, Sync
from focuscrawl.node.progress import ProgressLine
from focuscrawl.node.thread import BackendThread
from focuscrawl.query.status import status_of
from focuscrawl.scheduler import logs, stats
from focuscrawl.scheduler.errbacks import SetAsideErrbacks
from focuscrawl.scheduler.feed_emitter import FeedEmitter
from focuscrawl.scheduler.fetches import Fetches
from focuscrawl.scheduler.interrupts import Interrupts
from focuscrawl.scheduler.state import CrawlState
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.folder import Folder

logger = logging.getLogger(__name__)

# The setting that names the hosts whose private addresses are allowed, in place of the seeds'.
TRUSTED_HOSTS = "FOCUSCRAWL_TRUSTED_HOSTS"

_ATTRIBUTE = "focuscrawl_run"  # of the crawler

GRACE = 1.5  # seconds that work in hand gets to end by itself, once the crawl is to stop

# Takes the leases that are due now, and those that are due later, each with its time.monotonic.
Dispatch = Callable[[Sequence[Lease], Sequence[tuple[Lease, float]]], None]


class CrawlRun:
    """Builds the parts that the Scrapy components share, and starts and stops them together."""

    def __init__(
        self,
        crawler: Crawler,
        backend: Backend,
        interrupts: Interrupts,
        folder: Folder | None,
        redis: object | None = None,
    ) -> None:
        setattr(crawler, _ATTRIBUTE, self)
        self.round = backend.round
        self.has_folder = folder is not None
        # Of the crawl's own links. A spider that is not ours gets them as it would start URLs.
        self.page_callbacks: tuple[Any, Any] = (None, None)
        self._late_error: CrawlError | None = None
        self._crawler = crawler
        self._backend = backend
        self._interrupts = interrupts
        self.proxies = configured_proxies(backend.config.options.proxy)
        self.redis = redis  # the client, in a cluster
        self.queued = self._duplicates = 0
        self._settled = False
        self._exhausted: str | None = None
        self.state = CrawlState(backend.config)
        options = self.state.options
        self._is_strict = options.strict
        self.addresses = AddressBook(DnsCache(), Networks(options.networks))
        self.addresses.add_seeds(self._trusted_hosts())
        self.bandwidth = Bandwidth()
        self.sockets = SocketBudget(raise_file_limit())
        self._backend_thread = BackendThread(
            backend,
            partial(self._from_thread, self._on_sync),
            partial(self._from_thread, self.fail),
        )
        self.fetches = Fetches(self.state, self._backend_thread)
        extractor_config = ExtractorConfig.of(options, backend.config.topics)
        self.analysers = AnalyserPool(extractor_config, options.processes, options.concurrency)
        self.state.on_abort += [self.addresses.dns.abort, self.analysers.abort]
        self._progress = ProgressLine(quiet=crawler.settings.getbool(logs.QUIET))
        self._folder = folder
        self._log = logs.FolderLog(folder.log) if folder else None
        self.feeds = FeedEmitter(crawler, folder, backend.downloads)
        self._errbacks = SetAsideErrbacks(crawler, folder) if folder else None
        crawler.signals.connect(self._leave, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """Return the run of the crawler's spider. Our components stay off for any other spider."""
        run = getattr(crawler, _ATTRIBUTE, None)
        if not isinstance(run, cls):
            raise NotConfigured
        return run

    @cached_property
    def agent(self) -> str:
        """The name by which robots.txt and X-Robots-Tag address this crawler."""
        settings = self._crawler.settings
        return agent_token(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or AGENT)

    @property
    def end_reason(self) -> str | None:
        # A job that the backend has yet to see may bring more work.
        return self.state.stop_reason or (None if self.fetches.unreported else self._exhausted)

    @property
    def is_over(self) -> bool:
        """Whether the run has ended, and the user's pipelines have had its last kept pages."""
        is_settled = not self.state.stopping or self._settled or self.state.error is not None
        return self.end_reason is not None and is_settled and not self.feeds.pending

    def start(self, dispatch: Dispatch) -> None:
        """Begin to lease. `dispatch` is called after every sync, with the new leases."""
        self._loop = asyncio.get_running_loop()
        self._dispatch = dispatch
        logger.info("Crawling with %.2000s", self.state.options)
        self.fetches.on_completed = partial(stats.count_outcome, self._crawler.stats)
        self.heed_interrupts()
        if self._backend.downloads:
            self.analysers.start()
        self.feeds.open(self.state.options)
        self._backend_thread.start()

    def _trusted_hosts(self) -> list[str]:
        return self._crawler.settings.getlist(TRUSTED_HOSTS, list(self.state.config.seed_hosts))

    def _from_thread(self, function: Callable[[Any], None], argument: object) -> None:
        with suppress(RuntimeError):  # the loop has closed, after a forced stop
            self._loop.call_soon_threadsafe(function, argument)

    def _on_sync(self, sync: Sync) -> None:
        if sync.config is not self.state.config:
            self._reconfigure(sync.config)
        self.fetches.on_sync(sync)
        if more := sync.duplicates - self._duplicates:
            self._duplicates = sync.duplicates
            self._crawler.stats.inc_value("dupefilter/filtered", more)
        self.state.paused = sync.paused
        self.queued, self._settled, self._exhausted = sync.queued, sync.settled, sync.exhausted
        self.feeds.feed_pages(sync.arrivals)
        if sync.cut_short:
            self.stop(sync.cut_short)
        stats.note_progress(self._crawler.stats, sync)
        self._progress.update(sync.fetched, sync.kept, sync.queued, sync.paused)
        self._dispatch(sync.leases, sync.early)
        if self._log:
            self._log.flush()

    def _reconfigure(self, config: CrawlConfig) -> None:
        self.state.config = config
        self.addresses.networks.limit_to(config.options.networks)
        self.addresses.add_seeds(self._trusted_hosts())
        self.analysers.config = ExtractorConfig.of(config.options, config.topics)
        self.analysers.concurrency = config.options.concurrency

    def heed_interrupts(self) -> None:
        if not self.state.stopping and (self._interrupts.count or not self._crawler.crawling):
            logs.say_stopping(self._crawler)
            self.stop("shutdown")
        if self._interrupts.count > 1:
            self._abort()

    def stop(self, reason: str) -> None:
        """Take no new work, and soon cut off what is in hand. It stays queued for the next run."""
        if not self.state.stopping:
            self.state.stop_reason = reason
            self._backend_thread.leasing = False
            self._loop.call_later(GRACE, self._abort)

    def _abort(self) -> None:
        for abort in self.state.on_abort:
            abort()

    def fail(self, error: CrawlError) -> None:
        self.state.error = self.state.error or error
        self.fetches.abandon_commits()
        self.stop("error")
        self._dispatch((), ())

    def fail_at_end(self, error: CrawlError) -> None:
        """Report a fault that spoils only a part of the crawl, which goes on with the rest."""
        if self._late_error is None:
            logger.error("%s", error)
        self._late_error = self._late_error or error

    async def close(self, reason: str) -> None:
        self.state.stop_reason = reason
        await asyncio.to_thread(self._backend_thread.join)
        with self._noting_error():
            self.feeds.feed_pages(await asyncio.to_thread(self._backend.last_rows))
        self.analysers.close()
        self._progress.close()
        in_haste = bool(self.state.error) or reason == "shutdown"
        await asyncio.to_thread(self.feeds.close_index, in_haste)
        with self._noting_error():
            summary = self._backend.end("error" if self.state.error else reason)
            await self.feeds.feed_records()
            if self._folder:
                self._note_status(self._folder)
        await asyncio.to_thread(self.feeds.close_notifiers, in_haste)
        await self.feeds.close_pipelines()
        if self.state.error is None:
            logs.say(summary, self._crawler, self._log)

    def _note_status(self, folder: Folder) -> None:
        with numbered(folder) as view:  # for readers who may not write there
            status = status_of(view.crawl, running=False)
        stats.note_totals(self._crawler.stats, status)
        if self._is_strict and status.undone:
            why = Reason(Code.RUN_UNFINISHED, status.undone[0]["reason_code"])
            self._late_error = self._late_error or CrawlError(why)

    @contextmanager
    def _noting_error(self) -> Iterator[None]:
        """Keep the first error for `_leave` to report, and go on closing."""
        try:
            with self._backend.explained():
                yield
        except CrawlError as error:
            self.state.error = self.state.error or error

    def _leave(self) -> None:
        """The last step, after Scrapy has closed its feeds."""
        if any(name.startswith("feedexport/failed") for name in self._crawler.stats.get_stats()):
            advice = "a feed could not be written; `focuscrawl export` has its pages"
            self.state.error = self.state.error or CrawlError(advice)
        if error := self.state.error or self._late_error:
            logs.say_error(error, self._crawler, self._log)
            # A crawler left with no spider is the only cue that makes `scrapy crawl` exit with 1.
            self._crawler.spider = None
        if self._log:
            self._log.detach()
        self._interrupts.restore()
