"""One process that analyses pages. A page that crashes its parser costs only itself."""

import pickle
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO, cast

from focuscrawl.core.children import spawn
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.errors import stopping_error
from focuscrawl.node.analysers.extractor import Extractor, ExtractorConfig, Result, Task
from focuscrawl.node.analysers.main import send

_GONE = (OSError, EOFError, ValueError, pickle.UnpicklingError)


def _ask(child: "subprocess.Popen[bytes]", message: ExtractorConfig | Sequence[Task]) -> Any:
    send(message, cast(BinaryIO, child.stdin))
    return pickle.load(cast(BinaryIO, child.stdout))


class AnalyserProcess:
    """Runs batches in a child, replaced when dead or out of date. Only `abort` is thread-safe."""

    def __init__(self, inline: bool) -> None:
        self._inline = inline
        self._config: ExtractorConfig | None = None
        self._extractor: Extractor | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._aborted = False

    def run(self, config: ExtractorConfig, tasks: Sequence[Task]) -> list[Result]:
        if config != self._config:
            self.close()
            self._config, self._extractor = config, None
        if self._inline and not self._aborted:
            self._extractor = self._extractor or Extractor(config)
            return list(map(self._extractor, tasks))
        if (results := self._try(config, tasks)) is not None:
            return results
        # One of the pages may have killed the process, or something else may have.
        crashed: list[Result] = ["it crashed the analyser, or took too long"]
        return [(self._try(config, [task], is_last=True) or crashed)[0] for task in tasks]

    def _try(
        self, config: ExtractorConfig, tasks: Sequence[Task], is_last: bool = False
    ) -> list[Result] | None:
        problem: str | None = None
        try:
            if self._process is None and not self._aborted:
                self._process = spawn("focuscrawl.node.analysers.main")
                problem = "it ended at once"
                if self._aborted or (problem := _ask(self._process, config)):
                    raise EOFError
            if self._process and not self._aborted:
                return cast(list[Result], _ask(self._process, tasks))
        except _GONE as error:
            problem = problem if self._process else str(error)
            self.close()
        if self._aborted:
            raise stopping_error()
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
            with suppress(OSError), process:
                process.kill()
