"""The parts of a sharded crawl folder.

Each shard is a crawl folder of its own, in `shards/`, with its own writer. The database at the top
holds no page and no URL: it has the crawl's options, seeds and run, and the number of shards.
"""

import sqlite3
from contextlib import closing
from typing import NamedTuple

from focuscrawl.core.shards import shard_of
from focuscrawl.errors import CrawlError
from focuscrawl.storage.database import read_meta, transaction, write_meta
from focuscrawl.storage.folder import Folder

TOP = -1  # stands for the top folder where a shard's number is expected


class ShardPlace(NamedTuple):
    """Which part of which crawl a folder is. A crawl of one shard is its own shard 0."""

    top: Folder
    number: int
    shards: int

    def folder_of(self, number: int) -> Folder:
        return self.top if number == TOP or self.shards == 1 else _shard_in(self.top, number)

    def owns(self, url: str) -> bool:
        return shard_of(url, self.shards) == self.number


def shard_count(db: sqlite3.Connection) -> int:
    return int(read_meta(db, "shards", 1))


def shard_folders(folder: Folder, count: int) -> list[Folder]:
    """A crawl of one shard is its own shard."""
    if count == 1:
        return [folder]
    return [_shard_in(folder, number) for number in range(count)]


def _shard_in(folder: Folder, number: int) -> Folder:
    return Folder(folder.path / "shards" / f"{number:02}")


def shards_of(folder: Folder) -> list[Folder]:
    with folder.reading() as db:
        return shard_folders(folder, shard_count(db))


def place_of(folder: Folder) -> ShardPlace | None:
    """Return the place of a folder that is one shard of several, which its path shows."""
    path = folder.path.resolve()
    top = Folder(path.parent.parent)
    if path.parent.name != "shards" or not top.has_crawl:
        return None
    paths = [it.path for it in shards_of(top)]
    return ShardPlace(top, paths.index(path), len(paths)) if path in paths else None


def take_place(folder: Folder, db: sqlite3.Connection, wanted: int | None) -> ShardPlace:
    """Return the place of a locked folder. A new crawl gets the `wanted` number of shards."""
    if place := place_of(folder):
        return place
    if wanted is not None and read_meta(db, "options") is None:
        for part in shard_folders(folder, wanted) if wanted > 1 else ():
            _make_shard(part)
        with transaction(db, durable=True):
            write_meta(db, "shards", wanted)
    count = shard_count(db)
    if wanted not in (None, count):
        raise CrawlError(
            f"{folder}: has {count} shard{'s' * (count > 1)}, which was fixed when the crawl was "
            f"made; `focuscrawl reshard` copies it to a new folder with {wanted}"
        )
    return ShardPlace(folder, TOP if count > 1 else 0, count)


def _make_shard(folder: Folder) -> None:
    folder.lock()
    try:
        with closing(folder.writing()) as db:
            if read_meta(db, "options") is not None:
                raise CrawlError(f"{folder}: is left from another crawl; choose a new folder")
    finally:
        folder.unlock()


def check_whole(folder: Folder) -> None:
    """A user's command is for a crawl, and one shard is only a part of it."""
    if place := place_of(folder):
        raise CrawlError(f"{folder}: is one shard of a crawl; give its folder, {place.top}")
