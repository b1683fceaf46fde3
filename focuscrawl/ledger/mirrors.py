"""Finds hosts that serve the same pages at the same paths, so that only one is crawled.

A mirror's URL is not lost: the original is asked for the same path, and if it has no such page,
the mirror is asked after all.
"""

import logging
import sqlite3

from focuscrawl.frontier.contract import Candidate, Lease, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.holds import Holds
from focuscrawl.ledger.plan import Plan
from focuscrawl.links.order import LABELLED_YES
from focuscrawl.links.traps import mirror_hold
from focuscrawl.pages.likeness import LEAST_BYTES
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store.duplicates import rank_of
from focuscrawl.store.pages import Stored, find_page, page_by_id

logger = logging.getLogger(__name__)

LEAST_ALIKE = 5  # pages
_SHARE = 0.6  # of the pages of the host that has given fewer
_UNLIKE = 0.2  # pages that differ, for each that is alike
_REMEMBERED = 30_000


class Mirrors:
    def __init__(self, db: sqlite3.Connection, frontier: SqliteFrontier, holds: Holds) -> None:
        self._db = db
        self._frontier = frontier
        self._holds = holds
        self._recent: dict[int, str] = {}  # a hash of path and text, to the origin that gave it
        for (copy,) in db.execute("SELECT copy FROM mirrors WHERE proven"):
            holds.add(mirror_hold(f"{copy}/"))

    def note_page(self, plan: Plan, page: Page, stored: Stored) -> None:
        origin, path = _split(page.url)
        twin = origin
        if len(page.text) * 3 >= LEAST_BYTES:
            twin = self._recent.setdefault(hash((path, page.text)), origin)
            if len(self._recent) > _REMEMBERED:
                self._recent = dict(list(self._recent.items())[_REMEMBERED // 2 :])
        if stored.original is not None:
            other, other_path = _split(page_by_id(self._db, stored.original).url)
            twin = other if other_path == path else twin
        if twin != origin:
            self._count(plan, origin, twin, alike=True)
        for other in self._partners(origin):
            found = find_page(self._db, url_key(other + path)) if other != twin else None
            if found and found.title != page.title and found.original != stored.id:
                self._count(plan, origin, other, alike=False)

    def note_held(self, plan: Plan, lease: Lease) -> bool:
        """Ask the original for a mirror's URL. Return False if the URL is no mirror's."""
        origin, path = _split(lease.url)
        query = "SELECT original FROM mirrors WHERE copy = ? AND proven"
        if (row := self._db.execute(query, (origin,)).fetchone()) is None:
            return False
        wanted = Candidate(
            row[0] + path, lease.priority, lease.depth, "seen on a mirror", lease.lane
        )
        (wanted,) = plan.scoped([wanted])
        if wanted.state is not State.QUEUED or self._state(wanted.url) is State.FAILED:
            self._ask_mirror(origin, row[0], path)
        else:
            self._frontier.add([wanted])
        return True

    def note_failure(self, lease: Lease) -> None:
        origin, path = _split(lease.url)
        query = "SELECT copy FROM mirrors WHERE original = ? AND proven"
        for (copy,) in self._db.execute(query, (origin,)).fetchall():
            if self._state(copy + path) is State.REFUSED:
                self._ask_mirror(copy, origin, path)

    def _ask_mirror(self, copy: str, original: str, path: str) -> None:
        query = "SELECT depth, lane FROM urls JOIN queues ON queues.id = queue WHERE key = ?"
        depth, lane = self._db.execute(query, (url_key(copy + path),)).fetchone()
        reason = f"{original} does not have it"
        self._frontier.reopen([Candidate(copy + path, LABELLED_YES, depth, reason, lane)])

    def _state(self, url: str) -> State | None:
        row = self._db.execute("SELECT state FROM urls WHERE key = ?", (url_key(url),)).fetchone()
        return None if row is None else State(row[0])

    def _partners(self, origin: str) -> list[str]:
        query = """SELECT original FROM mirrors WHERE copy = ?1
            UNION ALL SELECT copy FROM mirrors WHERE original = ?1 LIMIT 8"""
        return [other for (other,) in self._db.execute(query, (origin,))]

    def _count(self, plan: Plan, origin: str, other: str, alike: bool) -> None:
        known = "SELECT copy, original FROM mirrors WHERE (copy, original) IN ((?1, ?2), (?2, ?1))"
        pair = self._db.execute(known, (origin, other)).fetchone()
        ranks = [rank_of(each, plan.options.prefer) for each in (origin, other)]
        copy, original = pair or ((other, origin) if ranks[0] < ranks[1] else (origin, other))
        ((same, different, proven),) = self._db.execute(
            """INSERT INTO mirrors (copy, original, alike, unlike) VALUES (?1, ?2, ?3, 1 - ?3)
               ON CONFLICT DO UPDATE SET alike = alike + ?3, unlike = unlike + 1 - ?3
               RETURNING alike, unlike, proven""",
            (copy, original, alike),
        ).fetchall()
        if proven or same < LEAST_ALIKE or different > _UNLIKE * same:
            return
        sizes = "SELECT min(pages) FROM budgets WHERE name IN ('host ' || ?, 'host ' || ?)"
        # An original that is itself a copy could lead round in a circle.
        chained = "SELECT 1 FROM mirrors WHERE proven AND copy IN (?, ?)"
        (fewest,) = self._db.execute(sizes, (copy, original)).fetchone()
        if (
            same >= _SHARE * (fewest or 0)
            and not self._db.execute(chained, (copy, original)).fetchone()
        ):
            update = "UPDATE mirrors SET proven = 1 WHERE copy = ? AND original = ?"
            self._db.execute(update, (copy, original))
            self._holds.add(mirror_hold(f"{copy}/"))
            logger.info("%s mirrors %s, which is asked instead", copy, original)


def _split(url: str) -> tuple[str, str]:
    origin = origin_of(url)
    return origin, url[len(origin) :]
