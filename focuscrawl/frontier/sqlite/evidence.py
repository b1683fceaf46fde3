"""The table of link evidence: what is known of each queued URL, for the link model to score."""

import sqlite3
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from focuscrawl.core.frontier import State

_HEADS, _HEAD_QUEUES = 16, 8
_SQL_VARIABLES = 900
_ID = "(SELECT id FROM urls WHERE key = ?)"
_QUEUED = f"""SELECT urls.id, urls.url, priority, lane, records, key FROM urls
    JOIN queues ON queues.id = queue LEFT JOIN evidence ON evidence.url = urls.id
    WHERE state = {State.QUEUED}"""


class QueuedUrl(NamedTuple):
    """A queued URL with its packed evidence, if it has any."""

    id: int
    url: str
    priority: float
    lane: str
    records: bytes | None
    key: bytes


_as_queued = partial(tuple.__new__, QueuedUrl)  # faster than the constructor


class EvidenceTable:
    """Reads and writes evidence, and picks the queued URLs that are to be scored again."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._swept_to = 0

    def find(self, key: bytes) -> bytes:
        row = self._db.execute(f"SELECT records FROM evidence WHERE url = {_ID}", (key,)).fetchone()
        return bytes(row[0]) if row else b""

    def take(self, key: bytes) -> bytes:
        """Remove and return the evidence for a URL that has now been fetched."""
        query = f"DELETE FROM evidence WHERE url = {_ID} RETURNING records"
        rows = self._db.execute(query, (key,)).fetchall()
        return bytes(rows[0][0]) if rows else b""

    def save(self, by_id: Iterable[tuple[int, bytes]]) -> None:
        query = "INSERT INTO evidence VALUES (?1, ?2) ON CONFLICT DO UPDATE SET records = ?2"
        self._db.executemany(query, by_id)

    def clear(self) -> None:
        self._db.execute("DELETE FROM evidence")

    def without_evidence(self, key: bytes) -> list[QueuedUrl]:
        """Return the URL if it is queued and has none yet."""
        return self._select("AND key = ? AND records IS NULL", key)

    def with_keys(self, keys: list[bytes]) -> list[QueuedUrl]:
        found: list[QueuedUrl] = []
        for start in range(0, len(keys), _SQL_VARIABLES):
            some = keys[start : start + _SQL_VARIABLES]
            # Padded to few lengths, so that the statements stay in SQLite's cache.
            some += some[:1] * (-len(some) % 30)
            found += self._select(f"AND key IN ({','.join('?' * len(some))})", *some)
        return found

    def heads(self, lane: str) -> list[QueuedUrl]:
        """Return the URLs of a lane that are about to be leased."""
        best = "SELECT * FROM (SELECT id, best FROM queues WHERE lane = :lane AND best IS NOT NULL"
        first = f"ORDER BY best DESC LIMIT {_HEAD_QUEUES}"
        queues = self._db.execute(
            f"{best} AND wake_at = 0 {first}) UNION ALL {best} AND wake_at != 0 {first}) {first}",
            {"lane": lane},
        ).fetchall()
        head = "AND queue = ? ORDER BY priority DESC LIMIT ?"
        return [
            url for queue, _ in queues for url in self._select(head, queue, _HEADS // len(queues))
        ]

    def sweep(self, count: int) -> list[QueuedUrl]:
        """Return the next URLs that have evidence, in a round robin over all of them."""
        query = "SELECT url FROM evidence WHERE url > ? ORDER BY url LIMIT ?"
        ids = [url for (url,) in self._db.execute(query, (self._swept_to, count))]
        self._swept_to = ids[-1] if len(ids) == count else 0
        return self._select("AND urls.id IN (SELECT value FROM json_each(?))", str(ids))

    def _select(self, condition: str, *values: object) -> list[QueuedUrl]:
        return list(map(_as_queued, self._db.execute(f"{_QUEUED} {condition}", values)))
