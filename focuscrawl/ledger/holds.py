"""The spent budgets and the mirrors, whose URLs the workers turn away with no request."""

import sqlite3
from collections.abc import Iterable

from focuscrawl.frontier.contract import Candidate, State
from focuscrawl.links.order import LABELLED_YES
from focuscrawl.pages.urls import url_key

_PUBLISHED = 2000


class Holds:
    """Only the latest are told to workers. One that is forgotten returns with its next page."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}
        self._published: frozenset[str] | None = None

    def add(self, name: str) -> None:
        if name not in self._names:
            self._names[name], self._published = None, None
            if len(self._names) > _PUBLISHED:
                del self._names[next(iter(self._names))]

    def discard(self, name: str) -> None:
        if name in self._names:
            del self._names[name]
            self._published = None

    @property
    def names(self) -> frozenset[str]:
        """It is the same object until something changes."""
        if self._published is None:
            self._published = frozenset(self._names)
        return self._published


def remember(db: sqlite3.Connection, hold: str, urls: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO held VALUES (?, ?)", [(hold, url) for url in urls])


def take_held(db: sqlite3.Connection, hold: str, most: int = -1) -> list[str]:
    rows = db.execute(
        """DELETE FROM held
           WHERE budget = ?1 AND url IN (SELECT url FROM held WHERE budget = ?1 LIMIT ?2)
           RETURNING url""",
        (hold, most),
    ).fetchall()
    return [url for (url,) in rows]


def requeued(db: sqlite3.Connection, urls: Iterable[str], reason: str) -> list[Candidate]:
    """Return those of the URLs that stand refused, each for the place that it had."""
    query = f"""SELECT priority, depth, lane FROM urls JOIN queues ON queues.id = queue
        WHERE key = ? AND state = {State.REFUSED}"""
    rows = ((url, db.execute(query, (url_key(url),)).fetchone()) for url in urls)
    return [Candidate(url, row[0], row[1], reason, row[2]) for url, row in rows if row]


def excused(db: sqlite3.Connection, url: str, reason: str) -> list[Candidate]:
    """The same, at the priority that passes any hold. The URL has had its turn already."""
    return [each._replace(priority=LABELLED_YES) for each in requeued(db, [url], reason)]
