"""The table in which a writer posts what all the others are to learn from.

Unlike the outbox it waits for no reader. One that falls behind gets only the latest rows.
"""

import sqlite3
from enum import IntEnum
from typing import NamedTuple

_KEPT = 1000


class Kind(IntEnum):
    """What a bulletin's body holds."""

    FETCHED = 0  # new pages, with their rewards and the evidence that they were fetched on
    REJUDGED = 1  # pages with new rewards
    LABELLED = 2  # pages with the change that a label has made to their rewards
    WEIGHTS = 3  # those of the regression, from the top


class Bulletin(NamedTuple):
    """One row."""

    id: int
    kind: int
    topic: str
    edition: int
    body: bytes


def post(db: sqlite3.Connection, kind: Kind, topic: str, edition: int, body: bytes) -> None:
    row = (int(kind), topic, edition, body)
    last = db.execute("INSERT INTO bulletins VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
    if not last % 64:
        db.execute("DELETE FROM bulletins WHERE id <= ?", (last - _KEPT,))


def latest(db: sqlite3.Connection, after: int, count: int) -> list[Bulletin]:
    query = "SELECT * FROM bulletins WHERE id > ? ORDER BY id DESC LIMIT ?"
    return list(map(Bulletin._make, reversed(db.execute(query, (after, count)).fetchall())))
