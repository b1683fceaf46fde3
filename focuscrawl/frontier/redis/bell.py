"""Wakes a holder that is short of work when some may have come. See sharing.lua.

A ring can be lost, and Redis's ACL may forbid the channel. So it only ever shortens a wait.
"""

import threading
import time
from collections.abc import Callable

from redis import Redis
from redis.exceptions import NoPermissionError

LONGEST_SLEEP = 1.0  # seconds between two calls of a holder that listens
_LEAST_SLEEP = 0.02  # a busy crawl rings all the time, mostly for work that others take


class Bell:
    """Listens to a crawl's channel on a thread, which starts on first use."""

    def __init__(self, client: Redis, channel: str, holder: str) -> None:
        self._client, self._channel, self._own = client, channel, holder.encode()
        self._thread = threading.Thread(target=self._run, name="bell", daemon=True)
        self._lock = threading.Lock()
        self._wake: Callable[[], None] | None = None
        self._has_rung = self._is_closed = False
        self._reset_at = 0.0
        self.is_heard = False

    def reset(self) -> None:
        """Call before asking Redis, whose answer covers every ring so far."""
        with self._lock:
            self._wake, self._has_rung, self._reset_at = None, False, time.monotonic()

    def on_ring(self, wake: Callable[[], None]) -> None:
        """Have `wake` called once, on any thread, for a ring since `reset`."""
        if self._thread.ident is None:
            self._thread.start()
        with self._lock:
            self._wake = wake
            if self._has_rung:
                wake()

    def close(self) -> None:
        self._is_closed = True

    def _run(self) -> None:
        while not self._is_closed:
            try:
                self._listen()
            except NoPermissionError:
                self._is_closed = True
            except Exception:  # an outage, in which the other thread closes this connection too
                self.is_heard = False
                time.sleep(LONGEST_SLEEP)
        self.is_heard = False

    def _listen(self) -> None:
        with self._client.pubsub() as channel:
            channel.subscribe(self._channel)
            while not self._is_closed:
                message = channel.get_message(timeout=LONGEST_SLEEP)
                if message and message["data"] != self._own:  # the first confirms the subscription
                    self.is_heard = True
                    while channel.get_message():  # one ring stands for all that have come
                        pass
                    self._ring()

    def _ring(self) -> None:
        rung_after = self._reset_at
        time.sleep(max(rung_after + _LEAST_SLEEP - time.monotonic(), 0.0))
        with self._lock:
            if rung_after == self._reset_at and not self._has_rung:
                self._has_rung = True
                if self._wake:
                    self._wake()
