"""The one writer of a crawl folder. Everything that changes the folder goes through here."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from sqlite3 import DatabaseError, OperationalError

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.config.overrides import (
    Overrides,
    check,
    from_json,
    merge,
    seeds_of,
    split_run,
    to_json,
)
from focuscrawl.core.frontier import Candidate, Lease, Limits, Outcome, Release, State
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.probes import is_probe
from focuscrawl.core.topic import YES, Topic
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.identity import without_repeat
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.bloom import WAY_OUT, FinishedUrls
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.frontier.sqlite.queries import last_url_id, pages_by_lane
from focuscrawl.storage.changes import mark_recrawl
from focuscrawl.storage.database import read_meta, transaction, write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.forgetting import forget_rules
from focuscrawl.storage.labels import save_seeds, seed_hosts
from focuscrawl.storage.pages import Row, StoredPage, find_page
from focuscrawl.storage.peers import Peers
from focuscrawl.storage.revisits import RevisitState, find_visit, forget_visit
from focuscrawl.storage.saving import choose_originals
from focuscrawl.storage.shards import take_place
from focuscrawl.storage.trail import finished_keys
from focuscrawl.storage.view import CrawlView
from focuscrawl.storage.warc import Archive
from focuscrawl.writer import queueing
from focuscrawl.writer.commit import Commit
from focuscrawl.writer.feed_buffer import FeedBuffer
from focuscrawl.writer.harvest import HarvestMonitor
from focuscrawl.writer.learning.collection import Collection
from focuscrawl.writer.outages.watch import OutageWatch
from focuscrawl.writer.pages import PageWriter
from focuscrawl.writer.placed import PlacedLinks, Triage, ranked_page
from focuscrawl.writer.recrawl.feeder import RecrawlFeeder
from focuscrawl.writer.recrawl.schedule import RevisitScheduler
from focuscrawl.writer.shards.folding import Folding
from focuscrawl.writer.shards.outbox import Outbox
from focuscrawl.writer.shards.quota import KEPT, PAGES, Quota
from focuscrawl.writer.steps import ordered_steps
from focuscrawl.writer.traps.suppressions import Suppressions

logger = logging.getLogger(__name__)

NO_SEED = "no usable seed: give --seeds URL, or seeds in a topic file"

_FOLD_EVERY = 100_000  # finished URLs, before they move into the Bloom filter
_NO_FAULT_OF_A_PAGE = (CrawlError, OSError, OperationalError, KeyboardInterrupt)
_NO_SUPPRESSIONS: frozenset[str] = frozenset()


class Writer:
    """Commits fetches, labels and edits to a crawl folder, whose lock it holds.

    It is opened by one thread and then used by another, never by two at once.
    """

    config: CrawlConfig
    collection: Collection
    folding: Folding | None = None  # in a crawl of several shards
    quota: Quota | None = None  # in a run of several shards

    def __init__(
        self,
        folder: Folder,
        overrides: Overrides,
        defaults: Overrides,
        frontier_type: type[SqliteFrontier] = SqliteFrontier,
        needs_seed: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """Open or make the folder. Saved options yield to `overrides`, and outrank `defaults`."""
        self.folder = folder
        self._defaults = defaults
        self._this_run, self._recrawl_pages, overrides = split_run(overrides)
        self._unsaved = {"strict": overrides["strict"]} if "strict" in overrides else {}
        self._finished_since_fold = 0
        self._has_failed = self._has_crashed = False
        self._is_spent = False  # only attachments are left to fetch
        self._run: dict[str, object] = {}
        if not folder.has_crawl:  # bad input leaves no empty folder behind
            if self._this_run:
                raise CrawlError(f"{folder}: not a crawl folder, so there is nothing to recrawl")
            check(Options(**{**defaults, **overrides}))
            if needs_seed and not seeds_of(overrides):
                raise CrawlError(NO_SEED)
        folder.lock()
        with folder.explained(), ExitStack() as on_failure:
            on_failure.callback(folder.unlock)
            self.db = on_failure.enter_context(closing(folder.writing()))
            self.place = take_place(folder, self.db, overrides.get("shards"))
            overrides = {name: value for name, value in overrides.items() if name != "shards"}
            self._unsaved["shards"] = self.place.shards
            self.outbox = Outbox(self.db, self.place) if self.place.shards > 1 else None
            if self.outbox:
                self.db.peers = Peers(self.db, self.place)
                self.folding = Folding(self.db, self.db.peers, self._on_kept_late)
            self.archive = Archive(folder.archive, self.db, crashed=folder.was_killed)
            self._saved = from_json(read_meta(self.db, "options", {}))
            options = Options(**{**defaults, **merge(self._saved, overrides)})
            self.bloom = self._open_bloom(options, may_remake=overrides.get("dedup") == "exact")
            self.frontier = frontier_type(self.db, Limits(), self.bloom or ())
            self.frontier.elsewhere = self.outbox
            self._make_steps(clock)
            with self.transaction():
                self.frontier.recover(crashed=folder.was_killed)
                self.edit(overrides)
                if self.folding:
                    self.folding.recover()
                self.recrawl.begin(self.config)
                if needs_seed and not self.config.seed_hosts:
                    raise CrawlError(NO_SEED)
            folder.mark_stopped()  # the lost leases are counted, and must not be again
            on_failure.pop_all()

    @property
    def view(self) -> CrawlView:
        return CrawlView.of(self.folder, self.db)

    def _open_bloom(self, options: Options, may_remake: bool) -> FinishedUrls | None:
        path = self.folder.bloom
        if read_meta(self.db, "bloom") and not path.exists():
            if not may_remake:
                raise CrawlError(f"{path}: is missing, and with it the finished URLs; {WAY_OUT}")
            logger.warning("Making %s again, from the stored pages and redirects", path)
            FinishedUrls.remake(path, finished_keys(self.db), options.bloom_error)
        if options.dedup == "bloom" or path.exists():
            return FinishedUrls(path, options.bloom_capacity, options.bloom_error)
        return None

    def _make_steps(self, clock: Callable[[], float]) -> None:
        db, frontier = self.db, self.frontier
        self.recrawl = RecrawlFeeder(db, frontier, clock)
        self.feed_buffer = FeedBuffer(db)
        self.harvest = HarvestMonitor()
        self.outages = OutageWatch(db, frontier, clock)
        self.pages = PageWriter(db, frontier)
        self.revisits = RevisitScheduler(db, clock, self.recrawl.defer)
        self._suppressions = Suppressions(db, frontier)
        shared = (self._suppressions, self.pages, self.revisits, self.feed_buffer, self.harvest)
        self._steps = ordered_steps(db, frontier, self.archive, *shared, self._retry, self.outbox)

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """Commit the database and the archive as one, after learning from the new pages.

        After a failure the caches are ahead of the database, so the run has to end.
        """
        with self._one_transaction(durable):
            yield
        while self.folding and not self._has_failed and self.folding.enter():
            with self._one_transaction(durable=False):
                pass

    @contextmanager
    def _one_transaction(self, durable: bool) -> Iterator[None]:
        try:
            with transaction(self.db, durable):
                if self.folding:
                    self.folding.apply()
                yield
                if not self._has_failed:
                    self.collection.rank()
                    if self.collection.outdated:  # by an example that another shard has fetched
                        self.edit({})
                    for step in self._steps:
                        step.before_commit()
                if self._this_run and self._run:  # `status` shows a recrawl's tally as it grows
                    self.note_run()
                if self.outbox:
                    self.outbox.flush()
                self.archive.sync()
        except BaseException as error:
            self._has_failed = True
            self._has_crashed |= not isinstance(error, _NO_FAULT_OF_A_PAGE)
            with suppress(DatabaseError, OSError):
                self.archive.cut_back()
            raise

    def complete(self, lease: Lease, outcome: Outcome, fetched: FetchedPage | None) -> Row | None:
        """Close a lease, add its links, and run the steps. Return the page's row if it is kept."""
        options = self.config.options
        last_url = last_url_id(self.db) if options.recrawl else 0
        page = ranked_page(fetched, options)
        news, known = self._placed.split(outcome.links, page) if page else (outcome.links, ())
        news = self.config.scoped(news)
        if not self.frontier.complete(lease, replace(outcome, links=news)):
            return None
        if page:
            self._placed.note(news, page)
        return self._commit(lease, replace(outcome, links=news + known), fetched, last_url)

    def apply_report(
        self,
        lease: Lease,
        outcome: Outcome,
        release: Release | None,
        fetched: FetchedPage | None,
        triage: Triage | None = None,
    ) -> Row | None:
        """The same, for a lease that a cluster's worker has closed."""
        self.collection.rank_parents_of(lease.url)
        config, links = self.config, outcome.links
        if triage is None or triage.scope != config.scope_digest:
            links = config.scoped(links)
        elif triage.refusals:
            links = triage.scoped(links)
        last_url = last_url_id(self.db) if config.options.recrawl else 0
        news, page = links, ranked_page(fetched, config.options)
        if page and triage and triage.placed:  # the folder follows Redis, unless it lacks the link
            news = links[: -triage.placed] + self._placed.split(links[-triage.placed :], page)[0]
        if not self.frontier.record(lease, replace(outcome, links=news), release):
            return None
        if page:
            self._placed.note(news, page)
        return self._commit(lease, replace(outcome, links=links), fetched, last_url)

    def _commit(
        self, lease: Lease, outcome: Outcome, fetched: FetchedPage | None, last_url: int
    ) -> Row | None:
        leased = lease
        if lease.url != (url := without_repeat(lease.url)):
            lease = replace(lease, url=url)
        if self.config.why_forgotten(url) and not (lease.is_robots or is_probe(leased.url)):
            forget_visit(self.db, url)  # it was on its way, or a recrawl has asked for it
            return None
        commit = self._new_commit(lease, outcome)
        if self.config.options.recrawl:
            commit.has_news = self.recrawl.schedule_new_links(
                commit, fetched, last_url, self.outbox
            )
        if not (lease.is_robots or lease.is_subresource or is_probe(leased.url)):  # not stored
            self._finished_since_fold += outcome.state is State.DONE
            self._run_steps(commit, fetched)
        self.outages.note(leased, outcome, fetched)
        if self.collection.outdated:
            self.edit({})
        self._update_config()
        return commit.row

    def _new_commit(self, lease: Lease, outcome: Outcome) -> Commit:
        visit = find_visit(self.db, lease.url) or RevisitState(lease.url)
        return Commit(self.config, lease, outcome, visit, find_page(self.db, url_key(lease.url)))

    def _run_steps(self, commit: Commit, fetched: FetchedPage | None) -> None:
        for step in self._steps:
            if fetched is None:
                step.on_no_page(commit)
            elif (fetched := step.on_page(commit, fetched)) is None:
                break

    def _retry(self, first: Commit, fetched: FetchedPage) -> None:
        commit = self._new_commit(first.lease, first.outcome)
        commit.has_news = first.has_news
        self._run_steps(commit, fetched)
        if commit.row:
            self.feed_buffer.defer(commit.row["url"])

    def _on_kept_late(self, page: StoredPage) -> None:
        for step in self._steps:
            step.on_kept_late(self.config, page)

    def add(self, candidates: Iterable[Candidate]) -> None:
        self.frontier.add(self.config.scoped(candidates))

    def add_start_requests(self, requests: Sequence[Candidate]) -> None:
        self.note_seeds([without_repeat(it.url) for it in requests], have_requests=True)
        self.add(requests)

    def add_seeds(self, seeds: Sequence[str]) -> None:
        self.note_seeds(seeds)
        queueing.queue_seeds(self.db, self.frontier, self.config, seeds)

    def remove_seed(self, url: str) -> None:
        """Its pages stay. With `--scope seeds`, a host that has no seed left is out of scope."""
        topics: tuple[Topic, ...] = self._saved.get("topic", ())
        queueing.withdraw_seed(self.db, self.frontier, topics, url)
        if topics:  # or the next edit of a topic would bring it back
            rest = (replace(it, seeds=tuple(s for s in it.seeds if s != url)) for it in topics)
            self._saved["topic"] = tuple(rest)
        self.edit({})

    def note_seeds(self, seeds: Sequence[str], have_requests: bool = False) -> None:
        if self.outbox:
            self.outbox.announce(seeds, have_requests)
        if new_hosts := save_seeds(self.db, seeds) - self.config.seed_hosts:
            self.config = replace(self.config, seed_hosts=self.config.seed_hosts | new_hosts)
        queueing.review_queue(self.db, self.frontier, self.config)
        self.outages.on_config(self.config)

    def label(self, topic: str, answers: Mapping[str, bool | None]) -> None:
        urls = self.collection.label(topic, answers)
        self.frontier.add(url for url in urls if url.reason == YES)  # it outranks the scope
        self.frontier.revise(self.config.scoped(url for url in urls if url.reason != YES))

    def edit(self, overrides: Overrides) -> None:
        """Put options and seeds into force, also for the URLs and pages that are already known."""
        saved = merge(self._saved, overrides)
        unsaved = {**self._unsaved, "model": overrides.get("model")}
        options = Options(**{**self._defaults, **saved, **unsaved})
        self.most_kept, options = options.max_kept, replace(options, **self._this_run)
        check(options)
        if hasattr(self, "collection"):
            self.collection.save()
        self._placed = PlacedLinks()
        self.collection = self.pages.collection = collection = Collection(
            self.db,
            self.archive,
            self.frontier,
            options,
            self.most_kept,
            self._on_kept_late,
            self.outbox,
        )
        if self._saved.get("topic") and "keywords" in overrides and "topic" not in overrides:
            names = ", ".join(topic.name for topic in self._saved["topic"])
            logger.warning("--keywords takes the place of the saved topics (%s)", names)
        preferred, self._saved = self._saved.get("prefer"), saved
        write_meta(self.db, "options", to_json(saved))
        if preferred != saved.get("prefer"):
            choose_originals(self.db)
        self.harvest.exhausted.clear()
        known = (collection.topics, seed_hosts(self.db), collection.judging.classifiers)
        self.config = CrawlConfig(
            options, *known, forgotten=forget_rules(self.db), recrawl_pages=self._recrawl_pages
        )
        self._update_config(force=True)
        self.add_seeds(seeds_of(overrides))
        if "site" in overrides:
            queueing.retry_walled(self.db, self.frontier, self.config)
        for step in self._steps:
            step.on_config(self.config)

    def set_quota(self, quota: Quota) -> None:
        self.quota = self.recrawl.quota = quota
        self.harvest.exhausted.clear()
        self._update_config(force=True)

    def _update_config(self, force: bool = False) -> None:
        """Tell the workers and the frontier of closed topics, spent budgets and suppressions."""
        config, options, exhausted = self.config, self.config.options, self.harvest.exhausted
        budgets = {t.name: t.max_pages for t in config.topics if t.max_pages is not None}
        spent, quota = pages_by_lane(self.db), self.quota
        closed = frozenset(exhausted).union(n for n in budgets if spent.get(n, 0) >= budgets[n])
        if quota is not None:
            exhausted |= quota.exhausted
            closed |= quota.exhausted | (quota.spent & budgets.keys())
        suppressions = self._suppressions.names if options.traps == "avoid" else _NO_SUPPRESSIONS
        recrawled = spent.pop(RECRAWL, 0)
        is_spent = bool(options.attachments) and options.max_pages is not None
        if quota is None:
            is_spent = is_spent and sum(spent.values()) >= (options.max_pages or 0)
        else:
            is_spent = is_spent and PAGES in quota.spent
        benched = self.outages.routes.benched
        is_same = (closed, benched, is_spent) == (config.closed, config.benched, self._is_spent)
        if is_same and suppressions is config.suppressions and not force:
            return
        for name in closed - config.closed:
            why = "its harvest is too low" if name in exhausted else "its budget is spent"
            logger.info("The topic %s fetches no more: %s", name, why)
        self.config = replace(config, closed=closed, suppressions=suppressions, benched=benched)
        self.collection.open_lanes -= closed
        self._is_spent = is_spent
        self.frontier.limits = queueing.limits_of(self.config, recrawled, is_spent)
        if quota is not None:
            self.frontier.limits = quota.applied(self.frontier.limits, recrawled)
            self.collection.limit_kept(quota.of(KEPT, self.most_kept))

    def finish_judging(self, seconds: float = math.inf) -> None:
        """Bring every stored verdict up to date, in transactions of its own."""
        deadline = time.monotonic() + seconds
        while not self._has_failed and time.monotonic() < deadline:
            with self.transaction(durable=False):
                if not self.collection.is_judging and not self.collection.begin_last_pass():
                    return
                self.collection.judge_some()

    def note_run(self, **facts: object) -> None:
        """Record facts of this run, such as its `state`, for `status`."""
        found = self.revisits.tally if self._this_run else None
        self._run |= {**facts, "exhausted": sorted(self.harvest.exhausted), "found": found}
        write_meta(self.db, "run", self._run)

    def fold(self, force: bool = False) -> None:
        """Between transactions, move finished URLs into the Bloom filter if that is due."""
        if self.bloom and (force or self._finished_since_fold >= _FOLD_EVERY):
            self._finished_since_fold = 0
            with self.transaction():
                if self.config.options.dedup == "bloom":
                    self.bloom.fold(self.db)
                if self.folder.bloom.exists():
                    write_meta(self.db, "bloom", str(self.bloom))

    def begin(self, cluster: str | None = None) -> None:
        self.folder.mark_running()
        with self.transaction():
            self.note_run(started=time.time(), cluster=cluster, state="running")
            if self._this_run:
                self.note_run(watch=self.config.options.watch)
                mark_recrawl(self.db)
            self.collection.judging.fit_missing()
            self.outages.begin()

    def end(self, reason: str) -> None:
        with self.transaction():
            self.note_run(stopped=time.time(), state=reason, **self.outages.facts())
            if reason != "error":  # or the models may have learnt from what was rolled back
                self.collection.save()
                self.outages.end()

    def close(self) -> None:
        self.archive.close()
        self.db.close()
        if not self._has_crashed:  # or else the leases count as lost, so that such a page ends
            self.folder.mark_stopped()
        self.folder.unlock()


@contextmanager
def offline_writer(folder: Folder, overrides: Overrides | None = None) -> Iterator[Writer]:
    """Open a folder for a job that fetches nothing."""
    writer = Writer(folder, overrides or {}, {}, needs_seed=False)
    with closing(writer), folder.explained():
        yield writer
        with writer.transaction():
            writer.collection.save()
