"""Says when one more analyser would speed a crawl up: they are always busy, and a core is not."""

import math
import os
import time
from collections.abc import Collection
from pathlib import Path

import psutil

MOST_ANALYSERS = 8  # the event loop cannot feed more
_WINDOW = 2.0  # seconds
_BUSY = 0.9
_SPARE = 0.5  # of a core; for less, a further process costs more than it gains
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def _quota() -> float:
    """A container's limit in cores. Its host's other cores look idle, but are not to be had."""
    try:
        allowed, period = _QUOTA.read_text(encoding="ascii").split()
        return int(allowed) / int(period)
    except (OSError, ValueError):  # as for "max"
        return math.inf


def _allowed() -> Collection[int]:
    has_affinity = hasattr(os, "sched_getaffinity")
    return os.sched_getaffinity(0) if has_affinity else range(os.cpu_count() or 1)


def usable_cores() -> float:
    return min(len(_allowed()), _quota())


class Cores:
    """Compares the analysers' busy time with the cores' idle time, over short windows."""

    def __init__(self) -> None:
        self._ours = _allowed()
        self._most = min(usable_cores(), MOST_ANALYSERS)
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
        if seconds < _WINDOW or analysers >= self._most:
            return False
        is_busy = self._worked >= _BUSY * seconds * analysers
        has_room = self._idle_seconds() - self._idle >= _SPARE * seconds
        self._begin()
        return is_busy and has_room
