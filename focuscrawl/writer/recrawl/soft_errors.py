"""The step that keeps a soft error from replacing the good version of a page.

A soft error is a notice, a login form or a broken download that comes with status 200.
"""

import sqlite3
from collections.abc import Callable
from functools import partial

from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page, interstitial_reason
from focuscrawl.core.reasons import Reason
from focuscrawl.extract import soft_errors
from focuscrawl.extract.minhash import ShingledText
from focuscrawl.extract.soft_errors import Suspicion
from focuscrawl.storage import parts, revisits
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import StoredPage
from focuscrawl.storage.revisits import RevisitState
from focuscrawl.storage.trail import has_moved
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.recrawl.schedule import RevisitScheduler, digest_of


class SoftErrorCheck(Step):
    """Believes a suspect page only when it comes a second time, and from no other URL."""

    def __init__(
        self,
        db: sqlite3.Connection,
        scheduler: RevisitScheduler,
        retry: Callable[[Commit, FetchedPage], None],
    ) -> None:
        """`retry` takes a page through all the steps again."""
        self._db = db
        self._scheduler = scheduler
        self._retry = retry

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage | None:
        page, earlier, visit = fetched.page, commit.earlier, commit.visit
        if earlier is None:
            if commit.is_revisit and self._replaces_listing(page, visit):
                self._scheduler.block(page.url, Reason(Code.NO_LISTING))
                self._scheduler.visit_soon(visit)
                return None
            return fetched
        if commit.is_as_archived and not page.interstitial:
            return fetched
        if not (earlier.kept or (commit.is_revisit and visit.wanted)):
            return fetched
        suspicion = self._suspicion(page, earlier, visit)
        if suspicion is Suspicion.SOME and commit.is_revisit:
            # By then, other URLs may have given the same notice.
            self._scheduler.defer(partial(self._decide_later, commit, fetched))
            return None
        return None if suspicion is Suspicion.MUCH else fetched

    def _decide_later(self, commit: Commit, fetched: FetchedPage) -> None:
        visit = revisits.find_visit(self._db, commit.lease.url)
        if visit and visit.doubt is not None:  # or a later visit has been believed
            self._retry(commit, fetched)

    def _replaces_listing(self, page: Page, visit: RevisitState) -> bool:
        """Whether a short page has come from a URL that used to give a sitemap or a feed."""
        was_listing = visit.visited_at is not None and not has_moved(self._db, page.url)
        return was_listing and page.kind == "html" and len(page.text) < soft_errors.NOTICE

    def _suspicion(self, page: Page, earlier: StoredPage, visit: RevisitState) -> Suspicion:
        """Compare a page with its stored version. A suspect one is due again soon."""
        new = ShingledText(page.url, page.title, page.text)
        old = ShingledText(page.url, earlier.title, parts.own_text(self._db, earlier) or "")
        suspicion, digest = Suspicion.MUCH, None
        if interstitial := page.interstitial or soft_errors.interstitial_in_title(new, old):
            self._scheduler.block(page.url, interstitial_reason(interstitial))
        elif page.is_truncated:
            self._scheduler.tally["failed"] += 1
        else:
            if (suspicion := soft_errors.suspicion_of(new, old)) is Suspicion.NONE:
                return suspicion
            digest = digest_of(soft_errors.gist_of(new))
            if revisits.others_suspect(self._db, earlier, digest):
                self._scheduler.block(page.url, Reason(Code.SAME_NOTICE))
                suspicion = Suspicion.MUCH
            elif visit.doubt == digest:
                return Suspicion.NONE
            elif suspicion is Suspicion.MUCH:
                self._scheduler.tally["doubted"] += 1
        self._scheduler.visit_soon(visit._replace(doubt=digest))
        return suspicion
