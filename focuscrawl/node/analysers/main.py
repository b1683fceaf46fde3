"""The main loop of a process that analyses pages for a crawl.

It reads pickles from its parent on standard input, and ends when that closes: however the parent
dies, it leaves no orphan.
"""

import faulthandler
import os
import pickle
from contextlib import suppress
from typing import BinaryIO

from focuscrawl.core.children import pipes_to_parent
from focuscrawl.node.analysers.extractor import Extractor
from focuscrawl.node.tuning import collect_less

TIME_LIMIT = 60  # seconds for a batch, whose pages are then tried one by one


def send(message: object, pipe: BinaryIO) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def main() -> None:
    tasks, results = pipes_to_parent()
    try:
        extractor = Extractor(pickle.load(tasks))
    except Exception as error:
        send(repr(error), results)
        return
    collect_less()
    with suppress(AttributeError, OSError):
        os.nice(5)  # pages can wait for a core, but the event loop's hosts should not
    send(None, results)
    while tasks.peek(1):  # type: ignore[attr-defined]
        batch = pickle.load(tasks)
        # This ends the process even if it is stuck in native code.
        faulthandler.dump_traceback_later(TIME_LIMIT, exit=True)
        found = list(map(extractor, batch))
        faulthandler.cancel_dump_traceback_later()
        send(found, results)
