"""Politeness as numbers: how long a host rests after a download, and when a URL is tried again."""

import time
from collections import Counter
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from focuscrawl.frontier.contract import UNTRIED, Lease, Outcome, Release, State
from focuscrawl.net.networks import Address
from focuscrawl.net.trouble import Kind, TroubleError

SLOW_ANSWER = 1.0  # a host that takes longer gets as long again to rest
LONGEST_REST = 30.0
LONGEST_RETRY_AFTER = 86_400.0
SET_ASIDE = 3600.0  # beyond the frontier's horizon: not waited for, and tried by the next run
ROUNDS = 3  # of tries, one per run or hour, before a URL has failed for good
_LONG_TRY = 10.0  # a try counts once more for each such stretch that it hung


class _Ladder(NamedTuple):
    first: float  # the rest after one failure; it doubles with each
    longest: float
    tries: int  # in a row, before the origin is set aside


_LADDERS = {
    Kind.ERROR: _Ladder(0.25, 4.0, 20),
    Kind.BUSY: _Ladder(1.0, LONGEST_REST, 7),
    Kind.UNREACHABLE: _Ladder(1.0, LONGEST_REST, 6),
    Kind.BARRED: _Ladder(0.0, 0.0, 1),
}


def release_after(
    lease: Lease, trouble: TroubleError | None, latency: float | None, retries: int
) -> Release:
    """Set the host's clock. `latency` is the time to its answer, or None if it was not asked."""
    slow = latency is not None and latency > SLOW_ANSWER
    wait = 0.0 if latency is None else max(lease.gap, min(latency, LONGEST_REST) if slow else 0.0)
    if trouble is not None and trouble.kind is Kind.POSTPONED:
        return Release(max(wait, trouble.retry_after))
    if trouble is None or (trouble.kind is Kind.REFUSED and not lease.is_robots):
        return Release(wait, None if latency is None else 0, strained=slow)

    kind, problem = trouble.kind, trouble.reason
    if lease.is_robots and kind not in (Kind.UNREACHABLE, Kind.BARRED):
        kind = Kind.BARRED if kind is Kind.REFUSED else Kind.UNREACHABLE
        problem = f"robots.txt: {problem}"
    ladder = _LADDERS[kind]
    if kind is Kind.ERROR and lease.attempts:  # a broken page says nothing new about its host
        failures = max(lease.failures, 1)
    else:
        failures = lease.failures + 1 + int((latency or 0.0) // _LONG_TRY)
    rest = max(ladder.first, 2 * lease.gap) * 2 ** min(failures - 1, 10)
    rest = min(rest, max(ladder.longest, min(8 * lease.gap, LONGEST_REST)))
    if trouble.kind in (Kind.ERROR, Kind.BUSY):  # the server itself is struggling, on every port
        wait = max(wait, rest, trouble.retry_after)
    tries = 1 if kind is Kind.UNREACHABLE and not retries else ladder.tries
    origin_wait = SET_ASIDE if failures >= tries else rest
    return Release(wait, failures, origin_wait, problem, strained=kind is not Kind.BARRED)


def outcome_after(lease: Lease, trouble: TroubleError, retries: int) -> Outcome:
    if lease.is_robots or trouble.kind in (Kind.UNREACHABLE, Kind.BARRED, Kind.POSTPONED):
        return UNTRIED
    if trouble.kind is Kind.REFUSED:
        return Outcome(State.REFUSED, trouble.reason)
    rounds, tries = divmod(lease.attempts + 1, retries + 1)
    if tries:
        return Outcome(State.WAITING, trouble.reason, due_in=min(2.0 ** (tries - 1), LONGEST_REST))
    if rounds < ROUNDS:
        return Outcome(State.WAITING, trouble.reason, due_in=SET_ASIDE)
    return Outcome(State.FAILED, trouble.reason)


def retry_after(header: str, server_date: str = "") -> float:
    """Return the seconds in a Retry-After header. A date is read against the server's own clock."""
    header = header.strip()
    if header.replace(".", "", 1).isdecimal():
        seconds = float(header)
    else:
        seconds = (_timestamp(header) or 0.0) - (_timestamp(server_date) or time.time())
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER)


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
        self._last_turn: dict[Address, float] = {}

    def enter(self, address: Address, cap: int, now: float) -> float:
        """Take a place and return 0, or return how long to stay away."""
        if self._downloads[address] < cap:
            self._downloads[address] += 1
            return 0.0
        # Each host that is sent away gets a later turn, so they do not all come back at once.
        turn = min(max(self._last_turn.get(address, now), now) + self._SPACING, now + LONGEST_REST)
        self._last_turn[address] = turn
        return turn - now

    def leave(self, address: Address) -> None:
        self._downloads[address] -= 1
        if not self._downloads[address]:
            del self._downloads[address]
            self._last_turn.pop(address, None)


class Bandwidth:
    """One allowance of bytes per second, shared by all downloads."""

    def __init__(self) -> None:
        self._paid_until = 0.0

    def pause_for(self, size: int, rate: int, now: float) -> float:
        """Return how long to stop reading after `size` bytes came in."""
        # A little unused time may be spent later, or gaps between reads would waste allowance.
        self._paid_until = max(self._paid_until, now - 0.1) + size / rate
        return max(self._paid_until - now, 0.0)
