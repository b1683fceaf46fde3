"""The processes that analyse pages. A page that crashes its parser costs only itself."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO, cast

from focuscrawl.errors import CrawlError
from focuscrawl.net.trouble import Kind, TroubleError
from focuscrawl.runtime.analysis import send
from focuscrawl.runtime.analyst import Analyst, Brief, Result, Task

_GONE = (OSError, EOFError, ValueError, pickle.UnpicklingError)


def default_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(max((cores or 1) - 1, 1), 4)


class _Process:
    def __init__(self, brief: Brief) -> None:
        self.brief = brief
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", "from focuscrawl.runtime.analysis import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},  # we may be in an egg
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    def ask(self, message: Brief | Task) -> Any:
        send(message, cast(BinaryIO, self._child.stdin))
        return pickle.load(cast(BinaryIO, self._child.stdout))

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:
            pass


class Analysers:
    """Each of a few threads feeds its own process; with no processes, one thread does the work."""

    def __init__(self, brief: Brief, processes: int) -> None:
        self.brief = brief  # when it changes, each process is replaced before its next page
        self._inline = processes == 0
        self._threads = ThreadPoolExecutor(max(processes, 1), "analyser")
        self._own = threading.local()
        self._processes: set[_Process] = set()
        self._aborted = False

    def warm_up(self) -> None:
        self._threads.submit(self._run, Task(b"", "http://localhost/", "text/html"))

    async def analyse(self, task: Task) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, task)

    def abort(self) -> None:
        self._aborted = True
        for process in list(self._processes):
            process.kill()

    def close(self) -> None:
        self.abort()
        self._threads.shutdown()
        while self._processes:
            self._processes.pop().close()

    def _run(self, task: Task) -> Result:
        if self._inline and not self._aborted:
            if not hasattr(self._own, "analyst") or self._own.analyst.brief != self.brief:
                self._own.analyst = Analyst(self.brief)
            return cast(Result, self._own.analyst(task))
        problem: str | None = None
        for _ in range(2):  # the process may have died of something other than this page
            if self._aborted:
                break
            process = getattr(self._own, "process", None)
            if process is not None and process.brief != self.brief:
                self._discard(process)
                process = None
            try:
                if process is None:
                    process = self._own.process = self._start()
                    problem = "it ended at once"
                    if problem := process.ask(process.brief):
                        raise EOFError
                return cast(Result, process.ask(task))
            except _GONE as error:
                problem = problem if process else str(error)
                self._discard(process)
        if self._aborted:
            raise TroubleError(Kind.POSTPONED, "the crawl is stopping")
        if problem:
            raise CrawlError(f"cannot start a process to analyse pages: {problem}")
        return "it crashed the analyser, or took too long"

    def _start(self) -> _Process:
        process = _Process(self.brief)
        self._processes.add(process)
        return process

    def _discard(self, process: _Process | None) -> None:
        self._own.process = None
        if process is not None:
            self._processes.discard(process)
            process.close()
