"""Indexes in a child process, so that a busy crawl's writer does not share its core with that.

The child takes a line for each batch, and answers in lines of JSON. When its input closes it
commits what it has and ends, so it leaves no orphan however its parent dies.
"""

import json
import logging
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from filelock import Timeout

from focuscrawl.core.children import spawn
from focuscrawl.query.search.files import IndexFiles
from focuscrawl.query.search.indexing import index_batch
from focuscrawl.storage.folder import Folder

logger = logging.getLogger(__name__)


class IndexerProcess:
    """Starts the child, and waits for its batches. Only `stop` is thread-safe."""

    def __init__(self, folder: Folder) -> None:
        self._child = spawn(__name__, str(folder.path.absolute()))

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def index_batch(self) -> None:
        """Raise filelock's Timeout if another process is indexing, and OSError for any failure."""
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError, ValueError):
            self._child.stdin.write(b"\n")
            self._child.stdin.flush()
        for kind, text in map(json.loads, self._child.stdout):
            if kind == "warning":
                logger.warning("%s", text)
            elif kind == "done":
                return
            else:
                raise Timeout(text) if kind == "busy" else OSError(text)
        if not self._child.stdin.closed:
            raise OSError(f"its process has ended with status {self._child.wait()}")

    def stop(self) -> None:
        """Cut the batch in hand short."""
        assert self._child.stdin
        with suppress(OSError):
            self._child.stdin.close()

    def close(self) -> None:
        self.stop()
        with self._child:  # closes the pipes, and waits
            pass


class _ToParent(logging.Handler):
    """Sends the child's warnings to the crawl's log."""

    def emit(self, record: logging.LogRecord) -> None:
        _say("warning", record.getMessage())


def _say(kind: str, text: str = "") -> None:
    print(json.dumps([kind, text]), flush=True)


def main() -> None:
    folder, has_closed = Folder(sys.argv[1]), threading.Event()
    orders: SimpleQueue[bool] = SimpleQueue()

    def read_orders() -> None:
        for _ in sys.stdin.buffer:
            orders.put(True)
        has_closed.set()
        orders.put(False)

    logging.root.addHandler(_ToParent(logging.WARNING))
    threading.Thread(target=read_orders).start()
    while orders.get():
        try:
            index_batch(folder, IndexFiles(folder.index), has_closed.is_set)
        except Timeout as error:
            _say("busy", error.lock_file)
        except Exception as error:
            _say("failed", str(error))
        else:
            _say("done")
