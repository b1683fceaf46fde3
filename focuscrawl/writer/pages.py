"""The step that stores what a fetch gave: a page with its records, or a redirect."""

import sqlite3
from dataclasses import replace

from focuscrawl.core.frontier import Answer, Candidate, Frontier, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import unread_reason
from focuscrawl.core.reasons import has_code
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage import parts, records
from focuscrawl.storage.fetched import FetchedPage, Prepared
from focuscrawl.storage.own_scores import page_scores
from focuscrawl.storage.pages import StoredPage, find_page, last_cursor, says_the_same, stored_facts
from focuscrawl.storage.trail import forget_redirect
from focuscrawl.storage.unread import note_unread
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.learning.collection import Collection
from focuscrawl.writer.repeats import learn_repeats


class PageWriter(Step):
    """Joins a page to its article, saves its records, and has the collection judge and store it."""

    collection: Collection  # the writer sets a new one at each edit of the options

    def __init__(self, db: sqlite3.Connection, frontier: Frontier) -> None:
        self._db = db
        self._frontier = frontier

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        db, key = self._db, url_key(fetched.page.url)
        if fetched.extracted:
            records.undo_redirect(db, fetched.page.url)
        forget_redirect(db, key)
        commit.cursor_before = last_cursor(db)
        fetched, has_new_records = self.store(
            fetched, commit.earlier, commit.is_revisit, commit.is_as_archived
        )
        stored = find_page(db, key)
        assert stored is not None
        commit.stored = stored
        if fetched.page.needs or commit.earlier:
            note_unread(db, stored.id, unread_reason(fetched.page))
        commit.has_news |= has_new_records
        commit.is_wanted = stored.kept or fetched.is_part or fetched.has_records
        return fetched

    def store(
        self,
        fetched: FetchedPage,
        earlier: StoredPage | None,
        is_revisit: bool = False,
        is_as_archived: bool = False,
    ) -> tuple[FetchedPage, bool]:
        """Return the page as it was stored, and whether any record has changed."""
        if fetched.extracted and has_code(fetched.dropped, Code.PIPELINE_DROPPED):
            fetched = replace(fetched, extracted={})  # its records go with it
        db, url, extracted = self._db, fetched.page.url, fetched.extracted
        article = parts.note_part(db, fetched.page)
        if article and (reason := article.reason_for(url)):
            fetched = replace(fetched, dropped=reason, is_part=True)
        elif article:
            whole = replace(fetched.page, text=article.text, media=article.media)
            prepared = Prepared(fetched.prepared.warc)  # the rest was derived from one part
            fetched = replace(fetched, page=whole, parts=article.urls, prepared=prepared)
        has_new_records = extracted is not None and bool(
            records.save(db, url, extracted, is_first=earlier is None, is_recrawl=is_revisit)
        )
        is_unchanged = is_revisit and earlier and says_the_same(db, earlier, fetched)
        if is_as_archived and earlier and earlier.dropped == fetched.dropped:
            is_unchanged = tuple(stored_facts(db, earlier.id).get("parts", ())) == fetched.parts
        has_new_scores = fetched.own is not None and fetched.own != page_scores(db, url)
        if has_new_records or has_new_scores or not is_unchanged:
            fetched = self.collection.add(fetched, earlier)
            if article:
                parts.join(db, article, fetched.replayed)
            learn_repeats(db, fetched)
        return fetched, has_new_records

    def on_no_page(self, commit: Commit) -> None:
        lease, outcome = commit.lease, commit.outcome
        if outcome.answer not in (Answer.UNCHANGED, Answer.SUPPRESSED):
            self.collection.no_page(lease.url, outcome)
        if outcome.moved_to:
            records.save_redirect(self._db, lease.url, outcome.moved_to)
            self.follow_bounce(outcome.links[0], lease.redirects)

    def follow_bounce(self, target: Candidate, redirects: int) -> None:
        """Ask again for a URL that sent us off for a cookie, now that we are sent back to it.

        Only a step back up a chain of redirects counts, so a real loop still ends.
        """
        row = find_url(self._db, url_key(target.url))
        if row and row.state is State.DONE and row.redirects < redirects and not row.counted:
            self._frontier.reopen([target])
