"""The desk of a worker. It owns nothing: whatever it has not handed in is simply done again."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from redis import Redis, RedisError

from focuscrawl.cluster import connection
from focuscrawl.cluster.board import Board, WarningTrap
from focuscrawl.cluster.codec import Report, decode_plan, encode_proposal, encode_report
from focuscrawl.cluster.foresight import links_to_media, may_be_archived
from focuscrawl.cluster.joining import OVER, state_of
from focuscrawl.cluster.lessons import Lessons
from focuscrawl.cluster.load import LoadMeter, node_name
from focuscrawl.config.given import Given
from focuscrawl.frontier.contract import Lease, Loan, Release, State
from focuscrawl.frontier.redis import messages as steps
from focuscrawl.frontier.redis.frontier import RedisFrontier, Step
from focuscrawl.frontier.redis.messages import ClusterOutlook, CrawlGoneError, RunState
from focuscrawl.ledger.plan import Plan
from focuscrawl.relevance.judge import Judge
from focuscrawl.runtime.desk import Added, Completed, Job, Released, Sent, Turn, Wanted
from focuscrawl.store.pages import Row, new_row

logger = logging.getLogger(__name__)

# Nothing wakes a worker, so it asks: often while work may appear at any moment.
_LESSON_POLL = 0.005
_BUSY_POLL = 0.02
_IDLE_POLL = 0.1
_MODELS_EVERY = 0.1
_REPORT_EVERY = 1.0
_REBUILD_PATIENCE = 5.0


class WorkerDesk:
    fetches = True
    plan: Plan

    def __init__(self, client: Redis, name: str, own: Given) -> None:
        """`own` are the options in which this worker differs from the cluster."""
        self.client = client
        self._name = name
        self._own = own
        self._frontier = RedisFrontier(client, name, holder=node_name())
        self._board = Board(client, name)
        self._outage = connection.Outage(client)
        self._trap = WarningTrap(node_name())
        self._meter = LoadMeter(with_children=True)
        self._models: dict[str, Judge] = {}
        self._version: str | None = None
        self._outlook: ClusterOutlook | None = None
        self._in_hand: dict[int, Lease] = {}
        self._releases: dict[int, Release] = {}
        self._steps: list[Step] = []  # not yet accepted; sent again after an outage
        self._rows: dict[int, Row | None] = {}
        self._lessons = Lessons()
        self._wanted: list[Wanted] = []
        self._loans: dict[int, Loan] = {}
        self._jobs = 0
        self._state = RunState.RUNNING
        self._complain_at = math.inf
        self._safe_until = self._models_at = self._report_at = 0.0

    def join(self) -> bool:
        """Fetch the crawl's options. Return False if they are not to be had yet."""
        with self._outage.tolerated(), suppress(CrawlGoneError):
            self._fetch_plan()
        return self._version is not None

    def _fetch_plan(self) -> None:
        self._frontier.join()
        version, blob = self._frontier.config()
        plan = decode_plan(blob)
        self.plan = replace(plan, options=replace(plan.options, **self._own), models=self._models)
        self._frontier.lease_time = self.plan.options.lease
        self._version = version

    def explained(self) -> AbstractContextManager[None]:
        return connection.explained()

    def begin(self) -> None:
        logging.root.addHandler(self._trap)

    def turn(self, jobs: Sequence[Job], leasing: bool) -> Turn:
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
        return self._turn(0, {}, [], [], connection.RETRY_EVERY)

    def _wait_for_rebuild(self) -> None:
        now = time.monotonic()
        if self._version is not None:
            self._version, self._complain_at = None, now + _REBUILD_PATIENCE
        if now >= self._complain_at:
            self._complain_at = math.inf
            logger.warning("Waiting for the control node to fill Redis with %s again", self._name)
        with self._outage.tolerated():  # it may be stopped while it is half built
            if state_of(self.client, self._name) is RunState.STOPPED:
                self._state = RunState.STOPPED

    def _note(self, job: Job) -> None:
        match job:
            case Sent(lease):
                self._steps.append(steps.Sent(lease))
            case Released(lease, release):
                self._releases[lease.token] = release
                self._meter.errors += release.problem is not None
                self._steps.append(steps.Released(lease, release))
            case Added(candidates):
                self._steps.append(steps.Proposed(encode_proposal(candidates)))
                self._steps += self.plan.scoped(candidates)
            case Wanted():
                self._wanted.append(job)
            case Completed():
                self._steps.append(self._completion(job))

    def _completion(self, job: Completed) -> steps.Completed:
        lease, outcome, record = job
        release = self._releases.pop(lease.token, None)
        self._in_hand.pop(lease.token, None)
        kept = record is not None and record.kept
        if record is not None:
            self._rows[lease.token] = new_row(record, cursor=None) if kept else None
            if not may_be_archived(record, self.plan.options.archive):
                record = replace(record, capture=None)
        is_news = outcome.state is not State.QUEUED or (release and release.problem)
        payload = encode_report(Report(lease, outcome, release, record)) if is_news else None
        links = outcome.links
        if self.plan.options.attachments and (left := set(links_to_media(outcome, record))):
            links = tuple(link for link in links if link not in left)  # for the control node
        scoped = replace(outcome, links=self.plan.scoped(links))
        return steps.Completed(lease, scoped, payload, kept)

    def _exchange(self, leasing: bool) -> Turn:
        now = time.monotonic()
        if self._version is None or (self._outlook and self._outlook.version != self._version):
            self._fetch_plan()
        if now >= self._models_at and self.plan.topics:
            self._models.update(self._board.new_models())
            self._models_at = now + _MODELS_EVERY
        self._trap.post(self._board)
        while self._wanted:
            ticket, url = self._wanted[0]
            self._loans[ticket] = self._frontier.borrow(url)
            del self._wanted[0]
        report = None
        if now >= self._report_at:
            lanes = sorted({lease.lane for lease in self._in_hand.values() if lease.lane})
            report, self._report_at = {**self._meter.read(), "topics": lanes}, now + _REPORT_EVERY

        patient = self.plan.is_choosy and self.plan.options.order == "learned"
        unlearnt = self._lessons.waiting(len(self._rows), now) if patient else 0
        room = (
            max(self.plan.options.concurrency - len(self._in_hand) - unlearnt, 0) if leasing else 0
        )
        accepted, leases, void, outlook = self._frontier.exchange(self._steps, room, report)
        self._outlook, self._safe_until = outlook, now + self._frontier.lease_time
        self._state = outlook.state
        self._lessons.note(len(self._rows), outlook.backlog, now)
        for token in void:
            self._in_hand.pop(token, None)
        self._in_hand.update((lease.token, lease) for lease in leases)
        eager = outlook.leased and len(leases) < room and outlook.state is RunState.RUNNING
        rest = min(_BUSY_POLL if eager else _IDLE_POLL, self._frontier.lease_time / 4)
        rest = min(rest, _LESSON_POLL) if unlearnt else rest
        wakes_in = outlook.wakes_in if len(leases) < room else None
        return self._settled(accepted, leases, void, min(rest, wakes_in or math.inf))

    def _settled(
        self, accepted: dict[int, bool], leases: list[Lease], void: list[int], rest: float
    ) -> Turn:
        rows = {token: row if accepted.get(token) else None for token, row in self._rows.items()}
        self._meter.pages += sum(accepted.get(token, False) for token in rows)
        jobs, self._jobs, self._steps, self._rows = self._jobs, 0, [], {}
        return self._turn(jobs, rows, leases, void, rest)

    def _turn(
        self,
        jobs: int,
        rows: dict[int, Row | None],
        leases: list[Lease],
        void: list[int],
        rest: float,
    ) -> Turn:
        outlook, loans, self._loans = self._outlook, self._loans, {}
        return Turn(
            jobs=jobs,
            rows=rows,
            leases=leases,
            plan=self.plan,
            fetched=outlook.pages if outlook else 0,
            kept=outlook.kept if outlook else 0,
            queued=outlook.queued if outlook else 0,
            rest=rest,
            paused=self._state is RunState.PAUSED,
            cut_short=str(self._state) if self._state in OVER else None,
            void=void,
            loans=loans,
            safe_until=self._safe_until,
        )

    def last_rows(self) -> Sequence[Row]:
        return ()

    def end(self, reason: str) -> str:
        logging.root.removeHandler(self._trap)
        with suppress(RedisError, CrawlGoneError):
            self._trap.post(self._board)
            self._frontier.leave()
        why = f"the crawl is {reason}" if reason in ("finished", "stopped") else "the others go on"
        return f"Left {self._name} after {self._meter.pages:,} pages: {why}."
