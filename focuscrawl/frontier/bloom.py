"""Finished URLs in a Bloom filter, for crawls whose exact set would be too large.

A finished URL keeps its row until `fold` has saved the filter, so a crash forgets nothing.
"""

import logging
import os
import sqlite3
import zlib
from pathlib import Path
from typing import BinaryIO

from pybloom_live import BloomFilter

from focuscrawl.disk import sync_directory
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.contract import State

logger = logging.getLogger(__name__)

_FOLDABLE = f"state = {State.DONE}"
# The file ends in a checksum, since a filter with wrong bits would load and answer wrongly.
_CHECKSUM_SIZE = 4


class FinishedUrls:
    def __init__(self, path: Path, capacity: int, error_rate: float) -> None:
        """Open the filter at `path`. One that exists keeps its own capacity and error rate."""
        self._path = path
        try:
            self._filter = self._load() if path.exists() else BloomFilter(capacity, error_rate)
        except MemoryError:
            raise CrawlError(f"a Bloom filter for {capacity:,} URLs does not fit memory") from None

    @property
    def filter(self) -> BloomFilter:
        """The filter itself, whose items are the keys in hexadecimal."""
        return self._filter

    def __contains__(self, key: object) -> bool:
        return isinstance(key, bytes) and key.hex() in self._filter

    def __str__(self) -> str:
        bloom = self._filter
        return (
            f"Bloom filter: {bloom.count:,} of {bloom.capacity:,} URLs, "
            f"error rate {bloom.error_rate:g} when full, {bloom.num_bits // 8:,} bytes"
        )

    def fold(self, db: sqlite3.Connection) -> None:
        """Move finished URLs from their rows into the filter. They must be committed already."""
        room = self._filter.capacity - self._filter.count
        if room <= 0:
            return
        last_id = None
        query = f"SELECT id, key FROM urls WHERE {_FOLDABLE} ORDER BY id LIMIT ?"
        for url_id, key in db.execute(query, (room,)):
            self._filter.add(key.hex())
            last_id = url_id
        if last_id is None:
            return
        self._save()
        db.execute(f"DELETE FROM urls WHERE {_FOLDABLE} AND id <= ?", (last_id,))
        if self._filter.count >= self._filter.capacity:
            logger.warning("%s. It is full, so further URLs are remembered exactly.", self)

    def _load(self) -> BloomFilter:
        size = self._path.stat().st_size - _CHECKSUM_SIZE
        with self._path.open("rb") as file:
            if size <= 0 or _checksum(file, size) != file.read():
                raise CrawlError(f"{self._path}: the Bloom filter is damaged")
            file.seek(0)
            return BloomFilter.fromfile(file, size)

    def _save(self) -> None:
        draft = self._path.with_suffix(".new")
        with draft.open("w+b") as file:
            self._filter.tofile(file)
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
