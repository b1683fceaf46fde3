"""The tables that pages are judged from: their outlines and their keyword matches."""

import json
import sqlite3
import sys
import zlib
from array import array
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from focuscrawl.relevance.reading import Match, Outline, Reading
from focuscrawl.storage.fetched import json_with_reasons
from focuscrawl.storage.view import Tables, dbs_of

_COLUMNS = "digest, terms, weights, words, links, matches"


class Member(NamedTuple):
    """A page in the training sample. It represents all pages with the same text."""

    digest: int
    links_hash: int
    page: int
    shard: int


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
            json_with_reasons(reading.matches),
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
    return Reading(
        {name: Match.from_json(*it) for name, it in json.loads(matches).items()}, outline
    )


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers = numbers[:]
        numbers.byteswap()
    return numbers


def random_members(tables: Tables, count: int) -> list[Member]:
    """Return a bottom-k sample by digest, which does not depend on the order of fetching."""
    query = """SELECT digest, min(links_hash), page, ?1 FROM outlines WHERE links_hash NOT NULL
        GROUP BY digest ORDER BY digest LIMIT ?2"""
    return list(map(Member._make, _each_text_once(tables, query, count)[:count]))


def strongest_members(tables: Tables, edition: int, count: int) -> list[Member]:
    """Return the texts that hold a topic's keywords most strongly."""
    query = """SELECT digest, min(links_hash), page, ?1, strength FROM (
            SELECT DISTINCT strength, digest FROM strengths WHERE edition = ?2
            ORDER BY strength DESC, digest DESC LIMIT ?3)
        CROSS JOIN outlines USING (digest) WHERE links_hash NOT NULL GROUP BY digest"""
    rows = sorted(_each_text_once(tables, query, edition, count), key=itemgetter(4))
    return [Member._make(row[:4]) for row in rows[-count:]]


def _each_text_once(tables: Tables, query: str, *values: int) -> list[tuple[int, ...]]:
    """Put a query to each shard, and return the first row for each digest, in their order."""
    dbs = enumerate(dbs_of(tables))
    rows = sorted(row for shard, db in dbs for row in db.execute(query, (shard, *values)))
    return [next(alike) for _, alike in groupby(rows, itemgetter(0))]


def member_at(tables: Tables, key: bytes) -> Member | None:
    query = """SELECT digest, coalesce(links_hash, 0), page, ? FROM outlines
        WHERE page = (SELECT id FROM pages WHERE key = ?)"""
    rows = (db.execute(query, (shard, key)).fetchone() for shard, db in enumerate(dbs_of(tables)))
    return next((Member._make(row) for row in rows if row), None)
