"""The one writer of a crawl folder. Everything that changes the folder goes through here."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

from focuscrawl.config import given as config
from focuscrawl.config.given import Given
from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.frontier.contract import FIRST_LANE, Candidate, Lease, Limits, Outcome, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.links.order import is_scored, priority_at
from focuscrawl.links.scope import Scope
from focuscrawl.pages.urls import host_of
from focuscrawl.store import inbox
from focuscrawl.store.folder import Folder, read_meta, write_meta
from focuscrawl.store.pages import ALL_TOPICS, Row, save_page
from focuscrawl.store.records import PageRecord
from focuscrawl.store.warc import Archive

logger = logging.getLogger(__name__)

NO_SEED = "no usable seed: give --seeds URL, or seeds in a topic file"

_FOLD_EVERY = 100_000  # finished URLs
_FLOOR = 0.5
_PATIENCE = 2.0


class Ledger:
    """Opened by one thread and then used by another, never by two at once."""

    def __init__(self, folder: Folder, given: Given, defaults: Given) -> None:
        """Open or make the folder. `given` replaces saved options; `defaults` yields to them."""
        self.folder = folder
        self._defaults = defaults
        self._finished_since_fold = 0
        self._run: dict[str, object] = {}
        if not folder.database.exists():  # bad input leaves no empty folder behind
            config.check(Options(**{**defaults, **given}))
            if not config.seeds_of(given):
                raise CrawlError(NO_SEED)
        folder.lock()
        try:
            self.db = folder.writing()
            with folder.explained():
                self._open(given)
        except BaseException:
            if hasattr(self, "db"):
                self.db.close()
            folder.unlock()
            raise

    def _open(self, given: Given) -> None:
        self._archive = Archive(self.folder.archive, self.db)
        self._saved = config.from_json(read_meta(self.db, "options", {}))
        options = Options(**{**self._defaults, **config.merge(self._saved, given)})
        self._bloom = None
        if read_meta(self.db, "bloom") and not self.folder.bloom.exists():
            raise CrawlError(f"{self.folder.bloom}: is missing, and with it the finished URLs")
        if options.dedup == "bloom" or self.folder.bloom.exists():
            size = (options.bloom_capacity, options.bloom_error)
            self._bloom = FinishedUrls(self.folder.bloom, *size)
        self.frontier = SqliteFrontier(self.db, Limits(), self._bloom or ())
        with self.transaction():
            self.frontier.recover(crashed=self.folder.was_killed)
            self.edit(given)
            if not self.seed_hosts:
                raise CrawlError(NO_SEED)

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """Commit as one. What is not `durable` outlasts a kill, but maybe not a power cut.

        After a failure the caches are ahead of the database, so the run has to end.
        """
        self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.db.execute("BEGIN")
        try:
            yield
            self._archive.sync()
            self.db.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error, OSError):
                if self.db.in_transaction:
                    self.db.execute("ROLLBACK")
                self._archive.cut_back()
            raise

    def edit(self, given: Given) -> None:
        """Put options and seeds into force, also for the URLs that are already known."""
        saved = config.merge(self._saved, given)
        options = Options(**{**self._defaults, **saved})
        config.check(options)
        self._saved, self.options = saved, options
        write_meta(self.db, "options", config.to_json(saved))
        self.frontier.limits = _limits(options)

        seeds = config.seeds_of(given)
        rows = ((url, host_of(url)) for url in seeds)
        self.db.executemany("INSERT OR IGNORE INTO seeds VALUES (?, ?)", rows)
        self.seed_hosts = frozenset(host for (host,) in self.db.execute("SELECT host FROM seeds"))
        self._scope = Scope(
            self.seed_hosts,
            seeds_only=options.scope == "seeds",
            allow=options.allow,
            deny=options.deny,
            max_depth=options.max_depth,
        )
        self._review()
        self.add(Candidate(url, priority_at(0, options.order), reason="a seed") for url in seeds)

    def _review(self) -> None:
        """Judge the unfinished URLs again, if a rule that placed or refused them has changed."""
        options = self.options
        seed_hosts = len(self.seed_hosts) if options.scope == "seeds" else 0
        gates = (options.allow, options.deny, options.max_depth, options.robots, options.max_size)
        rules = {"order": options.order, "gates": repr((seed_hosts, *gates))}
        earlier = read_meta(self.db, "rules", rules)
        write_meta(self.db, "rules", rules)
        if earlier == rules:
            return
        logger.info("The options have changed; reviewing the queue")
        urls = self.frontier.unfinished()
        while batch := list(islice(urls, 1000)):
            reviewed = (self._reviewed(url, earlier["order"] != options.order) for url in batch)
            self.frontier.revise(
                new for new, old in zip(reviewed, batch, strict=True) if new != old
            )

    def _reviewed(self, url: Candidate, reorder: bool) -> Candidate:
        if reorder:
            priority = priority_at(url.depth, self.options.order)
            url = url._replace(priority=priority, lane=FIRST_LANE, reason=f"depth {url.depth}")
        if url.state is not State.QUEUED:
            url = url._replace(state=State.QUEUED, reason="allowed by a change of options")
        return self._scoped(url)

    def _scoped(self, url: Candidate) -> Candidate:
        refusal = self._scope.refusal(url.url, url.depth, url.redirects)
        return url if refusal is None else url._replace(state=State.OUT_OF_SCOPE, reason=refusal)

    def add(self, candidates: Iterable[Candidate]) -> None:
        self.frontier.add(map(self._scoped, candidates))

    def complete(self, lease: Lease, outcome: Outcome, record: PageRecord | None) -> Row | None:
        """Close a lease, with its links and its page. Return the page's row if it is kept."""
        outcome = replace(outcome, links=tuple(map(self._scoped, outcome.links)))
        if not self.frontier.complete(lease, outcome):
            return None
        self._finished_since_fold += outcome.state is State.DONE
        if record is None:
            return None
        place = self._archive.append(record.capture, record.fetched_at) if record.capture else None
        row = save_page(self.db, record, place)
        return row if record.kept else None

    @property
    def kept(self) -> int:
        row = self.db.execute("SELECT pages FROM kept WHERE topic = ?", (ALL_TOPICS,)).fetchone()
        return 0 if row is None else int(row[0])

    def note_state(self, state: str) -> None:
        self._run = {"started": time.time(), **self._run, "state": state}
        write_meta(self.db, "run", self._run)

    def begin(self) -> None:
        inbox.drop_stale(self.folder.inbox)
        self.folder.mark_running()
        with self.transaction():
            self.note_state("running")

    def tidy(self, everything: bool = False) -> None:
        """Between transactions, move finished URLs into the Bloom filter."""
        if self._bloom and (everything or self._finished_since_fold >= _FOLD_EVERY):
            self._finished_since_fold = 0
            with self.transaction():
                if self.options.dedup == "bloom":
                    self._bloom.fold(self.db)
                if self.folder.bloom.exists():
                    write_meta(self.db, "bloom", str(self._bloom))

    def end(self, reason: str) -> None:
        self._run["stopped"] = time.time()
        with self.transaction():
            self.note_state(reason)

    def close(self) -> None:
        self._archive.close()
        self.db.close()
        self.folder.mark_stopped()
        self.folder.unlock()


def _limits(options: Options) -> Limits:
    # Waiting for a better host pays only when pages, not time, are what runs out.
    choosy = is_scored(options.order) and options.max_pages is not None
    return Limits(
        delay=options.delay,
        per_host=options.per_host,
        max_pages=options.max_pages,
        robots=options.robots == "obey",
        floor=_FLOOR if choosy else 0.0,
        patience=options.delay + _PATIENCE,
    )
