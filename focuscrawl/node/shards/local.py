"""A sharded crawl with no Redis: one process is the coordinator, and the writer of every shard."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from focuscrawl.config.overrides import Overrides
from focuscrawl.core.frontier import Offers, Terms
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.http.sockets import raise_file_limit
from focuscrawl.node.backend import Added, Job, Sync
from focuscrawl.node.controller import POLL_EVERY
from focuscrawl.node.local import LocalBackend
from focuscrawl.node.shards.controller import ShardController
from focuscrawl.node.shards.coordinator import Coordinator
from focuscrawl.node.shards.dealer import Dealer
from focuscrawl.node.shards.opening import open_shard
from focuscrawl.node.shards.protocol import ShardState
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import Row
from focuscrawl.storage.shards import shards_of
from focuscrawl.writer.shards.quota import KEPT
from focuscrawl.writer.writer import Writer

_OTHER_FILES = 128  # sockets and pipes
_TOKENS_APART = 2**48  # so that no two shards give the same one
# Seconds between two visits that no job, message or waking host has called for
_STEP, _IDLE_PER_SHARD = 0.05, 0.25


class LocalShard(ShardController, LocalBackend):
    """One shard's folder, as a backend of the process that crawls."""

    latest = ShardState()
    _most = 0

    def visit(
        self, jobs: Sequence[Job], leasing: bool, room: int, terms: Terms
    ) -> tuple[Sync, Offers]:
        frontier = self._writer.frontier
        self._most, frontier.terms = room, terms
        self.direct(self._directive)
        with self.explained():
            sync = self.sync(jobs, leasing)
        offers = frontier.offers()
        if self.budgets:
            self.measure(frontier.stats(), sync.kept, offers.lanes)
        self.latest = self.state(sync.exhausted)
        if self._kept_room(sync.kept) <= 0:
            lanes = {lane: it._replace(is_open=False) for lane, it in offers.lanes.items()}
            offers = offers._replace(lanes=lanes)
        is_at_work = self.has_messages or not sync.next_in
        idle = _STEP if self.has_next_step else _IDLE_PER_SHARD * self._writer.place.shards
        return replace(sync, next_in=0.0 if is_at_work else idle), offers

    def _kept_room(self, kept: int) -> float:
        most = self._directive.quota.of(KEPT, self.config.options.max_kept)
        return math.inf if most is None else most - kept - self._writer.frontier.held()

    def _room(self, kept: int) -> int:
        return int(min(self._most, self._kept_room(kept)))


class LocalShards(Coordinator):
    """Commits each job in its shard, delivers the messages, and then leases from the best."""

    downloads = True

    def __init__(self, writer: Writer, overrides: Overrides, defaults: Overrides) -> None:
        super().__init__(writer)
        self._shards: list[LocalShard] = []
        with ExitStack() as on_failure:
            on_failure.callback(writer.close)
            _make_room_for_files(writer.folder, writer.place.shards)
            self.take_charge()
            for number, folder in enumerate(shards_of(writer.folder)):
                part = open_shard(folder, overrides, defaults)
                on_failure.callback(part.close)
                part.frontier.number_leases_from(number * _TOKENS_APART)
                self._shards.append(shard := LocalShard(part))
                shard.enlist(self.directives[number])
            on_failure.pop_all()
        self._dealer = Dealer(self._shards)
        self._tick_at = 0.0

    def begin(self, cluster: str | None = None) -> None:
        super().begin()
        for shard in self._shards:
            shard.begin()

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        seeds: list[Job] = [job for job in jobs if isinstance(job, Added) and job.are_seeds]
        is_learning = jobs and self.config.waits_for_better  # the top trains the models
        if seeds or is_learning or time.monotonic() >= self._tick_at:
            self._tick_at = time.monotonic() + POLL_EVERY
            with self.transaction(durable=False):
                self.add_requests(seeds)
            self.note_sent()
        dealer = self._dealer
        dealer.assign([job for job in jobs if not (isinstance(job, Added) and job.are_seeds)])
        is_halted = not leasing or self.paused or self.cut_short
        room = 0 if is_halted else self.config.options.concurrency - dealer.held
        for most in (0, room):  # the leases come last, so that the new links count for them
            self._pass_on()
            dealer.deal(most, leasing, self.config, math.inf)
            for number, shard in enumerate(self._shards):
                if shard.latest is not self.states[number]:
                    self.hear(number, shard.latest)
        exhausted = self.reason_to_end()
        self._pass_on()
        top = Sync(self.config, 0, 0, 0, POLL_EVERY, jobs=len(seeds), paused=self.paused)
        top = replace(top, exhausted=exhausted, cut_short=self.cut_short)
        return dealer.collect(top, math.inf)

    def _pass_on(self) -> None:
        self.coordinate()
        for number, shard in enumerate(self._shards):
            if self.has_mail(number) or shard.latest.serial != self.directives[number].serial:
                shard.direct(self.directives[number])
                self._dealer.wake(number)

    def last_rows(self) -> list[Row]:
        return [row for shard in self._shards for row in shard.last_rows()]

    def end(self, reason: str) -> str:
        try:
            with ExitStack() as ending:
                for shard in self._shards:
                    ending.callback(shard.end, reason)
        except BaseException:
            super().end("error")
            raise
        return super().end(reason)


def _make_room_for_files(folder: Folder, shards: int) -> None:
    """Each writer opens all the databases with their logs, and a few files of its own."""
    needed, limit = (shards + 1) * (2 * shards + 12) + _OTHER_FILES, raise_file_limit()
    if limit < needed and sys.platform != "win32":  # whose limit is only on sockets
        raise CrawlError(
            f"{folder}: {shards} shards in one process need {needed} open files, and {limit} are "
            "allowed; raise `ulimit -n`, or use --redis"
        )
