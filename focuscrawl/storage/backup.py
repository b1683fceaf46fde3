"""Copies a crawl folder as it was at one commit, also while a crawl writes to it.

1. The database is one snapshot, and each WARC file is cut at the length that the snapshot has.
2. The Bloom filter is the one that was on disk at the snapshot. An older one would lack finished
   URLs, and a newer one would pass for finished some that the copy has never met.
3. Only `forget` changes committed records, so a copy that it has overlapped is made again.
4. The shards' snapshots lie within a moment. A sender keeps its messages for longer than that, so
   the copy has each link in an outbox or in its queue.
"""

import logging
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from focuscrawl.errors import CrawlError
from focuscrawl.storage.cursors import copy_cursors
from focuscrawl.storage.database import format_of, read_meta, write_meta
from focuscrawl.storage.drafts import check_room, clear, drafting, size_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_count
from focuscrawl.storage.purges import PURGE
from focuscrawl.storage.shards import shard_folders, shards_of
from focuscrawl.storage.view import CrawlView, viewing

logger = logging.getLogger(__name__)

_WIDEST_CUT = 1.0  # seconds
_TRIES = 5
_CHUNK = 2**20


@dataclass(frozen=True, slots=True)
class Backup:
    """A finished copy."""

    folder: str
    kept: int  # pages
    bytes: int


def back_up(folder: Folder, target: Path) -> Backup:
    with drafting(folder, target, "backup") as draft:
        for _ in range(_TRIES):
            if _copy(folder, draft):
                break
            clear(draft)
        else:
            raise CrawlError(f"{folder}: `forget` keeps changing it; back it up when that is over")
        size = size_of(draft.path)
    with viewing(Folder(target)) as copy:
        return Backup(str(target), copy.total(kept_count), size)


def _copy(folder: Folder, draft: Folder) -> bool:
    """Return whether the parts fit together."""
    if (snapshots := copy_databases(folder, draft)) is None:
        return False
    shards = shards_of(folder)
    for old, new, (sizes, _) in zip(
        shards, shard_folders(draft, len(shards)), snapshots, strict=True
    ):
        present = {path.name: path for path in old.archive.glob("*")}
        for name, size in sizes.items():
            if name not in present or not _copy_start(present[name], new.archive / name, size):
                logger.warning("%s is missing or cut short, and so in the copy", old.archive / name)
    with viewing(folder) as crawl:
        return list(map(_purge, crawl.dbs)) == [purge for _, purge in snapshots]


def copy_databases(folder: Folder, draft: Folder) -> list[tuple[dict[str, int], object]] | None:
    """Copy all but the WARC files, and return each shard's lengths of those and its last purge.

    Return None if the parts do not fit together.
    """
    if folder.notified.is_dir():  # first, so that no receiver is ahead of the copy
        only_cursors = shutil.ignore_patterns("*.lock", "*.part")
        shutil.copytree(folder.notified, draft.notified, ignore=only_cursors)
    copy_cursors(folder, draft)
    shards = shards_of(folder)
    copies, blooms = shard_folders(draft, len(shards)), [_identity(it.bloom) for it in shards]
    for copy in (draft, *copies):
        copy.archive.mkdir(parents=True, exist_ok=True)
    for shard, copy, bloom in zip(shards, copies, blooms, strict=True):
        if bloom:
            shutil.copyfile(shard.bloom, copy.bloom)
    with viewing(folder) as crawl:
        if not _renew(crawl) or [_identity(it.bloom) for it in shards] != blooms:
            return None
        sizes = [dict(db.execute("SELECT name, size FROM warcs")) for db in crawl.dbs]
        needed = sum(sum(it.values()) for it in sizes)
        check_room(draft, needed + sum(it.database.stat().st_size for it in shards))
        for db, copy in dict(zip((crawl.top, *crawl.dbs), (draft, *copies), strict=True)).items():
            _copy_database(db, copy.database)
        return list(zip(sizes, map(_purge, crawl.dbs), strict=True))


def _renew(crawl: CrawlView) -> bool:
    """Move the open shards on to their latest commits. Return whether that took only a moment."""
    began = time.monotonic()
    for db in (crawl.top, *crawl.dbs):
        db.execute("COMMIT")
        db.execute("BEGIN")
        format_of(db)
    return time.monotonic() < began + _WIDEST_CUT


def _purge(db: sqlite3.Connection) -> object:
    return read_meta(db, "purges"), read_meta(db, PURGE)


def _identity(path: Path) -> tuple[int, int] | None:
    """The filter is replaced whole, never changed."""
    return (found.st_ino, found.st_mtime_ns) if path.exists() and (found := path.stat()) else None


def _copy_database(db: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as copy:
        db.backup(copy)
        run = read_meta(copy, "run", {})
        if run.get("state") in ("running", "paused"):  # or the copy would pass for killed
            write_meta(copy, "run", run | {"state": "stopped", "stopped": time.time()})


def _copy_start(source: Path, target: Path, size: int) -> bool:
    with source.open("rb") as old, target.open("xb") as new:
        while chunk := old.read(min(_CHUNK, size - new.tell())):
            new.write(chunk)
        return new.tell() == size
