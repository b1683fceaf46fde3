"""The work on a page's bytes, and the main loop of a process that does it for a crawl.

The process reads pickles from its parent on standard input, and ends when that closes: however
the parent dies, it leaves no orphan.
"""

import faulthandler
import os
import pickle
import sys
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from focuscrawl.pages.model import Page, UnreadableError
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Reading

TIME_LIMIT = 60  # seconds for one page


class Brief(NamedTuple):
    topics: Sequence[Topic]
    segmenter: str
    score_links: bool
    semantic: str | None = None


class Task(NamedTuple):
    body: bytes
    url: str
    content_type: str


Result = tuple[Page, Reading | None] | UnreadableError | str  # the last says what went wrong


class Analyst:
    def __init__(self, brief: Brief) -> None:
        # The parser and the dictionaries are loaded only where pages are read.
        from focuscrawl.pages.analyze import analyze
        from focuscrawl.topics.reading import Reader

        self._analyze = analyze
        self._reader = Reader(brief.topics, brief.segmenter) if brief.topics else None
        self._interpreter = None
        if brief.semantic and brief.topics:
            from focuscrawl.semantic.meanings import Interpreter

            self._interpreter = Interpreter(brief.topics, brief.semantic)
        self.brief = brief

    def __call__(self, task: Task) -> Result:
        try:
            page = self._analyze(*task)
            reading = self._reader.read(page, self.brief.score_links) if self._reader else None
            if reading and self._interpreter:
                reading = self._interpreter.add_meanings(page, reading)
            return page, reading
        except UnreadableError as error:
            return UnreadableError(str(error))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is not an Exception
            return repr(error)


def send(message: object, pipe: BinaryIO) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def main() -> None:
    tasks, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not break into the results
    try:
        analyst = Analyst(pickle.load(tasks))
    except Exception as error:
        send(repr(error), results)
        return
    send(None, results)
    while tasks.peek(1):  # type: ignore[union-attr]
        task = pickle.load(tasks)
        # This ends the process even if it is stuck in native code.
        faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
        result = analyst(task)
        faulthandler.cancel_dump_traceback_later()
        send(result, results)
