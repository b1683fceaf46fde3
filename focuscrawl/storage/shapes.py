"""The table of URL shapes: what the fetches of each have given."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from focuscrawl.core.reasons import Reason
from focuscrawl.storage.database import format_of


class Tally(NamedTuple):
    """The record of one shape."""

    good: int
    wasted: int
    waste: Reason  # what the last wasted fetch gave
    is_suppressed: bool


def find_shape(db: sqlite3.Connection, name: str) -> Tally | None:
    """Return None for a shape that has wasted no fetch."""
    query = "SELECT good, wasted, waste, suppressed FROM shapes WHERE name = ? AND wasted"
    row = db.execute(query, (name,)).fetchone()
    return row and Tally(row[0], row[1], Reason.load(row[2]), bool(row[3]))


def count_good(db: sqlite3.Connection, names: Iterable[str]) -> None:
    db.executemany(
        """INSERT OR FAIL INTO shapes (name, good) VALUES (?, 1)
           ON CONFLICT DO UPDATE SET good = good + 1""",
        [(name,) for name in names],
    )


def count_waste(db: sqlite3.Connection, name: str, waste: Reason) -> Tally:
    ((good, wasted, suppressed),) = db.execute(
        """INSERT INTO shapes (name, wasted, waste) VALUES (?1, 1, ?2)
           ON CONFLICT DO UPDATE SET wasted = wasted + 1, waste = ?2
           RETURNING good, wasted, suppressed""",
        (name, waste),
    ).fetchall()
    return Tally(good, wasted, waste, bool(suppressed))


def count_refusal(db: sqlite3.Connection, name: str) -> int | None:
    """Return how many URLs a shape has refused, with this one, or None if it is not suppressed."""
    update = (
        "UPDATE shapes SET refused = refused + 1 WHERE name = ? AND suppressed RETURNING refused"
    )
    return next((int(count) for (count,) in db.execute(update, (name,)).fetchall()), None)


def set_suppressed(db: sqlite3.Connection, name: str, suppressed: bool) -> None:
    db.execute(
        "UPDATE shapes SET suppressed = ?1, refused = refused * ?1 WHERE name = ?2",
        (suppressed, name),
    )


def suppressed_shapes(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM shapes WHERE suppressed")]


def wasteful_shapes(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM shapes WHERE wasted")]


def barren_shapes(db: sqlite3.Connection, most: int) -> list[tuple[str, Reason]]:
    """Return the shapes that have refused most URLs, each with what it gave."""
    if format_of(db) < 3:
        return []
    query = (
        "SELECT name, waste FROM shapes WHERE suppressed AND refused ORDER BY refused DESC LIMIT ?"
    )
    return [(name, Reason.load(waste)) for name, waste in db.execute(query, (most,))]


def forget_shapes(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM shapes")
