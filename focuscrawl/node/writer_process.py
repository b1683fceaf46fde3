"""Runs a folder's backend in a child process, where it does not share the event loop's core.

The parent calls the backend's methods by pickles on a pipe, one at a time. Each answer brings the
log's new lines, and the config or the classifiers if they have changed. When the pipe closes the
child ends at once, as a kill of a single process would end its writer.
"""

import gc
import logging
import os
import pickle
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import Any, BinaryIO, NamedTuple, cast

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.config.options import Options
from focuscrawl.core.children import pipes_to_parent, spawn
from focuscrawl.errors import CrawlError
from focuscrawl.node.analysers.cores import usable_cores
from focuscrawl.node.analysers.main import send
from focuscrawl.node.backend import Backend, Job, Sync
from focuscrawl.node.tuning import collect_less
from focuscrawl.relevance.pages.classifier import Classifier
from focuscrawl.storage.pages import Row

logger = logging.getLogger(__name__)

# With fewer downloads at once, a crawl seldom fills a core, and the process would only cost memory.
_LEAST_CONCURRENCY = 64


def is_worth_a_process(options: Options) -> bool:
    is_wide = options.concurrency >= _LEAST_CONCURRENCY
    return is_wide and options.processes != 0 and usable_cores() >= 2


class _Answer(NamedTuple):
    value: Any
    error: CrawlError | None
    lines: list[tuple[str, int, str]]  # of the log: its name, the level and the text
    config: CrawlConfig | None = None
    models: dict[str, Classifier] | None = None


class WriterProcess:
    """A `Backend` that passes each call on to the child."""

    downloads = True
    config: CrawlConfig

    def __init__(self, open_backend: Callable[[], Backend]) -> None:
        """`open_backend` is pickled, and called in the child."""
        self._models: dict[str, Classifier] = {}
        self._child = spawn(__name__)
        try:
            self.round: int = self._ask(open_backend)
        except BaseException:
            self._close()
            raise

    def _ask(self, message: object) -> Any:
        try:
            send(message, cast(BinaryIO, self._child.stdin))
            answer: _Answer = pickle.load(cast(BinaryIO, self._child.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            died = f"the writer's process has died (status {self._child.wait()})"
            raise CrawlError(f"{died}; what was stored is safe") from None
        for name, level, text in answer.lines:
            logging.getLogger(name).log(level, "%s", text)
        if answer.config is not None:
            self._models = {}
            self.config = replace(answer.config, models=self._models)
        self._models.update(answer.models or {})
        if answer.error is not None:
            raise answer.error
        return answer.value

    def explained(self) -> AbstractContextManager[None]:
        return nullcontext()  # the child has done that

    def begin(self) -> None:
        self._ask(("begin",))

    def sync(self, jobs: Sequence[Job], leasing: bool) -> Sync:
        sync: Sync = self._ask(("sync", jobs, leasing))
        return replace(sync, config=self.config)

    def last_rows(self) -> Sequence[Row]:
        return list(self._ask(("last_rows",)))

    def end(self, reason: str) -> str:
        try:
            return str(self._ask(("end", reason)))
        finally:
            self._close()

    def _close(self) -> None:
        with suppress(OSError), self._child:  # closes the pipes, and waits
            pass


class _Server(logging.Handler):
    """The child's side, which also collects its log."""

    _backend: Backend | None = None

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[str, int, str]] = []
        self._config: CrawlConfig | None = None
        self._models: dict[str, Classifier] = {}

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append((record.name, record.levelno, self.format(record)))

    def answer(self, message: Any) -> _Answer:
        value = failure = None
        try:
            value = self._call(message)
        except CrawlError as error:
            failure = error
        except Exception as error:
            logger.exception("The backend failed")
            failure = CrawlError(f"internal error ({error!r}); what was stored is safe")
        lines, self._lines = self._lines, []
        return _Answer(value, failure, lines, *self._news())

    def _call(self, message: Any) -> object:
        if self._backend is None:
            self._backend = message()
            collect_less()
            return self._backend.round
        name, *arguments = message
        with self._backend.explained():
            value = getattr(self._backend, name)(*arguments)
        return replace(value, config=cast(Any, None)) if isinstance(value, Sync) else value

    def _news(self) -> tuple[CrawlConfig | None, dict[str, Classifier] | None]:
        if self._backend is None:
            return None, None
        config, is_new = self._backend.config, self._backend.config is not self._config
        if not is_new and config.models == self._models:
            return None, None
        self._config, self._models = config, dict(config.models)
        return replace(config, models={}) if is_new else None, self._models


def main() -> None:
    gc.disable()  # until the folder is open, with what may be a long list of seeds
    (calls, answers), server = pipes_to_parent(), _Server()
    messages: SimpleQueue[object] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(calls))
        finally:
            os._exit(0)

    logging.basicConfig(level=logging.INFO, handlers=[server], format="%(message)s")
    threading.Thread(target=listen, daemon=True).start()
    while True:
        send(server.answer(messages.get()), answers)
