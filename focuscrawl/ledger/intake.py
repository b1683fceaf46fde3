"""The way of one finished lease into the folder, past each part that has to hear of it."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from focuscrawl.frontier.contract import Answer, Lease, Outcome, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger import queueing
from focuscrawl.ledger.attachments import Attachments
from focuscrawl.ledger.budgets import Budgets
from focuscrawl.ledger.collection import Collection
from focuscrawl.ledger.freshness import Freshness
from focuscrawl.ledger.handover import Handover
from focuscrawl.ledger.holds import Holds
from focuscrawl.ledger.mirrors import Mirrors
from focuscrawl.ledger.plan import Plan
from focuscrawl.ledger.recrawl import Recrawl
from focuscrawl.links import lanes
from focuscrawl.links.order import is_scored
from focuscrawl.links.traps import Content
from focuscrawl.pages.model import FILE
from focuscrawl.pages.standins import Suspicion
from focuscrawl.pages.urls import host_of, url_key
from focuscrawl.store import parts, site_records
from focuscrawl.store.pages import GONE, Row, Stored, find_page, last_cursor, says_the_same
from focuscrawl.store.records import PageRecord
from focuscrawl.store.trail import forget_redirect
from focuscrawl.store.visits import Visit, find_visit
from focuscrawl.store.warc import Archive


class Intake:
    """Whoever changes `plan` or `collection` sets them here."""

    plan: Plan
    collection: Collection

    def __init__(
        self,
        db: sqlite3.Connection,
        archive: Archive,
        frontier: SqliteFrontier,
        clock: Callable[[], float],
    ) -> None:
        self._db = db
        self._frontier = frontier
        self.holds = Holds()
        self.freshness = Freshness(db, clock)
        self.recrawl = Recrawl(db, frontier, clock)
        self.handover = Handover(db)
        self._attachments = Attachments(db, archive, frontier)
        self._budgets = Budgets(db, frontier, self.holds)
        self._mirrors = Mirrors(db, frontier, self.holds)

    def catch_up(self) -> None:
        """Apply a new plan's options to the pages that are already known."""
        self.freshness.set_interval(self.plan.options.interval, self.plan.sites)
        self._attachments.catch_up(self.plan)
        if self.plan.options.recrawl:
            self.freshness.catch_up()

    def note_kept(self, page: Stored) -> None:
        """Do for a page that a later verdict has kept what was left undone when it came."""
        self.freshness.note_kept(page.url)
        self._attachments.note_kept(self.plan, page)
        self.handover.note_kept(page.url)

    def last_url(self) -> int:
        """Call before the lease's links are added, so that `take` can tell which are new."""
        if self.plan.options.recrawl is None:
            return 0
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM urls").fetchone()[0])

    def take(
        self, lease: Lease, outcome: Outcome, record: PageRecord | None, last_url: int
    ) -> tuple[PageRecord | None, Row | None]:
        """Return the page as it was stored, if it was, and its row if the export has a new one."""
        visit = find_visit(self._db, url_key(lease.url)) or Visit(lease.url)
        if not self.plan.options.recrawl:
            return self._take(lease, outcome, record, visit, news=False)
        news = self.recrawl.note_links(last_url, lease, outcome, visit, record)
        taken = self._take(lease, outcome, record, visit, news)
        self.freshness.publish()
        return taken

    def _take(
        self, lease: Lease, outcome: Outcome, record: PageRecord | None, visit: Visit, news: bool
    ) -> tuple[PageRecord | None, Row | None]:
        if lease.is_robots or lease.is_borrowed:
            return None, None
        if record is None:
            self._no_page(lease, outcome, visit, news)
            return None, None
        if record.attached:
            record = self._attachments.archive(record)
        if record.page.kind == FILE:
            return None, None
        return self._page(lease, outcome, record, visit, news)

    def _no_page(self, lease: Lease, outcome: Outcome, visit: Visit, news: bool) -> None:
        if outcome.answer is Answer.HELD:
            if not self._mirrors.note_held(self.plan, lease):
                self._budgets.note_held(lease)
        elif outcome.state in (State.FAILED, State.REFUSED):
            self._mirrors.note_failure(lease)
        if outcome.answer is Answer.LISTING and visit.visited_at is None:
            is_bare = all(link.depth == lease.depth for link in outcome.links)  # it lists no page
            content = Content.THIN if is_bare else Content.NEW
            visit = visit._replace(stale=self._budgets.charge(lease.url, content, True))
        self.freshness.note_answer(lease, outcome, visit, news)
        if outcome.answer not in (Answer.UNCHANGED, Answer.HELD):
            self.collection.no_page(lease.url, outcome)
        if outcome.moved_to:
            site_records.save_redirect(self._db, lease.url, outcome.moved_to)
            if lease.lane == lanes.RECRAWL and visit.visited_at is not None:
                self.recrawl.put_off(partial(self._settle_detour, lease.url, visit.misses))
        elif outcome.answer in (Answer.MISSING, Answer.GONE):
            self._drop_records_if_gone(lease.url)
        queueing.follow_bounce(self._db, self._frontier, lease, outcome)

    def _settle_detour(self, url: str, misses: int) -> None:
        self.freshness.note_detour(url, misses)
        self._drop_records_if_gone(url)
        self.freshness.publish()

    def _drop_records_if_gone(self, url: str) -> None:
        page = find_page(self._db, url_key(url))
        if page and (page.dropped or "").startswith(GONE):
            site_records.save(self._db, url, {})

    def _page(
        self, lease: Lease, outcome: Outcome, record: PageRecord, visit: Visit, news: bool
    ) -> tuple[PageRecord | None, Row | None]:
        page, key = record.page, url_key(record.page.url)
        earlier = find_page(self._db, key)
        is_revisit = lease.lane == lanes.RECRAWL
        if is_revisit and earlier is None and self.freshness.doubts_listing(page, visit):
            return None, None
        has_worth = earlier and (earlier.kept or (is_revisit and visit.wanted))
        doubt = self.freshness.doubt(page, earlier, visit) if earlier and has_worth else None
        if doubt is Suspicion.SOME and is_revisit:
            self.recrawl.put_off(partial(self._settle, lease, outcome, record, news))
        if doubt is Suspicion.MUCH or (doubt is Suspicion.SOME and is_revisit):
            return None, None
        forget_redirect(self._db, key)
        since = last_cursor(self._db)
        last_record = None if record.harvest is None else site_records.last_cursor(self._db)
        record = self.store(record, earlier, is_revisit)
        stored = find_page(self._db, key)
        assert stored is not None
        if earlier is None:
            visit = visit._replace(stale=self._account_for(record, stored, outcome))
        is_wanted = stored.kept or record.is_part or record.has_records
        news = news or (
            last_record is not None and site_records.last_cursor(self._db) > last_record
        )
        self.freshness.note_page(lease, outcome, page, visit, is_wanted, news)
        self._attachments.note_page(self.plan, page, stored, lease.depth, is_wanted)
        return record, self.handover.row_for(stored.url, since)

    def _settle(self, lease: Lease, outcome: Outcome, record: PageRecord, news: bool) -> None:
        visit = find_visit(self._db, url_key(lease.url))
        if visit is None or visit.doubt is None:  # a later visit has been believed
            return
        if row := self._page(lease, outcome, record, visit, news)[1]:
            self.handover.leave_over(row["url"])
        self.freshness.publish()

    def store(
        self, record: PageRecord, earlier: Stored | None, is_revisit: bool = False
    ) -> PageRecord:
        """Store a page, or its share of an article, unless that would change nothing."""
        article = parts.note_part(self._db, record.page)
        if article and (reason := article.reason_for(record.page.url)):
            record = replace(record, dropped=reason, is_part=True)
        elif article:
            whole = replace(record.page, text=article.text, media=article.media)
            record = replace(record, page=whole, parts=article.urls)
        page = record.page
        is_same = earlier and is_revisit and earlier.dropped == record.dropped
        is_same = earlier and is_same and says_the_same(self._db, earlier, page)
        if record.harvest is not None and site_records.save(self._db, page.url, record.harvest):
            is_same = False
        if not is_same:
            record = self.collection.add(record, earlier)
            if article:
                parts.join(self._db, article, record.replayed)
        return record

    def _account_for(self, record: PageRecord, stored: Stored, outcome: Outcome) -> int:
        page, plan = record.page, self.plan
        on_topic = not is_scored(plan.options.order) or record.belongs_in("borderline")
        # Records are what the user came for, however alike or short their pages are.
        content = Content.NEW if record.has_records else self._budgets.content_of(page, on_topic)
        run = self._budgets.charge(page.url, content, host_of(page.url) in plan.seed_hosts)
        if not content.is_stale:
            self._budgets.note_links(page.url, outcome.links)
        self._mirrors.note_page(plan, page, stored)
        return run
