"""Hands the frontier what a recrawl is to fetch: the visits that are due, and the new links.

Both go into a lane of their own while the others are closed, so what an earlier crawl has left in
its queue stays there. The budget is spent here, as URLs are handed over, so it is exact in a
cluster too.
"""

import math
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core import lanes
from focuscrawl.core.frontier import Answer, Candidate, Score, State
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import LABELLED_YES, is_scored, priority_at
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.frontier.sqlite import queries
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.frontier.sqlite.urls import GIVEN_UP
from focuscrawl.storage import revisits
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.peers import crawl_of
from focuscrawl.storage.revisits import RevisitState
from focuscrawl.storage.trail import depth_of, has_moved
from focuscrawl.storage.view import dbs_of
from focuscrawl.writer.commit import Commit
from focuscrawl.writer.queueing import lanes_of
from focuscrawl.writer.recrawl.schedule import DEAD_ENDS, is_hub
from focuscrawl.writer.shards.outbox import Outbox
from focuscrawl.writer.shards.quota import DAILY_VISITS, VISITS, Quota

_SLICE = 2000
_DAY = 86_400
_DUE = 2 * LABELLED_YES  # a priority
_ASKED_FOR = 0.0  # a due time before any real one; those of new links are lower still
_PATIENCE, _MOST_DEFERRED = 60.0, 200  # seconds that a deferred check waits, and how many may
_BEST_LINKS = 200  # of each hub, so that a sitemap cannot flood a topic crawl that has a budget


