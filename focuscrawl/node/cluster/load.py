"""The load table, and how each node measures its line in it."""

import os
import socket
import time
from collections import deque
from contextlib import suppress
from typing import Any

import psutil

_OVER = 5.0  # seconds that the rates are taken over


def node_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


class LoadMeter:
    """Measures this node's speed, CPU and memory."""

    def __init__(self, with_children: bool) -> None:
        self.pages = 0
        self.errors = 0
        self._with_children = with_children
        self._process = psutil.Process()
        self._samples: deque[tuple[float, int, float]] = deque()

    def read(self) -> dict[str, Any]:
        cpu, memory = 0.0, 0
        for process in (self._process, *(self._process.children() if self._with_children else ())):
            with suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
        now = time.monotonic()
        self._samples.append((now, self.pages, cpu))
        while len(self._samples) > 2 and now - self._samples[0][0] > _OVER:
            self._samples.popleft()
        then, pages_then, cpu_then = self._samples[0]
        span = max(now - then, 1e-3)
        return {
            "pages": self.pages,
            "pages_per_second": round((self.pages - pages_then) / span, 1),
            "cpu_percent": round(100 * max(cpu - cpu_then, 0.0) / span),
            "memory_mb": round(memory / 1e6),
            "errors": self.errors,
        }


def load_table(control: LoadMeter, workers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    own = {"name": node_name(), "role": "control", "in_flight": 0, **control.read()}
    others = [it | {"role": "worker", "silent_for": round(it["silent_for"], 1)} for it in workers]
    return [own, *others]
