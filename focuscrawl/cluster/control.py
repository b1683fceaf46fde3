"""The desk of a control node. It fetches nothing: it applies the workers' reports to the folder.

1. The folder is the truth. Redis is filled from it at each start, and after any loss.
2. A report leaves the stream only after its commit, and one that comes twice is applied once.
3. What a report changes in the frontier reaches Redis before the report is acknowledged, so an
   empty stream and an empty queue together mean that the crawl is finished.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from redis import Redis, RedisError

from focuscrawl.cluster import connection
from focuscrawl.cluster.codec import decode_proposal, decode_report
from focuscrawl.cluster.crew import Crew
from focuscrawl.cluster.foresight import links_to_media
from focuscrawl.cluster.joining import OVER
from focuscrawl.cluster.load import LoadMeter, load_table
from focuscrawl.cluster.publisher import Publisher
from focuscrawl.cluster.start_urls import StartUrls, seeds_in
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.keys import drop_queue
from focuscrawl.frontier.redis.messages import ClusterOutlook, CrawlGoneError, Entry, RunState
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.plan import Plan
from focuscrawl.ledger.steward import Steward
from focuscrawl.runtime.desk import Job, Turn
from focuscrawl.store.folder import write_meta
from focuscrawl.store.pages import Row, kept_count

logger = logging.getLogger(__name__)

_WAIT = 0.1  # for a report, in each turn
_SEEDS_EVERY = 0.1
_NODES_EVERY = 1.0
_SETTLING_TIME = 5.0  # for the leases that are out, before a rebuild or a stop


class ControlDesk:
    fetches = False

    def __init__(
        self, ledger: Ledger, client: Redis, start_key: str, environment: dict[str, str]
    ) -> None:
        """`environment` is what a local worker needs to find Redis."""
        self.client = client
        self._ledger = ledger
        self._steward = Steward(ledger)
        self._publisher = publisher = Publisher(ledger, client)
        publisher.holds_our_crawl()
        self._shared = publisher.shared
        self._start_urls = StartUrls(client, publisher.name, start_key)
        self._crew = Crew(ledger.plan.options.workers, publisher.name, environment)
        self._outage = connection.Outage(client)
        self._meter = LoadMeter(with_children=False)
        self._built = False
        self._checked_at_pages = -1
        self._seeds_at = self._nodes_at = 0.0
        self._arrivals: list[Row] = []
        self._exhausted: str | None = None
        self._wound_down = False
        self._drained = False  # after a stop, the folder has all that Redis had

    @property
    def plan(self) -> Plan:
        return self._ledger.plan

    @contextmanager
    def explained(self) -> Iterator[None]:
        with self._ledger.folder.explained(), connection.explained():
            yield

    def begin(self) -> None:
        self._steward = Steward(self._ledger)  # --max-time counts from here
        self._ledger.intake.handover.waits = True
        self._ledger.begin(cluster=self._publisher.name)
        connection.warn_of_risks(self.client)
        if not self.plan.seed_hosts:
            logger.warning("No seed yet; waiting for URLs on %s", self._start_urls.common_key)

    def turn(self, jobs: Sequence[Job], leasing: bool) -> Turn:
        steward = self._steward
        if not self._wound_down:
            self._crew.tend()
            try:
                with self._outage.tolerated():
                    self._work()
            except CrawlGoneError:
                logger.warning("Redis has lost the crawl; rebuilding it from the folder")
                self._built = False
            if self._outage.since is not None:
                self._shared.was_cut_off = True
                with steward.turn(durable=False):  # the inbox is heard meanwhile
                    pass
            if steward.cut_short or self._exhausted or not leasing:
                self._wind_down()
        arrivals, self._arrivals = self._arrivals, []
        arrivals += (
            () if self._ledger.collection.is_judging else self._ledger.intake.handover.late_rows()
        )
        outlook = self._ledger.frontier.outlook()
        idle = self._wound_down or self._outage.since is not None
        return Turn(
            jobs=len(jobs),
            rows={},
            leases=[],
            plan=self.plan,
            fetched=outlook.pages,
            kept=kept_count(self._ledger.db),
            queued=outlook.queued,
            rest=connection.RETRY_EVERY if idle else 0.0,
            paused=steward.paused,
            exhausted=self._exhausted,
            cut_short=steward.cut_short,
            arrivals=arrivals,
        )

    def _work(self) -> None:
        if not self._built and not self._rebuild():
            return
        self._apply(self._shared.read(wait=0 if self._ledger.collection.is_judging else _WAIT))
        if self._shared.lost_writes:
            logger.warning("Redis has lost some writes; rebuilding the crawl from the folder")
            self._built = False
            return
        took_seeds = time.monotonic() >= self._seeds_at and self._take_seeds()
        outlook = self._shared.outlook()
        self._publisher.check(outlook)
        self._agree_on_state(outlook.state)
        if time.monotonic() >= self._nodes_at:
            self._note_nodes(outlook)
        if self.plan.seed_hosts and not took_seeds and not self._steward.cut_short:
            self._see_if_done(outlook)

    def _rebuild(self) -> bool:
        """Return False if an order to stop came first."""
        if self._publisher.holds_our_crawl():
            self._shared.set_state(RunState.PAUSED)
            self._settle(_SETTLING_TIME)
            if self._shared.outlook().state is RunState.STOPPED:
                self._steward.order("stop")
                return False
        self._publisher.rebuild(RunState.PAUSED if self._steward.paused else RunState.RUNNING)
        self._built = True
        return True

    def _settle(self, patience: float) -> None:
        """Take in the backlog, and what the workers still hand in within `patience`."""
        deadline = time.monotonic() + patience
        while True:
            outlook = self._shared.outlook()
            waiting = outlook.leased and time.monotonic() < deadline
            if not outlook.backlog and not waiting:
                return
            self._apply(self._shared.read(wait=_WAIT))

    def _apply(self, entries: list[Entry]) -> None:
        ledger = self._ledger
        with self._steward.turn(durable=bool(entries)):
            for entry in entries:
                self._apply_one(entry)
        if self._built:
            self._publisher.forward()
        self._shared.acknowledge(entries, kept_count(ledger.db))

    def _apply_one(self, entry: Entry) -> None:
        if entry.given_up is not None:
            logger.warning("Gave up %s: its workers died each time", entry.given_up)
            self._ledger.frontier.give_up(entry.given_up)
            return
        try:
            if entry.is_proposal:
                self._ledger.add(decode_proposal(entry.payload))
                return
            report = decode_report(entry.payload)
        except CrawlError as error:  # its URL stays queued in the folder, for the last check
            logger.warning("%s", error)
            return
        lane, mirror = report.lease.lane, self._publisher.mirror
        if report.outcome.is_page and not mirror.has_room(lane, self.plan):
            return  # it stays queued, for a later run
        self._meter.pages += report.record is not None
        if row := self._ledger.mirror(*report):
            self._arrivals.append(row)
        # Even with --attachments off, since the worker may not have heard of that yet.
        self._ledger.add(links_to_media(report.outcome, report.record))

    def _take_seeds(self) -> bool:
        self._seeds_at = time.monotonic() + _SEEDS_EVERY
        if pushed := self._start_urls.peek():
            with self._ledger.transaction():
                self._ledger.add_seeds(seeds_in(pushed))
            self._publisher.forward()
            self._start_urls.remove(pushed)
        return bool(pushed)

    def _agree_on_state(self, found: RunState) -> None:
        """An order can come through the inbox, or straight through Redis."""
        publisher, steward = self._publisher, self._steward
        if found is not publisher.state:
            publisher.state = found
            with self._ledger.transaction():
                steward.order(
                    {RunState.PAUSED: "pause", RunState.RUNNING: "resume"}.get(found, "stop")
                )
        if not steward.cut_short:
            publisher.set_state(RunState.PAUSED if steward.paused else RunState.RUNNING)

    def _note_nodes(self, outlook: ClusterOutlook) -> None:
        self._nodes_at = time.monotonic() + _NODES_EVERY
        rows = load_table(self._meter, self._shared.nodes())
        with self._ledger.transaction(durable=False):
            write_meta(self._ledger.db, "load", {"backlog": outlook.backlog, "nodes": rows})
        for line in self._publisher.board.take_warnings():
            logger.warning("%s", line)

    def _see_if_done(self, outlook: ClusterOutlook) -> None:
        in_hand = replace(outlook, leased=outlook.leased + outlook.backlog)
        reason = self._steward.exhausted(in_hand, kept_count(self._ledger.db))
        if reason is None or self._take_seeds():
            return
        ours = self._ledger.frontier.outlook()
        agree = ours.queued <= outlook.queued and ours.pages == outlook.pages
        if not agree and ours.pages != self._checked_at_pages:
            logger.warning("Redis and the folder disagree; rebuilding the crawl from the folder")
            self._checked_at_pages, self._built = ours.pages, False
            return
        self._publisher.set_state(RunState.FINISHED, reason)
        self._exhausted = reason

    def _wind_down(self) -> None:
        """An order to stop is for the whole cluster. After an interrupt, other machines go on."""
        self._wound_down = True
        stop = self._steward.cut_short
        with self._outage.tolerated(), suppress(CrawlGoneError):
            if stop:
                self._publisher.set_state(RunState.STOPPED, stop)
        self._crew.dismiss()
        with self._outage.tolerated(), suppress(CrawlGoneError):
            if stop:
                self._settle(_SETTLING_TIME)
                self._drained = self._publisher.state is RunState.STOPPED
            elif self._built:
                self._apply(self._shared.read(count=256))
            self._note_nodes(self._shared.outlook())

    def last_rows(self) -> list[Row]:
        return self._steward.last_rows()

    def end(self, reason: str) -> str:
        self._crew.dismiss()
        if self._exhausted or self._drained:
            with suppress(RedisError):
                drop_queue(self.client, self._publisher.name)
        try:
            summary = self._steward.sign_off(reason)
        finally:
            self._ledger.close()
        if self._publisher.state in OVER:  # not so if Redis was away at a stop
            return summary
        stop = f"focuscrawl stop --redis URL --name {self._publisher.name}"
        return f"{summary}\nOther workers go on, up to --backlog. To end them: {stop}"
