"""Joins a list's rows to detail pages in another shard, whose fields the list's shard copies.

A list asks the detail page's shard once it is committed, and that shard tells every shard with such
rows whenever the page changes. So it does not matter which of the two comes first.
"""

import sqlite3
from collections.abc import Iterable

from focuscrawl.core.urls.canonical import url_key
from focuscrawl.storage.peers import About, peers_of

_DETAILS = "SELECT * FROM record_details WHERE page = ? ORDER BY site, name"


def ask_for(db: sqlite3.Connection, urls: Iterable[str]) -> None:
    if peers := peers_of(db):
        for url in urls:
            if not peers.owns(url):
                peers.mention(About.DETAILS, url)


def announce(db: sqlite3.Connection, url: str) -> None:
    """Call when one of this shard's URLs has given details, has lost them, or has redirected."""
    if (peers := peers_of(db)) and peers.owns(url):
        query = "SELECT 1 FROM record_parts WHERE detail = ? LIMIT 1"
        for shard, other in peers.others.items():
            if other.execute(query, (url_key(url),)).fetchall():
                peers.mention(About.DETAILS, url, shard)


def copy(db: sqlite3.Connection, url: str) -> bool:
    """Bring the copy of another shard's details up to date. Return whether it had one before."""
    if (peers := peers_of(db)) is None or peers.owns(url):
        return False
    rows = peers.crawl.at(url).execute(_DETAILS, (url_key(url),)).fetchall()
    had_some = db.execute("DELETE FROM record_details WHERE page = ?", (url_key(url),)).rowcount
    db.executemany("INSERT INTO record_details VALUES (?, ?, ?, ?, ?)", rows)
    dead = """DELETE FROM record_parts WHERE unlisted AND detail = ?1
        AND (site, name) NOT IN (SELECT site, name FROM record_details WHERE page = ?1)"""
    db.execute(dead, (url_key(url),))
    return bool(had_some)
