"""How long to leave a page alone, from how often it was seen to change.

`benchmarks/recrawl.py` measures what these numbers give.
"""

from focuscrawl.storage.revisits import RevisitState

SHORTEST, LONGEST = 1 / 24, 60.0  # times --interval

_MEMORY = 0.95  # what is left of the past after each visit
_PRIOR = 1.0  # a page begins as if it had been watched for one --interval, and changed once
# A change that is seen may be several that were made, and most pages never change at all.
_CHANGE = 4.0
# Below 1, since chasing a page that changes all the time gains less than it costs.
_POWER = 0.6


def observed(visit: RevisitState, elapsed: float, changed: bool) -> RevisitState:
    """Update a page's decaying counts of the changes seen and of the seconds watched."""
    changes = _MEMORY * visit.changes + _CHANGE * changed
    return visit._replace(changes=changes, watched=_MEMORY * visit.watched + elapsed)


def interval(changes: float, watched: float, usual: float) -> float:
    between_changes = (watched / usual + _PRIOR) / (changes + _PRIOR)
    return usual * min(max(float(between_changes**_POWER), SHORTEST), LONGEST)
