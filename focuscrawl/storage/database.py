"""The folder's SQLite database as a whole: its format, its transactions and its `meta` table."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from focuscrawl.config.options import Options
from focuscrawl.config.overrides import from_json

FORMAT = 3
APPLICATION_ID = 0x46435257  # "FCRW"
_SCHEMA = (
    "frontier/sqlite/schema.sql",
    "storage/schema.sql",
    "storage/records.sql",
    "storage/judging.sql",
    "storage/repeats.sql",
    "storage/own_scores.sql",
    "storage/outages.sql",
    "storage/outbox.sql",
    "storage/peers.sql",
)


def create_tables(db: sqlite3.Connection) -> None:
    tables = "".join(files("focuscrawl").joinpath(name).read_text("utf-8") for name in _SCHEMA)
    marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
    db.executescript(f"BEGIN; {tables} {marks} COMMIT;")


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def transaction(db: sqlite3.Connection, durable: bool) -> Iterator[None]:
    """What is not `durable` outlasts a kill, but maybe not a power cut."""
    db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    db.execute("BEGIN")
    with db:  # commits, or rolls back
        yield


def compact(db: sqlite3.Connection) -> None:
    """Write the database anew, since deleted rows linger in free pages and inside used ones."""
    db.execute("PRAGMA temp_store = FILE")  # it may not fit in memory
    try:
        db.execute("VACUUM")
    finally:
        db.execute("PRAGMA temp_store = MEMORY")


def empty_log(db: sqlite3.Connection) -> bool:
    """Move the write-ahead log into the database. Return False if a reader is in the way."""
    (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute("PRAGMA busy_timeout = 50")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {patience}")


def read_meta(db: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return default if row is None else json.loads(row[0])


def write_meta(db: sqlite3.Connection, name: str, value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False)
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, text))


def saved_options(db: sqlite3.Connection) -> Options:
    return Options(**from_json(read_meta(db, "options", {})))
