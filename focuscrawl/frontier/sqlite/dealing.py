"""Copies a frontier's rows to new shards, by the columns' names, since their order may differ."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from focuscrawl.core.frontier import State

Cells = dict[str, Any]


def rows_of(db: sqlite3.Connection, query: str, *values: object) -> Iterator[Cells]:
    found = db.execute(query, values)
    names = [column[0] for column in found.description]
    return (dict(zip(names, row, strict=True)) for row in found)


def insert(db: sqlite3.Connection, table: str, row: Cells, conflict: str = "ABORT") -> int:
    """Return the row's id."""
    return db.execute(_statement(table, tuple(row), conflict), tuple(row.values())).lastrowid or 0


@lru_cache
def _statement(table: str, names: tuple[str, ...], conflict: str) -> str:
    marks = ", ".join("?" * len(names))
    return f"INSERT OR {conflict} INTO {table} ({', '.join(names)}) VALUES ({marks})"


def deal_queue(db: sqlite3.Connection, home_of: Callable[[str], sqlite3.Connection]) -> None:
    """The triggers keep the tally and each queue's best priority."""
    queues = {}
    for old_id, origin, lane in db.execute("SELECT id, origin, lane FROM queues"):
        target = home_of(origin)
        insert(target, "queues", {"origin": origin, "lane": lane}, "IGNORE")
        query = "SELECT id FROM queues WHERE origin = ? AND lane = ?"
        queues[old_id] = target.execute(query, (origin, lane)).fetchone()[0]
    query = "SELECT origin, queue_counts.* FROM queue_counts JOIN queues ON id = queue"
    for row in rows_of(db, query):
        target = home_of(row.pop("origin"))
        insert(target, "queue_counts", row | {"queue": queues[row["queue"]]}, "IGNORE")
    query = "SELECT urls.*, records FROM urls LEFT JOIN evidence ON evidence.url = id ORDER BY id"
    for row in rows_of(db, query):
        target, evidence = home_of(row["url"]), row.pop("records")
        row |= {"id": None, "queue": queues.get(row["queue"])}
        if row["state"] == State.LEASED:
            row |= {"state": int(State.QUEUED), "due_at": None}
        url_id = insert(target, "urls", row)
        if evidence is not None:
            insert(target, "evidence", {"url": url_id, "records": evidence})


def deal_lanes(totals: Mapping[str, int], shards: Sequence[sqlite3.Connection]) -> None:
    """The totals stay exact, since budgets rest on them, even where the hosts' counts differ."""
    left = Counter(totals)
    query = "SELECT lane, total(pages) FROM queue_counts JOIN queues ON id = queue GROUP BY lane"
    for db in reversed(shards):
        own = dict(db.execute(query))
        for lane, pages in left.items():
            share = min(int(own.get(lane, 0)), pages) if db is not shards[0] else pages
            insert(db, "lanes", {"lane": lane, "pages": share}, "REPLACE")
            left[lane] -= share
