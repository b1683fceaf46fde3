"""The run controller of a sharded crawl as a whole. It sees no page and no link.

The crawl is over when every shard is quiet under its present directive, and has applied the last
message that each other has sent it. The shards report at different times, but that is enough: the
first to get work after its report would get it by a message that its sender's report shows.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.queries import pages_by_lane
from focuscrawl.node.controller import RunController
from focuscrawl.node.shards.budgets import Budget, budgets_of
from focuscrawl.node.shards.protocol import Directive, ShardState, Usage
from focuscrawl.node.shards.relay import Relay
from focuscrawl.storage import inbox, outbox
from focuscrawl.storage.cursors import number_changes
from focuscrawl.storage.history import Recorder
from focuscrawl.storage.pages import ALL_TOPICS, kept_counts
from focuscrawl.storage.shards import TOP
from focuscrawl.storage.view import summed, viewing
from focuscrawl.writer.shards.quota import DAILY_VISITS, VISITS, Quota, spent_in

logger = logging.getLogger(__name__)

# Of the shards' reasons to end, the first of these is the crawl's.
_REASONS = (
    "max_pages", "max_kept", "min_harvest", "topic_pages", "recrawl_pages", "per_day", "recrawled",
    "finished",
)  # fmt: skip


class Coordinator(RunController):
    """Turns the shards' states into their directives. Its writer has the top folder."""

    def take_charge(self) -> None:
        """Call once, before any shard is opened."""
        self.relay = Relay(self._folder)
        self._unconfirmed: list[Path] = []  # commands that the directives carry out
        self._recorder = Recorder(self._writer.db, totals=lambda: (self.fetched, self._kept()))
        self._totals: tuple[object, dict[str, int]] = (None, {})
        with viewing(self._folder) as crawl:
            found = [(pages_by_lane(db), kept_counts(db)) for db in crawl.dbs]
        self.states = [ShardState(fetched=sum(lanes.values()), kept=kept) for lanes, kept in found]
        self.directives = [Directive() for _ in found]
        self._budgets: dict[str, Budget] = {}
        for name, total in budgets_of(self._writer).items():
            if name not in (VISITS, DAILY_VISITS):  # only a shard that is open knows these
                spent = [spent_in(it, kept.get(ALL_TOPICS, 0)).get(name, 0) for it, kept in found]
                self._budgets[name] = Budget(total, [Usage(it, it, it) for it in spent])
        self._sent: Mapping[int, int] = {}
        self.note_sent()
        self.coordinate()

    @property
    def fetched(self) -> int:
        return sum(state.fetched for state in self.states)

    @property
    def kept(self) -> int:
        return sum(state.kept.get(ALL_TOPICS, 0) for state in self.states)

    @property
    def queued(self) -> int:
        return sum(state.queued for state in self.states)

    def _kept(self) -> dict[str, int]:
        return summed(state.kept for state in self.states)

    def hear(self, shard: int, state: ShardState) -> None:
        self.states[shard] = state
        for name in state.usage.keys() & self._budgets.keys():
            knows_cap = state.serial == self.directives[shard].serial
            self._budgets[name].note(shard, state.usage[name], knows_cap)
        for topic, is_kept in state.verdicts:
            self._writer.harvest.note(topic, is_kept, self.config.options)

    def forget_state(self, shard: int) -> None:
        """Call when a shard's writer has died."""
        self.states[shard] = replace(self.states[shard], serial=-1, is_quiet=False, load={})
        for budget in self._budgets.values():
            budget.restart(shard)
        self._direct(self._is_closing())

    def note_sent(self) -> None:
        """Call after the top's transactions, which may have sent seeds."""
        self._sent = outbox.last_sent(self._writer.db)

    def has_seeds(self, shard: int) -> bool:
        return self._sent.get(shard, 0) > self.states[shard].received.get(TOP, 0)

    def has_mail(self, shard: int) -> bool:
        received = self.states[shard].received
        senders = enumerate((self._sent, *(state.sent for state in self.states)), TOP)
        return any(sent.get(shard, 0) > received.get(sender, 0) for sender, sent in senders)

    def coordinate(self) -> None:
        """Bring the directives up to date, and the commands further."""
        self._balance()
        # A command may be about the seeds that are on their way.
        is_new = bool(self.relay.held) and not any(map(self.has_seeds, self._sent))
        if is_new:
            self.relay.pass_on()
        self._direct(self._is_closing(), is_new)
        self.relay.give_receipts()
        while self._unconfirmed and self._is_obeyed():
            self._unconfirmed.pop().unlink(missing_ok=True)

    def _balance(self) -> None:
        if self._totals[0] is not self.config:
            self._totals = self.config, budgets_of(self._writer)
        totals = self._totals[1]
        self._budgets = {name: it for name, it in self._budgets.items() if name in totals}
        for name, total in totals.items():
            if name in self._budgets:
                self._budgets[name].total = total
                self._budgets[name].balance()
            elif all(name in state.usage for state in self.states):
                self._budgets[name] = Budget(total, [state.usage[name] for state in self.states])

    def _direct(self, is_closing: bool, is_new: bool = False) -> None:
        spent = frozenset(name for name, budget in self._budgets.items() if budget.is_spent)
        exhausted = frozenset(self._writer.harvest.exhausted)
        for shard, old in enumerate(self.directives):
            caps = {name: budget.caps[shard] for name, budget in self._budgets.items()}
            quota = Quota(caps, spent, exhausted)
            new = Directive(old.serial, quota, self.paused, is_closing, self.cut_short)
            if new != old or is_new:
                self.directives[shard] = replace(new, serial=old.serial + 1)

    def _is_obeyed(self) -> bool:
        pairs = zip(self.states, self.directives, strict=True)
        return all(state.serial == directive.serial for state, directive in pairs)

    def _is_closing(self) -> bool:
        if self.relay.is_busy or not all(state.is_quiet for state in self.states):
            return False
        return not any(map(self.has_mail, range(len(self.states))))

    def reason_to_end(self) -> str | None:
        self.note_sent()
        self.coordinate()
        reasons = {state.reason for state in self.states}
        if None in reasons or not (self._is_closing() and self._is_obeyed()):
            return None
        if "recrawl_pages" in reasons and not self._budgets[VISITS].is_spent:
            return "per_day"
        return next(reason for reason in _REASONS if reason in reasons)

    def _poll(self) -> list[inbox.Command]:
        """Obey the commands here, since their receipts have to wait for the shards."""
        for command in super()._poll():
            if command not in self.relay and command.path not in self._unconfirmed:
                self._take(command)
        return []

    def _take(self, command: inbox.Command) -> None:
        with self._writer.transaction():
            self._obey(command)
        self.note_sent()
        self.purge.advance()
        if inbox.was_rejected(command.path):
            return
        if command.name == "stop":
            command.path.unlink(missing_ok=True)
        elif command.name in ("pause", "resume"):
            self._unconfirmed.append(command.path)
        else:
            self.relay.held.append(command)

    def _label(self, topic: str, answers: Mapping[str, bool | None]) -> None:
        if topic not in (it.name for it in self.config.topics):
            raise CrawlError(f"the crawl has no topic named {topic!r}")

    def end(self, reason: str) -> str:
        """Call when the shards are closed."""
        if reason != "error":
            self.relay.give_receipts()
            with viewing(self._folder) as crawl, self._writer.transaction(durable=False):
                for shard in crawl.shards:
                    arrived = outbox.last_received(shard.db).get(TOP, 0)
                    outbox.drop_messages(self._writer.db, shard.number, arrived)
            number_changes(self._folder)
        return super().end(reason)
