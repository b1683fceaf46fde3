"""What each answer says of a page's life: changed or not, blocked, missing or gone."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from hashlib import blake2b

from focuscrawl.frontier.contract import Answer, Lease, Outcome, State
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.links.revisits import History
from focuscrawl.pages.likeness import Text
from focuscrawl.pages.model import CUT_SHORT, SAYS_MISSING, Page
from focuscrawl.pages.standins import NOTICE, Suspicion, gist_of, obstacle_in_title, suspicion_of
from focuscrawl.pages.tracking import without_tracking
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.sites.lookup import Sites
from focuscrawl.store import parts, visits
from focuscrawl.store.folder import read_meta, write_meta
from focuscrawl.store.pages import GONE, Stored, find_page
from focuscrawl.store.saving import drop_page
from focuscrawl.store.trail import end_of, has_moved
from focuscrawl.store.visits import Visit

MISSES = 2  # visits in a row that find a page missing, before it is gone
_LAST_LOOKS = (7, 30)  # times the interval: a whole site can be missing for days, and come back
_HUB_LINKS = 3
DEAD_ENDS = ("HTTP 404", "HTTP 410", SAYS_MISSING)
_NOTICES = ("a maintenance page", "a challenge page", "a login page")


class Freshness:
    def __init__(self, db: sqlite3.Connection, clock: Callable[[], float]) -> None:
        self._db = db
        self._clock = clock
        self._usual = 0.0
        self._sites = Sites()
        self.tally: Counter[str] = Counter()  # what the visits of this run have found

    def set_interval(self, usual: float, sites: Sites) -> None:
        self._usual, self._sites = usual, sites
        rules = [usual, [[list(s.hosts), s.recrawl] for s in self._sites.all if s.recrawl]]
        self._db.create_function("pause", 3, lambda url, *past: self._pause(url, History(*past)))
        if read_meta(self._db, "interval", rules) != rules:
            self._db.execute(
                """UPDATE visits SET due_at = visited_at + pause(url, changes, watched)
                   WHERE due_at > 0 AND visited_at IS NOT NULL"""
            )
        write_meta(self._db, "interval", rules)

    def catch_up(self) -> None:
        """Schedule the kept pages that have no next visit, as in a folder of format 1."""
        self._db.execute(
            """UPDATE visits SET wanted = 1, due_at = visited_at + pause(url, changes, watched)
               WHERE due_at IS NULL AND EXISTS (SELECT 1 FROM pages WHERE key = visits.key AND kept)
            """
        )

    def doubt(self, page: Page, earlier: Stored, visit: Visit) -> Suspicion:
        """Say how much a page looks like a stand-in, which must not replace the good version.

        A page that is only somewhat suspect is to be shown again, once others have answered.
        """
        new = Text(page.url, page.title, page.text)
        old = Text(page.url, earlier.title, parts.own_text(self._db, earlier) or "")
        suspicion, doubt = Suspicion.MUCH, None
        if obstacle := page.obstacle or obstacle_in_title(new, old):
            self._block(page.url, f"a {obstacle} page")
        elif page.cut == CUT_SHORT:
            self.tally["failed"] += 1
        else:
            if (suspicion := suspicion_of(new, old)) is Suspicion.NONE:
                return suspicion
            doubt = _digest(gist_of(new))
            if visits.others_doubt(self._db, earlier, doubt):
                self._block(page.url, "one short page in the place of several")
                suspicion = Suspicion.MUCH
            elif visit.doubt == doubt:
                return Suspicion.NONE
            elif suspicion is Suspicion.MUCH:
                self.tally["doubted"] += 1
        doubted = visit._replace(due_at=self._soon(visit), doubt=doubt)
        visits.save_visit(self._db, url_key(page.url), doubted)
        return suspicion

    def doubts_listing(self, page: Page, visit: Visit) -> bool:
        """Whether a short page has come, from a known URL that has never given one."""
        was_listing = visit.visited_at is not None and not has_moved(self._db, page.url)
        if not was_listing or page.kind != "html" or len(page.text) >= NOTICE:
            return False
        self._block(page.url, "a short page in the place of a sitemap or feed")
        visits.save_visit(self._db, url_key(page.url), visit._replace(due_at=self._soon(visit)))
        return True

    def note_detour(self, url: str, misses: int) -> None:
        """A known page that redirects to an error or a notice has given that answer itself."""
        key, end = url_key(url), url_key(end_of(self._db, url))
        visit, page = visits.find_visit(self._db, key), find_page(self._db, end)
        row = self._db.execute("SELECT reason FROM urls WHERE key = ?", (end,)).fetchone()
        if visit is None or end == key:
            return
        if row and row[0] in DEAD_ENDS:
            outcome = Outcome(State.FAILED, f"it redirects to {row[0]}", answer=Answer.MISSING)
            self._missed(key, visit._replace(misses=misses + 1), outcome)
        elif notices := {row and row[0], page and page.dropped}.intersection(_NOTICES):
            self._block(url, str(notices.pop()))
            visits.save_visit(self._db, key, visit._replace(due_at=self._soon(visit)))
        else:
            return
        self.tally["moved"] -= 1

    def publish(self) -> None:
        """Let `status` see the tally while the run goes on."""
        update = "UPDATE meta SET value = json_set(value, '$.found', json(?)) WHERE name = 'run'"
        self._db.execute(update, (json.dumps(self.tally),))

    def note_page(
        self, lease: Lease, outcome: Outcome, page: Page, visit: Visit, kept: bool, news: bool
    ) -> None:
        """`news` says that the page has led to a URL that the crawl did not know."""
        key = url_key(page.url)
        links = _addresses(link.url for link in page.links if link.in_main_text)
        wanted = kept or visit.wanted or lease.depth == 0 or (lease.depth <= 2 and is_hub(page))
        digest = _digest([page.title, page.text, *links])
        self._visited(key, visit._replace(wanted=wanted, memo=outcome.memo), digest, news)
        if kept:
            self._want_the_way_to(key)

    def note_kept(self, url: str) -> None:
        """Schedule a page that a later verdict has kept."""
        key = url_key(url)
        visit = visits.find_visit(self._db, key)
        if visit is not None and visit.visited_at is not None and not visit.wanted:
            visits.schedule(self._db, key, visit.visited_at + self._pause(url, visit.history))
        self._want_the_way_to(key)

    def _want_the_way_to(self, key: bytes) -> None:
        """Each page on the way to a kept one may lead to more."""
        while (parent := visits.parent_of(self._db, key)) and not parent[1].wanted:
            key, hub = parent
            due_at = (hub.visited_at or 0.0) + self._pause(hub.url, hub.history)
            visits.schedule(self._db, key, due_at)

    def note_answer(self, lease: Lease, outcome: Outcome, visit: Visit, news: bool) -> None:
        """Take in an outcome that is no page."""
        key, answer = url_key(lease.url), outcome.answer
        is_new = lease.lane == RECRAWL and visit.visited_at is None
        # The target of a redirect may stay a notice for ever. `note_detour` blames the source.
        if answer is Answer.BLOCKED and not (is_new and lease.redirects):
            self._block(lease.url, outcome.reason)
        if outcome.state in (State.QUEUED, State.WAITING):
            return
        if answer is Answer.LISTING:
            digest = _digest(_addresses(link.url for link in outcome.links))
            self._visited(key, visit._replace(wanted=True, memo=outcome.memo), digest, news)
        elif outcome.moved_to and (visit.visited_at is not None or lease.depth == 0):
            # The last good version stands. A seed may lead somewhere else next time.
            visit = visit._replace(wanted=visit.wanted or lease.depth == 0, memo=None)
            self._visited(key, visit, visit.digest, found="moved")
        elif answer is Answer.MISSING and is_new and not (visit.misses or lease.redirects):
            # A hub may list a page a little before it is there.
            visits.save_visit(self._db, key, visit._replace(due_at=self._soon(visit), misses=1))
        elif visit.visited_at is None:
            visits.forget_visit(self._db, key)
        elif answer is Answer.UNCHANGED:
            self._visited(key, visit, visit.digest)
        elif answer in (Answer.MISSING, Answer.GONE):
            self._missed(key, visit._replace(misses=visit.misses + 1), outcome)
        else:
            self.tally["failed"] += answer is not Answer.BLOCKED
            due_at = self._clock() + self._pause(visit.url, visit.history)
            visits.save_visit(
                self._db, key, visit._replace(due_at=due_at if visit.wanted else None)
            )

    def _visited(
        self, key: bytes, visit: Visit, digest: int | None, news: bool = False, found: str = ""
    ) -> None:
        now, history = self._clock(), visit.history
        changed = digest != visit.digest or news
        if visit.visited_at is None:
            self.tally[found or "new"] += 1
        else:
            self.tally[found or ("changed" if changed else "unchanged")] += 1
            history = history.after(max(now - visit.visited_at, 0.0), changed)
        self._db.execute("DELETE FROM blocked WHERE key = ?", (key,))
        due_at = now + self._pause(visit.url, history) if visit.wanted else None
        fresh = Visit(visit.url, due_at, now, *history, digest, visit.memo)
        visits.save_visit(self._db, key, fresh._replace(stale=visit.stale, wanted=visit.wanted))

    def _missed(self, key: bytes, visit: Visit, outcome: Outcome) -> None:
        self._db.execute("DELETE FROM blocked WHERE key = ?", (key,))
        if outcome.answer is Answer.MISSING and visit.misses < MISSES:
            self.tally["missing"] += 1
            visits.save_visit(self._db, key, visit._replace(due_at=self._soon(visit)))
            return
        page = find_page(self._db, key)
        if page is not None and not (page.dropped or "").startswith(GONE):
            self.tally["gone"] += 1
            drop_page(self._db, page, GONE + outcome.reason)
        due_at = None
        if outcome.answer is Answer.MISSING and (looks := _LAST_LOOKS[visit.misses - MISSES :]):
            due_at = self._clock() + looks[0] * self._usual if visit.wanted else None
        # With no ETag, the page is sent in full if it comes back.
        visits.save_visit(self._db, key, visit._replace(due_at=due_at, memo=None, digest=None))

    def _pause(self, url: str, history: History) -> float:
        return (self._sites.recrawl(url) if self._sites else None) or history.interval(self._usual)

    def _soon(self, visit: Visit) -> float:
        return self._clock() + min(self._pause(visit.url, visit.history), self._usual)

    def _block(self, url: str, reason: str) -> None:
        self.tally["blocked"] += 1
        row = (url_key(url), origin_of(url), reason)
        self._db.execute("INSERT OR REPLACE INTO blocked VALUES (?, ?, ?)", row)


def is_hub(page: Page) -> bool:
    """Whether a page is mostly a list of links."""
    anchors = [len(link.anchor) for link in page.links if link.in_main_text or not page.text]
    return len(anchors) >= _HUB_LINKS and 2 * sum(anchors) >= len(page.text)


def _addresses(urls: Iterable[str]) -> list[str]:
    return sorted(without_tracking(url) if "=" in url else url for url in urls)


def _digest(lines: Iterable[str]) -> int:
    return int.from_bytes(blake2b("\n".join(lines).encode(), digest_size=7).digest())
