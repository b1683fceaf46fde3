"""Controls a run on the node that has the folder: commands, background work, and its end."""

import logging
import math
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace

from focuscrawl.config.chromium import check_chromium
from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.overrides import Overrides, from_json
from focuscrawl.core.frontier import FrontierStats
from focuscrawl.errors import CrawlError
from focuscrawl.node.backend import Added, Job
from focuscrawl.node.prerequisites import check_secrets
from focuscrawl.node.purge import Purge
from focuscrawl.query.status import status_of
from focuscrawl.query.summary import describe
from focuscrawl.storage import inbox
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.history import Recorder
from focuscrawl.storage.pages import Row
from focuscrawl.storage.url_lists import UrlFilter
from focuscrawl.storage.view import viewing
from focuscrawl.writer import forgetting, retrying
from focuscrawl.writer.shards.quota import KEPT, PAGES, spent_in
from focuscrawl.writer.writer import Writer

logger = logging.getLogger(__name__)

POLL_EVERY = 0.2  # seconds between looks at the inbox and the free space
LAST_JUDGING = 10.0  # seconds; the next writer does what is left
_LEFT_RUNNING = ("running", "paused", "shutdown", "error")


class RunController:
    """Obeys the inbox, keeps rejudging and recrawling going, and says when and why to stop.

    Every backend that has a folder extends it.
    """

    def __init__(self, writer: Writer, environment: Mapping[str, str] = os.environ) -> None:
        """`environment` has the secrets that new site files may need."""
        self._writer = writer
        self._environment = environment
        self._folder, self._recrawl, self._feeds = writer.folder, writer.recrawl, writer.feed_buffer
        self._started = time.monotonic()
        self._poll_at = self._judge_until = 0.0
        self._recorder = Recorder(writer.db)
        self._outage_facts = writer.outages.facts()
        self.purge = Purge(writer.folder, writer.db)
        self.round = 0
        self.paused = False
        self.cut_short: str | None = None  # why the crawl is to stop with work in hand

    @property
    def config(self) -> CrawlConfig:
        return self._writer.config

    def explained(self) -> AbstractContextManager[None]:
        return self._folder.explained()

    def claim(self, plain_spider: str | None) -> None:
        """Note whose crawl it is. After a finished run, a spider's start requests go out anew."""
        db = self._writer.db
        with self.explained(), self._writer.transaction(durable=False):
            has_finished = read_meta(db, "run", {}).get("state") == "finished"
            self.round = read_meta(db, "round", 0) + has_finished
            write_meta(db, "round", self.round)
            write_meta(db, "spider", plain_spider)

    def begin(self, cluster: str | None = None) -> None:
        self._started = time.monotonic()  # --max-time counts from here
        last = read_meta(self._writer.db, "run", {})
        if last.get("cluster") and not cluster and last["state"] in _LEFT_RUNNING:
            logger.warning(
                "Going on without Redis. If workers of the cluster are left, end them with "
                "`focuscrawl stop --redis URL --name %s`",
                last["cluster"],
            )
        inbox.drop_stale(self._folder.inbox)
        self._writer.begin(cluster)

    @property
    def is_judging(self) -> bool:
        return self._writer.collection.is_judging

    @contextmanager
    def transaction(self, durable: bool) -> Iterator[None]:
        """One transaction, which begins with the commands that have come in."""
        writer = self._writer
        commands = self._poll()
        with writer.transaction(durable=durable or bool(commands)):
            for command in commands:
                self._obey(command)
            if self.is_judging and not self.cut_short:
                writer.collection.judge_some()
            if writer.config.options.recrawl and not (self.cut_short or self.paused):
                self._recrawl.feed(writer.config)
            self._watch_outages()
            yield
            self._recorder.tick(self.paused)
        for command in commands:
            command.path.unlink(missing_ok=True)
        writer.fold()
        if commands or self.purge.is_pending:
            self.purge.advance()

    def _watch_outages(self) -> None:
        if (facts := self._writer.outages.tick()) and facts != self._outage_facts:
            self._outage_facts = facts
            self._writer.note_run(**facts)

    def add_requests(self, jobs: Sequence[Job]) -> None:
        """Queue the requests among the jobs, all at once."""
        added = [job for job in jobs if isinstance(job, Added)]
        if seeds := [it for job in added if job.are_seeds for it in job.candidates]:
            self._writer.add_start_requests(seeds)
        if others := [it for job in added if not job.are_seeds for it in job.candidates]:
            self._writer.add(others)

    def look_at_once(self) -> None:
        """Let the next transaction take the inbox's commands, however recent the last look."""
        self._started, self._poll_at = time.monotonic(), 0.0  # and no --max-time cut it short

    def _poll(self) -> list[inbox.Command]:
        now = time.monotonic()
        if now - self._started >= (self.config.options.max_time or math.inf):
            self.cut_short = self.cut_short or "max_time"
        if now < self._poll_at:
            return []
        self._poll_at = now + POLL_EVERY
        self._folder.check_space()
        return inbox.waiting(self._folder.inbox)

    def _obey(self, command: inbox.Command) -> None:
        logger.info("Command: %s %s", command.name, ", ".join(command.arguments))
        try:
            match command.name, command.arguments:
                case "pause" | "resume" | "stop", _:
                    self.command(command.name)
                case "edit", options:
                    self._edit(from_json(options))
                case "label", {"url": str(url), "topic": str(topic), "yes": bool(yes)}:
                    self._label(topic, {url: yes})
                case "labels", {"topic": str(topic), "answers": dict(answers)}:
                    self._label(topic, answers)
                case "remove_seed", {"url": str(url)}:
                    self._writer.remove_seed(url)
                case "retry", {"ticket": str(ticket), **wanted}:
                    retrying.retry(self._writer, ticket, UrlFilter.of(wanted))
                case "forget", {"pattern": str(pattern), "copies": bool(copies)}:
                    forgetting.forget(self._writer, pattern, copies)
                case "lift", {"pattern": str(pattern)}:
                    forgetting.lift(self._writer, pattern)
                case _:
                    raise CrawlError(f"not a known command: {command.name!r}")
        except CrawlError as error:
            inbox.reject(command.path, str(error))

    def _label(self, topic: str, answers: Mapping[str, bool | None]) -> None:
        self._writer.label(topic, answers)

    def _edit(self, overrides: Overrides) -> None:
        writer = self._writer
        # A control node with no worker of its own sends no request, and needs neither of these.
        if writer.config.options.workers or not read_meta(writer.db, "run", {}).get("cluster"):
            check_secrets(overrides.get("site", ()), self._environment)
            if "render" in overrides or "site" in overrides:
                check_chromium(replace(writer.config.options, **overrides))
        writer.edit(overrides)

    def command(self, name: str) -> None:
        if name == "stop":
            self.cut_short = self.cut_short or "stopped"
        else:
            self.paused = name == "pause"
            self._writer.note_run(state="paused" if self.paused else "running")

    def exhausted(self, stats: FrontierStats, kept: int) -> str | None:
        """Return why there is nothing more to do, if that is so."""
        if stats.leased or self.paused or self.is_judging or self.purge.is_busy:
            return None
        reason = self._reason_to_end(stats, kept)
        is_spent = reason in ("max_pages", "max_kept")
        if stats.finished and not is_spent and self._writer.outages.holds_run():
            return None
        # The last verdicts may change the count of kept pages, and so the reason.
        if (reason or stats.finished) and self._writer.collection.begin_last_pass():
            return None
        return None if self._feeds.has_late_rows else reason

    def _reason_to_end(self, stats: FrontierStats, kept: int) -> str | None:
        writer, options = self._writer, self.config.options
        if options.recrawl:
            return self._recrawl.why_over(writer.config) if stats.finished else None
        if stats.finished and not stats.queued:
            return "finished"
        spent = self._spent_budgets(stats, kept)
        if PAGES in spent:
            return None if options.attachments and not stats.finished else "max_pages"
        if KEPT in spent:
            return "max_kept"
        if not stats.finished:
            return None
        if writer.harvest.exhausted:
            return "min_harvest"
        return "topic_pages" if spent else "finished"

    def _spent_budgets(self, stats: FrontierStats, kept: int) -> Collection[str]:
        options, spent = self.config.options, spent_in(stats.lanes, kept)
        budgets = {PAGES: options.max_pages, KEPT: options.max_kept}
        budgets |= self._writer.frontier.limits.lane_pages
        return [it for it, most in budgets.items() if most is not None and spent.get(it, 0) >= most]

    def late_rows(self) -> list[Row]:
        """Return pages that were kept late, once no pass may change its mind on them."""
        return [] if self.is_judging else self._feeds.late_rows()

    def last_rows(self) -> list[Row]:
        """Give the last verdicts of a run that is cut short, and return what the feeds lack."""
        self._judge_until = self._judge_until or time.monotonic() + LAST_JUDGING
        self._writer.finish_judging(self._judge_until - time.monotonic())
        return self._feeds.leftovers()

    def end(self, reason: str) -> str:
        """Record the end of the run, close the folder, and return the summary."""
        with closing(self._writer) as writer:
            writer.end(reason)
            if reason != "error":
                with writer.transaction(durable=False):
                    self._recorder.sample(self.paused)
                writer.fold(force=True)
            return self._summary()

    def _summary(self) -> str:
        with viewing(self._folder) as crawl:
            return describe(status_of(crawl, running=False), crawl)
