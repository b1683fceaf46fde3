"""The backend of a control node. It fetches nothing: it applies the workers' reports to the folder.

1. The folder is the truth. Redis is filled from it at each start, and after any loss.
2. A report leaves the stream only after its commit, and one that comes twice is applied once.
3. What a report changes in the frontier reaches Redis before the report is acknowledged, so an
   empty stream and an empty queue together mean that there is no work left.
4. The workers hear of the end only once this node's spider has closed, since it may still have
   start requests, or make more when it is idle.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from redis import Redis, RedisError

from focuscrawl.core.frontier import ALONE_AFTER, Candidate
from focuscrawl.core.urls.canonical import normalize
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.keys import drop_queue
from focuscrawl.frontier.redis.messages import (
    OVER,
    ClusterStats,
    CrawlGoneError,
    RunState,
    StreamEntry,
)
from focuscrawl.node.backend import Job, Sync
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.codec import decode_proposal, decode_report
from focuscrawl.node.cluster.load import LoadMeter, load_table
from focuscrawl.node.cluster.local_workers import LocalWorkers
from focuscrawl.node.cluster.publisher import Publisher
from focuscrawl.node.cluster.start_urls import StartUrls, seeds_in
from focuscrawl.node.controller import RunController
from focuscrawl.query.undone import UNFINISHED, work_undone
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.pages import Row, kept_count
from focuscrawl.storage.view import viewing
from focuscrawl.writer.writer import Writer

logger = logging.getLogger(__name__)

_WAIT = 0.1  # for a report, in each sync
_IDLE_WAIT, _IDLE_AFTER = 0.5, 3.0  # commands and pushed seeds are looked for between two waits
_BATCH = 128  # reports in one transaction
# Group commit: the more reports the last sync had, the longer the next waits for them to gather.
_LINGER_PER_REPORT, _LONGEST_LINGER = 0.03, 0.25
_SEEDS_EVERY = 0.1
_NODES_EVERY = 1.0
_START_TIME = 1.0  # for the spider's first start request
_SETTLING_TIME = 5.0  # for the leases that are out, before a rebuild or a stop


class ControlBackend(RunController):
    """Keeps Redis and the folder in step, and starts the workers of its own machine."""

    downloads = False
    wait, nodes_every = _WAIT, _NODES_EVERY

    def __init__(
        self,
        writer: Writer,
        client: Redis,
        start_key: str,
        environment: dict[str, str] | None,
        shard_name: str | None = None,
    ) -> None:
        """`environment` is what a local worker needs to find Redis. With None, none is started."""
        super().__init__(writer)
        self.client = client
        self._publisher = publisher = Publisher(writer, client, shard_name)
        publisher.holds_our_crawl()
        self._shared, self._frontier = publisher.shared, publisher.frontier
        self._start_urls = StartUrls(client, publisher.name, start_key)
        workers = 0 if environment is None else writer.config.options.workers
        self._local_workers = LocalWorkers(workers, publisher.name, environment or {})
        self.name = publisher.name
        # Makes requests of a pushed entry, for a spider that reads them in its own way.
        self.read_pushed: Callable[[bytes], Sequence[Candidate]] | None = None
        self.waits_for_seed = True  # a crawl that has had none does not end
        self.idle_patience = 0.0  # seconds to wait for more pushed entries, before the end
        self._busy_at = time.monotonic()
        self._ask_for_seeds_at = math.inf
        self._outage = connection.Outage(client)
        self._meter = LoadMeter(with_children=False)
        self._built = self._has_looked_at_head = False
        self._batch = _BATCH
        self._linger, self._heard_at = 0.0, time.monotonic()
        self._checked_at_pages = -1
        self._seeds_at = self._nodes_at = 0.0
        self._arrivals: list[Row] = []
        self._exhausted: str | None = None
        self._wound_down = False
        self._drained = False  # after a stop, the folder has all that Redis had

    @contextmanager
    def explained(self) -> Iterator[None]:
        with super().explained(), connection.explained():
            yield

    def begin(self, cluster: str | None = None) -> None:
        super().begin(cluster or self._publisher.name)
        connection.warn_of_risks(self.client)
        self._ask_for_seeds_at = time.monotonic() + _START_TIME

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        self._linger = 0.0
        if jobs:
            self._exhausted = None
            with self.transaction(durable=False):
                self.add_requests(jobs)
        if not self._wound_down:
            self._local_workers.supervise()
            try:
                with self._outage.tolerated():
                    if leasing or not self._exhausted:
                        self._work()
            except CrawlGoneError:
                logger.warning("Redis has lost the crawl; rebuilding it from the folder")
                self._built = False
            if self._outage.since is not None:
                self._shared.was_cut_off = True
                with self.transaction(durable=False):  # obeys the inbox during the outage
                    pass
            if self.cut_short or not leasing:
                self._wind_down()
        arrivals, self._arrivals = self._arrivals + self.late_rows(), []
        stats = self._frontier.stats()
        idle = self._wound_down or self._outage.since is not None
        return Sync(
            jobs=len(jobs),
            config=self.config,
            fetched=stats.pages,
            kept=kept_count(self._writer.db),
            queued=stats.queued,
            next_in=connection.RETRY_EVERY if idle else 0.0,
            linger=self._linger,
            paused=self.paused,
            exhausted=self._exhausted,
            cut_short=self.cut_short,
            arrivals=arrivals,
        )

    def _work(self) -> None:
        self._exhausted = None
        if not self._built and not self._rebuild():
            return
        is_idle = self.wait and time.monotonic() >= self._heard_at + _IDLE_AFTER
        wait = _IDLE_WAIT if is_idle else self.wait
        if entries := self._shared.read(_BATCH, wait=0 if self.is_judging else wait):
            self._heard_at = time.monotonic()
        self._apply(entries)
        self._linger = self._linger_after(len(entries))
        if self._shared.lost_writes:
            logger.warning("Redis has lost some writes; rebuilding the crawl from the folder")
            self._built = False
            return
        took_seeds = time.monotonic() >= self._seeds_at and self._take_seeds()
        stats = self._shared.stats()
        self._publisher.check(stats)
        self._agree_on_state(stats.state)
        if time.monotonic() >= self._nodes_at:
            self._note_nodes(stats)
        may_end = self.config.seed_hosts or not self.waits_for_seed
        if may_end and not took_seeds and not self.cut_short:
            self._see_if_done(stats)
        elif not may_end and time.monotonic() >= self._ask_for_seeds_at:
            self._ask_for_seeds_at = math.inf
            logger.warning("No seed yet; waiting for URLs on %s", self._start_urls.common_key)

    def _linger_after(self, reports: int) -> float:
        """None if workers would wait: for what is learnt, or for room in the backlog."""
        is_many = reports >= min(_BATCH, self.config.options.backlog // 4)
        if is_many or self.config.waits_for_better or self.is_judging:
            return 0.0
        return min(_LINGER_PER_REPORT * max(reports - 1, 0), _LONGEST_LINGER)

    def _rebuild(self) -> bool:
        """Return False if a stop command came first."""
        if self._publisher.holds_our_crawl():
            self._shared.set_state(RunState.PAUSED)
            self._pass_deadly_entry()
            self._settle(_SETTLING_TIME)
            if self._shared.stats().state is RunState.STOPPED:
                self.command("stop")
                return False
        self._publisher.rebuild(RunState.PAUSED if self.paused else RunState.RUNNING)
        self._built = True
        return True

    def _pass_deadly_entry(self) -> None:
        """Give up a report that has ended one run after another.

        After a run that got no further, entries are applied singly, until that one is the first.
        """
        if self._has_looked_at_head or not (head := self._shared.read(count=1)):
            return
        self._has_looked_at_head, db = True, self._writer.db
        entry_id, starts = read_meta(db, "stream_head", (None, 0))
        starts = starts + 1 if entry_id == head[0].id else 0
        self._batch = 1 if starts else _BATCH
        with self._writer.transaction():
            write_meta(db, "stream_head", (head[0].id, starts))
        if starts >= ALONE_AFTER:
            url = None
            with suppress(CrawlError):
                url = decode_report(head[0].payload).lease.url
            self._apply([head[0]._replace(given_up=url or "")])

    def _settle(self, patience: float) -> None:
        """Take in the backlog, and what the workers still hand in within `patience`."""
        deadline = time.monotonic() + patience
        while True:
            stats = self._shared.stats()
            waiting = stats.leased and time.monotonic() < deadline
            if not stats.backlog and not waiting:
                return
            self._apply(self._shared.read(self._batch, wait=_WAIT))

    def _apply(self, entries: list[StreamEntry]) -> None:
        with self.transaction(durable=bool(entries)):
            for entry in entries:
                self._apply_one(entry)
        if self._built:
            self._publisher.forward()
        self._shared.acknowledge(entries, kept_count(self._writer.db))

    def _apply_one(self, entry: StreamEntry) -> None:
        if entry.given_up is not None:
            if url := normalize(entry.given_up) and entry.given_up:
                logger.warning("Gave up %s: its workers died each time", url)
                self._frontier.give_up(url)
            else:
                logger.warning("Skipped the stream's entry %s, which cannot be applied", entry.id)
            return
        try:
            if entry.is_proposal:
                self._writer.add(decode_proposal(entry.payload))
                return
            report = decode_report(entry.payload)
        except CrawlError as error:  # its URL stays queued in the folder, for the last check
            logger.warning("%s", error)
            return
        if report.outcome.is_page and not self._frontier.has_room(report.lease.lane, self.config):
            return  # it stays queued, for a later run
        self._meter.pages += report.record is not None
        if row := self._writer.apply_report(*report):
            self._arrivals.append(row)
        # Even with --attachments off, since the worker may not have heard of that yet.
        self._writer.add(report.media_links())

    def _take_seeds(self) -> bool:
        self._seeds_at = time.monotonic() + _SEEDS_EVERY
        if pushed := self._start_urls.peek():
            with self._writer.transaction():
                if read := self.read_pushed:
                    requests = [it for _, _, entry in pushed for it in read(entry)]
                    self._writer.add_start_requests(requests)
                else:
                    self._writer.add_seeds(seeds_in(pushed))
            self._publisher.forward()
            self._start_urls.remove(pushed)
        return bool(pushed)

    def _agree_on_state(self, found: RunState) -> None:
        """A command can come through the inbox, or straight through Redis."""
        publisher = self._publisher
        if found is not publisher.state:
            publisher.state = found
            with self._writer.transaction():
                self.command(
                    {RunState.PAUSED: "pause", RunState.RUNNING: "resume"}.get(found, "stop")
                )
        if not self.cut_short:
            publisher.set_state(RunState.PAUSED if self.paused else RunState.RUNNING)

    def _note_nodes(self, stats: ClusterStats) -> None:
        self._nodes_at = time.monotonic() + self.nodes_every
        load = self._load(stats)
        with self._writer.transaction(durable=False):
            write_meta(self._writer.db, "load", load)
        for line in self._publisher.shared_state.take_warnings():
            logger.warning("%s", line)

    def _load(self, stats: ClusterStats) -> dict[str, Any]:
        return {"backlog": stats.backlog, "nodes": load_table(self._meter, self._shared.nodes())}

    def _see_if_done(self, stats: ClusterStats) -> None:
        in_hand = replace(stats, leased=stats.leased + stats.backlog)
        reason = self.exhausted(in_hand, kept_count(self._writer.db))
        if reason is None or self._take_seeds():
            self._busy_at = time.monotonic()
            return
        if reason == "finished" and time.monotonic() < self._busy_at + self.idle_patience:
            return
        ours = self._frontier.stats()
        agree = ours.queued <= stats.queued and ours.pages == stats.pages
        if not agree and ours.pages != self._checked_at_pages:
            logger.warning("Redis and the folder disagree; rebuilding the crawl from the folder")
            self._checked_at_pages, self._built = ours.pages, False
            return
        self._exhausted = reason

    def _wind_down(self) -> None:
        """A stop command is for the whole cluster. After an interrupt, other machines go on."""
        self._wound_down = True
        stop = self.cut_short
        with self._outage.tolerated(), suppress(CrawlGoneError):
            if stop:
                self._publisher.set_state(RunState.STOPPED, stop)
            elif self._exhausted:
                self._publisher.set_state(RunState.FINISHED, self._for_workers(self._exhausted))
        self._local_workers.stop()
        with self._outage.tolerated(), suppress(CrawlGoneError):
            if stop:
                self._settle(_SETTLING_TIME)
                self._drained = self._publisher.state is RunState.STOPPED
            elif self._built:
                self._apply(self._shared.read(count=256))
            self._note_nodes(self._shared.stats())

    def _for_workers(self, reason: str) -> str:
        """Return what the workers are told of why the crawl has ended."""
        with viewing(self._folder) as crawl:
            return UNFINISHED if work_undone(crawl, reason) else reason

    def end(self, reason: str) -> str:
        self._local_workers.stop()
        if self._publisher.state is RunState.FINISHED or self._drained:
            with suppress(RedisError):
                drop_queue(self.client, self._publisher.name)
        summary = super().end(reason)
        if self._publisher.state in OVER:  # not so if Redis was away at a stop
            return summary
        stop = f"focuscrawl stop --redis URL --name {self._publisher.name}"
        return f"{summary}\nOther workers go on, up to --backlog. To end them: {stop}"
