"""The tables of what each site repeats on its pages.

Pages are stored as they were read, and lose their site's name and template only on the way out.
So the order of fetching does not matter, and a recrawl compares like with like.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator

from focuscrawl.core.page import TitleSources
from focuscrawl.core.urls.canonical import origin_of
from focuscrawl.extract.repeats import own_text, own_title

SOURCES = "title_sources"  # their key in `pages.facts`


def as_shown(
    db: sqlite3.Connection, url: str, title: str, text: str, facts: str
) -> tuple[str, str]:
    """Return the title and text that users get of a stored page."""
    # A folder of format 1 or 2 has neither the sources nor the tables.
    if f'"{SOURCES}": [' not in facts:
        return title, text
    return without(site_state(db, origin_of(url))[1], url, title, text, facts)


def without(
    repeats: Collection[int], url: str, title: str, text: str, facts: str
) -> tuple[str, str]:
    if not repeats or not (sources := json.loads(facts).get(SOURCES)):
        return title, text
    return own_title(url, title, TitleSources(*sources), repeats), own_text(text, repeats)


def site_state(db: sqlite3.Connection, origin: str) -> tuple[int, frozenset[int]]:
    """Return the size of a site's sample, and the marks that repeat in it."""
    row = db.execute("SELECT sampled, repeats FROM sites WHERE origin = ?", (origin,)).fetchone()
    return (row[0], frozenset(json.loads(row[1]))) if row else (0, frozenset())


def save_site(db: sqlite3.Connection, origin: str, sampled: int, repeats: Collection[int]) -> None:
    row = (origin, sampled, json.dumps(sorted(repeats)))
    db.execute("INSERT OR REPLACE INTO sites VALUES (?, ?, ?)", row)


def add_to_site(db: sqlite3.Connection, origin: str, key: bytes) -> tuple[int, bool]:
    """Return the stored page's id, and whether it is a copy of another."""
    query = "SELECT id, original FROM pages WHERE key = ?"
    page_id, original = db.execute(query, (key,)).fetchone()
    db.execute("INSERT OR IGNORE INTO site_pages VALUES (?, ?)", (origin, page_id))
    return page_id, original is not None


def kept_pages_of(db: sqlite3.Connection, origin: str) -> Iterator[tuple[int, str, str, str, str]]:
    """Yield the id, URL, title, text and facts of each."""
    query = """SELECT id, url, title, text, facts FROM site_pages JOIN pages ON id = page
        WHERE origin = ? AND kept"""
    return db.execute(query, (origin,))


def marks_at(db: sqlite3.Connection, origin: str, page_id: int) -> list[int] | None:
    query = "SELECT marks FROM site_samples WHERE origin = ? AND page = ?"
    row = db.execute(query, (origin, page_id)).fetchone()
    return list(json.loads(row[0])) if row else None


def save_marks(db: sqlite3.Connection, origin: str, page_id: int, marks: list[int]) -> None:
    row = (origin, page_id, json.dumps(marks))
    db.execute("INSERT OR REPLACE INTO site_samples VALUES (?, ?, ?)", row)


def sample_of(db: sqlite3.Connection, origin: str) -> list[list[int]]:
    query = "SELECT '[' || group_concat(marks) || ']' FROM site_samples WHERE origin = ?"
    return list(json.loads(db.execute(query, (origin,)).fetchone()[0] or "[]"))
