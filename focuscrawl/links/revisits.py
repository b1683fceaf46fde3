"""How long to leave a page alone, from how often it was seen to change."""

from typing import NamedTuple

SHORTEST, LONGEST = 1 / 24, 60.0  # times --interval

_MEMORY = 0.9  # what is left of the past after each visit
_PRIOR = 0.5  # a page begins as if it had changed this often, once for each --interval
# Below 1, since chasing a page that changes all the time gains less than it costs.
_POWER = 0.7


class History(NamedTuple):
    changes: float = 0.0
    watched: float = 0.0  # seconds

    def after(self, elapsed: float, changed: bool) -> "History":
        """A change that is seen may be several that were made, so it counts for more than one."""
        return History(_MEMORY * self.changes + 1.5 * changed, _MEMORY * self.watched + elapsed)

    def interval(self, usual: float) -> float:
        between_changes = (self.watched / usual + _PRIOR) / (self.changes + _PRIOR)
        return usual * min(max(float(between_changes**_POWER), SHORTEST), LONGEST)
