"""Tells when the links to a host that never answers stop being work undone.

They stay queued, and each run tries the host again, so a wrong verdict loses nothing.
"""

import sqlite3
from collections.abc import Mapping

from focuscrawl.core.frontier import HORIZON
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.storage.outages import DEAD_AFTER, add_silent_runs, witness_of

_WRAPPERS = (Code.IN_ROBOTS, Code.THROUGH_PROXY)
_BY_OUR_RULES = (Code.OUTSIDE_NETWORKS, Code.PRIVATE_ADDRESS)
# Not among them: what a network or a proxy of ours that is down gives, such as no DNS answer.
_THEIR_FAULT = (
    *(Code.NO_SUCH_HOST, Code.CONNECTION_REFUSED, Code.CONNECT_TIMEOUT, Code.TIMED_OUT),
    *(Code.TLS, Code.OLD_TLS, Code.CERTIFICATE, Code.HTTP, Code.BAD_HTTP, Code.PROXY_STATUS),
)


def note_silent(db: sqlite3.Connection, stalled: Mapping[str, tuple[Reason, float]]) -> None:
    """Call once, when a run has no more to do. A host that asks for a long wait is alive."""
    for origin, (problem, wait) in stalled.items():
        if wait > HORIZON or witness_of(db, origin).well_at:
            continue
        while problem.code in _WRAPPERS and isinstance(inner := problem.params[-1], Reason):
            problem = inner
        if problem.code in _BY_OUR_RULES:
            add_silent_runs(db, origin, DEAD_AFTER)
        elif problem.code in _THEIR_FAULT:
            add_silent_runs(db, origin, 1)