class RecrawlFeeder:
    """Queues due visits within the run's budget, and says when the recrawl is over."""

    def __init__(
        self, db: sqlite3.Connection, frontier: SqliteFrontier, clock: Callable[[], float]
    ) -> None:
        self._db = db
        self._frontier = frontier
        self._clock = clock
        self._started = clock()
        self._spent = 0
        self._deferred: deque[tuple[float, Callable[[], None]]] = deque()
        self._retraced: set[str] = set()
        self._wants_more = True
        self._is_idle = self._follows_all = False
        self._most_links: int | None = None
        self.quota: Quota | None = None  # a shard's, in the place of the two budgets

    def begin(self, config: CrawlConfig) -> None:
        """Call at the start of any run, recrawl or not."""
        db, options = self._db, config.options
        if not options.recrawl or config.recrawl_pages is not None or options.per_day is not None:
            self._take_back(config)
        if not options.recrawl:
            return
        revisits.mend_clocks(db, self._started)
        if options.recrawl == "all":
            revisits.schedule_all(db, _ASKED_FOR)
        self._schedule_unanswered(also_failed=options.recrawl == "all")
        # Where a budget has left links in the queue, following new ones too might never end.
        self._follows_all = all(
            revisits.find_visit(shard, it.url)
            for shard in dbs_of(crawl_of(db))
            for it in queries.untried_links(shard)
        )
        if is_scored(options.order) and not self._follows_all:
            self._most_links = _BEST_LINKS

    def _take_back(self, config: CrawlConfig) -> None:
        """Empty the lane of what an unfinished recrawl has queued. Its visits stay due."""
        revisits.mark_none_queued(self._db)
        lane, order = lanes_of(config)[0], config.options.order
        for row in queries.queued_in_lane(self._db, lanes.RECRAWL):
            visit = revisits.find_visit(self._db, row.url)
            if visit and visit.visited_at is not None:
                state, priority, code = State.DONE, 0.0, Code.DOWNLOADED
            else:
                state, code = State.QUEUED, Code.FOUND_BY_RECRAWL
                priority = priority_at(row.depth, order)
            restored = Candidate(row.url, priority, row.depth, Reason(code), lane, state=state)
            self._frontier.revise([restored])

    def _schedule_unanswered(self, also_failed: bool) -> None:
        """Take over the URLs that met an error or a notice before they ever gave a page."""
        for row in queries.unanswered(self._db, also_failed):
            has_failed = row.state is State.FAILED
            is_hopeless = row.reason == GIVEN_UP or (row.depth and row.reason in DEAD_ENDS)
            if has_failed and (is_hopeless or row.lane == lanes.ATTACHMENTS):
                continue
            if revisits.find_visit(self._db, row.url) is None:
                visit = RevisitState(row.url, self._started, misses=int(has_failed))
                revisits.save_visit(self._db, visit)

    def defer(self, check: Callable[[], None]) -> None:
        """Call `check` once other URLs have answered. If the run ends first, it is not called."""
        self._deferred.append((self._clock() + _PATIENCE, check))

    def feed(self, config: CrawlConfig) -> None:
        """Run the deferred checks whose time has come, and queue the next due visits."""
        waiting, was_idle, self._is_idle = self._deferred, self._is_idle, False
        while waiting and (
            was_idle or len(waiting) > _MOST_DEFERRED or waiting[0][0] < self._clock()
        ):
            waiting.popleft()[1]()
        room = self._room(config)
        if room < math.inf:  # half of it stays for the new links that these visits may find
            room = math.ceil(room / 2) if self._wants_more else 0
        due = revisits.due_visits(self._db, self._cutoff(config), int(min(room, _SLICE)))
        if not due:
            return
        self._wants_more = False
        revisits.mark_queued(self._db, due)
        reason = Reason(Code.DUE)
        candidates = config.scoped(
            Candidate(it.url, _DUE, depth_of(self._db, it.url), reason, lanes.RECRAWL) for it in due
        )
        wanted = {v: it for v, it in zip(due, candidates, strict=True) if it.state is State.QUEUED}
        # A new link is still queued in its topic's lane, and a known URL is finished.
        self._frontier.rescore(
            Score(visit.url, lanes.RESERVED, lanes.RECRAWL, Reason(Code.NEW_LINK))
            for visit in wanted
        )
        known = [visit for visit in wanted if visit.visited_at is not None or visit.misses]
        self._frontier.reopen(wanted[visit] for visit in known)
        # The frontier's ETag may be a soft error's, which would pass for the good version.
        self._frontier.set_memos((visit.url, visit.memo) for visit in known)
        self._spent += len(wanted)
        write_meta(self._db, "recrawled", [self._today(), self._spent_today() + len(wanted)])

    def why_over(self, config: CrawlConfig) -> str | None:
        """Call when the frontier has nothing to do. Return why the recrawl ends, if it does."""
        self._wants_more = self._is_idle = True
        self._retraced.clear()
        if self._deferred:
            return None
        is_due, (per_run, _) = self.has_due(config), self._budgets(config)
        if is_due and per_run is not None and self._spent >= per_run:
            return "recrawl_pages"
        if config.options.watch:
            return None
        if not is_due:
            return "recrawled"
        return None if self._room(config) else "per_day"

    def schedule_new_links(
        self, commit: Commit, fetched: FetchedPage | None, after: int, outbox: Outbox | None
    ) -> bool:
        """Schedule the URLs that are newer than the row `after`, and say whether there are any."""
        if commit.is_revisit and commit.outcome.moved_to:
            self._retrace(commit.outcome.links[0])
        found = queries.queued_after(self._db, after)
        follows = (found or outbox) and (self._follows_all or self._leads_on(commit, fetched))
        if follows and outbox:
            outbox.follow_links_of(url_key(commit.lease.url))
        next_part = fetched and fetched.page.next_part
        self._schedule(it for it in found[: self._most_links] if follows or it.url == next_part)
        return bool(found)

    def schedule_sent_links(self, after: int, follows: bool, moved_to: Candidate | None) -> None:
        """The same for the links of another shard's page, which has decided on `follows`."""
        if moved_to:
            self._retrace(moved_to)
        if follows:
            self._schedule(queries.queued_after(self._db, after)[: self._most_links])

    def _schedule(self, links: Iterable[queries.UrlRow]) -> None:
        for link in links:
            best_first = -_DUE - link.priority
            revisits.save_visit(self._db, RevisitState(link.url, due_at=best_first))

    def _leads_on(self, commit: Commit, fetched: FetchedPage | None) -> bool:
        """Whether to follow a URL's new links, in a crawl that cannot follow all."""
        lease = commit.lease
        is_known = commit.visit.visited_at is not None or lease.priority >= _DUE  # or it moved here
        if is_known or fetched is None:
            return is_known or lease.is_robots or commit.outcome.answer is Answer.LISTING
        if fetched.has_records:
            return True
        # A new list on a known page of the same site, such as this month's issue.
        parent = revisits.parent_of(self._db, lease.url)
        is_near = parent and parent.watched and origin_of(parent.url) == lease.origin
        return bool(is_near) and is_hub(fetched.page)

    def _retrace(self, target: Candidate) -> None:
        """Follow known redirects again, each once: they may set a cookie, or end elsewhere now."""
        row = queries.find_url(self._db, url_key(target.url))
        has_failed = row is not None and row.state is State.FAILED
        if target.url not in self._retraced and (has_failed or has_moved(self._db, target.url)):
            self._retraced.add(target.url)
            self._frontier.reopen([target] if target.state is State.QUEUED else [])

    def _cutoff(self, config: CrawlConfig) -> float:
        return self._clock() if config.options.watch else self._started

    def has_due(self, config: CrawlConfig) -> bool:
        return bool(revisits.due_visits(self._db, self._cutoff(config), 1))

    def spent(self) -> dict[str, int]:
        return {VISITS: self._spent, DAILY_VISITS: self._spent_today()}

    def resume_from(self, spent: int) -> None:
        """For a shard's writer that takes the place of a killed one."""
        self._spent = spent

    def _budgets(self, config: CrawlConfig) -> tuple[int | None, int | None]:
        per_run, per_day = config.recrawl_pages, config.options.per_day
        if self.quota is None:
            return per_run, per_day
        return self.quota.of(VISITS, per_run), self.quota.of(DAILY_VISITS, per_day)

    def _room(self, config: CrawlConfig) -> float:
        per_run, per_day = self._budgets(config)
        in_run = math.inf if per_run is None else per_run - self._spent
        return max(min(in_run, math.inf if per_day is None else per_day - self._spent_today()), 0)

    def _today(self) -> int:
        return int(self._clock() // _DAY)

    def _spent_today(self) -> int:
        day, spent = read_meta(self._db, "recrawled", (0, 0))
        return int(spent) if day == self._today() else 0
