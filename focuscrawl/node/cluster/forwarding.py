"""The folder's frontier on a control node: it notes each of its own changes, for Redis."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import Candidate, Score, Snooze
from focuscrawl.core.lanes import RECRAWL
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.messages import UrlHistory
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.frontier.sqlite.queries import find_url, pages_by_lane, referrer_of
from focuscrawl.writer.shards.quota import PAGES


class ForwardingFrontier(SqliteFrontier):
    """Keeps an outbox of its changes. Any that a kill loses are made good by the next rebuild."""

    granted: Mapping[
        str, int
    ] = {}  # a shard's share of the budgets, with what it has yet to return
    # None until the first rebuild, which carries everything.
    _outbox: deque[tuple[str, list[Any], tuple[Any, ...]]] | None = None

    def _noted(self, change: str, items: Iterable[Any], *more: object) -> Sequence[Any]:
        listed = list(items)
        own = listed if change in ("rescore", "snooze") else self.own(listed)
        if own and self._outbox is not None:
            self._outbox.append((change, own, more))
        return listed

    def add(self, candidates: Iterable[Candidate], referrer: str | None = None) -> None:
        super().add(self._noted("add", candidates, referrer), referrer)

    def add_links(
        self, links: Iterable[Candidate], parent: bytes | None, referrer: str | None
    ) -> None:
        """The links of many pages go to Redis in one call."""
        group = (list(links), referrer)
        super().add_links(group[0], parent, referrer)
        if self._outbox and self._outbox[-1][0] == "add_groups":
            self._outbox[-1][1].append(group)
        elif self._outbox is not None:
            self._outbox.append(("add_groups", [group], ()))

    def revise(self, candidates: Iterable[Candidate]) -> None:
        super().revise(self._noted("revise", candidates))

    def rescore(self, scores: Iterable[Score]) -> None:
        super().rescore(self._noted("rescore", scores))

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        super().reopen(self._noted("reopen", candidates))

    def snooze(self, snoozes: Iterable[Snooze]) -> None:
        super().snooze(self._noted("snooze", snoozes))

    def has_room(self, lane: str, config: CrawlConfig) -> bool:
        """Whether the budgets allow one more page. A Redis that has lost writes may overspend."""
        own = next((topic.max_pages for topic in config.topics if topic.name == lane), None)
        if lane == RECRAWL or (own is None and config.options.max_pages is None):
            return True
        spent = pages_by_lane(self._db) | {RECRAWL: 0}
        own, most = self.granted.get(lane, own), self.granted.get(PAGES, config.options.max_pages)
        budgets = ((spent.get(lane, 0), own), (sum(spent.values()), most))
        return all(most is None or pages < most for pages, most in budgets)

    def forward(self, shared: RedisFrontier) -> None:
        """Call only after the commit. What fails stays in the outbox."""
        if self._outbox:  # a worker may lease between two calls, so an origin's terms go first
            self._outbox = deque(sorted(self._outbox, key=lambda it: it[0] != "snooze"))
        while self._outbox:
            change, items, more = self._outbox[0]
            if change == "reopen":
                shared.reopen(items, self._history_of)
            else:
                getattr(shared, change)(items, *more)
            self._outbox.popleft()

    def _history_of(self, url: str) -> UrlHistory:
        if row := find_url(self._db, key := url_key(url)):
            return UrlHistory(row.memo, bool(row.counted), referrer_of(self._db, key))
        return UrlHistory()

    def start_forwarding(self) -> None:
        self._outbox = deque()
