"""The tables of what the user has said of URLs: seeds, labels, and the texts of examples."""

import sqlite3
from collections.abc import Iterable

from focuscrawl.core.urls.canonical import host_of


def save_seeds(db: sqlite3.Connection, urls: Iterable[str]) -> set[str]:
    """Return their hosts."""
    rows = [(url, host_of(url)) for url in sorted(urls)]  # in the table's own order
    db.executemany("INSERT OR IGNORE INTO seeds VALUES (?, ?)", rows)
    return {host for _, host in rows}


def seed_hosts(db: sqlite3.Connection) -> frozenset[str]:
    return frozenset(host for (host,) in db.execute("SELECT host FROM seeds"))


def is_seed(db: sqlite3.Connection, url: str) -> bool:
    return bool(db.execute("SELECT 1 FROM seeds WHERE url = ?", (url,)).fetchone())


def list_seeds(db: sqlite3.Connection, limit: int, offset: int = 0) -> list[str]:
    query = "SELECT url FROM seeds ORDER BY url LIMIT ? OFFSET ?"
    return [url for (url,) in db.execute(query, (limit, offset))]


def count_seeds(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM seeds").fetchone()[0])


def delete_seed(db: sqlite3.Connection, url: str) -> None:
    db.execute("DELETE FROM seeds WHERE url = ?", (url,))


def save_label(db: sqlite3.Connection, key: bytes, topic: str, yes: bool | None) -> None:
    """None takes the label back."""
    if yes is None:
        db.execute("DELETE FROM labels WHERE key = ? AND topic = ?", (key, topic))
    else:
        db.execute("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", (key, topic, yes))


def find_label(db: sqlite3.Connection, key: bytes, topic: str) -> bool | None:
    row = db.execute("SELECT yes FROM labels WHERE key = ? AND topic = ?", (key, topic)).fetchone()
    return bool(row[0]) if row else None


def load_labels(db: sqlite3.Connection, topic: str) -> dict[bytes, bool]:
    """Return a topic's labels by URL key."""
    rows = db.execute("SELECT key, yes FROM labels WHERE topic = ?", (topic,))
    return {key: bool(yes) for key, yes in rows}


def labelled_redirects(db: sqlite3.Connection, topic: str) -> list[str]:
    query = "SELECT url FROM labels JOIN redirects USING (key) WHERE topic = ?"
    return [url for (url,) in db.execute(query, (topic,))]


def pages_with_labels(
    db: sqlite3.Connection, topic: str | None, ids: range, labelled_only: bool
) -> sqlite3.Cursor:
    """Return (id, url, title, fetched_at, kept, verdicts, label) for pages, newest first.

    Duplicates and dropped pages are left out.
    """
    # CROSS JOIN makes SQLite scan the few labels instead of the many pages.
    tables = "labels CROSS JOIN pages" if labelled_only else "pages LEFT JOIN labels"
    return db.execute(
        f"""SELECT id, url, title, fetched_at, kept, verdicts, yes
            FROM {tables} ON labels.key = pages.key AND topic = ?
            WHERE id >= ? AND id < ? AND original IS NULL AND dropped IS NULL ORDER BY id DESC""",
        (topic, ids.start, ids.stop),
    )


def save_example_text(db: sqlite3.Connection, key: bytes, text: str) -> None:
    db.execute("INSERT OR REPLACE INTO example_texts VALUES (?, ?)", (key, text))


def example_text(db: sqlite3.Connection, key: bytes) -> str | None:
    row = db.execute("SELECT text FROM example_texts WHERE key = ?", (key,)).fetchone()
    return row and str(row[0])
