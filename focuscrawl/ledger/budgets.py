"""Keeps the accounts of `links.traps`, and lets held URLs go when their budget grows again."""

import logging
import sqlite3
import zlib
from collections.abc import Iterable

from focuscrawl.frontier.contract import Candidate, Lease, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.holds import Holds, excused, remember, requeued, take_held
from focuscrawl.links import traps
from focuscrawl.links.domains import domain_of
from focuscrawl.links.traps import Content
from focuscrawl.pages.model import Page
from focuscrawl.pages.novelty import ENOUGH, Novelty
from focuscrawl.pages.urls import host_of, origin_of, url_key
from focuscrawl.store.folder import read_meta
from focuscrawl.store.pages import find_page
from focuscrawl.store.visits import parent_of

logger = logging.getLogger(__name__)

_LET_GO = 50  # held URLs, for each payment into their budget
_GROWN = "its budget has grown"


class Budgets:
    def __init__(self, db: sqlite3.Connection, frontier: SqliteFrontier, holds: Holds) -> None:
        self._db = db
        self._frontier = frontier
        self._holds = holds
        self._novelty = Novelty()
        self._holding = {name for (name,) in db.execute("SELECT DISTINCT budget FROM held")}
        for (name,) in db.execute("SELECT name FROM budgets WHERE balance <= 0 ORDER BY pages"):
            holds.add(name)

    def content_of(self, page: Page, on_topic: bool) -> Content:
        site = domain_of(host_of(page.url))
        same_text = self._novelty.has_seen(site, page.title, page.text)
        if not same_text and self._novelty.is_new(site, page):
            return Content.NEW if on_topic else Content.OFF_TOPIC
        ends = tuple(traps.end_of(link.url) for link in page.links)
        if self._novelty.has_seen(site, page.title, page.text, ends):
            return Content.SAME_PAGE
        is_long = len(page.text.encode()) >= ENOUGH
        return Content.SAME_TEXT if same_text and is_long else Content.THIN

    def charge(self, url: str, content: Content, is_seed_host: bool) -> int:
        """Book a first download. Return how many pages in a row with nothing new end in it."""
        names = traps.budgets_of(url)
        found = parent_of(self._db, url_key(url))
        parent = found[1] if found else None
        before = parent.stale if parent else 0
        run = before + 1 if content.is_stale else 0
        cost = traps.cost_of(url, content, before)
        if content is Content.OFF_TOPIC and is_seed_host:
            cost = 0.0
        pages = [self._book(name, cost, 1) for name in names]
        if parent is None:
            return run
        if content is Content.NEW and before:  # a bare list is paid by the pages that it leads to
            for name in traps.budgets_of(parent.url):
                if name not in names:
                    self._book(name, cost, 0)
        is_new_host = pages[-2] == 1 and not is_seed_host
        if is_new_host and domain_of(host_of(parent.url)) == domain_of(host_of(url)):
            run = before + 1
            self._book(names[-1], traps.cost_of_subdomain(run), 0)
        return run

    def note_links(self, url: str, links: Iterable[Candidate]) -> None:
        """The first link from a domain to a host elsewhere adds to that link's budgets."""
        inside, source = f"{origin_of(url)}/", domain_of(host_of(url))
        for link in links:
            if link.url.startswith(inside) or link.state is not State.QUEUED:
                continue
            host = host_of(link.url)
            if domain_of(host) == source or self._novelty.has_seen(source, host):
                continue
            pair = zlib.crc32(source.encode()) << 31 ^ zlib.crc32(host.encode())
            if self._db.execute("INSERT OR IGNORE INTO vouches VALUES (?)", (pair,)).rowcount:
                for name in traps.budgets_of(link.url):
                    self._book(name, -traps.VOUCHED * traps.allowance_of(name), 0)

    def note_held(self, lease: Lease) -> None:
        """Remember a URL that a worker has turned away. Its budget may have grown meanwhile."""
        query = "SELECT 1 FROM budgets WHERE name = ? AND balance <= 0"
        names = traps.budgets_of(lease.url)
        spent = [name for name in names if self._db.execute(query, (name,)).fetchone()]
        if not spent:
            self._frontier.reopen(requeued(self._db, [lease.url], _GROWN))
        elif names[-1] not in spent and self._has_good_parent(lease.url):
            self._frontier.reopen(excused(self._db, lease.url, "a page with news links to it"))
        else:
            self._hold(spent[0], [lease.url])

    def _has_good_parent(self, url: str) -> bool:
        """Real pages can share a pattern with a trap, and nothing else would pay into it."""
        parent = parent_of(self._db, url_key(url))
        if parent is None or parent[1].stale:
            return False
        page = find_page(self._db, parent[0])
        return page is None or page.kept  # the former is a sitemap or a feed

    def _book(self, name: str, cost: float, pages: int) -> int:
        """Return how many pages the budget has had."""
        ((balance, total),) = self._db.execute(
            """INSERT OR FAIL INTO budgets VALUES (?1, ?2 - ?3, ?4)
               ON CONFLICT DO UPDATE SET balance = balance - ?3, pages = pages + ?4
               RETURNING balance, pages""",
            (name, traps.allowance_of(name), cost, pages),
        ).fetchall()
        if balance <= 0:
            self._holds.add(name)
            if balance + cost > 0:
                logger.info("Holding back its URLs, %s", traps.reason_for(name))
                if name.startswith("domain "):
                    self._sweep(name)
        elif cost < 0:
            self._holds.discard(name)
            if name in self._holding:
                self._let_go(name)
        return int(total)

    def _sweep(self, name: str) -> None:
        """Refuse a domain's URLs now, since each new host would be asked for robots.txt first."""
        if read_meta(self._db, "options", {}).get("traps") == "off":
            return
        rows = self._db.execute(
            f"""SELECT url, priority, depth, lane FROM origins JOIN queues USING (origin)
                JOIN urls ON queue = queues.id AND state = {State.QUEUED}
                WHERE substr(host, -length(?1)) = ?1 AND robots_until = 0 AND depth > 0""",
            ("." + name.removeprefix("domain "),),
        ).fetchall()
        reason = traps.reason_for(name)
        self._frontier.revise(
            Candidate(url, priority, depth, reason, lane, state=State.REFUSED)
            for url, priority, depth, lane in rows
        )
        self._hold(name, [row[0] for row in rows])

    def _hold(self, name: str, urls: list[str]) -> None:
        remember(self._db, name, urls)
        self._holding.add(name)

    def _let_go(self, name: str) -> None:
        urls = take_held(self._db, name, _LET_GO)
        if len(urls) < _LET_GO:
            self._holding.discard(name)
        self._frontier.reopen(requeued(self._db, urls, _GROWN))
