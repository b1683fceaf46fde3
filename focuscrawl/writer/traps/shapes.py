"""The step that learns which URL shapes give nothing of their own, and suppresses them.

A wrong guess must not lose a section. So a list never counts against its shape, a good page also
speaks for the pages that led to it, and ever fewer of the suppressed URLs are still tried.
"""

import logging
import sqlite3
from dataclasses import astuple
from typing import Any

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Answer, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page, unread_reason
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.core.urls.parts import address_of
from focuscrawl.core.urls.shapes import shapes_of
from focuscrawl.core.urls.views import name_in
from focuscrawl.extract.minhash import LEAST_BYTES
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage import shapes as table
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.shapes import Tally
from focuscrawl.storage.trail import step_to
from focuscrawl.storage.twins import original_url
from focuscrawl.storage.walls import UNAUTHORIZED, is_walled
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.recrawl.schedule import is_hub
from focuscrawl.writer.traps.suppressions import Suppressions

logger = logging.getLogger(__name__)

_TRIES = 5
_TRIES_IF_MISSING = 12  # with no query: a real section may begin with a run of dead links
_WORTH, _WORTH_AMONG_COPIES = 20, 3  # more tries, for each good page
_FIRST_CHECK = 4  # of the suppressed URLs; then the 8th, the 16th and so on
_ANCESTORS = 3
_REMEMBERED = 30_000
_LOGIN, _MISSING, _COPY = Reason(Code.LOGIN_PAGE), Reason(Code.MISSING_PAGE), Reason(Code.A_COPY)
_PAID_OFF = Reason(Code.SHAPE_PAID_OFF)


