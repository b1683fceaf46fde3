"""The folder's Bloom filter as Redis strings, bit for bit, so that a rebuild only copies it."""

import struct
from collections.abc import Iterator

from pybloom_live import BloomFilter
from pybloom_live.pybloom import make_hashfuncs

# With its header a part just fits one of the allocator's sizes. One byte more would waste a fifth.
PART_BYTES = 2**18 - 16


class BloomBits:
    """Finds the bits of a URL in a filter whose `shape` is `<slices>x<bits per slice>`."""

    def __init__(self, shape: str) -> None:
        slices, self._slice_bits = map(int, shape.split("x"))
        self._hashes, _ = make_hashfuncs(slices, self._slice_bits)
        self._pack = struct.Struct(f">{2 * slices}I").pack

    def of(self, key: bytes) -> bytes:
        """Return the part and the offset of each of a URL's bits."""
        places: list[int] = []
        for index, bit in enumerate(self._hashes(key.hex())):
            # pybloom counts a byte's bits from the low end, and Redis from the high end.
            places += divmod((index * self._slice_bits + bit) ^ 7, 8 * PART_BYTES)
        return self._pack(*places)


def parts_of(bloom: BloomFilter) -> Iterator[bytes]:
    step = 8 * PART_BYTES
    for start in range(0, len(bloom.bitarray), step):
        yield bloom.bitarray[start : start + step].tobytes()
