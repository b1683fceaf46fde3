"""Keeps a receiver told while a crawl writes, on a thread that the crawl never waits for."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from focuscrawl.errors import CrawlError
from focuscrawl.query.notify.delivery import Delivery, statuses
from focuscrawl.query.notify.receivers import Receiver
from focuscrawl.storage.folder import Folder

logger = logging.getLogger(__name__)

_POLL_INTERVAL = 1.0  # seconds, and the first wait after a failure
_LONGEST_BACKOFF = 60.0
_LAST_PAUSES = (0.0, 0.5, 1.0)  # before the tries at the end of a run


class Notifier:
    """Sends batches as changes come, and backs off while the receiver fails. It starts at once."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._name = delivery.receiver.name
        self._closing = threading.Event()
        self._is_abandoned = False
        self._failure = ""
        self._thread = threading.Thread(target=self._run, name="notifier", daemon=True)
        self._thread.start()

    def close(self, seconds: float) -> None:
        """Send what is left, for at most so long."""
        self._closing.set()
        self._thread.join(seconds)
        self._is_abandoned = True
        with suppress(CrawlError):
            if waiting := self._delivery.status().waiting:
                advice = "`focuscrawl notify` or the next run sends them"
                logger.warning("%d change(s) wait for %s; %s", waiting, self._name, advice)

    def _run(self) -> None:
        pause = _POLL_INTERVAL
        while not self._closing.wait(pause):
            pause = _POLL_INTERVAL if self._catch_up() else min(2 * pause, _LONGEST_BACKOFF)
        for pause in _LAST_PAUSES:
            time.sleep(pause)
            if self._catch_up():
                return

    def _catch_up(self) -> bool:
        try:
            while not self._is_abandoned and self._delivery.send_batch():
                pass
        except CrawlError as error:
            if str(error) != self._failure:
                logger.warning("Could not tell %s, which will hear later: %s", self._name, error)
            self._failure = str(error)
            return False
        self._failure = ""
        return True


def start_notifiers(folder: Folder, receivers: Sequence[Receiver]) -> list[Notifier]:
    if not receivers and folder.notified.exists():
        for name in dict.fromkeys(status.receiver for status in statuses(folder)):
            advice = "--webhook and --notify-command are not saved"
            logger.warning("This run does not tell %s, since %s", name, advice)
    return [Notifier(Delivery(folder, receiver)) for receiver in receivers]
