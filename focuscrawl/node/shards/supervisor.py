"""The backend of a control node with several shards: it starts their writers and coordinates them.

In Redis the top is a crawl with an empty queue, under the crawl's own name. So workers, pushed
seeds and `pause --redis` find it as they find any other.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import wait
from typing import Any

from redis import Redis

from focuscrawl.config.overrides import UNSAVED, Overrides
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.redis.keys import shard_name
from focuscrawl.frontier.redis.messages import ClusterStats
from focuscrawl.node.backend import Job, Sync
from focuscrawl.node.cluster.address import RedisAddress
from focuscrawl.node.cluster.control import ControlBackend
from focuscrawl.node.shards.coordinator import Coordinator
from focuscrawl.node.shards.opening import for_shard
from focuscrawl.node.shards.protocol import ShardState
from focuscrawl.node.shards.writers import Assignment, Ending, LogLine, ShardProcess
from focuscrawl.storage.pages import Row, last_cursor
from focuscrawl.storage.view import viewing
from focuscrawl.writer.shards.quota import VISITS
from focuscrawl.writer.writer import Writer

logger = logging.getLogger(__name__)

_TURN = 0.2  # seconds between two looks at Redis and the inbox
_LEAVING_TIME = 60.0  # seconds, for the writers to close
_SAME_FOR = 5.0  # seconds in which a warning that several writers give is shown once


class Supervisor(Coordinator, ControlBackend):
    """Hears each writer's state, tells it its directive, and wakes it when it has messages."""

    wait = 0.0  # it waits on the writers' pipes

    def __init__(
        self,
        writer: Writer,
        client: Redis,
        start_key: str,
        environment: dict[str, str] | None,
        redis: RedisAddress,
        overrides: Overrides,
        defaults: Overrides,
    ) -> None:
        super().__init__(writer, client, start_key, environment)
        self._redis, self._overrides, self._defaults = redis, for_shard(overrides), defaults
        self.take_charge()
        self._writers = [ShardProcess(number) for number in range(len(self.states))]
        with viewing(self._folder) as crawl:
            for process, db in zip(self._writers, crawl.dbs, strict=True):
                process.fed_to = last_cursor(db)
        self._ending: Ending | None = None
        self._said: dict[str, float] = {}

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        deadline = time.monotonic() + (_TURN if leasing and not jobs else 0.0)
        self._listen(deadline)
        sync = super().sync(jobs, leasing)
        self.note_sent()
        self._tell()
        return replace(sync, fetched=self.fetched, kept=self.kept, queued=self.queued)

    def _listen(self, deadline: float) -> None:
        while True:
            self._start_writers()
            pipes = {it.pipe: it for it in self._writers if it.is_alive}
            for pipe in wait(pipes, max(deadline - time.monotonic(), 0.0)):
                self._read(pipes[pipe])  # type: ignore[index]
            self._tell()
            if time.monotonic() >= deadline or (self._ending and not pipes):
                return

    def _start_writers(self) -> None:
        now = time.monotonic()
        due = [
            it for it in self._writers if not (it.is_alive or self._ending or now < it.restart_at)
        ]
        for writer in due:
            writer.start()
        for writer in due:  # a long message waits for its reader, so all are started first
            writer.send(self._assignment(writer))
            writer.serial = self.directives[writer.number].serial

    def _assignment(self, writer: ShardProcess) -> Assignment:
        number, place = writer.number, self._writer.place
        overrides = _for_restart(self._overrides) if writer.has_reported else self._overrides
        visits = self._budgets[VISITS].spent_by(number) if VISITS in self._budgets else 0
        return Assignment(
            str(place.folder_of(number).path.resolve()),
            shard_name(self.name, number, place.shards),
            self._redis,
            overrides,
            self._defaults,
            self.directives[number],
            visits,
            writer.fed_to,
            writer.fed,
            writer.deferred - writer.fed,
        )

    def _read(self, writer: ShardProcess) -> None:
        try:
            message = writer.pipe.recv()
        except (EOFError, OSError):
            self._bury(writer)
            return
        match message:
            case ShardState():
                writer.is_nudged, writer.has_reported = False, True
                writer.deferred.update(message.deferred)
                writer.deferred -= writer.fed
                if message.fed_to is not None:
                    writer.fed_to, writer.fed = message.fed_to, set()
                self.hear(writer.number, message)
            case LogLine():
                self._log(message)
            case list():
                self._arrivals += message
                writer.fed.update(row["url"] for row in message)
            case str():
                writer.failure = message
            case CrawlError():
                raise message

    def _log(self, line: LogLine) -> None:
        now = time.monotonic()
        self._said = {text: at for text, at in self._said.items() if at > now - _SAME_FOR}
        if line.text not in self._said:
            if line.level > logging.INFO:
                self._said[line.text] = now
            logging.getLogger(line.logger).log(line.level, "%s", line.text)

    def _bury(self, writer: ShardProcess) -> None:
        status = writer.close(patience=1.0)
        if self._ending is None:
            writer.note_death(status, self.states[writer.number].fetched)
            self.forget_state(writer.number)
        elif status:
            logger.warning("The writer of shard %d has died while it closed", writer.number)

    def _tell(self) -> None:
        if self._ending:
            return
        self.coordinate()
        for writer, directive in zip(self._writers, self.directives, strict=True):
            if not writer.is_alive:
                continue
            if writer.serial != directive.serial:
                writer.serial = directive.serial
                writer.send(directive)
            elif not writer.is_nudged and self.has_mail(writer.number):
                writer.is_nudged = True
                # A directive wakes it at once, which seeds are worth.
                writer.send(directive if self.has_seeds(writer.number) else None)

    def _load(self, stats: ClusterStats) -> dict[str, Any]:
        own, *workers = super()._load(stats)["nodes"]
        writers = [dict(state.load) for state in self.states if state.load]
        for row in workers:
            row["in_flight"] = row.pop("held", 0)
        backlog = sum(row["backlog"] for row in writers)
        return {"backlog": backlog, "nodes": [own, *writers, *workers]}

    def _see_if_done(self, stats: ClusterStats) -> None:
        if (reason := self.reason_to_end()) and not self._take_seeds():
            self._exhausted = reason

    def _wind_down(self) -> None:
        super()._wind_down()
        self._tell()
        self._close_writers(self.cut_short or self._exhausted or "shutdown")

    def _close_writers(self, reason: str) -> None:
        if self._ending is None:
            self._ending = Ending(reason)
            for writer in self._writers:
                if writer.is_alive:
                    writer.send(self._ending)
        deadline = time.monotonic() + _LEAVING_TIME
        while any(it.is_alive for it in self._writers) and time.monotonic() < deadline:
            self._listen(min(time.monotonic() + _TURN, deadline))

    def last_rows(self) -> list[Row]:
        rows, self._arrivals = self._arrivals, []
        return rows

    def end(self, reason: str) -> str:
        with suppress(CrawlError):
            self._close_writers(reason)
        for writer in self._writers:
            if writer.is_alive:
                logger.warning("The writer of shard %d has not closed; ending it", writer.number)
            writer.close()
        return super().end(reason)


def _for_restart(overrides: Overrides) -> Overrides:
    """Leave out what the folder has saved, since an edit may have changed it."""
    own = {name: overrides[name] for name in UNSAVED if name in overrides and name != "model"}
    if overrides.get("recrawl"):  # what `all` has asked for is due by now
        own |= {"recrawl": "due", "max_pages": overrides.get("max_pages")}
    return own
