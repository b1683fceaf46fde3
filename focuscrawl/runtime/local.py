"""The desk of a crawl on one machine. A turn is one transaction of the folder's ledger."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from focuscrawl.frontier.contract import Lease
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.plan import Plan
from focuscrawl.ledger.steward import CHORES_EVERY, Steward
from focuscrawl.runtime.desk import Added, Completed, Job, Released, Sent, Turn, Wanted
from focuscrawl.store.pages import Row, kept_count

# A turn of eight pages costs a third as much a page as a turn of one. So the more work is in hand,
# the longer a turn waits for it to gather.
_LULL_PER_LEASE, _LONGEST_LULL = 0.001, 0.03
# A host that wakes during a long turn would idle until its end, so it is leased beforehand.
_SHORT_TURN, _FURTHEST_AHEAD = 0.01, 0.25


class LocalDesk:
    fetches = True

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._steward = Steward(ledger)

    @property
    def plan(self) -> Plan:
        return self._ledger.plan

    def explained(self) -> AbstractContextManager[None]:
        return self._ledger.folder.explained()

    def begin(self) -> None:
        self._steward = Steward(self._ledger)  # --max-time counts from here
        self._ledger.intake.handover.waits = True
        self._ledger.begin()

    def turn(self, jobs: Sequence[Job], leasing: bool) -> Turn:
        ledger, steward, began = self._ledger, self._steward, time.monotonic()
        rows: dict[int, Row | None] = {}
        with steward.turn(durable=any(isinstance(j, Completed) and j.record for j in jobs)):
            for job in jobs:
                match job:
                    case Sent(lease):
                        ledger.frontier.sent(lease)
                    case Released(lease, release, at):  # the host has rested since then
                        wait = max(release.wait - (time.monotonic() - at), 0.0)
                        ledger.frontier.release(lease, replace(release, wait=wait))
                    case Completed(lease, outcome, record):
                        rows[lease.token] = ledger.complete(lease, outcome, record)
                    case Added(candidates):
                        ledger.add(candidates)
            ledger.collection.rank()
            loans = {
                it.ticket: ledger.frontier.borrow(it.url) for it in jobs if isinstance(it, Wanted)
            }
            kept = kept_count(ledger.db)
            halted = not leasing or steward.paused or steward.cut_short
            room = 0 if halted else self._room(kept)
            leases = ledger.frontier.lease(room)
            early = self._lease_early(room - len(leases), time.monotonic() - began)
            outlook = ledger.frontier.outlook()
        exhausted, settled = steward.exhausted(outlook, kept), not (leasing or outlook.leased)
        is_judging = leasing and ledger.collection.is_judging
        arrivals = self.last_rows() if settled else []
        arrivals += () if is_judging else ledger.intake.handover.late_rows()
        rest = min(CHORES_EVERY if outlook.wakes_in is None else outlook.wakes_in, CHORES_EVERY)
        return Turn(
            jobs=len(jobs),
            rows=rows,
            leases=leases,
            plan=ledger.plan,
            fetched=outlook.pages,
            kept=kept,
            queued=outlook.queued,
            rest=0.0 if is_judging or arrivals else rest,
            lull=min(_LULL_PER_LEASE * outlook.leased, _LONGEST_LULL),
            early=early,
            paused=steward.paused,
            exhausted=exhausted,
            cut_short=steward.cut_short,
            arrivals=arrivals,
            settled=settled,
            loans=loans,
        )

    def _lease_early(self, room: int, spent: float) -> list[tuple[Lease, float]]:
        """The next turn may well take twice the time that this one has `spent`."""
        if room <= 0 or spent < _SHORT_TURN:
            return []
        ahead = min(2 * spent + _LONGEST_LULL, _FURTHEST_AHEAD)
        found = self._ledger.frontier.lease_ahead(room, ahead)
        now = time.monotonic()
        return [(lease, now + wait) for lease, wait in found]

    def _room(self, kept: int) -> int:
        options = self.plan.options
        most = options.concurrency
        if options.max_kept is not None:  # any page in flight may turn out to be kept
            most = min(most, options.max_kept - kept)
        return most - self._ledger.frontier.held()

    def last_rows(self) -> list[Row]:
        return self._steward.last_rows()

    def end(self, reason: str) -> str:
        try:
            return self._steward.sign_off(reason)
        finally:
            self._ledger.close()
