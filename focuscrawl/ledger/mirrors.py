"""Finds hosts that serve the same pages at the same paths, so that only one is crawled.

A mirror's URL is not lost: the original is asked for the same path, and if it has no such page,
the mirror is asked after all. A few are fetched from both, in case the hosts only began alike.
"""

import logging
import sqlite3

from focuscrawl.frontier.contract import Candidate, Lease, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.holds import Holds, excused, remember, requeued, take_held
from focuscrawl.ledger.plan import Plan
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
_CHECK_EVERY = 12  # of a mirror's URLs
_REMEMBERED = 30_000
_LACKING = (State.FAILED, State.REFUSED)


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
        says_enough = len(page.text) * 3 >= LEAST_BYTES
        others = self._partners(origin)
        if says_enough:
            others.append(self._recent.setdefault(hash((path, page.text)), origin))
            if len(self._recent) > _REMEMBERED:
                self._recent = dict(list(self._recent.items())[_REMEMBERED // 2 :])
        if stored.original is not None:
            others.append(origin_of(page_by_id(self._db, stored.original).url))
        for other in dict.fromkeys(others):
            if other == origin or not (twin := find_page(self._db, url_key(other + path))):
                continue
            is_copy = (twin.original or twin.id) == (stored.original or stored.id)
            if is_copy or (says_enough and twin.content_hash == stored.content_hash):
                self._count(plan, origin, other, alike=True)
            # Of a dropped page there is no text to compare, and it may differ in a line only.
            elif twin.title != page.title or (says_enough and twin.kept and stored.kept):
                self._count(plan, origin, other, alike=False)

    def note_held(self, plan: Plan, lease: Lease) -> bool:
        """Ask the original for a mirror's URL. Return False if the URL is no mirror's."""
        origin, path = _split(lease.url)
        count = "UPDATE mirrors SET held = held + 1 WHERE copy = ? AND proven"
        rows = self._db.execute(f"{count} RETURNING original, held", (origin,)).fetchall()
        if not rows:
            return False
        ((original, held),) = rows
        remember(self._db, mirror_hold(lease.url), [lease.url])
        place = (lease.priority, lease.depth, "seen on a mirror", lease.lane)
        (wanted,) = plan.scoped([Candidate(original + path, *place)])
        if wanted.state is not State.QUEUED or self._state(wanted.url) in _LACKING:
            self._ask(lease.url, f"{original} does not have it")
            return True
        self._frontier.add([wanted])
        if held % _CHECK_EVERY == 0:
            self._ask(lease.url, f"a check that its host still mirrors {original}")
        return True

    def note_failure(self, lease: Lease) -> None:
        origin, path = _split(lease.url)
        query = "SELECT copy FROM mirrors WHERE original = ? AND proven"
        for (copy,) in self._db.execute(query, (origin,)).fetchall():
            self._ask(copy + path, f"{origin} does not have it")

    def _ask(self, url: str, reason: str) -> None:
        self._frontier.reopen(excused(self._db, url, reason))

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
        if pair is None and not alike:
            return
        ranks = [rank_of(each, plan.options.prefer) for each in (origin, other)]
        copy, original = pair or ((other, origin) if ranks[0] < ranks[1] else (origin, other))
        ((same, different, proven),) = self._db.execute(
            """INSERT INTO mirrors (copy, original, alike, unlike) VALUES (?1, ?2, ?3, 1 - ?3)
               ON CONFLICT DO UPDATE SET alike = alike + ?3, unlike = unlike + 1 - ?3
               RETURNING alike, unlike, proven""",
            (copy, original, alike),
        ).fetchall()
        agree = same >= LEAST_ALIKE and different <= _UNLIKE * same
        if proven and not agree:
            self._decide(copy, original, is_mirror=False)
        elif agree and not proven and self._may_hold(copy, original, same):
            self._decide(copy, original, is_mirror=True)

    def _may_hold(self, copy: str, original: str, same: int) -> bool:
        sizes = "SELECT min(pages) FROM budgets WHERE name IN ('host ' || ?, 'host ' || ?)"
        (fewest,) = self._db.execute(sizes, (copy, original)).fetchone()
        # An original that is itself a copy could lead round in a circle.
        chained = "SELECT 1 FROM mirrors WHERE proven AND copy IN (?, ?)"
        is_chained = self._db.execute(chained, (copy, original)).fetchone()
        return same >= _SHARE * (fewest or 0) and not is_chained

    def _decide(self, copy: str, original: str, is_mirror: bool) -> None:
        update = "UPDATE mirrors SET proven = ? WHERE copy = ? AND original = ?"
        self._db.execute(update, (is_mirror, copy, original))
        hold = mirror_hold(f"{copy}/")
        if is_mirror:
            self._holds.add(hold)
            logger.info("%s mirrors %s, which is asked instead", copy, original)
        else:
            self._holds.discard(hold)
            self._frontier.reopen(requeued(self._db, take_held(self._db, hold), "no mirror's"))
            logger.info("%s does not mirror %s after all", copy, original)


def _split(url: str) -> tuple[str, str]:
    origin = origin_of(url)
    return origin, url[len(origin) :]
