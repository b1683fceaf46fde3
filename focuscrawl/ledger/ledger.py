"""The one writer of a crawl folder. Everything that changes the folder goes through here."""

import logging
import math
import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from focuscrawl.config import given as config
from focuscrawl.config.given import Given
from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.contract import (
    FIRST_LANE,
    Candidate,
    Lease,
    Limits,
    Outcome,
    Release,
    State,
)
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger import queueing
from focuscrawl.ledger.collection import Collection
from focuscrawl.ledger.intake import Intake
from focuscrawl.ledger.placed import PlacedLinks
from focuscrawl.ledger.plan import Plan
from focuscrawl.ledger.recrawl import call_off
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.pages.urls import host_of
from focuscrawl.store import inbox
from focuscrawl.store.folder import Folder, read_meta, write_meta
from focuscrawl.store.pages import Row
from focuscrawl.store.records import PageRecord
from focuscrawl.store.saving import choose_originals
from focuscrawl.store.warc import Archive
from focuscrawl.topics.model import YES

logger = logging.getLogger(__name__)

NO_SEED = "no usable seed: give --seeds URL, or seeds in a topic file"

_FOLD_EVERY = 100_000  # finished URLs
_NO_HOLDS: frozenset[str] = frozenset()
_LEFT_RUNNING = ("running", "paused", "shutdown", "error")


