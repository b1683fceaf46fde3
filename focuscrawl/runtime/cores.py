"""Says when one more analyser would speed a crawl up: they are always busy, and a core is not."""

import os
import time

import psutil

MOST_ANALYSERS = 8  # the event loop cannot feed more
_WINDOW = 2.0  # seconds
_BUSY = 0.9
_SPARE = 0.5  # of a core; for less, a further process costs more than it gains


class Cores:
    def __init__(self) -> None:
        has_affinity = hasattr(os, "sched_getaffinity")
        self._ours = os.sched_getaffinity(0) if has_affinity else range(os.cpu_count() or 1)
        self._begin()

    def _begin(self) -> None:
        self._began, self._idle, self._worked = time.monotonic(), self._idle_seconds(), 0.0

    def _idle_seconds(self) -> float:
        times = enumerate(psutil.cpu_times(percpu=True))
        return float(sum(core.idle for number, core in times if number in self._ours))

    def want_another(self, analysers: int, worked: float) -> bool:
        """`worked` is the time that the latest batch took one of them."""
        self._worked += worked
        seconds = time.monotonic() - self._began
        if seconds < _WINDOW or analysers >= min(len(self._ours), MOST_ANALYSERS):
            return False
        is_busy = self._worked >= _BUSY * seconds * analysers
        has_room = self._idle_seconds() - self._idle >= _SPARE * seconds
        self._begin()
        return is_busy and has_room
