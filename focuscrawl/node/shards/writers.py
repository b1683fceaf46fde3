"""The writer processes of a control node, as its supervisor sees them."""

import logging
import os
import signal
import subprocess
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import IO, Any, NamedTuple

from focuscrawl.config.overrides import Overrides
from focuscrawl.core.children import spawn
from focuscrawl.errors import CrawlError
from focuscrawl.node.cluster.address import RedisAddress
from focuscrawl.node.shards.protocol import Directive

logger = logging.getLogger(__name__)

_RESTART_AFTER = 0.2  # seconds
# Deaths in a row, with no page stored between them. It takes five to give up a deadly report.
_MOST_DEATHS = 7
_LONG_LIFE = 60.0  # seconds, after which a death is the first again


class Assignment(NamedTuple):
    """The first message to a writer. Secrets go this way, since anyone can read a command line."""

    folder: str
    name: str  # in Redis
    redis: RedisAddress
    overrides: Overrides
    defaults: Overrides
    directive: Directive
    # What earlier writers have done in this run
    visits: int  # of a recrawl
    fed_to: int
    fed: set[str]
    deferred: set[str]


class Ending(NamedTuple):
    """The last message to a writer."""

    reason: str


class LogLine(NamedTuple):
    """A writer's log record."""

    logger: str
    level: int
    text: str


def connections_on(
    reading: IO[bytes], writing: IO[bytes]
) -> "tuple[Connection[Any, Any], Connection[Any, Any]]":
    """Take over two pipes. A connection has no buffer, so a wait on it misses no message."""
    with reading, writing:
        return (
            Connection(os.dup(reading.fileno()), writable=False),
            Connection(os.dup(writing.fileno()), readable=False),
        )


class ShardProcess:
    """One shard's writer, which is started again if it dies."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.has_reported = False  # in this run, so the shard has taken its options
        self.restart_at = 0.0
        self.serial = -1  # of the last directive that it was sent
        self.is_nudged = False  # it has been told of messages, and has not reported since
        self.fed_to = 0  # as in its last state that had one
        self.fed: set[str] = set()  # the URLs of the rows that it has sent since
        self.deferred: set[str] = set()  # those whose rows it still owes
        self.failure = ""  # its last words
        self._process: subprocess.Popen[bytes] | None = None
        self._deaths = self._pages = 0
        self._born_at = 0.0

    @property
    def is_alive(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        self._process = process = spawn("focuscrawl.node.shards.process")
        assert process.stdin and process.stdout
        self.pipe, self._orders = connections_on(process.stdout, process.stdin)
        self._born_at, self.failure, self.is_nudged = time.monotonic(), "", False

    def send(self, message: object) -> None:
        with suppress(OSError):  # its death shows when the pipe is read
            self._orders.send(message)

    def close(self, patience: float = 0.0) -> int:
        """Return the exit status."""
        if (process := self._process) is None:
            return 0
        self._process = None
        self.pipe.close()
        self._orders.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        process.kill()
        return process.wait()

    def note_death(self, status: int, pages: int) -> None:
        """Raise if it is no use to start it again. `pages` is how many its shard has by now."""
        got_on = pages > self._pages or time.monotonic() > self._born_at + _LONG_LIFE
        self._deaths, self._pages = 1 if got_on else self._deaths + 1, pages
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        cause = self.failure or cause
        if self._deaths >= _MOST_DEATHS:
            raise CrawlError(
                f"the writer of shard {self.number} has died {self._deaths} times in a row "
                f"({cause}); what was stored is safe"
            )
        logger.warning("The writer of shard %d has died (%s); starting another", self.number, cause)
        self.restart_at = time.monotonic() + _RESTART_AFTER
