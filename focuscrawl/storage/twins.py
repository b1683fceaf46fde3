"""The tables of duplicates across shards: the pairs, and the originals that are yet to be entered.

A copy's `pages.original` names its original in any shard. The original's shard lists the copy too,
as soon as it is told, so that each shard exports its rows by itself.
"""

import sqlite3

from focuscrawl.storage.pages import StoredPage, page_by_id, twins_of
from focuscrawl.storage.peers import Ask, Notice, PageRef, Peers, peers_of


def far_page(peers: Peers, ref: int) -> StoredPage | None:
    """Return None for a page that a restored or rolled-back shard does not have."""
    shard, page_id = PageRef.load(ref)
    db = peers.crawl.dbs[shard]
    is_there = db.execute("SELECT 1 FROM pages WHERE id = ?", (page_id,)).fetchall()
    return page_by_id(db, page_id) if is_there else None


def original_url(db: sqlite3.Connection, copy: StoredPage) -> str:
    assert copy.original is not None
    if copy.original > 0:
        return page_by_id(db, copy.original).url
    return twins_of(db, copy.id)[copy.original]


def add_twin(db: sqlite3.Connection, page_id: int, twin: int, url: str) -> bool:
    insert = "INSERT OR IGNORE INTO twins VALUES (?, ?, ?)"
    return bool(db.execute(insert, (page_id, twin, url)).rowcount)


def remove_twin(db: sqlite3.Connection, page_id: int, twin: int) -> bool:
    delete = "DELETE FROM twins WHERE page = ? AND twin = ?"
    return bool(db.execute(delete, (page_id, twin)).rowcount)


def note_change(db: sqlite3.Connection, old: StoredPage, new: StoredPage, rewritten: bool) -> None:
    """Tell the other shards what a page's new export state means for their pages."""
    if (peers := peers_of(db)) is None:
        return
    ours, has_moved = peers.ref(old.id), (old.kept, old.original) != (new.kept, new.original)
    if has_moved or (rewritten and old.original is None):
        ask = Ask.COPY if old.original else Ask.ORIGINAL
        peers.notices += (Notice(ask, twin, ours) for twin in twins_of(db, old.id))
    if has_moved:
        db.execute("DELETE FROM twins WHERE page = ?", (old.id,))
        if new.original and new.original < 0 and (original := far_page(peers, new.original)):
            add_twin(db, old.id, new.original, original.url)
            peers.notices.append(Notice(Ask.COPY, new.original, ours))


def note_uncatalogued(db: sqlite3.Connection, page_id: int | None = None) -> None:
    """With no id, note all originals."""
    if page_id is not None:
        db.execute("INSERT OR IGNORE INTO uncatalogued VALUES (?)", (page_id,))
    else:
        originals = "SELECT id FROM pages WHERE kept AND original IS NULL"
        db.execute(f"INSERT OR IGNORE INTO uncatalogued {originals}")


def uncatalogued(db: sqlite3.Connection, count: int) -> list[int]:
    return [page for (page,) in db.execute("SELECT page FROM uncatalogued LIMIT ?", (count,))]


def note_catalogued(db: sqlite3.Connection, page_ids: list[int]) -> None:
    db.executemany("DELETE FROM uncatalogued WHERE page = ?", zip(page_ids))
