"""The step that sets each URL's next visit, and notices when a page is blocked or gone."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import blake2b

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Answer, State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import NO_REASON, Reason, has_code
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.identity import is_plain
from focuscrawl.core.urls.searches import is_search
from focuscrawl.core.urls.tracking import without_tracking
from focuscrawl.extract.records.lookup import Sites
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage import records, revisits
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.pages import StoredPage, find_page
from focuscrawl.storage.peers import About, crawl_of, peers_of
from focuscrawl.storage.revisits import RevisitState
from focuscrawl.storage.saving import drop_page
from focuscrawl.storage.trail import end_of
from focuscrawl.storage.view import first
from focuscrawl.writer.commit import Commit, Step
from focuscrawl.writer.recrawl.intervals import interval, observed

MISSES = 2  # visits in a row that find a page missing, before it is gone
DEAD_ENDS = (Reason(Code.HTTP, 404), Reason(Code.HTTP, 410), Reason(Code.SAYS_MISSING))
_LAST_LOOKS = (7, 30)  # times the interval: a whole site can be missing for days, and come back
_HUB_LINKS = 3
_INTERSTITIALS = (Code.MAINTENANCE_PAGE, Code.CHALLENGE_PAGE, Code.LOGIN_PAGE, Code.REFUSAL_PAGE)


class RevisitScheduler(Step):
    """Decides when each stored page, sitemap and feed is fetched again."""

    def __init__(
        self,
        db: sqlite3.Connection,
        clock: Callable[[], float],
        defer: Callable[[Callable[[], None]], None],
    ) -> None:
        """`defer` calls a function later, once other URLs of the recrawl have answered."""
        self._db = db
        self._clock = clock
        self.defer = defer
        self._usual = 0.0
        self._sites = Sites()
        self.tally: Counter[str] = Counter()  # what the visits of this run have found

    def on_config(self, config: CrawlConfig) -> None:
        self._usual, self._sites = config.options.interval, config.sites
        rules = [self._usual, [[list(s.hosts), s.recrawl] for s in self._sites.all if s.recrawl]]
        if read_meta(self._db, "interval", rules) != rules:
            revisits.reschedule(self._db, self._interval)
        write_meta(self._db, "interval", rules)
        if config.options.recrawl:
            revisits.schedule_kept(self._db, self._interval)

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        page, visit, depth = fetched.page, commit.visit, commit.lease.depth
        if not (is_plain(page.url) or is_search(page.url)):  # the answer to a spider's POST
            return fetched
        wanted = commit.is_wanted or visit.wanted or depth == 0 or (depth <= 2 and is_hub(page))
        visit = visit._replace(wanted=wanted, memo=commit.outcome.memo)
        digest = fetched.prepared.digest or content_digest(page)
        if commit.is_as_archived:
            visit = visit._replace(digest=digest)
        self._visited(visit, digest, commit.has_news)
        if commit.is_wanted:
            self._schedule_ancestors(page.url)
        return fetched

    def on_kept_late(self, config: CrawlConfig, page: StoredPage) -> None:
        visit = revisits.find_visit(self._db, page.url)
        if visit is not None and visit.visited_at is not None and not visit.wanted:
            revisits.schedule(self._db, page.url, visit.visited_at + self._interval_of(visit))
        self._schedule_ancestors(page.url)

    def _schedule_ancestors(self, url: str) -> None:
        """Each page on the way to a kept one may lead to more."""
        while (hub := revisits.parent_of(self._db, url)) and self._schedule(hub):
            url = hub.url

    def schedule_hub(self, url: str) -> None:
        """It has led to a page that another shard keeps."""
        if (hub := revisits.find_visit(self._db, url)) and self._schedule(hub):
            self._schedule_ancestors(url)

    def _schedule(self, hub: RevisitState) -> bool:
        """Return whether it had no schedule, and has one now."""
        if hub.wanted:
            return False
        if (peers := peers_of(self._db)) and not peers.owns(hub.url):
            peers.mention(About.HUB, hub.url)
            return False
        revisits.schedule(self._db, hub.url, (hub.visited_at or 0.0) + self._interval_of(hub))
        return True

    def on_no_page(self, commit: Commit) -> None:
        lease, outcome, visit = commit.lease, commit.outcome, commit.visit
        answer, is_new = outcome.answer, commit.is_revisit and visit.visited_at is None
        # The target of a redirect may stay a notice for ever. `_check_redirect` blames the source.
        if answer is Answer.BLOCKED and not (is_new and lease.redirects):
            self.block(lease.url, outcome.reason)
        if outcome.state in (State.QUEUED, State.WAITING):
            return
        if answer is Answer.LISTING:
            digest = digest_of(_addresses(link.url for link in outcome.links))
            self._visited(visit._replace(wanted=True, memo=outcome.memo), digest, commit.has_news)
        elif outcome.moved_to and (visit.visited_at is not None or lease.depth == 0):
            if commit.is_revisit and not is_new:
                self.defer(partial(self._check_redirect, lease.url, visit.misses))
            # The last good version stands. A seed may lead somewhere else next time.
            visit = visit._replace(wanted=visit.wanted or lease.depth == 0, memo=None)
            self._visited(visit, visit.digest, found="moved")
        elif answer is Answer.MISSING and is_new and not (visit.misses or lease.redirects):
            self.visit_soon(visit._replace(misses=1))  # a hub may list a page before it is there
        elif visit.visited_at is None:
            revisits.forget_visit(self._db, lease.url)
        elif answer is Answer.UNCHANGED:
            self._visited(visit, visit.digest)
        elif answer in (Answer.MISSING, Answer.GONE):
            self._missed(visit._replace(misses=visit.misses + 1), answer, outcome.reason)
        else:
            self.tally["failed"] += answer is not Answer.BLOCKED
            self._save(visit, self._interval_of(visit))

    def _check_redirect(self, url: str, misses: int) -> None:
        """A known page that redirects to an error or a notice has given that answer itself."""
        crawl = crawl_of(self._db)
        visit, end = revisits.find_visit(self._db, url), url_key(end_of(crawl, url))
        if visit is None or end == url_key(url):
            return
        row, page = first(crawl, find_url, end), first(crawl, find_page, end)
        reasons = (row.reason if row else NO_REASON, page and page.dropped)
        notice = next((it for it in reasons if has_code(it, *_INTERSTITIALS)), None)
        if row and row.reason in DEAD_ENDS:
            reason = Reason(Code.LEADS_TO, row.reason)
            self._missed(visit._replace(misses=misses + 1), Answer.MISSING, reason)
        elif notice:
            self.block(url, notice)
            self.visit_soon(visit)
        else:
            return
        self.tally["moved"] -= 1

    def block(self, url: str, reason: Reason) -> None:
        self.tally["blocked"] += 1
        revisits.block(self._db, url, reason)

    def visit_soon(self, visit: RevisitState) -> None:
        due_at = self._clock() + min(self._interval_of(visit), self._usual)
        revisits.save_visit(self._db, visit._replace(due_at=due_at))

    def _visited(
        self, visit: RevisitState, digest: int | None, has_news: bool = False, found: str = ""
    ) -> None:
        now = self._clock()
        changed = digest != visit.digest or has_news
        if visit.visited_at is None:
            self.tally[found or "new"] += 1
        else:
            self.tally[found or ("changed" if changed else "unchanged")] += 1
            visit = observed(visit, max(now - visit.visited_at, 0.0), changed)
        revisits.unblock(self._db, visit.url)
        visit = visit._replace(visited_at=now, digest=digest, misses=0, doubt=None)
        self._save(visit, self._interval_of(visit))

    def _missed(self, visit: RevisitState, answer: Answer, reason: Reason) -> None:
        revisits.unblock(self._db, visit.url)
        if answer is Answer.MISSING and visit.misses < MISSES:
            self.tally["missing"] += 1
            self.visit_soon(visit)
            return
        page = find_page(self._db, url_key(visit.url))
        if page is not None and not has_code(page.dropped, Code.GONE):
            self.tally["gone"] += 1
            drop_page(self._db, page, Reason(Code.GONE, reason))
            records.save(self._db, visit.url, {})
        looks = _LAST_LOOKS[visit.misses - MISSES :] if answer is Answer.MISSING else ()
        # With no ETag, the page is sent in full if it comes back.
        self._save(
            visit._replace(memo=None, digest=None), looks[0] * self._usual if looks else None
        )

    def _save(self, visit: RevisitState, wait: float | None) -> None:
        due_at = self._clock() + wait if visit.wanted and wait is not None else None
        revisits.save_visit(self._db, visit._replace(due_at=due_at))

    def _interval_of(self, visit: RevisitState) -> float:
        return self._interval(visit.url, visit.changes, visit.watched)

    def _interval(self, url: str, changes: float, watched: float) -> float:
        own = self._sites.recrawl(url) if self._sites else None
        return own or interval(changes, watched, self._usual)


def is_hub(page: Page) -> bool:
    """Whether a page is mostly a list of links."""
    anchors = [len(link.anchor) for link in page.links if link.in_main_text or not page.text]
    return len(anchors) >= _HUB_LINKS and 2 * sum(anchors) >= len(page.text)


def content_digest(page: Page) -> int:
    links = _addresses(link.url for link in page.links if link.in_main_text)
    return digest_of([page.title, page.text, *links])


def _addresses(urls: Iterable[str]) -> list[str]:
    return sorted(without_tracking(url) if "=" in url else url for url in urls)


def digest_of(lines: Iterable[str]) -> int:
    return int.from_bytes(blake2b("\n".join(lines).encode(), digest_size=7).digest())
