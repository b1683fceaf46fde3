"""When two pages are the same text, and the MinHash bands by which such pairs are found.

A text is the set of its shingles: every run of 12 bytes, once spaces and ASCII punctuation are
gone. That is four Chinese characters, or two to three English words. The bands are stored in crawl
folders, so they must never change, which no MinHash library promises across its versions.
"""

import re
import string
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from focuscrawl.pages.urls import host_of

LEAST_BYTES = 60  # a shorter text says too little to be a copy of anything
NEAR = 0.7  # the share of their shingles that an edited copy has in common with its original
VERY_NEAR = 0.95

_SHINGLE = 12
_BANDS, _ROWS = 10, 3  # a pair at NEAR shares a band with a chance of 98.5%
_LEAD = 200  # bytes
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xFF51AFD7ED558CCD], np.uint64)
_BIN_STARTS = np.arange(_BANDS * _ROWS, dtype=np.uint64) * np.uint64(2**64 // (_BANDS * _ROWS))
_SKIPPED = (string.punctuation + string.whitespace).encode()
_TITLE_WORD = re.compile(r"[a-z\d_]+|\w")

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Text:
    url: str
    title: str
    text: str

    @cached_property
    def _bytes(self) -> bytes:
        return self.text.encode().lower().translate(None, _SKIPPED)

    @cached_property
    def _shingles(self) -> Hashes:
        return _shingles_of(self._bytes)

    @cached_property
    def bands(self) -> list[int]:
        """Near-duplicates are all but sure to have one of these numbers in common."""
        if len(self._bytes) < LEAST_BYTES:
            return []
        # One permutation serves all rows: each takes the least hash in its own part of the range.
        least = self._shingles.take(self._shingles.searchsorted(_BIN_STARTS), mode="wrap")
        bands = (least.reshape(_BANDS, _ROWS) * _MIX).sum(axis=1) >> np.uint64(17)
        return list(set(bands.tolist()))

    def is_copy_of(self, other: "Text") -> bool:
        shared = int(np.count_nonzero(_among(self._shingles, other._shingles)))
        likeness = shared / (len(self._shingles) + len(other._shingles) - shared)
        if likeness < NEAR:
            return False
        if self.text.split() == other.text.split():
            return True
        # Pages from one template can be mostly alike too, but they begin and are named differently.
        ours, theirs = self._title_words, other._title_words
        same_title = ours <= theirs or theirs <= ours
        same_lead = self._opens(other) or other._opens(self)
        if host_of(self.url) != host_of(other.url):
            return same_title or same_lead or likeness >= VERY_NEAR
        if same_title:
            return same_lead or likeness >= VERY_NEAR
        other_subject = self._is_about_more(other) or other._is_about_more(self)
        return likeness >= VERY_NEAR and not other_subject

    def share_in(self, other: "Text") -> float:
        return float(_among(self._shingles, other._shingles).mean())

    @cached_property
    def _title_words(self) -> frozenset[str]:
        return frozenset(_TITLE_WORD.findall(self.title.lower()))

    def _opens(self, other: "Text") -> bool:
        """Whether this text's first lines are, by and large, in the other."""
        return bool(_among(_shingles_of(self._bytes[:_LEAD]), other._shingles).mean() >= 0.5)

    def _is_about_more(self, other: "Text") -> bool:
        """Whether the title names something that this text has more to say of than the other."""
        own, theirs = self.text.lower(), other.text.lower()
        words = self._title_words - other._title_words
        return any(own.count(word) > theirs.count(word) for word in words)


def _shingles_of(data: bytes) -> Hashes:
    """Return their hashes in order of size, each once."""
    data = data.ljust(_SHINGLE)
    count = len(data) - _SHINGLE + 1
    hashes: Hashes = np.ndarray((count,), "<u8", data, 0, (1,)) * _MIX[0]
    hashes ^= hashes >> np.uint64(32)
    hashes += np.ndarray((count,), "<u4", data, 8, (1,))
    hashes *= _MIX[1]
    hashes.sort()
    return hashes.compress(np.append(True, hashes[1:] != hashes[:-1]))


def _among(some: Hashes, others: Hashes) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = others.take(others.searchsorted(some), mode="clip") == some
    return found
