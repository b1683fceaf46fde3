"""The folder's frontier on a control node: it notes each of its own changes, for Redis."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from focuscrawl.frontier.contract import Candidate, Score
from focuscrawl.frontier.redis.frontier import RedisFrontier
from focuscrawl.frontier.redis.messages import Past
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.plan import Plan
from focuscrawl.links.lanes import RECRAWL
from focuscrawl.pages.urls import url_key


class Mirror(SqliteFrontier):
    """Changes that are lost on the way, with a kill say, are made good by the next rebuild."""

    forwarding = False  # until the first rebuild, which carries everything

    @cached_property
    def _outbox(self) -> deque[tuple[str, Sequence[Any]]]:
        return deque()

    def _noted(self, change: str, items: Iterable[Any]) -> Sequence[Any]:
        listed = list(items)
        if listed and self.forwarding:
            self._outbox.append((change, listed))
        return listed

    def add(self, candidates: Iterable[Candidate]) -> None:
        super().add(self._noted("add", candidates))

    def revise(self, candidates: Iterable[Candidate]) -> None:
        super().revise(self._noted("revise", candidates))

    def rescore(self, scores: Iterable[Score]) -> None:
        super().rescore(self._noted("rescore", scores))

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        super().reopen(self._noted("reopen", candidates))

    def has_room(self, lane: str, plan: Plan) -> bool:
        """Whether the budgets allow one more page. A Redis that has lost writes may overspend."""
        own = next((topic.max_pages for topic in plan.topics if topic.name == lane), None)
        if lane == RECRAWL or (own is None and plan.options.max_pages is None):
            return True
        spent = dict(self._run("SELECT lane, pages FROM lanes WHERE lane != ?", (RECRAWL,)))
        budgets = ((spent.get(lane, 0), own), (sum(spent.values()), plan.options.max_pages))
        return all(most is None or pages < most for pages, most in budgets)

    def forward(self, shared: RedisFrontier) -> None:
        """Call only after the commit. What fails stays in the outbox."""
        while self._outbox:
            change, items = self._outbox[0]
            if change == "reopen":
                shared.reopen(items, self._past_of)
            else:
                getattr(shared, change)(items)
            self._outbox.popleft()

    def _past_of(self, url: str) -> Past:
        row = self._run("SELECT memo, counted FROM urls WHERE key = ?", (url_key(url),)).fetchone()
        return Past(row[0], bool(row[1])) if row else Past()

    def start_forwarding(self) -> None:
        self._outbox.clear()
        self.forwarding = True
