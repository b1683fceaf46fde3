"""Minds a run: obeys the inbox, keeps the judging going, and says when and why to stop."""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from focuscrawl.config.chromium import check_chromium
from focuscrawl.config.given import Given, from_json
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import Outlook
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.sites.lookup import Sites
from focuscrawl.store import inbox
from focuscrawl.store.activity import Recorder
from focuscrawl.store.folder import read_meta
from focuscrawl.store.pages import Row
from focuscrawl.store.report import describe
from focuscrawl.store.status import status_of

logger = logging.getLogger(__name__)

CHORES_EVERY = 0.2  # seconds between looks at the inbox and the free space
LAST_JUDGING = 10.0  # seconds; the next writer does what is left


class Steward:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._started = time.monotonic()
        self._chores_at = self._judge_until = 0.0
        self._recorder = Recorder(ledger.db)
        self.paused = False
        self.cut_short: str | None = None  # why the crawl is to stop with work in hand

    @contextmanager
    def turn(self, durable: bool) -> Iterator[None]:
        """One transaction, which begins with the commands that have come in."""
        ledger = self._ledger
        commands = self._chores()
        with ledger.transaction(durable=durable or bool(commands)):
            for command in commands:
                self._obey(command)
            if ledger.collection.is_judging and not self.cut_short:
                ledger.collection.judge_some()
            if ledger.plan.options.recrawl and not (self.cut_short or self.paused):
                ledger.intake.recrawl.feed(ledger.plan)
            yield
            self._recorder.tick(self.paused)
        for command in commands:
            command.path.unlink(missing_ok=True)
        ledger.tidy()

    def _chores(self) -> list[inbox.Command]:
        now = time.monotonic()
        if now - self._started >= (self._ledger.plan.options.max_time or math.inf):
            self.cut_short = self.cut_short or "max_time"
        if now < self._chores_at:
            return []
        self._chores_at = now + CHORES_EVERY
        self._ledger.folder.check_space()
        return inbox.waiting(self._ledger.folder.inbox)

    def _obey(self, command: inbox.Command) -> None:
        logger.info("Command: %s %s", command.name, ", ".join(command.arguments))
        try:
            match command.name, command.arguments:
                case "pause" | "resume" | "stop", _:
                    self.order(command.name)
                case "edit", options:
                    self._edit(from_json(options))
                case "label", {"url": str(url), "topic": str(topic), "yes": bool(yes)}:
                    self._ledger.label(topic, {url: yes})
                case "labels", {"topic": str(topic), "answers": dict(answers)}:
                    self._ledger.label(topic, answers)
                case _:
                    raise CrawlError(f"not a known command: {command.name!r}")
        except CrawlError as error:
            inbox.reject(command.path, str(error))

    def _edit(self, given: Given) -> None:
        ledger = self._ledger
        # A control node with no worker of its own sends no request, and needs neither of these.
        if ledger.plan.options.workers or not read_meta(ledger.db, "run", {}).get("cluster"):
            Sites(given.get("site", ())).check_secrets(os.environ)
            if "render" in given or "site" in given:
                check_chromium(replace(ledger.plan.options, **given))
        ledger.edit(given)

    def order(self, name: str) -> None:
        if name == "stop":
            self.cut_short = self.cut_short or "stopped"
        else:
            self.paused = name == "pause"
            self._ledger.note_state("paused" if self.paused else "running")

    def exhausted(self, outlook: Outlook, kept: int) -> str | None:
        """Return why there is nothing more to do, if that is so."""
        collection = self._ledger.collection
        if outlook.leased or self.paused or collection.is_judging:
            return None
        reason = self._reason_to_end(outlook, kept)
        # The last verdicts may change the count of kept pages, and so the reason.
        if (reason or outlook.finished) and collection.judging.finish():
            return None
        return None if self._ledger.intake.handover.has_late_rows else reason

    def _reason_to_end(self, outlook: Outlook, kept: int) -> str | None:
        ledger, options = self._ledger, self._ledger.plan.options
        if options.recrawl:
            return ledger.intake.recrawl.why_over(ledger.plan) if outlook.finished else None
        if outlook.finished and not outlook.queued:
            return "finished"
        fetched = outlook.pages - outlook.lanes.get(RECRAWL, 0)
        if options.max_pages is not None and fetched >= options.max_pages:
            return None if options.attachments and not outlook.finished else "max_pages"
        if options.max_kept is not None and kept >= options.max_kept:
            return "max_kept"
        if not outlook.finished:
            return None
        if ledger.exhausted:
            return "min_harvest"
        budgets = ledger.frontier.limits.lane_pages.items()
        spent = any(outlook.lanes.get(lane, 0) >= most for lane, most in budgets)
        return "topic_pages" if spent else "finished"

    def last_rows(self) -> list[Row]:
        """Give the last verdicts of a run that is cut short, and return what the feeds lack."""
        self._judge_until = self._judge_until or time.monotonic() + LAST_JUDGING
        self._ledger.finish_judging(self._judge_until - time.monotonic())
        return self._ledger.intake.handover.leftovers()

    def sign_off(self, reason: str) -> str:
        """Record the end of the run, and return its summary."""
        ledger = self._ledger
        ledger.end(reason)
        if reason != "error":
            with ledger.transaction(durable=False):
                self._recorder.sample(self.paused)
            ledger.tidy(everything=True)
        return describe(status_of(ledger.db, running=False), ledger.db, ledger.folder)
