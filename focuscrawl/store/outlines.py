"""The tables that pages are judged from: their outlines, their keyword matches, and the labels."""

import json
import sqlite3
import sys
import zlib
from array import array
from collections.abc import Iterable
from typing import Any, NamedTuple

from focuscrawl.topics.relevance import Match, Outline, Reading

_COLUMNS = "digest, terms, weights, words, links, matches"


class Member(NamedTuple):
    """A page that stands for its text in a sample."""

    digest: int
    links_hash: int
    page: int


def save_reading(
    db: sqlite3.Connection, page_id: int, reading: Reading, earlier: Reading | None, sampled: bool
) -> bool:
    """Return whether that changed anything. Only a `sampled` page is learnt from."""
    outline, links = reading.outline, _little_endian(reading.outline.links).tobytes()
    if earlier is not None and (earlier.outline, earlier.matches) == (outline, reading.matches):
        query = "SELECT links_hash NOT NULL FROM outlines WHERE page = ?"
        if db.execute(query, (page_id,)).fetchone()[0] == sampled:
            return False
    forget_reading(db, page_id, earlier)
    db.execute(
        f"""INSERT INTO outlines (page, links_hash, {_COLUMNS})
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            page_id,
            zlib.crc32(links) if sampled else None,
            outline.digest,
            _little_endian(outline.terms).tobytes(),
            outline.weights,
            "\n".join(outline.words),
            links,
            json.dumps(reading.matches, ensure_ascii=False),
        ),
    )
    if sampled:
        db.executemany("INSERT INTO strengths VALUES (?, ?, ?, ?)", _strengths(page_id, reading))
    return True


def forget_reading(db: sqlite3.Connection, page_id: int, earlier: Reading | None) -> None:
    if earlier is not None:
        db.execute("DELETE FROM outlines WHERE page = ?", (page_id,))
        delete = "DELETE FROM strengths WHERE (edition, strength, digest, page) = (?, ?, ?, ?)"
        db.executemany(delete, _strengths(page_id, earlier))


def _strengths(page_id: int, reading: Reading) -> list[tuple[int, float, int, int]]:
    found = (match for match in reading.matches.values() if match.strength)
    return [(match.edition, match.strength, reading.outline.digest, page_id) for match in found]


def load_readings(db: sqlite3.Connection, page_ids: Iterable[int]) -> dict[int, Reading]:
    query = f"SELECT page, {_COLUMNS} FROM outlines WHERE page IN (SELECT value FROM json_each(?))"
    return {page: _reading(*cells) for page, *cells in db.execute(query, (str(list(page_ids)),))}


def load_reading(db: sqlite3.Connection, page_id: int) -> Reading | None:
    return load_readings(db, [page_id]).get(page_id)


def _reading(
    digest: int, terms: bytes, weights: bytes, words: str, links: bytes, matches: str
) -> Reading:
    slots, urls = _little_endian(array("I", terms)), _little_endian(array("I", links))
    outline = Outline(digest, slots, weights, tuple(words.splitlines()), urls)
    return Reading({name: _match(*it) for name, it in json.loads(matches).items()}, outline)


def _match(edition: int, score: float, keywords: list[str], *rest: Any) -> Match:
    return Match(edition, score, tuple(keywords), *rest)


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers = numbers[:]
        numbers.byteswap()
    return numbers


def random_members(db: sqlite3.Connection, count: int) -> list[Member]:
    """Return the texts with the lowest digests: a sample that no order of arrival changes."""
    query = """SELECT digest, min(links_hash), page FROM outlines WHERE links_hash NOT NULL
        GROUP BY digest ORDER BY digest LIMIT ?"""
    return list(map(Member._make, db.execute(query, (count,))))


def strongest_members(db: sqlite3.Connection, edition: int, count: int) -> list[Member]:
    """Return the texts that hold a topic's keywords most strongly."""
    query = """SELECT digest, min(links_hash), page FROM outlines
        WHERE links_hash NOT NULL AND digest IN (SELECT digest FROM (
            SELECT DISTINCT strength, digest FROM strengths WHERE edition = ?
            ORDER BY strength DESC, digest DESC LIMIT ?))
        GROUP BY digest"""
    return list(map(Member._make, db.execute(query, (edition, count))))


def member_at(db: sqlite3.Connection, key: bytes) -> Member | None:
    query = """SELECT digest, coalesce(links_hash, 0), page FROM outlines
        WHERE page = (SELECT id FROM pages WHERE key = ?)"""
    row = db.execute(query, (key,)).fetchone()
    return row and Member._make(row)


def save_label(db: sqlite3.Connection, key: bytes, topic: str, yes: bool) -> None:
    db.execute("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", (key, topic, yes))


def clear_label(db: sqlite3.Connection, key: bytes, topic: str) -> None:
    db.execute("DELETE FROM labels WHERE key = ? AND topic = ?", (key, topic))


def labelled_redirects(db: sqlite3.Connection, topic: str) -> list[str]:
    query = "SELECT url FROM labels JOIN redirects USING (key) WHERE topic = ?"
    return [url for (url,) in db.execute(query, (topic,))]


def load_labels(db: sqlite3.Connection, topic: str) -> dict[bytes, bool]:
    """Return a topic's labels by URL key."""
    rows = db.execute("SELECT key, yes FROM labels WHERE topic = ?", (topic,))
    return {key: bool(yes) for key, yes in rows}
