"""How long to leave a page alone, from how often it was seen to change.

`benchmarks/recrawl.py` measures what these numbers give.
"""

from typing import NamedTuple

SHORTEST, LONGEST = 1 / 24, 60.0  # times --interval

_MEMORY = 0.95  # what is left of the past after each visit
_PRIOR = 1.0  # a page begins as if it had been watched for one --interval, and changed once
# A change that is seen may be several that were made, and most pages never change at all.
_CHANGE = 4.0
# Below 1, since chasing a page that changes all the time gains less than it costs.
_POWER = 0.6


class History(NamedTuple):
    changes: float = 0.0
    watched: float = 0.0  # seconds

    def after(self, elapsed: float, changed: bool) -> "History":
        return History(_MEMORY * self.changes + _CHANGE * changed, _MEMORY * self.watched + elapsed)

    def interval(self, usual: float) -> float:
        between_changes = (self.watched / usual + _PRIOR) / (self.changes + _PRIOR)
        return usual * min(max(float(between_changes**_POWER), SHORTEST), LONGEST)
