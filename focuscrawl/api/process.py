"""Runs a crawl in a child process.

Twisted's reactor starts only once in a process, and a crawl takes over signals, logging and the
garbage collector. A child leaves all of the caller's as they are.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile

from focuscrawl.api.arguments import CrawlOrder
from focuscrawl.api.folder import CrawlFolder
from focuscrawl.api.watching import Progress, Watcher
from focuscrawl.errors import CrawlError
from focuscrawl.storage.folder import Folder

_ERROR = "focuscrawl: "  # begins the line with which a crawl fails


class CrawlProcess:
    """Starts the child, and passes on its messages, since a notebook shows only `sys.stderr`."""

    def __init__(self, order: CrawlOrder, progress: Progress) -> None:
        self._folder = Folder(Folder(order["options"]["out"]).path.absolute())
        self._watcher = Watcher(self._folder, progress)
        self._error = self._last_line = ""
        # Files, not pipes: they neither fill up nor break when the caller is gone.
        self._messages, self._read_to = TemporaryFile(), 0  # noqa: SIM115
        with TemporaryFile("w+") as file:
            json.dump({**order, "quiet": progress is not True}, file)
            file.seek(0)
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "focuscrawl.api.child", str(file.fileno())],
                stdin=subprocess.PIPE,  # the child stops at a byte from it, or at its end
                stderr=self._messages,
                pass_fds=[file.fileno()],
                env=_environment(),
                start_new_session=True,  # Ctrl-C is for the caller to handle
            )

    def is_running(self) -> bool:
        is_running = self._child.poll() is None
        self._pass_on_messages()
        return is_running

    def show_progress(self) -> None:
        self._watcher.update()

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """Ask the crawl to stop, unless it has ended. It does so even if nobody waits for it."""
        assert self._child.stdin is not None
        with suppress(OSError), self._child.stdin as pipe:
            pipe.write(b"\n")  # closing is not enough, if a fork of the caller holds it too
        try:
            yield
        finally:
            self._watcher.erase()
            self._messages.close()

    def result(self) -> CrawlFolder:
        if status := self._child.returncode:
            ending = f"the crawl ended with status {status}: {self._last_line}".removesuffix(": ")
            raise CrawlError(self._error or ending)
        folder = CrawlFolder(self._folder.path)
        self._watcher.finish(folder)
        return folder

    def _pass_on_messages(self) -> None:
        handle = self._messages.fileno()
        news = os.pread(handle, os.fstat(handle).st_size - self._read_to, self._read_to)
        whole_lines = news[: news.rfind(b"\n") + 1]
        self._read_to += len(whole_lines)
        for line in whole_lines.decode(errors="replace").splitlines():
            if line.startswith(_ERROR):
                self._error = line.removeprefix(_ERROR)
            else:
                self._last_line = line or self._last_line
                self._watcher.say(line)


def _environment() -> dict[str, str]:
    """The child imports the user's scorer and pipelines from wherever the caller would."""
    paths = os.pathsep.join(str(path) or os.curdir for path in sys.path)
    return {**os.environ, "PYTHONPATH": paths, "PYTHONIOENCODING": "utf-8"}
