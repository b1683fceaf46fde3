"""The step that charges pages to the trap budgets of `core.urls.traps`."""

import logging
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from focuscrawl.core.frontier import Answer, Candidate, Frontier, State
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import is_scored
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls import traps
from focuscrawl.core.urls.canonical import host_of, origin_of, url_key
from focuscrawl.core.urls.domains import domain_of
from focuscrawl.core.urls.traps import Content
from focuscrawl.extract.novelty import ENOUGH, Novelty
from focuscrawl.frontier.sqlite.queries import queued_on_new_subdomains
from focuscrawl.storage import traps as tables
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.revisits import parent_of
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.traps.suppressions import Suppressions

logger = logging.getLogger(__name__)

_LINKED_REMEMBERED = 100_000
_REQUEUED = 50  # suppressed URLs, each time that their budget is credited
_GROWN = Reason(Code.BUDGET_GROWN)
_budgets_of_link = lru_cache(maxsize=4096)(traps.budgets_of)


class TrapBudgets(Step):
    """Suppresses the URLs of a spent budget, and queues them again when new content credits it."""

    def __init__(
        self, db: sqlite3.Connection, frontier: Frontier, suppressions: Suppressions
    ) -> None:
        self._db = db
        self._frontier = frontier
        self._suppressions = suppressions
        self._novelty = Novelty()
        self._linked: set[int] = set()  # hashes of a domain and an origin that it has linked to
        self._vouches: Counter[str] = Counter()  # owed to budgets that are not spent
        for name in reversed(tables.spent_budgets(db)):
            suppressions.add(name)

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        if commit.earlier is not None:
            return fetched
        page, config = fetched.page, commit.config
        on_topic = not is_scored(config.options.order) or fetched.belongs_in("borderline")
        # Records are what the user came for, however alike or short their pages are.
        content = Content.NEW if fetched.has_records else self._content_of(fetched, on_topic)
        stale = self._charge(page.url, content, host_of(page.url) in config.seed_hosts)
        commit.visit = commit.visit._replace(stale=stale)
        if not content.is_stale:
            self._credit_links(page.url, commit.outcome.links)
        return fetched

    def on_no_page(self, commit: Commit) -> None:
        lease, outcome = commit.lease, commit.outcome
        if outcome.reason.code is Code.TRAP and not tables.original_of(self._db, lease.origin):
            self._note_suppressed(lease.url)
        elif outcome.answer is Answer.LISTING and commit.visit.visited_at is None:
            is_bare = all(link.depth == lease.depth for link in outcome.links)  # it lists no page
            stale = self._charge(lease.url, Content.THIN if is_bare else Content.NEW, True)
            commit.visit = commit.visit._replace(stale=stale)

    def _content_of(self, fetched: FetchedPage, on_topic: bool) -> Content:
        page, site = fetched.page, domain_of(host_of(fetched.page.url))
        same_text = self._novelty.has_seen(site, page.title, page.text)
        if not same_text and self._novelty.is_new(site, page, fetched.prepared.sentences):
            return Content.NEW if on_topic else Content.OFF_TOPIC
        ends = tuple(traps.end_of(link.url) for link in page.links)
        if self._novelty.has_seen(site, page.title, page.text, ends):
            return Content.SAME_PAGE
        is_long = len(page.text.encode()) >= ENOUGH
        return Content.SAME_TEXT if same_text and is_long else Content.THIN

    def _charge(self, url: str, content: Content, is_seed_host: bool) -> int:
        """Charge a first download. Return the length of the run of stale pages that it ends."""
        names = traps.budgets_of(url)
        parent = parent_of(self._db, url)
        before = parent.stale if parent else 0
        run = before + 1 if content.is_stale else 0
        cost = traps.cost_of(url, content, before)
        if content is Content.OFF_TOPIC and is_seed_host:
            cost = 0.0
        pages = [self._book(name, cost, 1) for name in names]
        if parent is None:
            return run
        if content is Content.NEW and before:  # new content credits the bare list that led to it
            for name in traps.budgets_of(parent.url):
                if name not in names:
                    self._book(name, cost, 0)
        is_new_host = pages[-2] == 1 and not is_seed_host
        if is_new_host and domain_of(host_of(parent.url)) == domain_of(host_of(url)):
            run = before + 1
            self._book(names[-1], traps.cost_of_subdomain(run), 0)
        return run

    def _credit_links(self, url: str, links: Iterable[Candidate]) -> None:
        """The first link from a domain to a host elsewhere credits that link's budgets."""
        inside, source = f"{origin_of(url)}/", domain_of(host_of(url))
        if len(self._linked) > _LINKED_REMEMBERED:
            self._linked.clear()
        linked, salt, queued = self._linked, zlib.crc32(source.encode()) << 31, State.QUEUED
        targets: dict[int, str] = {}  # by a hash of the domain and the host
        for target in [it.url for it in links if it.state is queued]:
            if target.startswith(inside) or (seen := salt ^ hash(origin_of(target))) in linked:
                continue
            linked.add(seen)
            host = host_of(target)
            if domain_of(host) != source:
                targets.setdefault(salt ^ zlib.crc32(host.encode()), target)
        for pair in tables.add_domain_links(self._db, targets) if targets else ():
            for name in _budgets_of_link(targets[pair]):
                if self._suppressions.concerns(name):
                    self._book(name, -traps.VOUCHED * traps.allowance_of(name), 0)
                else:
                    self._vouches[name] += 1

    def before_commit(self) -> None:
        self._pay_vouches(list(self._vouches))

    def _pay_vouches(self, names: list[str]) -> None:
        rows = []
        for name in names:
            allowance = traps.allowance_of(name)
            rows.append((name, allowance, -traps.VOUCHED * allowance * self._vouches.pop(name), 0))
        tables.charge_budgets(self._db, rows)

    def _note_suppressed(self, url: str) -> None:
        """A worker has refused this URL. Its budget may have grown meanwhile."""
        names = traps.budgets_of(url)
        spent = [name for name in names if tables.is_spent(self._db, name)]
        if not spent:
            self._suppressions.requeue(url, _GROWN)
        elif names[-1] not in spent and self._has_good_parent(url):
            self._suppressions.requeue(url, Reason(Code.GOOD_PARENT), exempt=True)
        else:
            self._suppressions.remember(spent[0], [url])

    def _has_good_parent(self, url: str) -> bool:
        """Real pages can share a pattern with a trap, and nothing else would credit its budget."""
        parent = parent_of(self._db, url)
        if parent is None or parent.stale:
            return False
        page = find_page(self._db, url_key(parent.url))
        return page is None or page.kept  # the former is a sitemap or a feed

    def _book(self, name: str, cost: float, pages: int) -> int:
        """Return how many pages the budget has had."""
        if name in self._vouches:
            self._pay_vouches([name])
        balance, total = tables.charge_budget(self._db, name, traps.allowance_of(name), cost, pages)
        if balance <= 0:
            self._suppressions.add(name)
            if balance + cost > 0:
                logger.info("Suppressing its URLs, %s", traps.reason_for(name))
                if name.startswith("domain "):
                    self._refuse_new_subdomains(name)
        elif cost < 0:
            self._suppressions.lift(name, _GROWN, _REQUEUED)
        return total

    def _refuse_new_subdomains(self, name: str) -> None:
        """Left to the workers, each new host would be asked for robots.txt first."""
        if read_meta(self._db, "options", {}).get("traps") == "off":
            return
        rows = queued_on_new_subdomains(self._db, name.removeprefix("domain "))
        reason = traps.reason_for(name)
        self._frontier.revise(
            Candidate(it.url, it.priority, it.depth, reason, it.lane, state=State.REFUSED)
            for it in rows
        )
        self._suppressions.remember(name, [it.url for it in rows])
