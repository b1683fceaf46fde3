"""The thread that owns the ledger, so that the event loop never waits for the disk.

It works in turns. A turn is one transaction: every job that has come in, the inbox's commands, and
new leases. The busier the crawl, the more pages share one fsync. The event loop hears of a turn
only after its commit.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from focuscrawl.config.given import from_json
from focuscrawl.config.options import Options
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import Lease, Outlook
from focuscrawl.runtime.ledger import Ledger
from focuscrawl.store import inbox

logger = logging.getLogger(__name__)

_CHORES_EVERY = 0.2  # seconds between looks at the inbox and the free space


class Job(NamedTuple):
    work: Callable[[], Any]
    then: Callable[[Any], None] | None = None  # gets the result on the event loop; None on failure


@dataclass(frozen=True, slots=True)
class Turn:
    done: list[tuple[Job, Any]]
    leases: list[Lease]
    outlook: Outlook
    kept: int
    options: Options
    seed_hosts: frozenset[str]
    paused: bool
    exhausted: str | None  # why there is nothing more to do
    cut_short: str | None  # why the crawl is to stop with work in hand


class Coordinator:
    def __init__(
        self, ledger: Ledger, report: Callable[[Turn], None], fail: Callable[[CrawlError], None]
    ) -> None:
        """`report` and `fail` are called on the coordinator's own thread."""
        self._ledger = ledger
        self._report = report
        self._fail = fail
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="coordinator", daemon=True)
        self._started = time.monotonic()
        self._chores_at = 0.0
        self._paused = False
        self._cut_short: str | None = None

    def start(self) -> None:
        self._started = time.monotonic()
        self._thread.start()

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def stop_leasing(self, reason: str) -> None:
        self._cut_short = self._cut_short or reason

    def join(self) -> None:
        """Commit the jobs that are waiting, and end the thread."""
        self.stop_leasing("closed")
        self._jobs.put(None)
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        try:
            with self._ledger.folder.explained():
                self._take_turns()
        except CrawlError as error:
            self._fail(error)
        except Exception as error:
            logger.exception("The coordinator failed")
            self._fail(CrawlError(f"internal error ({error!r}); what was stored is safe"))

    def _take_turns(self) -> None:
        wait = 0.0
        while True:
            taken = self._take(wait)
            turn = self._turn([job for job in taken if job is not None])
            self._report(turn)
            if None in taken:
                return
            self._ledger.tidy()
            wakes_in = turn.outlook.wakes_in
            wait = _CHORES_EVERY if wakes_in is None else min(wakes_in, _CHORES_EVERY)

    def _take(self, wait: float) -> list[Job | None]:
        jobs = []
        with suppress(Empty):
            jobs.append(self._jobs.get(timeout=wait))
            while True:
                jobs.append(self._jobs.get_nowait())
        return jobs

    def _turn(self, jobs: list[Job]) -> Turn:
        ledger = self._ledger
        commands = self._chores()
        with ledger.transaction(durable=bool(commands) or any(job.then for job in jobs)):
            done = [(job, job.work()) for job in jobs]
            for command in commands:
                self._obey(command)
            kept = ledger.kept
            leases = ledger.frontier.lease(self._room(kept))
            outlook = ledger.frontier.outlook()
        for command in commands:
            command.path.unlink(missing_ok=True)
        return Turn(
            done=done,
            leases=leases,
            outlook=outlook,
            kept=kept,
            options=ledger.options,
            seed_hosts=ledger.seed_hosts,
            paused=self._paused,
            exhausted=self._exhausted(outlook, kept),
            cut_short=self._cut_short,
        )

    def _chores(self) -> list[inbox.Command]:
        now = time.monotonic()
        if now - self._started >= (self._ledger.options.max_time or math.inf):
            self.stop_leasing("max_time")
        if now < self._chores_at:
            return []
        self._chores_at = now + _CHORES_EVERY
        self._ledger.folder.check_space()
        return inbox.waiting(self._ledger.folder.inbox)

    def _obey(self, command: inbox.Command) -> None:
        logger.info("Command: %s %s", command.name, ", ".join(command.arguments))
        match command.name:
            case "pause" | "resume":
                self._paused = command.name == "pause"
                self._ledger.note_state("paused" if self._paused else "running")
            case "stop":
                self.stop_leasing("stopped")
            case "edit":
                try:
                    self._ledger.edit(from_json(command.arguments))
                except CrawlError as error:
                    inbox.reject(command.path, str(error))
            case _:
                inbox.reject(command.path, f"unknown command {command.name!r}")

    def _room(self, kept: int) -> int:
        if self._paused or self._cut_short:
            return 0
        options = self._ledger.options
        most = options.concurrency
        if options.max_kept is not None:  # any page in flight may turn out to be kept
            most = min(most, options.max_kept - kept)
        return most - self._ledger.frontier.held()

    def _exhausted(self, outlook: Outlook, kept: int) -> str | None:
        options = self._ledger.options
        if outlook.leased or self._paused:
            return None
        if outlook.finished and not outlook.queued:
            return "finished"
        if options.max_pages is not None and outlook.pages >= options.max_pages:
            return "max_pages"
        if options.max_kept is not None and kept >= options.max_kept:
            return "max_kept"
        return "finished" if outlook.finished else None
