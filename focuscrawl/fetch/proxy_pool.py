"""Takes proxies in turn, and rests those that fail, so that no site pays for their faults."""

import logging
import time
from collections import deque
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import NO_REASON, Reason
from focuscrawl.errors import CrawlError
from focuscrawl.fetch.politeness import BENCHED_FOR
from focuscrawl.fetch.proxies import Proxy

logger = logging.getLogger(__name__)

LONGEST_REST = 60.0
FIRST_TRIES = 2  # of each proxy, if none has ever answered
PATIENCE = 3600.0  # with proxies that have answered, and are all down now
_MOST_MISSES = 3
_NAMED = 3


@dataclass(slots=True)
class _Health:
    answered_at: float | None = None
    misses: int = 0  # requests in a row with no answer, whoever's fault it was
    rests: int = 0  # in a row
    resting_until: float = 0.0
    problem: Reason = NO_REASON


class ProxyPool:
    """Proxies that can stand in for each other."""

    def __init__(
        self, proxies: Iterable[Proxy], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._health = {proxy: _Health() for proxy in proxies}
        self._turns = deque(self._health)
        self._clock = clock
        self._down_since: float | None = None
        self._next_trial = 0.0  # of a benched proxy

    def choose(self, benched: Container[str] = (), patience: float = PATIENCE) -> Proxy | None:
        """Return the next proxy, or None if all rest. Raise when it is of no use to wait.

        The `benched` addresses answer, but wrongly. While others work, they get a turn only rarely.
        """
        now = self._clock()
        working = (it for it, health in self._health.items() if health.resting_until <= now)
        has_choice = any(proxy.address not in benched for proxy in working)
        for _ in range(len(self._turns)):
            self._turns.rotate(-1)
            proxy = self._turns[-1]
            is_passed_over = has_choice and proxy.address in benched and now < self._next_trial
            if self._health[proxy].resting_until <= now and not is_passed_over:
                if proxy.address in benched:
                    self._next_trial = now + BENCHED_FOR
                return proxy
        states = self._health.values()
        if any(health.answered_at is not None for health in states):
            if self._down_since is None:
                self._down_since = now
                logger.warning("%s; waiting up to %.0f s for one", self._problems(), patience)
            is_hopeless = now - self._down_since >= patience
        else:
            is_hopeless = all(health.rests >= FIRST_TRIES for health in states)
        if is_hopeless:
            raise CrawlError(self._problems())
        return None

    def answered(self, proxy: Proxy) -> None:
        self._health[proxy] = _Health(answered_at=self._clock())
        self._down_since = None

    def failed(self, proxy: Proxy, problem: Reason, is_sure: bool) -> bool:
        """Note a request with no answer, and return whether the proxy takes the blame.

        In doubt it does so only if its record is bad and another's is clean. A dead site spoils
        the record of each in turn, and so is blamed in the end.
        """
        health, now = self._health[proxy], self._clock()
        health.misses += 1
        is_suspect = health.answered_at is None or health.misses >= _MOST_MISSES
        if not is_sure and not (is_suspect and any(not it.misses for it in self._health.values())):
            return False
        if health.resting_until <= now:  # downloads that were under way together fail as one
            if health.rests == (0 if is_sure else 1):  # once, and not on a first doubt
                logger.warning("%s", Reason(Code.PROXY, proxy.address, problem))
            health.resting_until = now + min(2.0 ** min(health.rests, 10), LONGEST_REST)
            health.rests += 1
            health.problem = problem
        return True

    def _problems(self) -> Reason:
        named = [f"{proxy.address}: {health.problem}" for proxy, health in self._health.items()]
        return Reason(
            Code.NO_PROXY_WORKS, "; ".join(named[:_NAMED] + ["…"] * (len(named) > _NAMED))
        )
