"""Waits for hosts that have stopped answering, when a crawl has nothing else to do."""

import logging
import math
import sqlite3
from collections.abc import Callable
from itertools import chain

from focuscrawl.core.frontier import Limits, Snooze
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.politeness import LONGEST_REST, SET_ASIDE
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.storage.outages import witness_of
from focuscrawl.storage.peers import peers_of
from focuscrawl.writer.outages.orders import Orders

logger = logging.getLogger(__name__)

_FIRST_REST = 1.0
_STRANGERS_PATIENCE = 5.0  # with an origin that has given no page in this run
_SAY_AFTER = 3.0  # seconds, since a shorter wait is not worth a warning
_SAY_EVERY = 600.0  # at most, since a site with broken pages fails and answers by turns
_NEEDS_THE_USER = (Code.LOGIN_FAILED, Code.LOGIN_LOST, Code.LOGIN_IN_VAIN, Code.STALE_COOKIES)


class Absences:
    """Knows since when each origin fails, and for how long that is to be waited out."""

    def __init__(
        self,
        db: sqlite3.Connection,
        frontier: SqliteFrontier,
        orders: Orders,
        clock: Callable[[], float],
    ) -> None:
        self._db = db
        self._frontier = frontier
        self._orders = orders
        self._clock = clock
        self._started = clock()
        self._since: dict[str, float] = {}  # of the origins that have given a page in this run
        self._strangers: dict[str, float] = {}  # of others that fail their probes
        self._said_at = -math.inf
        self.waiting: tuple[int, float] | None = None  # for so many origins, until when at most

    def failed(self, origin: str) -> None:
        if origin not in self._since and witness_of(self._db, origin).well_at >= self._started:
            self._since[origin] = self._clock()

    def answered(self, origin: str) -> None:
        self._strangers.pop(origin, None)
        if self._since.pop(origin, None) is not None and self.waiting:
            # If it was our network that was away, it has set hosts aside that were never reached.
            self._orders.snooze(*map(Snooze, self._frontier.stalled_origins()))
        self.waiting = None

    def next_rest(self, origin: str) -> float:
        """Each rest is as long as the outage so far. After the last, the origin is set aside."""
        self.failed(origin)
        now, patience = self._clock(), self._orders.config.options.patience
        if (since := self._since.get(origin)) is None:
            since = self._strangers.setdefault(origin, now)
            patience = min(patience, _STRANGERS_PATIENCE)
        if now - since >= patience:
            return SET_ASIDE
        return min(max(now - since, _FIRST_REST), LONGEST_REST, since + patience - now)

    def wake(self) -> bool:
        """Give the awaited origins another try, though they are set aside. Say if there are any."""
        awaited = self._awaited()
        self._orders.snooze(*(Snooze(origin, self.next_rest(origin)) for origin in awaited))
        return bool(awaited)

    def look(self) -> None:
        """Notice, and say, that the crawl does nothing but wait."""
        if not self._since or (not self.waiting and self._has_other_work()):
            return
        awaited, patience = self._awaited(), self._orders.config.options.patience
        latest = max((self._since[origin] for origin in awaited), default=self._clock())
        if self._clock() - latest < _SAY_AFTER:
            return
        if not self.waiting and abs(self._clock() - self._said_at) >= _SAY_EVERY:
            self._said_at = self._clock()
            origin, problem = next(iter(awaited.items()))
            logger.warning(Reason(Code.LOG_WAITING, origin, problem, len(awaited), round(patience)))
        self.waiting = len(awaited), latest + patience

    def _has_other_work(self) -> bool:
        peers = peers_of(self._db)
        others = (SqliteFrontier(db, Limits()) for db in peers.others.values()) if peers else ()
        return any(it.has_healthy_queue() for it in chain([self._frontier], others))

    def _awaited(self) -> dict[str, Reason]:
        """One that asks, by Retry-After, for more than our patience is left to a later run."""
        now, patience = self._clock(), self._orders.config.options.patience
        stalled = self._frontier.stalled_origins() if self._since else {}
        return {
            origin: problem
            for origin, (problem, wait) in stalled.items()
            if origin in self._since
            and now + wait < self._since[origin] + patience
            and problem.code not in _NEEDS_THE_USER
        }