class Ledger:
    """Opened by one thread and then used by another, never by two at once."""

    def __init__(
        self,
        folder: Folder,
        given: Given,
        defaults: Given,
        frontier_type: type[SqliteFrontier] = SqliteFrontier,
        needs_seed: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """Open or make the folder. `given` replaces saved options; `defaults` yields to them."""
        self.folder = folder
        self._defaults = defaults
        self._clock = clock
        self._this_run, self._recrawl_pages, given = config.split_run(given)
        if self._this_run and not folder.has_crawl:
            raise CrawlError(f"{folder}: not a crawl folder, so there is nothing to recrawl")
        self._finished_since_fold = 0
        self._has_failed = False
        self._is_spent = False  # only attachments are left to fetch
        self._run: dict[str, object] = {}
        self._harvests: dict[str, deque[bool]] = defaultdict(deque)
        self.exhausted: set[str] = set()  # the topics whose harvest has fallen too low in this run
        if not folder.has_crawl:  # bad input leaves no empty folder behind
            config.check(Options(**{**defaults, **given}))
            if needs_seed and not config.seeds_of(given):
                raise CrawlError(NO_SEED)
        folder.lock()
        try:
            self.db = folder.writing()
            with folder.explained():
                self._open(given, frontier_type, needs_seed)
        except BaseException:
            if hasattr(self, "db"):
                self.db.close()
            folder.unlock()
            raise

    def _open(self, given: Given, frontier_type: type[SqliteFrontier], needs_seed: bool) -> None:
        self.archive = Archive(self.folder.archive, self.db, crashed=self.folder.was_killed)
        self._saved = config.from_json(read_meta(self.db, "options", {}))
        options = Options(**{**self._defaults, **config.merge(self._saved, given)})
        self.bloom = None
        if read_meta(self.db, "bloom") and not self.folder.bloom.exists():
            raise CrawlError(f"{self.folder.bloom}: is missing, and with it the finished URLs")
        if options.dedup == "bloom" or self.folder.bloom.exists():
            size = (options.bloom_capacity, options.bloom_error)
            self.bloom = FinishedUrls(self.folder.bloom, *size)
        self.frontier = frontier_type(self.db, Limits(), self.bloom or ())
        self.intake = Intake(self.db, self.archive, self.frontier, self._clock)
        with self.transaction():
            self.frontier.recover(crashed=self.folder.was_killed)
            self.edit(given)
            if self._this_run:
                self.intake.recrawl.begin(self.plan)
            else:
                call_off(self.db, self.frontier, self.plan)
            if needs_seed and not self.plan.seed_hosts:
                raise CrawlError(NO_SEED)
        self.folder.mark_stopped()  # the losses are counted, and must not be again

    @property
    def plan(self) -> Plan:
        return self.intake.plan

    @property
    def collection(self) -> Collection:
        return self.intake.collection

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """Commit as one. What is not `durable` outlasts a kill, but maybe not a power cut.

        After a failure the caches are ahead of the database, so the run has to end.
        """
        self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.db.execute("BEGIN")
        try:
            yield
            if not self._has_failed:
                self.collection.rank()
            self.archive.sync()
            self.db.execute("COMMIT")
        except BaseException:
            self._has_failed = True
            with suppress(sqlite3.Error, OSError):
                if self.db.in_transaction:
                    self.db.execute("ROLLBACK")
                self.archive.cut_back()
            raise

    def edit(self, given: Given) -> None:
        """Put options and seeds into force, also for the URLs and pages that are already known."""
        saved = config.merge(self._saved, given)
        options = Options(**{**self._defaults, **saved, "model": given.get("model")})
        options = replace(options, **self._this_run)
        config.check(options)
        if hasattr(self.intake, "collection"):
            self.collection.rank()
            self.collection.learner.save()
        self._placed = PlacedLinks()
        most_kept = {**self._defaults, **saved}.get("max_kept")
        self.intake.collection = Collection(
            self.db, self.archive, self.frontier, options, most_kept, self.intake.note_kept
        )
        if self._saved.get("topic") and "keywords" in given and "topic" not in given:
            names = ", ".join(topic.name for topic in self._saved["topic"])
            logger.warning("--keywords takes the place of the saved topics (%s)", names)
        preferred, self._saved = self._saved.get("prefer"), saved
        write_meta(self.db, "options", config.to_json(saved))
        if preferred != saved.get("prefer"):
            choose_originals(self.db)
        self.exhausted.clear()

        hosts = frozenset(host for (host,) in self.db.execute("SELECT host FROM seeds"))
        models = self.collection.judging.judges
        topics, budget = self.collection.topics, self._recrawl_pages
        self.intake.plan = Plan(options, topics, hosts, models, recrawl_pages=budget)
        self._update_plan(force=True)
        self.add_seeds(config.seeds_of(given))
        self.intake.catch_up()

    def add_seeds(self, seeds: Sequence[str]) -> None:
        rows = [(url, host_of(url)) for url in seeds]
        self.db.executemany("INSERT OR IGNORE INTO seeds VALUES (?, ?)", rows)
        if new_hosts := {host for _, host in rows} - self.plan.seed_hosts:
            self.intake.plan = replace(self.plan, seed_hosts=self.plan.seed_hosts | new_hosts)
        queueing.review_queue(self.db, self.frontier, self.plan)
        candidates = self.plan.scoped(queueing.seed_candidates(self.plan, seeds))
        self.frontier.add(candidates)
        queueing.try_again(self.db, self.frontier, candidates)

    def label(self, topic: str, answers: Mapping[str, bool | None]) -> None:
        urls = self.collection.label(topic, answers)
        self.frontier.add(url for url in urls if url.reason == YES)  # it outranks the scope
        self.frontier.revise(self.plan.scoped(url for url in urls if url.reason != YES))

    def finish_judging(self, seconds: float = math.inf) -> None:
        """Bring every stored verdict up to date, in transactions of its own."""
        deadline = time.monotonic() + seconds
        while not self._has_failed and time.monotonic() < deadline:
            with self.transaction(durable=False):
                if not self.collection.is_judging and not self.collection.judging.finish():
                    return
                self.collection.judge_some()

    def add(self, candidates: Iterable[Candidate]) -> None:
        self.frontier.add(self.plan.scoped(candidates))

    def complete(self, lease: Lease, outcome: Outcome, record: PageRecord | None) -> Row | None:
        """Close a lease, with its links and its page. Return the page's row if it is kept."""
        options, last_url = self.plan.options, self.intake.last_url()
        is_ranked = options.order == "learned" and not options.recrawl
        page = record.page if is_ranked and record and record.reading else None
        news, known = self._placed.split(outcome.links, page) if page else (outcome.links, ())
        news = self.plan.scoped(news)
        if not self.frontier.complete(lease, replace(outcome, links=news)):
            return None
        if page:
            self._placed.note(news, page)
        return self._take_in(lease, replace(outcome, links=news + known), record, last_url)

    def mirror(
        self, lease: Lease, outcome: Outcome, release: Release | None, record: PageRecord | None
    ) -> Row | None:
        """The same, for a lease that a cluster's worker has closed."""
        self.collection.rank_parents_of(lease.url)
        outcome = replace(outcome, links=self.plan.scoped(outcome.links))
        last_url = self.intake.last_url()
        is_new = self.frontier.record(lease, outcome, release)
        return self._take_in(lease, outcome, record, last_url) if is_new else None

    def _take_in(
        self, lease: Lease, outcome: Outcome, record: PageRecord | None, last_url: int
    ) -> Row | None:
        self._finished_since_fold += outcome.state is State.DONE and not lease.is_robots
        record, row = self.intake.take(lease, outcome, record, last_url)
        if self.collection.outdated:
            self.edit({})
        if record is not None:
            self._note_harvest(lease.lane, record)
        self._update_plan()
        return row

    def _note_harvest(self, lane: str, record: PageRecord) -> None:
        options = self.plan.options
        for name, verdict in record.verdicts.items():
            if options.min_harvest and lane in (name, FIRST_LANE):
                recent = self._harvests[name]
                recent.append(verdict.kept)
                if len(recent) >= options.harvest_window:
                    if sum(recent) < options.min_harvest * len(recent):
                        self.exhausted.add(name)
                    recent.popleft()

    def _update_plan(self, force: bool = False) -> None:
        """Tell the workers of the topics that have closed, and of what they are to hold back."""
        plan, options = self.plan, self.plan.options
        budgets = {t.name: t.max_pages for t in plan.topics if t.max_pages is not None}
        spent = dict(self.db.execute("SELECT lane, pages FROM lanes"))
        closed = frozenset(self.exhausted).union(
            n for n in budgets if spent.get(n, 0) >= budgets[n]
        )
        holds = self.intake.holds.names if options.traps == "avoid" else _NO_HOLDS
        recrawled = spent.pop(RECRAWL, 0)
        is_spent = bool(options.attachments) and options.max_pages is not None
        is_spent = is_spent and sum(spent.values()) >= (options.max_pages or 0)
        if (
            not force
            and (closed, is_spent) == (plan.closed, self._is_spent)
            and holds is plan.holds
        ):
            return
        for name in closed - plan.closed:
            why = "its harvest is too low" if name in self.exhausted else "its budget is spent"
            logger.info("The topic %s fetches no more: %s", name, why)
        self.intake.plan = replace(plan, closed=closed, holds=holds)
        self.collection.open_lanes -= closed
        self._is_spent = is_spent
        self.frontier.limits = queueing.limits_of(self.plan, recrawled, is_spent)

    def note_state(self, state: str) -> None:
        self._run = {"started": time.time(), **self._run, "state": state}
        found = self.intake.freshness.tally if self._this_run else None
        write_meta(
            self.db, "run", self._run | {"exhausted": sorted(self.exhausted), "found": found}
        )

    def begin(self, cluster: str | None = None) -> None:
        last = read_meta(self.db, "run", {})
        if last.get("cluster") and not cluster and last["state"] in _LEFT_RUNNING:
            logger.warning(
                "Going on without Redis. If workers of the cluster are left, end them with "
                "`focuscrawl stop --redis URL --name %s`",
                last["cluster"],
            )
        self._run["cluster"] = cluster
        inbox.drop_stale(self.folder.inbox)
        self.folder.mark_running()
        with self.transaction():
            self.note_state("running")
            self.collection.judging.fit_missing()

    def tidy(self, everything: bool = False) -> None:
        """Between transactions, move finished URLs into the Bloom filter."""
        if self.bloom and (everything or self._finished_since_fold >= _FOLD_EVERY):
            self._finished_since_fold = 0
            with self.transaction():
                if self.plan.options.dedup == "bloom":
                    self.bloom.fold(self.db)
                if self.folder.bloom.exists():
                    write_meta(self.db, "bloom", str(self.bloom))

    def end(self, reason: str) -> None:
        self._run["stopped"] = time.time()
        with self.transaction():
            self.note_state(reason)
            if reason != "error":  # or the models may hold lessons that were rolled back
                self.collection.learner.save()

    def close(self) -> None:
        self.archive.close()
        self.db.close()
        self.folder.mark_stopped()
        self.folder.unlock()
