"""A probe asks again for a page that was well, to learn whether its host still is.

It is queued and paced like any URL, under an identity of its own, and gives no page and no links.
"""

from focuscrawl.core.frontier import Outcome, State
from focuscrawl.core.urls.identity import as_repeat

PROBE_MARK = as_repeat("", "probe")


def probe_of(url: str) -> str:
    return url + PROBE_MARK


def is_probe(identity: str) -> bool:
    return identity.endswith(PROBE_MARK)


def as_probed(outcome: Outcome) -> Outcome:
    """Any answer ends a probe, and only its reason counts."""
    return outcome if outcome.state is State.QUEUED else Outcome(State.DONE, outcome.reason)
