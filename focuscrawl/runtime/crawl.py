"""One run of a crawl: it starts and stops the parts that the Scrapy components share."""

import asyncio
import logging
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import UNTRIED, Lease
from focuscrawl.net.addresses import AddressBook
from focuscrawl.net.dns import DnsCache
from focuscrawl.net.networks import Networks
from focuscrawl.net.pace import Bandwidth
from focuscrawl.net.robots import AGENT, agent_token
from focuscrawl.runtime import messages
from focuscrawl.runtime.analysers import Analysers
from focuscrawl.runtime.analyst import Brief
from focuscrawl.runtime.coordinator import Coordinator
from focuscrawl.runtime.desk import Desk, Turn
from focuscrawl.runtime.garbage import collect_less
from focuscrawl.runtime.interrupts import Interrupts
from focuscrawl.runtime.outlets import Outlets
from focuscrawl.runtime.progress import ProgressLine
from focuscrawl.runtime.rendering import Renderer
from focuscrawl.runtime.trips import Trips
from focuscrawl.runtime.visit import Visit
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import Row

logger = logging.getLogger(__name__)

# The setting that names the hosts whose private addresses are allowed, in place of the seeds'.
TRUSTED_HOSTS = "FOCUSCRAWL_TRUSTED_HOSTS"

GRACE = 1.5  # seconds that work in hand gets to end by itself, once the crawl is to stop
_TICK = 0.02  # early leases that fall due within it are sent together, which is cheaper


