"""The workers that a control node starts on its own machine. They end when it does."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

_LEAVING_TIME = 10.0
_RESTART_AFTER = 1.0


class LocalWorkers:
    """Keeps a number of worker processes running."""

    def __init__(self, size: int, name: str, environment: Mapping[str, str]) -> None:
        """Secrets go in `environment`, since anyone on the machine can read a command line."""
        self._size = size
        self._command = [sys.executable, "-P", "-m", "focuscrawl", "worker", f"--name={name}"]
        self._environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
        self._workers: list[subprocess.Popen[bytes]] = []
        self._restart_at = 0.0

    def supervise(self) -> None:
        """Start the workers, and replace one that has died."""
        for worker in [worker for worker in self._workers if worker.poll() is not None]:
            self._workers.remove(worker)
            _wait_for(worker)
            if worker.returncode > 0:
                raise CrawlError("a local worker has failed")
            logger.warning("The local worker %d has ended; starting another", worker.pid)
            self._restart_at = time.monotonic() + _RESTART_AFTER
        while len(self._workers) < self._size and time.monotonic() >= self._restart_at:
            self._workers.append(
                subprocess.Popen(
                    self._command,
                    env=self._environment,
                    stdin=subprocess.PIPE,  # the worker leaves when this closes, however we end
                    start_new_session=True,
                )
            )

    def stop(self) -> None:
        self._size = 0
        for worker in self._workers:
            assert worker.stdin is not None
            worker.stdin.close()
        while self._workers:
            _wait_for(self._workers.pop())


def _wait_for(worker: "subprocess.Popen[bytes]") -> None:
    with worker, suppress(subprocess.TimeoutExpired):
        try:
            worker.wait(_LEAVING_TIME)
        finally:
            worker.kill()
