"""One process that analyses pages. A page that crashes its parser costs only itself."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO, cast

from focuscrawl.errors import CrawlError
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.runtime.analysis import send
from focuscrawl.runtime.analyst import Analyst, Brief, Result, Task

_GONE = (OSError, EOFError, ValueError, pickle.UnpicklingError)
_PIPE_SIZE = 2**19  # so that a batch goes in one write


class _Process:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", "from focuscrawl.runtime.analysis import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},  # we may be in an egg
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        self._tasks = cast(BinaryIO, self._child.stdin)
        self._results = cast(BinaryIO, self._child.stdout)
        with suppress(ImportError, AttributeError, OSError):  # only Linux can
            import fcntl

            for pipe in (self._tasks, self._results):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)

    def ask(self, message: Brief | Sequence[Task]) -> Any:
        send(message, self._tasks)
        return pickle.load(self._results)

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:
            pass


class Analyser:
    """For one thread, but for `abort`. Its process is replaced when it dies or is out of date."""

    def __init__(self, inline: bool) -> None:
        self._inline = inline
        self._brief: Brief | None = None
        self._analyst: Analyst | None = None
        self._process: _Process | None = None
        self._aborted = False

    def run(self, brief: Brief, tasks: Sequence[Task]) -> list[Result]:
        if brief != self._brief:
            self.close()
            self._brief, self._analyst = brief, None
        if self._inline and not self._aborted:
            self._analyst = self._analyst or Analyst(brief)
            return list(map(self._analyst, tasks))
        if (results := self._try(brief, tasks)) is not None:
            return results
        # One of the pages may have killed the process, or something else may have.
        crashed: list[Result] = ["it crashed the analyser, or took too long"]
        return [(self._try(brief, [task], is_last=True) or crashed)[0] for task in tasks]

    def _try(
        self, brief: Brief, tasks: Sequence[Task], is_last: bool = False
    ) -> list[Result] | None:
        problem: str | None = None
        try:
            if self._process is None and not self._aborted:
                self._process = _Process()
                problem = "it ended at once"
                if self._aborted or (problem := self._process.ask(brief)):
                    raise EOFError
            if self._process and not self._aborted:
                return cast(list[Result], self._process.ask(tasks))
        except _GONE as error:
            problem = problem if self._process else str(error)
            self.close()
        if self._aborted:
            raise TroubleError(Kind.POSTPONED, "the crawl is stopping")
        if problem and is_last:
            raise CrawlError(f"cannot start a process to analyse pages: {problem}")
        return None

    def abort(self) -> None:
        self._aborted = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()