class Crawl:
    def __init__(
        self,
        crawler: Crawler,
        desk: Desk,
        proxies: dict[str, str],
        interrupts: Interrupts,
        folder: Folder | None,
        redis: object | None = None,
    ) -> None:
        self._crawler = crawler
        self._desk = desk
        self._interrupts = interrupts
        self.proxies = proxies
        self.redis = redis  # the client, in a cluster
        self.queued = 0
        self.early = 0  # leases in hand whose hosts are still at rest
        self._paused = self._settled = False
        self.plan = plan = desk.plan
        self.addresses = AddressBook(DnsCache(), Networks(plan.options.networks))
        self.addresses.add_seeds(self._trusted_hosts())
        self.bandwidth = Bandwidth()
        self._coordinator = Coordinator(
            desk, partial(self._from_thread, self._on_turn), partial(self._from_thread, self.fail)
        )
        self.trips = Trips(self._coordinator, plan.options.retries)
        brief = Brief.of(plan.options, plan.topics)
        self.analysers = Analysers(brief, plan.options.processes, plan.options.concurrency)
        self.on_abort: list[Callable[[], None]] = [self.addresses.dns.abort, self.analysers.abort]
        self.renderer = Renderer(crawler, self)
        self.on_abort.append(self.renderer.abort)
        self._stop_reason: str | None = None
        self.exhausted: str | None = None
        self.error: CrawlError | None = None
        self._progress = ProgressLine(quiet=crawler.settings.getbool(messages.QUIET))
        self._log = messages.FolderLog(folder.log) if folder else None
        self.outlets = Outlets(crawler, folder, desk.fetches)
        crawler.signals.connect(self._leave, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        crawl = getattr(crawler.spider, "crawl", None)
        if not isinstance(crawl, cls):
            raise NotConfigured
        return crawl

    @property
    def options(self) -> Options:
        return self.plan.options

    @cached_property
    def agent(self) -> str:
        """The name by which robots.txt and X-Robots-Tag address this crawler."""
        settings = self._crawler.settings
        return agent_token(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or AGENT)

    @property
    def end_reason(self) -> str | None:
        return self._stop_reason or self.exhausted

    @property
    def stopping(self) -> bool:
        return self._stop_reason is not None

    @property
    def is_over(self) -> bool:
        """Whether the run has ended, and the user's pipelines have had its last kept pages."""
        has_judged = not self.stopping or self._settled or self.error is not None
        return self.end_reason is not None and has_judged and not self.outlets.pending

    def start(self, dispatch: Callable[[list[Lease]], None]) -> None:
        """Begin to lease. `dispatch` is called after every turn, with the new leases."""
        self._loop = asyncio.get_running_loop()
        self._dispatch = dispatch
        logger.info("Crawling with %.2000s", self.options)
        self.heed_interrupts()
        if self._desk.fetches:
            self.analysers.start()
        self.outlets.open(self.options)
        collect_less()
        self._coordinator.start()

    def _trusted_hosts(self) -> list[str]:
        return self._crawler.settings.getlist(TRUSTED_HOSTS, list(self.plan.seed_hosts))

    def _from_thread(self, function: Callable[[Any], None], argument: object) -> None:
        with suppress(RuntimeError):  # the loop has closed, after a forced stop
            self._loop.call_soon_threadsafe(function, argument)

    def _on_turn(self, turn: Turn) -> None:
        if turn.plan is not self.plan:
            self.plan = turn.plan
            self.addresses.networks.limit_to(turn.plan.options.networks)
            self.addresses.add_seeds(self._trusted_hosts())
            self.analysers.brief = Brief.of(turn.plan.options, turn.plan.topics)
            self.analysers.concurrency = turn.plan.options.concurrency
        self.trips.note(turn)
        self.queued, self._paused, self._settled = turn.queued, turn.paused, turn.settled
        self.outlets.feed_pages(turn.arrivals)
        if turn.cut_short:
            self.stop(turn.cut_short)
        self.exhausted = None if self.trips.unreported else turn.exhausted
        self._progress.update(turn.fetched, turn.kept, turn.queued, turn.paused)
        self._hold_early(turn.early)
        self._dispatch(turn.leases)
        if self._log:
            self._log.flush()

    def _hold_early(self, leases: Sequence[tuple[Lease, float]]) -> None:
        for lease, due in leases:
            self.early += 1
            self._loop.call_at(math.ceil(due / _TICK) * _TICK, self._fall_due, lease, self.options)

    def _fall_due(self, lease: Lease, leased_under: Options) -> None:
        self.early -= 1
        if self._paused or self.options != leased_under:
            self.trips.finish(self.trips.begin(lease), UNTRIED)
            self._dispatch([])
        else:
            self._dispatch([lease])

    def commit(self, visit: Visit) -> asyncio.Future[Row | None]:
        record = visit.record()
        logger.info("%s %s", "Kept" if record.kept else "Dropped", visit.page.url)
        if visit.page.cut:
            logger.info("Read only a part of %s: %s", visit.page.url, visit.page.cut)
        return self.trips.store(visit.trip, visit.outcome(self.plan, record.kept), record)

    def heed_interrupts(self) -> None:
        if not self.stopping and (self._interrupts.count or not self._crawler.crawling):
            messages.say_stopping(self._crawler)
            self.stop("shutdown")
        if self._interrupts.count > 1:
            self._abort()

    def stop(self, reason: str) -> None:
        """Take no new work, and soon cut off what is in hand. It stays queued for the next run."""
        if not self.stopping:
            self._stop_reason = reason
            self._coordinator.leasing = False
            self._loop.call_later(GRACE, self._abort)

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
        try:
            with self._desk.explained():
                self.outlets.feed_pages(await asyncio.to_thread(self._desk.last_rows))
        except CrawlError as error:
            self.error = self.error or error
        self.analysers.close()
        await self.renderer.close()
        self._progress.close()
        await asyncio.to_thread(self.outlets.close_index, bool(self.error) or reason == "shutdown")
        try:
            with self._desk.explained():
                summary = self._desk.end("error" if self.error else reason)
                self.outlets.feed_records()
        except CrawlError as error:
            self.error = self.error or error
        if self.error is None:
            messages.say(summary, self._crawler, self._log)

    def _leave(self) -> None:
        """The last step, after Scrapy has closed its feeds."""
        if any(name.startswith("feedexport/failed") for name in self._crawler.stats.get_stats()):
            advice = "a feed could not be written; `focuscrawl export` has its pages"
            self.error = self.error or CrawlError(advice)
        if self.error is not None:
            messages.say_error(self.error, self._crawler, self._log)
            # A crawler left with no spider is the only cue that makes `scrapy crawl` exit with 1.
            self._crawler.spider = None
        if self._log:
            self._log.detach()
        self._interrupts.restore()