class ShapeLearner(Step):
    """Counts the good and the wasted fetches of each shape of `core.urls.shapes`."""

    def __init__(self, db: sqlite3.Connection, suppressions: Suppressions) -> None:
        self._db = db
        self._suppressions = suppressions
        self._texts: dict[int, str] = {}  # a hash of a text, to the first URL that gave it
        self._lists: dict[int, str] = {}  # the same, of a list's entries
        self._canonicals: dict[str, str] = {}  # each that another URL has named, to the first such
        self._suspects = set(table.wasteful_shapes(db))
        for name in table.suppressed_shapes(db):
            suppressions.add(name)

    def on_config(self, config: CrawlConfig) -> None:
        """A login, or `--robots ignore`, changes what the same URLs give."""
        terms = repr((config.options.robots, [astuple(site) for site in config.options.site]))
        if read_meta(self._db, "shapes", terms) != terms:
            for name in table.suppressed_shapes(self._db):
                self._suppressions.lift(name, Reason(Code.NOW_ALLOWED))
            table.forget_shapes(self._db)
            self._suspects.clear()
        write_meta(self._db, "shapes", terms)

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        if commit.earlier is not None or fetched.attached:
            return fetched
        page = fetched.page
        waste = None if fetched.has_records or fetched.is_part else self._waste_in(commit, page)
        if waste is None:
            self._credit(page.url)
        elif waste == _LOGIN or not self._is_list(commit, page):
            self._blame(commit, waste)
        return fetched

    def on_no_page(self, commit: Commit) -> None:
        lease, outcome = commit.lease, commit.outcome
        if outcome.reason.code is Code.BARREN_SHAPE:
            self._note_suppressed(f"shape {outcome.reason.params[0]}", lease.url)
        elif commit.earlier is not None or commit.is_revisit:
            return
        elif outcome.answer in (Answer.MISSING, Answer.GONE):
            self._blame(commit, _MISSING)
        elif outcome.reason == UNAUTHORIZED or (
            outcome.moved_to and is_walled(self._db, lease.url)
        ):
            self._blame(commit, _LOGIN)

    def _waste_in(self, commit: Commit, page: Page) -> Reason | None:
        if page.interstitial == "login":
            return _LOGIN
        if page.noindex:
            return Reason(Code.SAYS_NOINDEX)
        if page.canonical and url_key(page.canonical) == url_key(page.url):
            return None
        if self._defers_to_canonical(commit, page):
            return Reason(Code.CANONICAL_ELSEWHERE)
        return _COPY if self._is_copy(commit, page) else None

    def _defers_to_canonical(self, commit: Commit, page: Page) -> bool:
        """Sites also name a URL that nothing links to, or one URL on all their pages."""
        if not page.canonical or origin_of(page.canonical) != origin_of(page.url):
            return False
        key = url_key(page.canonical)
        row = find_url(self._db, key)
        if not (find_page(self._db, key) or (row and row.state in (State.QUEUED, State.LEASED))):
            return False
        if commit.visit.stale:
            return True
        is_first = _first(self._canonicals, page.canonical, page.url) == page.url
        return is_first and not address_of(page.url).is_paged

    def _is_copy(self, commit: Commit, page: Page) -> bool:
        """An article that two sections carry has two names, but a view bears that of its page."""
        if unread_reason(page):  # the empty shells of different pages look alike
            return False
        if commit.stored.original is not None:
            first = original_url(self._db, commit.stored)
        elif len(page.text) * 3 >= LEAST_BYTES:  # a page that is not kept has no `original`
            first = _first(self._texts, hash(page.text), page.url)
        else:
            return False
        if first.startswith(page.url) or origin_of(first) != origin_of(page.url):
            return False
        if "?" in first and shapes_of(first) == shapes_of(page.url):  # a tool on every page
            return True
        address = address_of(page.url)
        spelt = " ".join((*address.segments, *(value for _, value in address.query))).lower()
        return name_in(address_of(first)) in spelt

    def _is_list(self, commit: Commit, page: Page) -> bool:
        """Whether a page is there for its links, which a site may well mark `noindex`."""
        if address_of(page.url).is_paged:
            return any(link.state is State.QUEUED for link in commit.outcome.links)
        if not is_hub(page) or (page.canonical and not page.noindex):
            return False
        queued = {link.url for link in commit.outcome.links if link.state is State.QUEUED}
        listed = [link.url for link in page.links if link.in_main_text or not page.text]
        wanted = [url for url in listed if url in queued and not self._is_barren(url)]
        if len(wanted) < 3 or 2 * len(wanted) <= len(listed):
            return False
        # The same list under another URL leads nowhere new. Its links back to that URL differ.
        name = name_in(address_of(page.url))
        entries = frozenset(url for url in wanted if not name or name_in(address_of(url)) != name)
        return _first(self._lists, hash(entries), page.url) == page.url

    def _is_barren(self, url: str) -> bool:
        return not self._suppressions.names.isdisjoint(shapes_of(url))

    def _credit(self, url: str) -> None:
        names = shapes_of(url)
        step = step_to(self._db, url_key(url)) if self._suspects else None
        for _ in range(_ANCESTORS):
            step = step_to(self._db, step.parent) if step and step.parent else None
            if not (suspects := self._suspects.intersection(shapes_of(step.url) if step else ())):
                break
            names += suspects.difference(names)
        table.count_good(self._db, names)
        for name in self._suspects.intersection(names):
            tally = table.find_shape(self._db, name)
            if tally and tally.is_suppressed and not _is_hopeless(name, tally):
                table.set_suppressed(self._db, name, False)
                self._suppressions.lift(name, _PAID_OFF)

    def _blame(self, commit: Commit, waste: Reason) -> None:
        url = commit.lease.url
        if commit.lease.request or any(it.records for it in commit.config.sites.covering(url)):
            return  # the user's code or site file says which pages are wanted
        for name in shapes_of(url):
            tally = table.count_waste(self._db, name, waste)
            self._suspects.add(name)
            if _is_hopeless(name, tally):
                table.set_suppressed(self._db, name, True)
                self._suppressions.add(name)
                if not tally.is_suppressed and commit.config.options.traps != "off":
                    logger.info("Holding back URLs like %s: %s", name.partition(" ")[2], waste)

    def _note_suppressed(self, name: str, url: str) -> None:
        """A worker has refused this URL. Its shape may have paid off meanwhile."""
        count = table.count_refusal(self._db, name)
        if count is None:
            self._suppressions.requeue(url, _PAID_OFF)
        elif count >= _FIRST_CHECK and count.bit_count() == 1:
            self._suppressions.requeue(url, Reason(Code.SHAPE_CHECK), exempt=True)
        else:
            self._suppressions.remember(name, [url])


def _is_hopeless(name: str, tally: Tally) -> bool:
    tries = _TRIES_IF_MISSING if tally.waste == _MISSING and "?" not in name else _TRIES
    worth = _WORTH_AMONG_COPIES if tally.waste == _COPY and "?" in name else _WORTH
    return tally.wasted >= tries + worth * tally.good


def _first(seen: dict[Any, str], key: object, url: str) -> str:
    if len(seen) > _REMEMBERED:
        seen.clear()
    return seen.setdefault(key, url)
