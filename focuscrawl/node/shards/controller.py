"""The run controller of one shard. The coordinator decides its budgets, its pauses and its end."""

import math
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from focuscrawl.core.frontier import FrontierStats, Offer, State
from focuscrawl.frontier.sqlite.queries import pages_by_lane, urls_by_state
from focuscrawl.node.controller import RunController
from focuscrawl.node.shards.budgets import budgets_of
from focuscrawl.node.shards.courier import Courier
from focuscrawl.node.shards.protocol import Directive, Rank, ShardState, Usage
from focuscrawl.storage.outbox import last_sent
from focuscrawl.storage.pages import best_surplus, kept_count, kept_counts, last_cursor
from focuscrawl.writer.shards.quota import DAILY_VISITS, KEPT, PAGES, VISITS, spent_in

_TIDY_EVERY = 5.0  # seconds
_SOON = 2.0  # seconds


class ShardController(RunController):
    """Takes in other shards' messages, obeys the directive, and says how the shard stands."""

    def enlist(self, directive: Directive) -> None:
        """Call once, before `begin`."""
        self._courier = Courier(self._writer)
        self._directive = directive
        self._writer.harvest.passed_on = []
        self._writer.set_quota(directive.quota)
        self._held = dict(directive.quota.caps)
        self._usage: dict[str, Usage] = {}
        self._budgets: tuple[object, dict[str, int]] = (None, {})
        self._tidy_at = 0.0
        self._is_quiet = False
        self.has_next_step = False  # of its ending or its recrawl, for which nothing wakes it

    def begin(self, cluster: str | None = None) -> None:
        self._started = math.inf  # --max-time is the coordinator's
        self._writer.begin(cluster)

    def direct(self, directive: Directive) -> None:
        """Call before a sync."""
        if directive.quota != self._directive.quota:
            self._writer.set_quota(directive.quota)
        if directive.paused != self.paused:
            self.command("pause" if directive.paused else "resume")
        if directive.serial != self._directive.serial:
            self._poll_at = 0.0
        for name in self._held.keys() & directive.quota.caps.keys():
            self._held[name] = max(self._held[name], directive.quota.caps[name])
        self.cut_short = self.cut_short or directive.cut_short
        self._directive, self._is_quiet = directive, False

    @property
    def has_messages(self) -> bool:
        return self._courier.has_more

    @contextmanager
    def transaction(self, durable: bool) -> Iterator[None]:
        incoming = self._courier.fetch()
        with super().transaction(durable or bool(incoming)):
            if incoming:
                self._is_quiet = False
                self._courier.apply(incoming)
            if self.purge.is_pending or time.monotonic() >= self._tidy_at:
                self._tidy_at = time.monotonic() + _TIDY_EVERY
                self._courier.drop_delivered(at_once=self.purge.is_pending)
            yield

    def exhausted(self, stats: FrontierStats, kept: int) -> str | None:
        """The last verdicts and the wait for absent hosts come only when no shard has work."""
        is_busy = stats.leased or self.paused or self.is_judging or self.purge.is_busy
        self._is_quiet = not (is_busy or self.has_messages) and self._is_out_of_work(stats, kept)
        is_closing = self._is_quiet and self._directive.is_closing
        reason = super().exhausted(stats, kept) if is_closing else None
        is_between_rounds = stats.finished and not (self._is_quiet or self.paused)
        is_watching = self.config.options.watch and self._is_quiet
        self.has_next_step = (is_closing or is_between_rounds) and not (reason or is_watching)
        return reason

    def _is_out_of_work(self, stats: FrontierStats, kept: int) -> bool:
        if self._reason_to_end(stats, kept):
            return True
        is_watching = self.config.options.watch and stats.finished
        return is_watching and not self._recrawl.has_due(self.config)

    def _spent_budgets(self, stats: FrontierStats, kept: int) -> Collection[str]:
        return self._directive.quota.spent | self.config.closed

    @property
    def budgets(self) -> dict[str, int]:
        if self._budgets[0] is not self.config:
            self._budgets = self.config, budgets_of(self._writer)
        return self._budgets[1]

    def measure(self, stats: FrontierStats, kept: int, offers: Mapping[str, Offer]) -> None:
        """Call with the counts of the frontier that gives the leases, once it has the quota."""
        db = self._writer.db
        spent = spent_in(pages_by_lane(db), kept_count(db)) | self._recrawl.spent()
        used, caps, usage = spent_in(stats.lanes, kept), self._directive.quota.caps, {}
        for name in self.budgets:
            is_leased = name not in (VISITS, DAILY_VISITS)
            in_use = max(spent.get(name, 0), used.get(name, 0)) + stats.leased * is_leased
            # `leased` counts robots.txt and all lanes, so the earlier holding may be the closer.
            in_use = max(min(in_use, self._held.get(name, in_use)), spent.get(name, 0))
            held = max(caps.get(name, 0), in_use)
            usage[name] = Usage(spent.get(name, 0), in_use, held, self._want(name, offers))
        self._usage, self._held = usage, {name: it.held for name, it in usage.items()}

    def _want(self, budget: str, offers: Mapping[str, Offer]) -> Rank | None:
        if budget in (VISITS, DAILY_VISITS):
            return (True, 0.0) if self._recrawl.has_due(self.config) else None
        if budget == KEPT and best_surplus(self._writer.db, 1):
            return True, math.inf  # a page that waits for room goes before any URL
        spent = self._directive.quota.spent | self.config.closed
        if self.config.options.recrawl or PAGES in spent:
            return None
        ranks = [
            (it.ready is not None or (it.wakes_in or 0.0) <= _SOON, it.best)
            for lane, it in offers.items()
            if lane not in spent and budget in (lane, PAGES, KEPT) and it.has_work
        ]
        return max(ranks, default=None)

    def state(self, reason: str | None, load: Mapping[str, Any] | None = None) -> ShardState:
        """Call after a sync, with its `exhausted`."""
        db, harvest = self._writer.db, self._writer.harvest
        verdicts, harvest.passed_on = harvest.passed_on or (), []
        return ShardState(
            serial=self._directive.serial,
            is_quiet=self._is_quiet,
            reason=reason if self._is_quiet else None,
            sent=last_sent(db),
            received=self._courier.received,
            usage={name: it._replace(held=self._held[name]) for name, it in self._usage.items()},
            fetched=sum(pages_by_lane(db).values()),
            queued=urls_by_state(db)[State.QUEUED],
            kept=kept_counts(db),
            fed_to=None if self._feeds.has_late_rows else last_cursor(db),
            deferred=self._feeds.take_newly_deferred(),
            verdicts=verdicts,
            load=load or {},
        )

    def end(self, reason: str) -> str:
        if reason != "error":
            with self._writer.transaction(durable=False):
                self._courier.drop_delivered(at_once=True)
        return super().end(reason)

    def _summary(self) -> str:
        return ""
