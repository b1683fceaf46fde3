"""The tables of the link models as last saved, and of the evidence that pages were fetched on."""

import sqlite3
from typing import NamedTuple

from focuscrawl.storage.database import format_of


class SavedModel(NamedTuple):
    """A topic's link model as a row."""

    place: int  # of the topic in a URL's evidence
    edition: int
    pages: int
    arrays: bytes


def save_model(db: sqlite3.Connection, topic: str, saved: SavedModel) -> None:
    db.execute("INSERT OR REPLACE INTO models VALUES (?, ?, ?, ?, ?)", (topic, *saved))


def load_models(db: sqlite3.Connection) -> dict[str, SavedModel]:
    rows = db.execute("SELECT topic, place, edition, pages, arrays FROM models")
    return {topic: SavedModel(*cells) for topic, *cells in rows}


def save_spent_evidence(db: sqlite3.Connection, page_id: int, records: bytes) -> None:
    db.execute("INSERT OR IGNORE INTO spent_evidence VALUES (?, ?)", (page_id, records))


def load_spent_evidence(db: sqlite3.Connection, page_id: int) -> bytes:
    """In a folder of format 1, the records are of that format too."""
    source = "evidence FROM outlines" if format_of(db) == 1 else "records FROM spent_evidence"
    row = db.execute(f"SELECT {source} WHERE page = ?", (page_id,)).fetchone()
    return bytes(row[0]) if row else b""
