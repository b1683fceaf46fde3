"""Decides whose fault a run of failures on one origin is.

1. A failure is OPEN until its origin gives a page that was downloaded after it. One or two that
   stand alone are then believed.
2. A run of like failures brings a probe. If that fails too, the origin is AWAY: it rests between
   tries, and all its failures are put back when it gives a page.
3. If the origin is well, the run is SHELVED, and its first and last URL are tried again, now and
   in later runs. Should one give a page, the whole run is put back.

So a block of dead links costs three more requests, and a few more each time that it doubles.
"""

import logging
import sqlite3
from collections import Counter
from collections.abc import Sequence

from focuscrawl.core.frontier import Snooze, State
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import NO_REASON, Reason
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.storage import outages as tables
from focuscrawl.storage.outages import Stage, Suspect, Weight
from focuscrawl.writer.outages.absences import Absences
from focuscrawl.writer.outages.failures import is_everyday
from focuscrawl.writer.outages.orders import Orders

logger = logging.getLogger(__name__)

RUN = 3  # like failures in a row
_MOST_DOUBLINGS = 6
_SHELF_LIFE = 7 * 86_400.0


class Suspects:
    """Holds the failures that are in doubt, and puts them back if the host was to blame."""

    def __init__(self, db: sqlite3.Connection, orders: Orders, absences: Absences) -> None:
        self._db = db
        self._orders = orders
        self._absences = absences
        self._away: set[str] = set()
        self._probed: dict[str, str] = {}  # by origin: the failed URL that its probe is for
        self._given_up: set[str] = set()  # samples that had failed for good

    def begin(self, now: float) -> None:
        """Take up what earlier runs have left in doubt."""
        tables.clamp_times(self._db, now)
        self.put_back(Stage.AWAY)
        self.put_back(Stage.OPEN)  # the outage may be over, so no page can speak for them now
        for origin in tables.origins_at(self._db, Stage.SHELVED):
            shelved = tables.suspects_of(self._db, origin, Stage.SHELVED)
            if any(it.at > now - _SHELF_LIFE or it.weight is Weight.PAGING for it in shelved):
                self._sample(shelved)
            else:
                tables.drop_suspects(self._db, shelved)

    def put_back(self, stage: Stage) -> None:
        for origin in tables.origins_at(self._db, stage):
            self._put_back(tables.suspects_of(self._db, origin, stage))

    def expect(self, urls: Sequence[str], now: float) -> None:
        """Note a site file's next pages."""
        pages = [
            Suspect(it, origin_of(it), Stage.QUEUED, NO_REASON, now, Weight.PAGING) for it in urls
        ]
        tables.save_suspects(self._db, pages, Stage.QUEUED)

    def failed(self, new: Suspect, earlier: Suspect | None) -> None:
        origin = new.origin
        if origin in self._away:
            tables.save_suspects(self._db, [new], Stage.AWAY)
            self._rest(origin, new.cause, new.url, probes_next=True)
        elif earlier and earlier.stage is Stage.SHELVED:
            tables.save_suspects(self._db, [new._replace(at=earlier.at)], Stage.SHELVED)
            row = self._orders.row_of(new.url) if new.url in self._given_up else None
            if row and row.state is State.WAITING:  # or it would be work undone all over again
                self._orders.close(row)
        else:
            tables.save_suspects(self._db, [new], Stage.OPEN)
            alike = tables.count_alike(self._db, origin, Stage.OPEN, new.cause)
            if origin not in self._probed and alike >= self._long_run(origin):
                self.probe(origin, new.url)

    def probe(self, origin: str, beside: str, goes_first: bool = True) -> bool:
        witness = tables.witness_of(self._db, origin).url
        if is_queued := self._orders.probe(witness, beside, goes_first):
            self._probed[origin] = beside
        return is_queued

    def probe_failed(self, origin: str, url: str, problem: Reason) -> None:
        suspects = tables.suspects_of(self._db, origin, Stage.OPEN)
        if origin not in self._away:
            logger.info(Reason(Code.LOG_ERROR, origin, problem))
        self._away.add(origin)
        tables.save_suspects(self._db, suspects, Stage.AWAY)
        # The probe's own page may be gone for good. So another URL goes next, and the spare page
        # has the next probe.
        spare = tables.witness_of(self._db, origin).spare
        if spare and problem.code is not Code.DISALLOWED and self._orders.is_wanted(spare):
            tables.swap_witnesses(self._db, origin)
        self._rest(origin, problem, self._probed.get(origin, url), probes_next=False)

    def _rest(self, origin: str, problem: Reason, beside: str, probes_next: bool) -> None:
        self.probe(origin, beside, probes_next)
        rereads = problem.code is Code.DISALLOWED
        self._orders.snooze(Snooze(origin, self._absences.next_rest(origin), problem, rereads))

    def probe_answered(self, origin: str) -> None:
        self._probed.pop(origin, None)
        self._recover(origin)
        self._settle(origin, tables.suspects_of(self._db, origin, Stage.OPEN), goes_on=True)

    def gave_page(self, origin: str, at: float) -> None:
        """A page takes longer to read than an error, so it may be older than the last failures."""
        self._recover(origin)
        suspects = tables.suspects_of(self._db, origin, Stage.OPEN)
        self._settle(origin, [it for it in suspects if it.at <= at], goes_on=False)

    def mended(self, suspect: Suspect) -> None:
        """A URL in doubt has answered after all."""
        tables.drop_suspects(self._db, [suspect])
        if suspect.stage is Stage.SHELVED:
            tables.set_false_alarms(self._db, suspect.origin, 0)
            self._put_back(tables.suspects_of(self._db, suspect.origin, Stage.SHELVED))

    def review(self) -> None:
        """With no URL left, no later page will speak for the last failures. So a probe has to."""
        for origin in tables.origins_at(self._db, Stage.OPEN):
            suspects = tables.suspects_of(self._db, origin, Stage.OPEN)
            is_odd = any(it.weight or not is_everyday(it.cause) for it in suspects)
            if (is_odd or _most_alike(suspects) > 1) and self.probe(origin, suspects[-1].url):
                continue
            # A seed that fails leaves its origin with no witness.
            rows = (self._orders.row_of(it.url) for it in suspects)
            if _most_alike(suspects) >= RUN or any(row and not row.depth for row in rows):
                tables.save_suspects(self._db, suspects, Stage.SHELVED)
            else:
                tables.drop_suspects(self._db, suspects)

    def _recover(self, origin: str) -> None:
        if origin in self._away:
            self._away.remove(origin)
            logger.info("%s answers again", origin)
            self._put_back(tables.suspects_of(self._db, origin, Stage.AWAY))
            # The outage may have begun while these were on trial.
            self._sample(tables.suspects_of(self._db, origin, Stage.SHELVED))

    def _settle(self, origin: str, suspects: list[Suspect], goes_on: bool) -> None:
        """The origin was well after these. If only a probe says so, their run `goes_on`."""
        if not suspects:
            return
        alike, is_weighty = _most_alike(suspects), any(it.weight for it in suspects)
        is_long = alike >= self._long_run(origin)
        is_rest = goes_on and tables.count_alike(self._db, origin, Stage.SHELVED, suspects[0].cause)
        if not (alike >= RUN or is_weighty or is_rest):
            tables.drop_suspects(self._db, suspects)
            return
        tables.save_suspects(self._db, suspects, Stage.SHELVED)
        if is_long:
            tables.set_false_alarms(self._db, origin, self._false_alarms(origin) + 1)
        if is_long or is_weighty:
            self._sample(suspects)

    def _sample(self, suspects: list[Suspect]) -> None:
        notices = [it for it in suspects if it.weight is Weight.NOTICE]
        paging = [it for it in suspects if it.weight is Weight.PAGING]
        chosen = (*suspects[:1], *suspects[-1:], *notices[-1:], *paging)
        rows = filter(None, (self._orders.row_of(it.url) for it in chosen))
        self._given_up.update(row.url for row in rows if row.state is State.FAILED)
        self._orders.put_back(dict.fromkeys(it.url for it in chosen))

    def _put_back(self, suspects: list[Suspect]) -> None:
        queued = self._orders.put_back(it.url for it in suspects)
        back = [it for it in suspects if it.url in queued]
        tables.save_suspects(self._db, suspects, Stage.SHELVED)  # the others, for the next run
        tables.drop_suspects(self._db, back)
        tables.save_suspects(self._db, [it for it in back if it.weight], Stage.QUEUED)

    def _false_alarms(self, origin: str) -> int:
        return tables.witness_of(self._db, origin).false_alarms

    def _long_run(self, origin: str) -> int:
        """A site with many dead links needs a longer run to be suspected."""
        return RUN << min(self._false_alarms(origin), _MOST_DOUBLINGS)


def _most_alike(suspects: Sequence[Suspect]) -> int:
    return max(Counter(it.cause for it in suspects).values(), default=0)
