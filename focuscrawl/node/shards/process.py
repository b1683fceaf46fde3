"""The process of one shard's writer. It sleeps until its stream or its supervisor has something.

It ends at once when its pipe closes, as a kill would end it, so a dead supervisor leaves no orphan.
"""

import logging
import os
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from focuscrawl.core.children import pipes_to_parent
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster import connection
from focuscrawl.node.cluster.forwarding import ForwardingFrontier
from focuscrawl.node.shards.control import ShardControl
from focuscrawl.node.shards.opening import open_shard
from focuscrawl.node.shards.protocol import Directive, ShardState
from focuscrawl.node.shards.writers import Assignment, Ending, LogLine, connections_on
from focuscrawl.node.tuning import collect_less
from focuscrawl.storage.folder import Folder, FolderInUseError
from focuscrawl.writer.writer import Writer

if TYPE_CHECKING:
    from focuscrawl.query.search.follower import Follower

logger = logging.getLogger(__name__)

_IDLE = 2.0  # seconds between two syncs that nothing has called for
_STEP = 0.1
_LOCK_PATIENCE = 30.0  # for the writer before this one to let go


class SupervisorLink(logging.Handler):
    """The pipe to the supervisor, which also gets the log."""

    def __init__(
        self, orders: "Connection[Any, Any]", pipe: "Connection[Any, Any]", directive: Directive
    ) -> None:
        super().__init__(logging.INFO)
        self._orders, self._pipe, self._sending = orders, pipe, threading.Lock()
        self.directive = directive
        self.ending: Ending | None = None
        self.has_news = threading.Event()
        self.is_urgent = threading.Event()
        threading.Thread(target=self._listen, name="supervisor", daemon=True).start()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                message = self._orders.recv()
                if isinstance(message, Directive):
                    self.directive = message
                elif isinstance(message, Ending):
                    self.ending = message
                if message is not None:  # which only says that another shard has sent something
                    self.is_urgent.set()
                self.has_news.set()
        os._exit(0)

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(message)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(LogLine(record.name, record.levelno, self.format(record)))


class StreamWatch:
    """Sets an event when the stream has an entry, on a thread that blocks in Redis."""

    def __init__(self, shard: ShardControl, found: threading.Event) -> None:
        self._shard, self._found = shard, found
        self.is_wanted = threading.Event()
        threading.Thread(target=self._watch, name="stream", daemon=True).start()

    def _watch(self) -> None:
        while self.is_wanted.wait():
            try:
                if self._shard.wait_for_report(_IDLE):
                    self.is_wanted.clear()
                    self._found.set()
            except Exception:  # the next sync meets it too, and knows what to do
                time.sleep(_IDLE)


def _open(job: Assignment) -> Writer:
    deadline = time.monotonic() + _LOCK_PATIENCE
    while True:
        try:
            return open_shard(Folder(job.folder), job.overrides, job.defaults, ForwardingFrontier)
        except FolderInUseError:
            if time.monotonic() > deadline:
                raise


def _run(shard: ShardControl, link: SupervisorLink) -> str:
    """Return why the run has ended."""
    watch, reported = StreamWatch(shard, link.has_news), ShardState()
    while True:
        began, ending = time.monotonic(), link.ending
        link.has_news.clear()
        link.is_urgent.clear()
        shard.direct(link.directive)
        if ending and ending.reason == "error":
            return ending.reason
        sync = shard.sync((), leasing=ending is None)
        if sync.arrivals:
            link.send(list(sync.arrivals))
        if (state := shard.state_after(sync)) != reported:
            link.send(reported := state)
        if ending:
            link.send(list(shard.last_rows()))
            link.send(shard.state_after(sync))
            return ending.reason
        if sync.next_in:  # Redis is away
            link.is_urgent.wait(sync.next_in)
        elif not shard.is_behind:
            link.is_urgent.wait(began + sync.linger - time.monotonic())
            watch.is_wanted.set()
            link.has_news.wait(_STEP if shard.has_next_step else _IDLE)


def _serve(job: Assignment, link: SupervisorLink) -> None:
    writer = _open(job)
    writer.recrawl.resume_from(job.visits)
    writer.feed_buffer.recover(job.fed_to, job.fed, job.deferred)
    with writer.folder.explained(), connection.explained():
        shard = ShardControl(writer, job.redis.connect(), job.name, job.directive)
        shard.begin()
        follower = _follower_of(writer)
        collect_less()
        try:
            reason = _run(shard, link)
        except CrawlError:
            shard.end("error")
            raise
        if follower:
            follower.close(0.0 if reason in ("shutdown", "error") else 3.0)
        shard.end(reason)


def _follower_of(writer: Writer) -> "Follower | None":
    if not writer.config.options.index:
        return None
    from focuscrawl.query.search.follower import Follower  # the search engine is slow to load

    return Follower(writer.folder)


def main() -> None:
    orders, pipe = connections_on(*pipes_to_parent())
    try:
        job = orders.recv()
    except (EOFError, OSError):
        return
    except Exception as error:  # such as a class in REDIS_PARAMS that only the parent can import
        pipe.send(f"{error!r:.200}")
        os._exit(1)
    assert isinstance(job, Assignment)
    link = SupervisorLink(orders, pipe, job.directive)
    logging.basicConfig(level=logging.INFO, handlers=[link], format="%(message)s")
    status = 0
    try:
        _serve(job, link)
    except CrawlError as error:
        link.send(error)
    except Exception as error:
        logger.exception("The writer of %s failed", job.folder)
        link.send(f"{error!r:.200}")
        status = 1
    os._exit(status)  # its threads are blocked in reads
