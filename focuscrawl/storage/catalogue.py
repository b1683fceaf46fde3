"""The one database that all the writers of a sharded crawl write to.

It has the MinHash bands of all shards' originals, and each topic's latest classifier. Both follow
from the shards' own tables, so it is no part of their transactions, and is made again if lost.
"""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from focuscrawl.errors import CrawlError

_TABLES = """
    CREATE TABLE IF NOT EXISTS bands (
        band INTEGER,
        entry INTEGER,          -- rises with each page that is entered
        page INTEGER NOT NULL,  -- storage.peers.PageRef.stored; it may be stale
        PRIMARY KEY (band, entry)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS entries (shard INTEGER PRIMARY KEY, last INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS classifiers (
        topic TEXT PRIMARY KEY,
        edition INTEGER NOT NULL,
        fingerprint TEXT NOT NULL,
        drawn_at REAL NOT NULL,
        pass_at REAL NOT NULL
    );
    CREATE TABLE IF NOT EXISTS arrays (topic TEXT PRIMARY KEY, classifier BLOB, lexicon BLOB);
"""
_PER_BAND = 8  # the newest pages that are taken from each band
_LATEST = f"""SELECT * FROM (SELECT band, page FROM bands
    WHERE entry > ?1 AND entry < ?2 AND band = ? ORDER BY entry DESC LIMIT {_PER_BAND})"""
_PATIENCE = 2.0  # seconds, for another writer; a frozen one must not stop the rest


class CatalogueBusyError(Exception):
    """Another writer has held the catalogue for too long."""


class ClassifierSnapshot(NamedTuple):
    """Tells of a published classifier."""

    topic: str
    edition: int
    fingerprint: str  # of its sample
    drawn_at: float  # when that was drawn
    pass_at: float  # a shard whose last pass began before then is to make another


class Catalogue:
    """One writer's connection."""

    def __init__(self, path: Path) -> None:
        self._db = db = sqlite3.connect(
            path, isolation_level=None, check_same_thread=False, timeout=30
        )
        try:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = 200")  # each commit of another writer empties it
            db.executescript(_TABLES)
            db.execute(f"PRAGMA busy_timeout = {_PATIENCE * 1000:.0f}")
        except sqlite3.DatabaseError as error:
            db.close()
            advice = "if it is damaged, delete it and its side files, and it is made again"
            raise CrawlError(f"{path}: {error}; {advice}") from None

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise CatalogueBusyError from None
            raise
        with self._db:
            yield

    def last_entries(self) -> dict[int, int]:
        """Return the number of each shard's last entry."""
        return dict(self._db.execute("SELECT shard, last FROM entries"))

    def last_entry(self) -> int:
        return max(self.last_entries().values(), default=0)

    def enter(self, shard: int, pages: Sequence[tuple[int, Sequence[int]]]) -> range:
        """Add pages with their bands. Return their numbers, which are above all earlier ones."""
        with self._writing():
            first = self.last_entry() + 1
            entries = range(first, first + len(pages))
            rows = [
                (band, entry, page)
                for entry, (page, bands) in zip(entries, pages, strict=True)
                for band in bands
            ]
            self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?, ?)", rows)
            self._db.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", (shard, entries[-1]))
        return entries

    def pages_in(self, bands: Sequence[int], after: int, before: int) -> list[int]:
        """Return each page between two entries, once for each of these bands that it has."""
        query = " UNION ALL ".join([_LATEST] * len(bands))
        rows = self._db.execute(query, (after, before, *bands))
        return [page for _, page in dict.fromkeys(rows)]

    def snapshots(self) -> list[ClassifierSnapshot]:
        return list(map(ClassifierSnapshot._make, self._db.execute("SELECT * FROM classifiers")))

    def arrays(self, topic: str, fingerprint: str) -> tuple[bytes, bytes] | None:
        """Return a classifier and its lexicon, if that is the one which is published."""
        query = """SELECT classifier, lexicon FROM classifiers JOIN arrays USING (topic)
            WHERE topic = ? AND fingerprint = ?"""
        rows = self._db.execute(query, (topic, fingerprint)).fetchall()
        return rows[0] if rows else None

    def publish(self, new: ClassifierSnapshot, classifier: bytes, lexicon: bytes) -> None:
        """It does not replace one that was drawn later."""
        with self._writing():
            old = next((it for it in self.snapshots() if it.topic == new.topic), None)
            if old is None or not new.drawn_at < old.drawn_at <= time.time():
                new = new._replace(pass_at=min(old.pass_at, time.time())) if old else new
                self._db.execute("INSERT OR REPLACE INTO classifiers VALUES (?, ?, ?, ?, ?)", new)
                row = (new.topic, classifier, lexicon)
                self._db.execute("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?)", row)

    def call_for_pass(self, at: float) -> None:
        with self._writing():
            self._db.execute("UPDATE classifiers SET pass_at = ?", (at,))
