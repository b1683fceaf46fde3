"""Suppressions: spent budgets, mirrors and barren shapes, whose URLs workers refuse unasked."""

import sqlite3
from collections.abc import Iterable

from focuscrawl.core.frontier import Candidate, Frontier, State
from focuscrawl.core.priorities import LABELLED_YES
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage import traps

_PUBLISHED = 2000


class Suppressions:
    """Lists the suppressions in force for the workers, and lets refused URLs back into the queue.

    Only the latest are listed. One that is forgotten returns with its next page.
    """

    def __init__(self, db: sqlite3.Connection, frontier: Frontier) -> None:
        self._db = db
        self._frontier = frontier
        self._names: dict[str, None] = {}
        self._published: frozenset[str] | None = None
        self._with_urls = traps.suppressions_with_urls(db)

    @property
    def names(self) -> frozenset[str]:
        """It is the same object until something changes."""
        if self._published is None:
            self._published = frozenset(self._names)
        return self._published

    def concerns(self, name: str) -> bool:
        """Whether `lift` would have anything to do."""
        return name in self._names or name in self._with_urls

    def add(self, name: str) -> None:
        if name not in self._names:
            self._names[name], self._published = None, None
            if len(self._names) > _PUBLISHED:
                del self._names[next(iter(self._names))]

    def remember(self, name: str, urls: Iterable[str]) -> None:
        """Note refused URLs, so that `lift` can bring them back."""
        traps.add_suppressed(self._db, name, urls)
        self._with_urls.add(name)

    def lift(self, name: str, reason: Reason, most: int = -1) -> None:
        """End a suppression, and queue up to `most` of its URLs again."""
        if name in self._names:
            del self._names[name]
            self._published = None
        if name in self._with_urls:
            urls = traps.take_suppressed(self._db, name, most)
            if len(urls) != most:
                self._with_urls.discard(name)
            for url in urls:
                self.requeue(url, reason)

    def requeue(self, url: str, reason: Reason, exempt: bool = False) -> None:
        """Queue a refused URL again. An `exempt` one gets the priority that nothing suppresses."""
        row = find_url(self._db, url_key(url))
        if row and row.state is State.REFUSED:
            priority = LABELLED_YES if exempt else row.priority
            self._frontier.reopen([Candidate(url, priority, row.depth, reason, row.lane)])
