"""Sees every outcome of a crawl, on one machine or many, and hands it to the rules of outages."""

import sqlite3
from collections.abc import Callable

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Answer, Lease, Outcome, State
from focuscrawl.core.messages import Code
from focuscrawl.core.probes import is_probe
from focuscrawl.core.reasons import NO_REASON, Reason, has_code
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.core.urls.identity import is_plain, without_repeat
from focuscrawl.fetch.errors import NO_GATEWAY
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.frontier.sqlite.queries import waiting_targets
from focuscrawl.storage import outages as tables
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.outages import Stage, Suspect, Weight
from focuscrawl.storage.trail import has_moved, step_to
from focuscrawl.writer.outages import failures
from focuscrawl.writer.outages.absences import Absences
from focuscrawl.writer.outages.dead_hosts import note_silent
from focuscrawl.writer.outages.orders import Orders
from focuscrawl.writer.outages.routes import RouteWatch
from focuscrawl.writer.outages.rules import RuleChanges
from focuscrawl.writer.outages.suspects import Suspects

_LOOK_EVERY = 1.0  # seconds


class OutageWatch:
    """Keeps a crawl from losing URLs to an outage, and from ending during one.

    Two kinds of run only wait, and put no failure back. A recrawl has its own rule for a page that
    is missing, and a plain spider's errbacks have had the failure already.
    """

    def __init__(
        self, db: sqlite3.Connection, frontier: SqliteFrontier, clock: Callable[[], float]
    ) -> None:
        self._db = db
        self._frontier = frontier
        self._clock = clock
        self._orders = orders = Orders(db, frontier)
        self._absences = Absences(db, frontier, orders, clock)
        self._suspects = Suspects(db, orders, self._absences)
        self._rules = RuleChanges(db, orders)
        self.routes = RouteWatch(orders)
        self._puts_back = False
        self._is_idle = self._is_awaiting = self._is_exhausted = False
        self._is_reviewed = True  # no failure has come since the last review
        self._look_at = 0.0

    def on_config(self, config: CrawlConfig) -> None:
        """Paging is not broken at a page that the user has since denied or forgotten."""
        self._orders.config = config
        barred = [it for it in tables.broken_paging(self._db) if not self._orders.is_wanted(it.url)]
        tables.drop_suspects(self._db, barred)

    def begin(self) -> None:
        options, now = self._orders.config.options, self._clock()
        self._puts_back = not (options.recrawl or read_meta(self._db, "spider"))
        if self._puts_back:
            self._suspects.begin(now)
        if not options.recrawl and options.robots == "obey":
            self._rules.begin(now)

    def end(self) -> None:
        """What an outage has failed counts as queued from here on."""
        self._suspects.put_back(Stage.AWAY)
        if self._is_exhausted:
            self._is_exhausted = False
            note_silent(self._db, self._frontier.stalled_origins())

    def note(self, lease: Lease, outcome: Outcome, fetched: FetchedPage | None) -> None:
        if outcome.state in (State.QUEUED, State.WAITING) and outcome.reason != NO_REASON:
            self._absences.failed(lease.origin)
            self._is_reviewed = False
        if outcome.state is State.QUEUED:
            if self._puts_back and outcome.reason != NO_REASON:
                self.routes.failed(lease, outcome, outcome.reason)
        elif outcome.robots and not outcome.robots.moved_to:
            self._note_rules(lease.origin, outcome, outcome.robots.rules)
        elif is_probe(lease.url):
            self._note_probe(lease, outcome)
        elif not (lease.is_robots or lease.is_subresource):
            self._note_url(lease, outcome, fetched)

    def _note_rules(self, origin: str, outcome: Outcome, rules: str) -> None:
        self._rules.read(origin, rules)
        if self._puts_back and not rules:
            self.routes.found_no_rules(origin, outcome)
        elif self._puts_back and (witness := self._rules.forbid_all(origin, rules)):
            self._suspects.probe(origin, witness)

    def _note_probe(self, lease: Lease, outcome: Outcome) -> None:
        self._is_reviewed = False
        if outcome.reason.code is Code.DOWNLOADED:
            self._absences.answered(lease.origin)
            self._suspects.probe_answered(lease.origin)
        else:
            self._suspects.probe_failed(lease.origin, without_repeat(lease.url), outcome.reason)

    def _note_url(self, lease: Lease, outcome: Outcome, fetched: FetchedPage | None) -> None:
        earlier, cause = tables.find_suspect(self._db, lease.url), failures.cause_of(outcome)
        at = min(outcome.answered_at or self._clock(), self._clock())
        is_paging = earlier is not None and earlier.weight is Weight.PAGING
        if is_paging and not cause:
            cause = failures.cause_of_break(lease.url, outcome, fetched, self._orders.config.sites)
        if cause is not None:
            if self._puts_back and is_plain(lease.url):
                self._note_failure(lease, outcome, cause, at, earlier)
            return
        if self._puts_back and outcome.proxy and outcome.reason in NO_GATEWAY:
            self.routes.failed(lease, outcome, outcome.reason)  # it has tries left, but few
        if earlier and outcome.state is State.DONE:
            self._suspects.mended(earlier)
        elif earlier and outcome.state is not State.WAITING:
            tables.drop_suspects(self._db, [earlier])
        if outcome.is_page or outcome.answer is Answer.UNCHANGED:
            self._note_page(lease, outcome, fetched, at)

    def _note_page(
        self, lease: Lease, outcome: Outcome, fetched: FetchedPage | None, at: float
    ) -> None:
        db, origin = self._db, lease.origin
        if lease.redirects:  # it may be a notice that nothing marks as one
            cause = failures.redirect_to(lease.url)
            if any(tables.count_alike(db, origin, it, cause) > 1 for it in Stage):
                return
        can_probe = fetched is not None and is_plain(lease.url)
        tables.save_witness(db, origin, lease.url if can_probe else None, self._clock())
        self._absences.answered(origin)
        if self._puts_back:
            self.routes.gave_page(lease, outcome.route)
            self._suspects.gave_page(origin, at)
            promised = failures.next_pages(fetched.extracted if fetched else None)
            self._suspects.expect([url for url in promised if self._is_queued(url)], at)

    def _is_queued(self, url: str) -> bool:
        row = self._orders.row_of(url)
        return row is not None and row.state is State.QUEUED

    def _note_failure(
        self, lease: Lease, outcome: Outcome, cause: Reason, at: float, earlier: Suspect | None
    ) -> None:
        self._is_reviewed = False
        if outcome.moved_to and not tables.witness_of(self._db, lease.origin).url:
            return  # such as http://, which sends everything on to https://
        if not outcome.moved_to and self.routes.failed(lease, outcome, cause):
            return
        weight = Weight.PLAIN
        target = outcome.moved_to and self._orders.row_of(outcome.moved_to)
        if target and has_code(target.reason, *failures.NOTICES):
            weight = Weight.NOTICE
        was_paging = earlier is not None and earlier.weight is Weight.PAGING
        sites = self._orders.config.sites
        if was_paging and (weight or failures.breaks_paging(lease.url, cause, sites)):
            weight = Weight.PAGING
        if outcome.answer is Answer.BLOCKED and (source := self._source_of(lease.url)):
            known = tables.find_suspect(self._db, source)
            moved = Suspect(
                source, origin_of(source), Stage.OPEN, failures.redirect_to(lease.url), at
            )
            if known is None or known.stage is Stage.OPEN:
                self._suspects.failed(moved._replace(weight=Weight.NOTICE), known)
        self._suspects.failed(
            Suspect(lease.url, lease.origin, Stage.OPEN, cause, at, weight), earlier
        )

    def _source_of(self, url: str) -> str | None:
        """Return the URL that first led to this one, if it redirects there to this day."""
        row = self._orders.row_of(url)
        step = step_to(self._db, row.parent) if row and row.redirects and row.parent else None
        return step.url if step and has_moved(self._db, step.url) else None

    def holds_run(self) -> bool:
        """Call when the frontier has nothing to do. Return whether the run is to go on."""
        self._is_idle = True
        self._is_exhausted = self._is_reviewed and not self._is_awaiting
        return not self._is_exhausted

    def tick(self) -> dict[str, object] | None:
        """Call in each transaction. Now and then, return the facts for `status`."""
        was_idle, self._is_idle = self._is_idle, False
        if was_idle:
            if not self._is_reviewed and self._puts_back:
                self._review()
            self._is_reviewed, self._is_awaiting = True, self._absences.wake()
        if not was_idle and 0 < self._look_at - self._clock() <= _LOOK_EVERY:
            return None
        self._look_at = self._clock() + _LOOK_EVERY
        self._absences.look()
        return self.facts()

    def facts(self) -> dict[str, object]:
        faults = [fault.stored for fault in self.routes.faults.values()]
        return {"waiting": self._absences.waiting, "faults": faults}

    def _review(self) -> None:
        nodes = read_meta(self._db, "load", {}).get("nodes", ())
        workers = sum(node["role"] == "worker" for node in nodes)
        self.routes.review(has_several=max(workers, len(self._orders.config.options.proxy)) > 1)
        self._suspects.review()
        # A maintenance page stays one, but nobody needs it once the redirects to it have ended.
        for row in waiting_targets(self._db):
            if has_code(row.reason, *failures.NOTICES) and not self._source_of(row.url):
                self._orders.close(row)
