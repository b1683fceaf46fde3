"""Polling, for a change that another process makes and does not announce."""

import time
from collections.abc import Callable

_LOOK_EVERY = 0.03  # seconds


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Return whether `condition` came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_LOOK_EVERY)
    return True
