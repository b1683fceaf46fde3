"""The texts of pages outside the collection, kept so that a new verdict needs no download."""

import sqlite3
import sys
from array import array

from focuscrawl.storage.database import format_of

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_LEVEL = 1


def packed(text: str) -> bytes:
    return zstd.compress(text.encode(), _LEVEL)


def save_dropped_text(db: sqlite3.Connection, page_id: int, text: str | bytes) -> None:
    """It may be `packed` already."""
    row = (page_id, packed(text) if isinstance(text, str) else text)
    db.execute("INSERT OR REPLACE INTO dropped_texts VALUES (?, ?)", row)


def forget_dropped_text(db: sqlite3.Connection, page_id: int) -> None:
    db.execute("DELETE FROM dropped_texts WHERE page = ?", (page_id,))


def text_of(db: sqlite3.Connection, page_id: int) -> str | None:
    """Return a page's text, kept or not. Only a folder of format 1 has pages with none."""
    (text,) = db.execute("SELECT text FROM pages WHERE id = ?", (page_id,)).fetchone()
    if text is not None or format_of(db) == 1:
        return text  # type: ignore[no-any-return]
    row = db.execute("SELECT text FROM dropped_texts WHERE page = ?", (page_id,)).fetchone()
    return row and zstd.decompress(row[0]).decode()


def old_outline(db: sqlite3.Connection, page_id: int) -> tuple[str, "array[int]"] | None:
    """Return what format 1 knew of a page: its heaviest terms as a text, and its links' slots."""
    row = db.execute("SELECT text, links FROM old_outlines WHERE page = ?", (page_id,)).fetchone()
    if row is None:
        return None
    links = (int.from_bytes(row[1][at : at + 4], "little") for at in range(0, len(row[1]), 4))
    return zstd.decompress(row[0]).decode(), array("I", links)


def forget_old_outline(db: sqlite3.Connection, page_id: int) -> None:
    db.execute("DELETE FROM old_outlines WHERE page = ?", (page_id,))
