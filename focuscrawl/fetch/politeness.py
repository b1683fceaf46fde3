"""Decides how long a host rests after a download, and when a URL is tried again."""

import time
from collections import Counter
from dataclasses import replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from focuscrawl.core.frontier import HORIZON, LONGEST_WAIT, UNTRIED, Lease, Outcome, Release, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.fetch.errors import ErrorKind, FetchError
from focuscrawl.fetch.networks import Address

SLOW_ANSWER = 1.0  # a host that takes longer gets as long again to rest
LONGEST_REST = 30.0
SET_ASIDE = 3600.0  # beyond the frontier's horizon: not waited for, and tried by the next run
BENCHED_FOR = 30.0  # between the requests of a worker or proxy that fails where others succeed
ROUNDS = 3  # of tries, one per run or hour, before a URL has failed for good
_LONG_TRY = 10.0  # a try counts once more for each such stretch that it hung


class _Backoff(NamedTuple):
    first: float  # the rest after one failure; it doubles with each
    longest: float
    tries: int  # in a row, before the origin is set aside


_BACKOFFS = {
    ErrorKind.ERROR: _Backoff(0.25, 4.0, 20),
    ErrorKind.BUSY: _Backoff(1.0, LONGEST_REST, 7),
    ErrorKind.UNREACHABLE: _Backoff(1.0, LONGEST_REST, 6),
    ErrorKind.BARRED: _Backoff(0.0, 0.0, 1),
}


def release_after(
    lease: Lease, error: FetchError | None, latency: float | None, retries: int, delay: float = 0.0
) -> Release:
    """Set the host's clock. `latency` is the time to its answer, or None if it was not asked."""
    if lease.is_robots and lease.gap > HORIZON:  # only the Crawl-delay that it brings now counts
        lease = replace(lease, gap=delay)
    slow = latency is not None and latency > SLOW_ANSWER
    wait = 0.0 if latency is None else max(lease.gap, min(latency, LONGEST_REST) if slow else 0.0)
    if error is not None and error.kind is ErrorKind.POSTPONED:
        return Release(max(wait, error.retry_after))
    if error is None or (error.kind is ErrorKind.REFUSED and not lease.is_robots):
        return Release(wait, None if latency is None else 0, strained=slow)

    kind, problem = error.kind, error.reason
    if lease.is_robots and kind not in (ErrorKind.UNREACHABLE, ErrorKind.BARRED):
        kind = ErrorKind.BARRED if kind is ErrorKind.REFUSED else ErrorKind.UNREACHABLE
        problem = Reason(Code.IN_ROBOTS, problem)
    backoff = _BACKOFFS[kind]
    if kind is ErrorKind.ERROR and lease.attempts:  # a broken page says nothing new about its host
        failures = max(lease.failures, 1)
    else:
        failures = lease.failures + 1 + int((latency or 0.0) // _LONG_TRY)
    rest = max(backoff.first, 2 * lease.gap) * 2 ** min(failures - 1, 10)
    rest = min(rest, max(backoff.longest, min(8 * lease.gap, LONGEST_REST)))
    if error.kind in (ErrorKind.ERROR, ErrorKind.BUSY):  # the server struggles, on every port
        wait = max(wait, rest, error.retry_after)
    tries = 1 if kind is ErrorKind.UNREACHABLE and not retries else backoff.tries
    origin_wait = SET_ASIDE if failures >= tries else rest
    return Release(wait, failures, origin_wait, problem, strained=kind is not ErrorKind.BARRED)


def outcome_after(lease: Lease, error: FetchError, retries: int) -> Outcome:
    """Decide what becomes of the URL. An error that is not its own fault costs it no try."""
    if lease.is_robots or error.kind not in (ErrorKind.REFUSED, ErrorKind.ERROR, ErrorKind.BUSY):
        return UNTRIED
    if error.kind is ErrorKind.REFUSED:
        return Outcome(State.REFUSED, error.reason)
    rounds, tries = divmod(lease.attempts + 1, retries + 1)
    if tries:
        return Outcome(State.WAITING, error.reason, due_in=min(2.0 ** (tries - 1), LONGEST_REST))
    if rounds < ROUNDS:
        return Outcome(State.WAITING, error.reason, due_in=SET_ASIDE)
    return Outcome(State.FAILED, error.reason)


def retry_after(header: str, server_date: str = "") -> float:
    """Return the seconds in a Retry-After header. A date is read against the server's own clock."""
    header = header.strip()
    if header.replace(".", "", 1).isdecimal():
        seconds = float(header)
    else:
        seconds = (_timestamp(header) or 0.0) - (_timestamp(server_date) or time.time())
    return min(max(seconds, 0.0), LONGEST_WAIT)


def _timestamp(text: str) -> float | None:
    try:
        date = parsedate_to_datetime(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class AddressCap:
    """Counts downloads per address, since one server can stand behind thousands of hosts."""

    _SPACING = 0.1

    def __init__(self) -> None:
        self._downloads: Counter[Address] = Counter()
        self._last_slot: dict[Address, float] = {}

    def enter(self, address: Address, cap: int, now: float) -> float:
        """Take a place and return 0, or return how long to stay away."""
        if self._downloads[address] < cap:
            self._downloads[address] += 1
            return 0.0
        # Each host that is sent away gets a later slot, so they do not all come back at once.
        slot = min(max(self._last_slot.get(address, now), now) + self._SPACING, now + LONGEST_REST)
        self._last_slot[address] = slot
        return slot - now

    def leave(self, address: Address) -> None:
        self._downloads[address] -= 1
        if not self._downloads[address]:
            del self._downloads[address]
            self._last_slot.pop(address, None)


class Bandwidth:
    """Limits all downloads together to so many bytes per second, as a token bucket."""

    def __init__(self) -> None:
        self._paid_until = 0.0

    def pause_for(self, size: int, rate: int, now: float) -> float:
        """Return how long to stop reading after `size` bytes came in."""
        # A little unused time may be spent later, or gaps between reads would waste allowance.
        self._paid_until = max(self._paid_until, now - 0.1) + size / rate
        return max(self._paid_until - now, 0.0)
