"""The backend of a worker. It owns nothing: whatever it has not handed in is simply done again."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any

from redis import Redis, RedisError

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.overrides import Overrides
from focuscrawl.core.frontier import (
    Candidate,
    Lease,
    Release,
    Released,
    Sent,
    State,
    SubresourceLease,
)
from focuscrawl.core.page import Page
from focuscrawl.fetch.politeness import BENCHED_FOR
from focuscrawl.frontier.redis.bell import LONGEST_SLEEP
from focuscrawl.frontier.redis.frontier import RedisFrontier, Step
from focuscrawl.frontier.redis.keys import list_crawls
from focuscrawl.frontier.redis.messages import (
    OVER,
    ClusterStats,
    CompletedStep,
    CrawlGoneError,
    ProposedStep,
    RunState,
)
from focuscrawl.frontier.redis.wire import version_of
from focuscrawl.node.backend import Added, Completed, Job, SubresourceWanted, Sync
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.backpressure import LearnerLag
from focuscrawl.node.cluster.codec import Report, decode_config, encode_proposal, encode_report
from focuscrawl.node.cluster.load import LoadMeter, node_name
from focuscrawl.node.cluster.shared_state import SharedState, WarningBuffer
from focuscrawl.query.undone import UNFINISHED
from focuscrawl.relevance.pages.classifier import Classifier
from focuscrawl.storage.pages import Row, new_row
from focuscrawl.writer.placed import PlacedLinks, Triage, ranked_page
from focuscrawl.writer.preparing import prepare

logger = logging.getLogger(__name__)

# A worker with nothing to wait for but new work sleeps until the bell rings. Otherwise it polls.
_LAG_POLL = 0.005
_BUSY_POLL = 0.02
_IDLE_POLL = 0.1
_MODELS_EVERY = 0.1
_REPORT_EVERY = 1.0
_REBUILD_PATIENCE = 5.0


class WorkerBackend:
    """Leases from the shared frontier, and sends each result to the control node through Redis."""

    downloads = True
    round = 0
    config: CrawlConfig

    def __init__(self, client: Redis, name: str, own: Overrides) -> None:
        """`own` are the options in which this worker differs from the cluster."""
        self.client = client
        self._name = name
        self._own = own
        self._node = node_name()
        self._routes: set[str] = set()  # by which it has sent requests: itself, or its proxies
        self._benched_until = 0.0
        self._frontier = RedisFrontier(client, name, holder=self._node)
        self._shared_state = SharedState(client, name)
        self._outage = connection.Outage(client)
        self._warnings = WarningBuffer(self._node)
        self._meter = LoadMeter(with_children=True)
        self._models: dict[str, Classifier] = {}
        self._version: str | None = None
        self._stats: ClusterStats | None = None
        self._in_hand: dict[int, Lease] = {}
        self._releases: dict[int, Release] = {}
        self._steps: list[Step] = []  # not yet accepted; sent again after an outage
        self._rows: dict[int, Row | None] = {}
        self._placed = PlacedLinks()
        self._placing: dict[int, tuple[Sequence[Candidate], Page]] = {}  # once they are accepted
        self._lag = LearnerLag()
        self._wanted: list[SubresourceWanted] = []
        self._subresources: dict[int, SubresourceLease] = {}
        self._jobs = 0
        self._state = RunState.RUNNING
        self._complain_at = math.inf
        self._safe_until = self._models_at = self._report_at = 0.0

    @property
    def sees_no_work(self) -> bool:
        """Whether the last sync found the cluster with nothing in hand, queued or to apply."""
        return self._stats is not None and self._stats.finished

    def join(self) -> bool:
        """Fetch the crawl's options. Return False if they are not to be had yet."""
        with self._outage.tolerated(), suppress(CrawlGoneError):
            self._fetch_config()
        return self._version is not None

    def _fetch_config(self) -> None:
        self._frontier.join()
        blob = self._frontier.config()
        config = decode_config(blob)
        self.config = replace(
            config, options=replace(config.options, **self._own), models=self._models
        )
        self._frontier.lease_time = self.config.options.lease
        self._version, self._placed = version_of(blob), PlacedLinks()

    def explained(self) -> AbstractContextManager[None]:
        return connection.explained()

    def begin(self) -> None:
        logging.root.addHandler(self._warnings)

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        self._jobs += len(jobs)
        for job in jobs:
            self._note(job)
        self._frontier.was_cut_off = self._outage.since is not None
        try:
            with self._outage.tolerated():
                return self._exchange(leasing)
        except CrawlGoneError:
            self._wait_for_rebuild()
        # Work that has nowhere to go is given up. Its leases run out, or are void already.
        if self._version is None or not leasing:
            void, self._in_hand = list(self._in_hand), {}
            return self._settled({}, [], void, connection.RETRY_EVERY)
        return self._empty_sync(connection.RETRY_EVERY)

    def _wait_for_rebuild(self) -> None:
        now = time.monotonic()
        if self._version is not None:
            self._version, self._complain_at = None, now + _REBUILD_PATIENCE
        if now >= self._complain_at:
            self._complain_at = math.inf
            logger.warning("Waiting for the control node to fill Redis with %s again", self._name)
        with self._outage.tolerated():  # it may be stopped while it is half built
            if list_crawls(self.client).get(self._name) is RunState.STOPPED:
                self._state = RunState.STOPPED

    def _note(self, job: Job) -> None:
        match job:
            case Sent():
                self._steps.append(job)
            case Released(lease, release):
                self._releases[lease.token] = release
                self._meter.errors += release.problem is not None
                self._steps.append(job)
            case Added(candidates):
                self._steps.append(ProposedStep(encode_proposal(candidates)))
                self._steps += self._for_redis(self.config.scoped(candidates))
            case SubresourceWanted():
                self._wanted.append(job)
            case Completed():
                self._steps.append(self._completion(job))

    def _completion(self, job: Completed) -> CompletedStep:
        lease, outcome, record = job
        outcome = replace(outcome, worker=self._node)
        if lease.token in self._releases and self._releases[lease.token].failures is not None:
            self._routes.add(outcome.route)
        release = self._releases.pop(lease.token, None)
        self._in_hand.pop(lease.token, None)
        kept = record is not None and record.kept
        if record is not None:
            self._rows[lease.token] = new_row(record, cursor=None) if kept else None
            record = prepare(record, self.config.options.archive)
        page = ranked_page(record, self.config.options)
        news, known = self._placed.split(outcome.links, page) if page else (outcome.links, ())
        links = self.config.scoped(news)
        refusals = {at: link.reason for at, link in enumerate(links) if link is not news[at]}
        triage = Triage(self.config.scope_digest, refusals, len(known))
        is_untried = outcome.state is State.QUEUED and not outcome.request
        is_news = not is_untried or (release and release.problem)
        report = Report(lease, replace(outcome, links=news + known), release, record, triage)
        payload = encode_report(report) if is_news else None
        if self.config.options.attachments and (left := {it.url for it in report.media_links()}):
            links = tuple(it for it in links if it.url not in left)  # or they would pass for pages
        if page:
            self._placing[lease.token] = (links, page)
        return CompletedStep(lease, replace(outcome, links=self._for_redis(links)), payload, kept)

    def _for_redis(self, links: Sequence[Candidate]) -> tuple[Candidate, ...]:
        return tuple(links)

    def _keep_in_touch(self, now: float) -> dict[str, Any] | None:
        """Fetch the models and post the warnings. Return this node's load, if that is due."""
        if now >= self._models_at and self.config.topics:
            self._models.update(self._shared_state.new_models())
            self._models_at = now + _MODELS_EVERY
        self._warnings.post(self._shared_state)
        if now < self._report_at:
            return None
        self._report_at = now + _REPORT_EVERY
        return self._load()

    def _load(self) -> dict[str, Any]:
        lanes = sorted({lease.lane for lease in self._in_hand.values() if lease.lane})
        return {**self._meter.read(), "topics": lanes}

    def _lagging(self, now: float) -> int:
        heeds_lag = self.config.waits_for_better and self.config.options.order == "learned"
        return self._lag.pages(len(self._rows), now) if heeds_lag else 0

    def _free(self, lag: int) -> int:
        return max(self.config.options.concurrency - len(self._in_hand) - lag, 0)

    def _exchange(self, leasing: bool) -> Sync:
        now = time.monotonic()
        if self._version is None or (self._stats and self._stats.version != self._version):
            self._fetch_config()
        while self._wanted:
            ticket, url = self._wanted[0]
            self._subresources[ticket] = self._frontier.lease_subresource(url)
            del self._wanted[0]
        report, lag = self._keep_in_touch(now), self._lagging(now)
        room = self._free(lag) if leasing else 0
        if self._routes and self._routes <= self.config.benched:
            room = min(room, int(now >= self._benched_until))
        listens = self._frontier.bell.is_heard
        accepted, leases, void, stats = self._frontier.exchange(self._steps, room, report)
        self._stats, self._safe_until = stats, now + self._frontier.lease_time
        self._state = stats.state
        if leases:
            self._benched_until = now + BENCHED_FOR
        if leases and stats.version != self._version:  # they may be for a new seed's host
            with suppress(RedisError, CrawlGoneError):
                self._fetch_config()
        self._lag.update(len(self._rows), stats.backlog, now)
        for token in void:
            self._in_hand.pop(token, None)
        self._in_hand.update((lease.token, lease) for lease in leases)
        is_hungry, is_running = len(leases) < room, stats.state is RunState.RUNNING
        is_held_back = not is_running or stats.backlog > self.config.options.backlog
        sleeps = is_hungry and (is_held_back or not stats.ready)
        next_in = _BUSY_POLL if stats.leased and is_hungry and is_running else _IDLE_POLL
        next_in = _LAG_POLL if lag else LONGEST_SLEEP if sleeps and listens else next_in
        wakes_in = stats.wakes_in if is_hungry and not is_held_back else None
        next_in = min(next_in, self._frontier.lease_time / 4, wakes_in or math.inf)
        sync = self._settled(accepted, leases, void, next_in)
        return replace(sync, alarm=self._frontier.bell.on_ring) if sleeps else sync

    def _settled(
        self, accepted: dict[int, bool], leases: list[Lease], void: list[int], next_in: float
    ) -> Sync:
        rows = {token: row if accepted.get(token) else None for token, row in self._rows.items()}
        self._meter.pages += sum(accepted.get(token, False) for token in rows)
        for token in filter(accepted.get, self._placing):
            self._placed.note(*self._placing[token])
        jobs, self._jobs, self._steps, self._rows, self._placing = self._jobs, 0, [], {}, {}
        return replace(self._empty_sync(next_in), jobs=jobs, rows=rows, leases=leases, void=void)

    def _empty_sync(self, next_in: float) -> Sync:
        stats, subresources, self._subresources = self._stats, self._subresources, {}
        return Sync(
            config=self.config,
            fetched=stats.pages if stats else 0,
            kept=stats.kept if stats else 0,
            queued=stats.queued if stats else 0,
            next_in=next_in,
            duplicates=self._frontier.duplicates,
            paused=self._state is RunState.PAUSED,
            cut_short=str(self._state) if self._state in OVER else None,
            subresources=subresources,
            safe_until=self._safe_until,
        )

    def last_rows(self) -> Sequence[Row]:
        return ()

    def end(self, reason: str) -> str:
        logging.root.removeHandler(self._warnings)
        with suppress(RedisError, CrawlGoneError):
            self._warnings.post(self._shared_state)
            self._frontier.leave()
        if reason == "finished" and self._stats and self._stats.reason == UNFINISHED:
            reason = UNFINISHED
        is_over = reason in ("finished", UNFINISHED, "stopped")
        why = f"the crawl is {reason}" if is_over else "the others go on"
        return f"Left {self._name} after {self._meter.pages:,} pages: {why}."
