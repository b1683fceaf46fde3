"""An LRU of recent URLs. Most links on a page were on the last page too, and need no disk."""

import math
from collections import OrderedDict

from focuscrawl.core.frontier import Candidate, State


class RecentUrls:
    """Remembers the best priority and depth at which each was added."""

    def __init__(self, capacity: int = 50_000) -> None:
        self._capacity = capacity
        self._best: OrderedDict[str, tuple[float, int]] = OrderedDict()

    def is_news(self, candidate: Candidate) -> bool:
        """Note an inlink, and return False if an earlier one was at least as good."""
        url, depth = candidate.url, candidate.depth
        priority = candidate.priority if candidate.state is State.QUEUED else -math.inf
        known = self._best.get(url)
        if known is None:
            self._remember(url, priority, depth)
            return True
        self._best.move_to_end(url)
        if priority <= known[0] and depth >= known[1]:
            return False
        self._best[url] = max(priority, known[0]), min(depth, known[1])
        return True

    def finish(self, url: str) -> None:
        self._remember(url, math.inf, 0)

    def forget(self, url: str) -> None:
        self._best.pop(url, None)

    def _remember(self, url: str, priority: float, depth: int) -> None:
        self._best[url] = priority, depth
        if len(self._best) > self._capacity:
            self._best.popitem(last=False)
