"""Finds the worker or proxy that fails where the others succeed.

A *route* is the proxy that a request went through, or else the worker that sent it. Its failures
since its last page are a *streak*, one for all origins and one for each. When another route gives
pages meanwhile, a few URLs of the streak are tried again. The route is at fault if one of them
succeeds elsewhere, and it then fails once more in the same way.
"""

import logging
from dataclasses import dataclass, field

from focuscrawl.core.frontier import Lease, Outcome, Snooze, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.writer.outages.orders import Orders

logger = logging.getLogger(__name__)

_LONG_STREAK = 5
_SAMPLES = 2
_MOST_ORIGINS = 10_000  # with streaks
_EVERYWHERE = ""


@dataclass(slots=True)
class _Streak:
    name: Reason
    length: int = 0
    sample_at: int = _LONG_STREAK  # a length
    closed: dict[str, Reason] = field(default_factory=dict)  # by URL
    unreached: dict[str, Reason] = field(default_factory=dict)  # by origin; no URL was closed
    unruled: set[str] = field(default_factory=set)  # origins on which it found no robots.txt
    has_woken: bool = False  # some of those that it could not reach
    others_succeed: bool = False
    disproved: Reason | None = None  # a failure that another route did not meet
    is_at_fault: bool = False


class RouteWatch:
    """Compares routes, puts back what a faulty one has failed, and names it."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._streaks: dict[str, dict[str, _Streak]] = {}  # by origin, and then by route
        self._working: set[str] = set()  # routes that have given a page
        self.benched: frozenset[str] = frozenset()  # they get only a request now and then
        self.faults: dict[str, Reason] = {}  # by route, for the summary

    def failed(self, lease: Lease, outcome: Outcome, cause: Reason) -> bool:
        """Return whether the route takes the blame. Then the URL is queued again."""
        is_blamed = False
        for scope in (_EVERYWHERE, lease.origin) if outcome.route else ():
            streak = self._streak(scope, outcome)
            streak.length += 1
            if outcome.state is State.QUEUED:
                streak.unreached[lease.origin] = cause
            elif streak.disproved or not self._is_confirmed(lease.url, scope, streak):
                streak.closed[lease.url] = cause
            if cause == streak.disproved and streak.length >= _LONG_STREAK:
                self._blame(outcome.route, streak, scope, cause)
            if streak.is_at_fault and not is_blamed:
                is_blamed = lease.url in self._undo(streak) or outcome.state is State.QUEUED
        return is_blamed

    def _is_confirmed(self, url: str, scope: str, streak: _Streak) -> bool:
        """If another route has failed this URL too, it speaks against neither."""
        others = (it for it in self._streaks[scope].values() if it is not streak)
        return any(it.closed.pop(url, None) for it in others)

    def found_no_rules(self, origin: str, outcome: Outcome) -> None:
        """A proxy that refuses robots.txt would otherwise lift its rules for every worker."""
        if outcome.route:
            streak = self._streak(_EVERYWHERE, outcome)
            streak.unruled.add(origin)
            if streak.is_at_fault:
                self._undo(streak)

    def gave_page(self, lease: Lease, route: str) -> None:
        if not route:
            return
        self._working.add(route)
        if route in self.benched:
            self.benched -= {route}
        for scope in (_EVERYWHERE, lease.origin):
            streaks = self._streaks.get(scope, {})
            if (own := streaks.pop(route, None)) and own.is_at_fault:
                self.faults.pop(route, None)  # it has mended; the log keeps the warning
            for other, streak in streaks.items():
                streak.others_succeed = True
                if cause := streak.closed.pop(lease.url, None) or streak.unreached.get(
                    lease.origin
                ):
                    streak.disproved = cause
                    if streak.length >= _LONG_STREAK or other not in self._working:
                        self._undo(streak)
                elif streak.length >= streak.sample_at:
                    streak.sample_at = 2 * streak.length
                    self._sample(streak)

    def review(self, has_several: bool) -> None:
        """At the end, the failures of a route that has never given a page need a second opinion."""
        for route, streak in self._streaks.get(_EVERYWHERE, {}).items():
            if route not in self._working and (has_several or streak.others_succeed):
                self._sample(streak)

    def _streak(self, scope: str, outcome: Outcome) -> _Streak:
        if len(self._streaks) > _MOST_ORIGINS:
            del self._streaks[next(filter(None, self._streaks))]
        streaks = self._streaks.setdefault(scope, {})
        if outcome.route not in streaks:
            streaks[outcome.route] = _Streak(_name_of(outcome))
        return streaks[outcome.route]

    def _blame(self, route: str, streak: _Streak, scope: str, cause: Reason) -> None:
        streak.is_at_fault = True
        if scope == _EVERYWHERE:
            self.benched |= {route}
        if route not in self.faults:
            self.faults[route] = Reason(Code.ROUTE_FAILS, streak.name, cause)
            logger.warning("%s", self.faults[route])

    def _sample(self, streak: _Streak) -> None:
        self._orders.put_back(list(streak.closed)[-_SAMPLES:])
        if not streak.has_woken:  # no count of tries would end this for a host that is dead
            streak.has_woken = bool(streak.unreached)
            self._orders.snooze(*map(Snooze, list(streak.unreached)[-_SAMPLES:]))

    def _undo(self, streak: _Streak) -> set[str]:
        """Return the URLs that are queued again."""
        self._orders.snooze(*map(Snooze, streak.unreached))
        self._orders.snooze(*(Snooze(origin, rereads=True) for origin in streak.unruled))
        queued = self._orders.put_back(streak.closed)
        streak.closed, streak.unreached, streak.unruled = {}, {}, set()
        return queued


def _name_of(outcome: Outcome) -> Reason:
    worker, proxy = outcome.worker, outcome.proxy
    if worker and proxy:
        return Reason(Code.PROXY_OF, proxy, worker)
    return Reason(Code.A_PROXY, proxy) if proxy else Reason(Code.A_WORKER, worker)
