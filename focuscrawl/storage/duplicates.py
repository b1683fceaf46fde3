"""Finds the kept page that a page is a near-duplicate of, by MinHash LSH, at constant cost."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from focuscrawl.core.urls.canonical import host_of
from focuscrawl.extract.minhash import ShingledText
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.peers import PageRef, Peers, peers_of
from focuscrawl.storage.trail import has_moved
from focuscrawl.storage.twins import note_uncatalogued

_PER_BAND = 8  # the newest pages that are taken from each band
_COMPARED = 4
_LATEST = f"""SELECT * FROM
    (SELECT page FROM bands WHERE page != ?1 AND band = ? ORDER BY 1 DESC LIMIT {_PER_BAND})"""


def find_original(db: sqlite3.Connection, page_id: int, text: ShingledText) -> int | None:
    """Return it as `pages.original` is to have it."""
    if not text.bands:
        return None
    rows = db.execute(" UNION ALL ".join([_LATEST] * len(text.bands)), (page_id, *text.bands))
    found = [other for (other,) in rows]
    if peers := peers_of(db):
        peers.entry_met = peers.catalogue.last_entry()
        found += far_pages(peers, text.bands, 0, peers.entry_met + 1)
    return nearest_original(db, text, found)


def far_pages(peers: Peers, bands: Sequence[int], after: int, before: int) -> list[int]:
    """Return the pages of other shards between two entries, once for each band in common."""
    found = peers.catalogue.pages_in(bands, after, before)
    return [it for it in found if PageRef.load(it).shard != peers.number]


def nearest_original(db: sqlite3.Connection, text: ShingledText, found: list[int]) -> int | None:
    """Compare a text with the pages that were found most often."""
    texts = ((other, text_of_original(db, other)) for other, _ in Counter(found).most_common())
    others = islice(((other, its) for other, its in texts if its), _COMPARED)
    nearest_first = sorted(others, key=lambda pair: -text.similarity_to(pair[1]))
    return next((other for other, its in nearest_first if text.is_copy_of(its)), None)


def text_of_original(db: sqlite3.Connection, page: int) -> ShingledText | None:
    return text_at(db, page, "kept AND original IS NULL")


def text_at(db: sqlite3.Connection, page: int, condition: str = "kept") -> ShingledText | None:
    """`page` is as in `pages.original`."""
    if page < 0 and (peers := peers_of(db)):
        shard, page = PageRef.load(page)
        db = peers.crawl.dbs[shard]
    query = f"SELECT url, title, text FROM pages WHERE id = ? AND {condition}"
    rows = db.execute(query, (page,)).fetchall()
    return ShingledText(*rows[0]) if rows else None


def note_original(
    db: sqlite3.Connection, page_id: int, text: ShingledText, found_none: bool = True
) -> None:
    """`found_none` says that the latest `find_original` was for this page, and in vain."""
    db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", [(b, page_id) for b in text.bands])
    if text.bands and (peers := peers_of(db)):
        note_uncatalogued(db, page_id)
        peers.new_originals[page_id] = (text.bands, peers.entry_met * found_none)


def outranks(db: sqlite3.Connection, url: str, other: str) -> bool:
    """Whether `url` is to be the original in the place of `other`, which came first."""
    peers = peers_of(db)  # two shards must agree, though an edit reaches one of them first
    preferred = read_meta(peers.crawl.top if peers else db, "options", {}).get("prefer", ())
    ours, theirs = (
        (has_moved(peers.crawl.at(each) if peers else db, each), rank_of(each, preferred))
        for each in (url, other)
    )
    return ours < theirs


def rank_of(url: str, preferred: Sequence[str]) -> int:
    """Return the place of the URL's domain in --prefer, or one beyond its end."""
    host = f".{host_of(url)}"
    ranks = (rank for rank, domain in enumerate(preferred) if host.endswith(f".{domain}"))
    return next(ranks, len(preferred))
