"""Finished URLs in a Bloom filter, for crawls whose exact set would be too large.

A finished URL keeps its row until `fold` has saved the filter, so a crash forgets nothing.
"""

import logging
import math
import os
import sqlite3
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import BinaryIO, Self

from pybloom_live import BloomFilter

from focuscrawl.core.disk import sync_directory
from focuscrawl.core.frontier import State
from focuscrawl.errors import CrawlError

logger = logging.getLogger(__name__)

WAY_OUT = (
    "put back a copy, or run `focuscrawl crawl` with --dedup exact, "
    "which takes the stored pages for the finished URLs"
)
_FOLDABLE = f"state = {State.DONE}"
# The file ends in a checksum, since a filter with wrong bits would load and answer wrongly.
_CHECKSUM_SIZE = 4


class FinishedUrls:
    """A Bloom filter, saved in the crawl folder. Its items are URLs' keys in hexadecimal."""

    def __init__(self, path: Path, capacity: int, error_rate: float) -> None:
        """Open the filter at `path`. One that exists keeps its own capacity and error rate."""
        self._path = path
        try:
            self.filter = self._load() if path.exists() else BloomFilter(capacity, error_rate)
        except MemoryError:
            raise CrawlError(f"a Bloom filter for {capacity:,} URLs does not fit memory") from None

    @classmethod
    def remake(cls, path: Path, keys: Collection[bytes], error_rate: float) -> None:
        """Write a filter of these keys in the place of a lost one."""
        remade = cls(path, max(len(keys), 1), error_rate)
        for key in keys:
            remade.filter.add(key.hex())
        remade._save()

    @classmethod
    def union(cls, paths: Sequence[Path], path: Path) -> Self:
        """Write a filter that has all that these have."""
        if missing := next((it for it in paths if not it.exists()), None):
            raise CrawlError(f"the old folder has lost its {missing.name}; {WAY_OUT}")
        first = cls(paths[0], 1, 0.5)
        bloom, total = first.filter, first.filter.count
        for other in (cls(it, 1, 0.5).filter for it in paths[1:]):
            if (other.num_slices, other.num_bits) != (bloom.num_slices, bloom.num_bits):
                raise CrawlError(
                    "the shards' Bloom filters differ in size, so they cannot be joined"
                )
            bloom.bitarray |= other.bitarray
            total += other.count
            # They may have URLs in common, so the share of clear bits has to tell their number.
            clear = max(bloom.bitarray.count(0), 1) / bloom.num_bits
            bloom.count = min(total, round(-bloom.bits_per_slice * math.log(clear)))
        if bloom.count > bloom.capacity:
            raise CrawlError(
                f"a new shard would have about {bloom.count:,} URLs in a Bloom filter made for "
                f"{bloom.capacity:,}, and would miss new ones; choose more shards"
            )
        first._path = path
        first._save()
        return first

    def __contains__(self, key: object) -> bool:
        return isinstance(key, bytes) and key.hex() in self.filter

    def __str__(self) -> str:
        bloom = self.filter
        return (
            f"Bloom filter: {bloom.count:,} of {bloom.capacity:,} URLs, "
            f"error rate {bloom.error_rate:g} when full, {bloom.num_bits // 8:,} bytes"
        )

    def fold(self, db: sqlite3.Connection) -> None:
        """Move finished URLs from their rows into the filter. They must be committed already."""
        room = self.filter.capacity - self.filter.count
        if room <= 0:
            return
        last_id = None
        query = f"SELECT id, key FROM urls WHERE {_FOLDABLE} ORDER BY id LIMIT ?"
        for url_id, key in db.execute(query, (room,)):
            self.filter.add(key.hex())
            last_id = url_id
        if last_id is None:
            return
        self._save()
        db.execute(f"DELETE FROM urls WHERE {_FOLDABLE} AND id <= ?", (last_id,))
        if self.filter.count >= self.filter.capacity:
            logger.warning("%s. It is full, so further URLs are remembered exactly.", self)

    def _load(self) -> BloomFilter:
        size = self._path.stat().st_size - _CHECKSUM_SIZE
        with self._path.open("rb") as file:
            if size <= 0 or _checksum(file, size) != file.read():
                raise CrawlError(
                    f"{self._path}: the Bloom filter is damaged; delete it, and {WAY_OUT}"
                )
            file.seek(0)
            return BloomFilter.fromfile(file, size)

    def _save(self) -> None:
        draft = self._path.with_suffix(".new")
        with draft.open("w+b") as file:
            self.filter.tofile(file)
            file.write(_checksum(file, file.tell()))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
        sync_directory(self._path.parent)


def _checksum(file: BinaryIO, size: int) -> bytes:
    """Read the first `size` bytes, and leave the file just after them."""
    file.seek(0)
    value = 0
    while chunk := file.read(min(2**20, size - file.tell())):
        value = zlib.crc32(chunk, value)
    return value.to_bytes(_CHECKSUM_SIZE)
