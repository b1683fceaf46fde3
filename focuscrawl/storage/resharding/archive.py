"""Copies each WARC record, byte for byte, to the archive of its URL's new shard."""

import logging
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from focuscrawl.core.shards import shard_of
from focuscrawl.storage.erasing import extents_in
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import Place
from focuscrawl.storage.view import ShardView
from focuscrawl.storage.warc import Archive

logger = logging.getLogger(__name__)

_NOWHERE = -1


class MovedRecords:
    """Where the records of one old file have gone. Arrays keep that small, in a large crawl."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offsets, self.sizes, self.new_offsets = array("q"), array("q"), array("q")
        self.shards = array("h")
        self.new_files: list[str] = []  # the same few strings

    def add(self, offset: int, size: int, shard: int, place: Place) -> None:
        self.offsets.append(offset)
        self.sizes.append(size)
        self.shards.append(shard)
        self.new_files.append(place[0])
        self.new_offsets.append(place[1])


class ArchiveDealer:
    """Fills the new archives, and then tells the new place of each old one."""

    def __init__(self, archives: Sequence[Archive]) -> None:
        self._archives = archives
        self._moved: dict[tuple[int, str], MovedRecords] = {}
        self._second_copies: dict[tuple[int, str, int, int], Place] = {}
        self._missing: set[tuple[int, str]] = set()

    def deal(self, shard: ShardView, original: Folder) -> None:
        """An attachment goes with its page. What a kill has left uncommitted stays behind.

        `shard` is a copy of `original`, whose archive has only the files that were on their way.
        """
        committed = dict(shard.db.execute("SELECT name, size FROM warcs"))
        found = (it.archive.glob("pages-*.warc.gz") for it in (original, shard.folder))
        for name, path in sorted({it.name: it for it in chain(*found)}.items()):
            moved = self._moved[shard.number, name] = MovedRecords(path)
            end = committed.get(name, 0) if original.was_killed else path.stat().st_size
            with path.open("rb") as file:
                for offset, size, url, parent in extents_in(path):
                    if offset >= end:
                        break
                    home = shard_of(parent or url, len(self._archives)) if url else _NOWHERE
                    place = self._copy(file, offset, size, home) if url else ("", 0)
                    moved.add(offset, size, home, place)

    def _copy(self, file: BinaryIO, offset: int, size: int, shard: int) -> Place:
        file.seek(offset)
        return self._archives[shard].append_record(file.read(size))

    def place(self, source: int, name: str, offset: int, shard: int) -> Place | None:
        """Return a record's place in a shard. One that two shards need is copied to both."""
        moved = self._moved.get((source, name))
        at = bisect_left(moved.offsets, offset) if moved else 0
        if moved is None or moved.offsets[at : at + 1].tolist() != [offset]:
            if (source, name) not in self._missing:
                self._missing.add((source, name))
                logger.warning("%s is missing or cut short, so some pages have no body", name)
            return None
        if moved.shards[at] == shard:
            return moved.new_files[at], moved.new_offsets[at]
        if (key := (source, name, offset, shard)) not in self._second_copies:
            with moved.path.open("rb") as file:
                self._second_copies[key] = self._copy(file, offset, moved.sizes[at], shard)
        return self._second_copies[key]

    def close(self) -> None:
        for archive in self._archives:
            archive.sync()
            archive.close()
