"""The tables of the messages between shards.

A sender commits a message with the page that caused it. The receiver reads it from the sender's
database, and commits its id with its effects. So each is applied once, whoever is killed when.
"""

import sqlite3
import time
from typing import NamedTuple


class Claim(NamedTuple):
    """A shard's request for a file that another shard fetches. See the table `claims`."""

    key: bytes
    shard: int
    named: bytes
    redirects: int = 0


def put_message(db: sqlite3.Connection, shard: int, body: bytes) -> None:
    (last,) = db.execute("SELECT coalesce(max(sent), 0) FROM deliveries").fetchone()
    serial = max(last + 1, time.time_ns())
    db.execute("INSERT INTO outbox VALUES (?, ?, ?)", (serial, shard, body))
    note = (
        "INSERT INTO deliveries (shard, sent) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET sent = ?2"
    )
    db.execute(note, (shard, serial))


def messages_for(
    db: sqlite3.Connection, shard: int, after: int, limit: int
) -> list[tuple[int, bytes]]:
    query = "SELECT id, body FROM outbox WHERE shard = ? AND id > ? ORDER BY id LIMIT ?"
    return db.execute(query, (shard, after, limit)).fetchall()


def note_received(db: sqlite3.Connection, sender: int, serial: int) -> None:
    insert = "INSERT INTO deliveries (shard, received) VALUES (?1, ?2)"
    db.execute(f"{insert} ON CONFLICT DO UPDATE SET received = ?2", (sender, serial))


def last_sent(db: sqlite3.Connection) -> dict[int, int]:
    return dict(db.execute("SELECT shard, sent FROM deliveries WHERE sent"))


def last_received(db: sqlite3.Connection) -> dict[int, int]:
    return dict(db.execute("SELECT shard, received FROM deliveries WHERE received"))


def waiting_shards(db: sqlite3.Connection) -> list[int]:
    """Return those for which the outbox holds a message, delivered or not."""
    query = "SELECT shard FROM deliveries WHERE shard IN (SELECT shard FROM outbox)"
    return [shard for (shard,) in db.execute(query)]


def drop_messages(db: sqlite3.Connection, shard: int, through: int) -> None:
    db.execute("DELETE FROM outbox WHERE shard = ? AND id <= ?", (shard, through))


def put_claim(db: sqlite3.Connection, claim: Claim) -> None:
    db.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)", claim)


def take_claims(db: sqlite3.Connection, key: bytes) -> list[Claim]:
    return list(
        map(Claim._make, db.execute("DELETE FROM claims WHERE key = ? RETURNING *", (key,)))
    )
