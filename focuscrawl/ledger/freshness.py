"""What each answer says of a page's life: changed or not, blocked, missing or gone."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from hashlib import blake2b

from focuscrawl.frontier.contract import Answer, Lease, Outcome, State
from focuscrawl.links.revisits import History
from focuscrawl.pages.model import CUT_SHORT, Page
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store import visits
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.pages import GONE, Stored, find_page, stored_text
from focuscrawl.store.saving import drop_page
from focuscrawl.store.visits import Visit

MISSES = 2  # visits in a row that find a page missing, before it is gone
_SHORT, _SHRUNK = 300, 0.25  # a text this short, and this share of what it was, is suspect


class Freshness:
    def __init__(self, db: sqlite3.Connection, clock: Callable[[], float]) -> None:
        self._db = db
        self._clock = clock
        self._usual = 0.0
        self.tally: Counter[str] = Counter()  # what the visits of this run have found

    def set_interval(self, usual: float) -> None:
        self._usual = usual
        if read_meta(self._db, "interval", usual) != usual:
            self._db.create_function("pause", 2, lambda *past: History(*past).interval(usual))
            self._db.execute(
                """UPDATE visits SET due_at = visited_at + pause(changes, watched)
                   WHERE due_at > 0 AND visited_at IS NOT NULL"""
            )
        write_meta(self._db, "interval", usual)

    def holds_back(self, page: Page, earlier: Stored, visit: Visit) -> bool:
        """Say whether a page looks like a stand-in, which must not replace the good version.

        A page that has shrunk to a few words is believed when it is seen twice, unless other URLs
        give the very same words.
        """
        key, digest = url_key(page.url), _digest([page.title, page.text])
        if page.obstacle:
            self._block(page.url, f"a {page.obstacle} page")
        elif page.cut == CUT_SHORT:
            self.tally["failed"] += 1
        elif not self._has_shrunk(page, earlier):
            return False
        elif visits.others_doubt(self._db, key, digest):
            self._block(page.url, "one short page in the place of several")
        elif visit.doubt == digest:
            return False
        else:
            self.tally["doubted"] += 1
        # Its ETag must not be sent next time, or it would pass for the good version.
        self._db.execute("UPDATE urls SET memo = ? WHERE key = ?", (visit.memo, key))
        self._try_soon(key, visit._replace(doubt=digest))
        return True

    def _has_shrunk(self, page: Page, earlier: Stored) -> bool:
        old = stored_text(self._db, earlier) if len(page.text) < _SHORT else None
        return old is not None and len(page.text) < _SHRUNK * len(old.text)

    def note_page(
        self, lease: Lease, outcome: Outcome, page: Page, visit: Visit, kept: bool, news: bool
    ) -> None:
        """`news` says that the page has led to a URL that the crawl did not know."""
        key = url_key(page.url)
        links = sorted(link.url for link in page.links if link.in_main_text)
        digest = _digest([page.title, page.text, *links])
        self._visited(key, visit, digest, outcome.memo, news, wanted=kept or lease.depth == 0)
        if kept and (parent := visits.parent_of(self._db, key)) and parent[1].due_at is None:
            hub = parent[1]  # it has led to a kept page, and so may lead to more
            visits.save_visit(self._db, parent[0], hub._replace(due_at=self._due_at(hub)))

    def note_answer(self, lease: Lease, outcome: Outcome, visit: Visit, news: bool) -> None:
        """Take in an outcome that is no page."""
        key, answer = url_key(lease.url), outcome.answer
        if answer is Answer.BLOCKED:
            self._block(lease.url, outcome.reason)
        if outcome.state in (State.QUEUED, State.WAITING):
            return
        if answer is Answer.LISTING:
            digest = _digest(sorted(link.url for link in outcome.links))
            self._visited(key, visit, digest, outcome.memo, news, wanted=True)
        elif visit.visited_at is None:
            visits.forget_visit(self._db, key)
        elif answer is Answer.UNCHANGED:
            self._visited(key, visit, visit.digest, visit.memo, news=False, wanted=False)
        elif answer is Answer.GONE or (answer is Answer.MISSING and visit.misses + 1 >= MISSES):
            self._bury(key, visit, outcome.reason)
        elif answer is Answer.MISSING:
            self.tally["missing"] += 1
            self._try_soon(key, visit._replace(misses=visit.misses + 1))
        else:  # a redirect, an error or a refusal: the last good version stands
            self.tally["moved" if outcome.moved_to else "failed"] += 1
            self._visited(key, visit, visit.digest, visit.memo, False, False, counted=False)

    def _visited(
        self,
        key: bytes,
        visit: Visit,
        digest: int | None,
        memo: str | None,
        news: bool,
        wanted: bool,
        counted: bool = True,
    ) -> None:
        now, history = self._clock(), History(visit.changes, visit.watched)
        changed = digest != visit.digest or news
        if visit.visited_at is not None:
            history = history.after(now - visit.visited_at, changed)
        if counted:
            found = "new" if visit.visited_at is None else "changed" if changed else "unchanged"
            self.tally[found] += 1
            self._db.execute("DELETE FROM blocked WHERE key = ?", (key,))
        scheduled = wanted or bool(visit.due_at and visit.visited_at)
        due_at = now + history.interval(self._usual) if scheduled else None
        fresh = Visit(visit.url, due_at, now, *history, digest, memo, stale=visit.stale)
        visits.save_visit(self._db, key, fresh)

    def _due_at(self, visit: Visit) -> float:
        pause = History(visit.changes, visit.watched).interval(self._usual)
        return (visit.visited_at or 0.0) + pause

    def _try_soon(self, key: bytes, visit: Visit) -> None:
        pause = min(History(visit.changes, visit.watched).interval(self._usual), self._usual)
        visits.save_visit(self._db, key, visit._replace(due_at=self._clock() + pause))

    def _bury(self, key: bytes, visit: Visit, reason: str) -> None:
        page = find_page(self._db, key)
        if page is not None and not (page.dropped or "").startswith(GONE):
            self.tally["gone"] += 1
            drop_page(self._db, page, GONE + reason)
        # With no ETag, the page is sent in full if it ever comes back.
        self._db.execute("UPDATE urls SET memo = NULL WHERE key = ?", (key,))
        self._db.execute("DELETE FROM blocked WHERE key = ?", (key,))
        visits.save_visit(self._db, key, visit._replace(due_at=None, memo=None, digest=None))

    def _block(self, url: str, reason: str) -> None:
        self.tally["blocked"] += 1
        row = (url_key(url), origin_of(url), reason)
        self._db.execute("INSERT OR REPLACE INTO blocked VALUES (?, ?, ?)", row)


def _digest(lines: Iterable[str]) -> int:
    return int.from_bytes(blake2b("\n".join(lines).encode(), digest_size=7).digest())
