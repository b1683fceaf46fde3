"""Finds the original of a page among the kept ones, at a cost that does not grow with the crawl."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from focuscrawl.pages.likeness import Text
from focuscrawl.pages.urls import host_of
from focuscrawl.store.folder import read_meta
from focuscrawl.store.trail import has_moved

_PER_BAND = 8  # the newest pages that are taken from each band
_COMPARED = 4
_LATEST = f"""SELECT * FROM
    (SELECT page FROM bands WHERE page != ?1 AND band = ? ORDER BY 1 DESC LIMIT {_PER_BAND})"""


def find_original(db: sqlite3.Connection, page_id: int, text: Text) -> int | None:
    if not text.bands:
        return None
    found = db.execute(" UNION ALL ".join([_LATEST] * len(text.bands)), (page_id, *text.bands))
    votes = Counter(other for (other,) in found)
    query = "SELECT url, title, text FROM pages WHERE id = ? AND kept AND original IS NULL"
    rows = ((other, db.execute(query, (other,)).fetchone()) for other, _ in votes.most_common())
    others = islice(((other, Text(*row)) for other, row in rows if row), _COMPARED)
    nearest_first = sorted(others, key=lambda pair: -text.likeness_to(pair[1]))
    return next((int(other) for other, its in nearest_first if text.is_copy_of(its)), None)


def note_original(db: sqlite3.Connection, page_id: int, text: Text) -> None:
    db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", [(b, page_id) for b in text.bands])


def outranks(db: sqlite3.Connection, url: str, other: str) -> bool:
    """Whether `url` is to be the original in the place of `other`, which came first."""
    preferred = read_meta(db, "options", {}).get("prefer", ())
    ours, theirs = ((has_moved(db, each), rank_of(each, preferred)) for each in (url, other))
    return ours < theirs


def rank_of(url: str, preferred: Sequence[str]) -> int:
    """Return the place of the URL's domain in --prefer, or one beyond its end."""
    host = f".{host_of(url)}"
    ranks = (rank for rank, domain in enumerate(preferred) if host.endswith(f".{domain}"))
    return next(ranks, len(preferred))
