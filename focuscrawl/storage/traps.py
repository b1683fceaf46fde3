"""The tables of trap budgets and of mirror hosts, with the URLs that either has suppressed."""

import sqlite3
from collections.abc import Iterable


def charge_budgets(db: sqlite3.Connection, rows: Iterable[tuple[str, float, float, int]]) -> None:
    """Each row has the arguments of `charge_budget`."""
    db.executemany(
        """INSERT OR FAIL INTO budgets VALUES (?1, ?2 - ?3, ?4)
           ON CONFLICT DO UPDATE SET balance = balance - ?3, pages = pages + ?4""",
        rows,
    )


def charge_budget(
    db: sqlite3.Connection, name: str, allowance: float, cost: float, pages: int
) -> tuple[float, int]:
    """Return the budget's balance, and how many pages it has had. A new one has `allowance`."""
    charge_budgets(db, [(name, allowance, cost, pages)])  # RETURNING would take twice as long
    query = "SELECT balance, pages FROM budgets WHERE name = ?"
    balance, total = db.execute(query, (name,)).fetchone()
    return balance, total


def spent_budgets(db: sqlite3.Connection, most: int = -1) -> list[str]:
    """Return the names of the spent budgets, those that have had most pages first."""
    query = "SELECT name FROM budgets WHERE balance <= 0 ORDER BY pages DESC LIMIT ?"
    return [name for (name,) in db.execute(query, (most,))]


def is_spent(db: sqlite3.Connection, name: str) -> bool:
    query = "SELECT 1 FROM budgets WHERE name = ? AND balance <= 0"
    return bool(db.execute(query, (name,)).fetchone())


def fewest_pages(db: sqlite3.Connection, origin: str, other: str) -> int:
    query = "SELECT min(pages) FROM budgets WHERE name IN ('host ' || ?, 'host ' || ?)"
    return int(db.execute(query, (origin, other)).fetchone()[0] or 0)


def add_domain_links(db: sqlite3.Connection, pairs: Iterable[int]) -> list[int]:
    """Return those that are new. Each is a hash of a domain, and of a host that it links to."""
    insert = "INSERT OR IGNORE INTO vouches SELECT value FROM json_each(?) RETURNING rowid"
    return [pair for (pair,) in db.execute(insert, (str(list(pairs)),))]


def add_suppressed(db: sqlite3.Connection, suppression: str, urls: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO held VALUES (?, ?)", [(suppression, url) for url in urls])


def take_suppressed(db: sqlite3.Connection, suppression: str, most: int) -> list[str]:
    rows = db.execute(
        """DELETE FROM held
           WHERE budget = ?1 AND url IN (SELECT url FROM held WHERE budget = ?1 LIMIT ?2)
           RETURNING url""",
        (suppression, most),
    ).fetchall()
    return [url for (url,) in rows]


def suppressions_with_urls(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT DISTINCT budget FROM held")}


def mirrors(db: sqlite3.Connection, most: int = -1) -> dict[str, str]:
    """Return each proven mirror's origin, with that of its original."""
    return dict(db.execute("SELECT copy, original FROM mirrors WHERE proven LIMIT ?", (most,)))


def original_of(db: sqlite3.Connection, origin: str) -> str | None:
    query = "SELECT original FROM mirrors WHERE copy = ? AND proven"
    return next((original for (original,) in db.execute(query, (origin,))), None)


def mirrors_of(db: sqlite3.Connection, origin: str) -> list[str]:
    query = "SELECT copy FROM mirrors WHERE original = ? AND proven"
    return [copy for (copy,) in db.execute(query, (origin,))]


def suspected_with(db: sqlite3.Connection, origin: str) -> list[str]:
    """Return a few origins that have served a page in common with this one."""
    query = """SELECT original FROM mirrors WHERE copy = ?1
        UNION ALL SELECT copy FROM mirrors WHERE original = ?1 LIMIT 8"""
    return [other for (other,) in db.execute(query, (origin,))]


def find_pair(db: sqlite3.Connection, origin: str, other: str) -> tuple[str, str] | None:
    """Return two origins as (copy, original), if they have been compared."""
    query = "SELECT copy, original FROM mirrors WHERE (copy, original) IN ((?1, ?2), (?2, ?1))"
    return next(db.execute(query, (origin, other)), None)


def count_comparison(
    db: sqlite3.Connection, copy: str, original: str, alike: bool
) -> tuple[int, int, bool]:
    """Return how many pages of the pair were alike and how many not, and whether it is proven."""
    ((same, different, proven),) = db.execute(
        """INSERT INTO mirrors (copy, original, alike, unlike) VALUES (?1, ?2, ?3, 1 - ?3)
           ON CONFLICT DO UPDATE SET alike = alike + ?3, unlike = unlike + 1 - ?3
           RETURNING alike, unlike, proven""",
        (copy, original, alike),
    ).fetchall()
    return same, different, proven


def set_proven(db: sqlite3.Connection, copy: str, original: str, proven: bool) -> None:
    update = "UPDATE mirrors SET proven = ? WHERE copy = ? AND original = ?"
    db.execute(update, (proven, copy, original))


def count_mirrored_url(db: sqlite3.Connection, copy: str) -> int:
    """Return how many of a proven mirror's URLs have been suppressed, with this one."""
    update = "UPDATE mirrors SET held = held + 1 WHERE copy = ? AND proven RETURNING held"
    return int(db.execute(update, (copy,)).fetchall()[0][0])
