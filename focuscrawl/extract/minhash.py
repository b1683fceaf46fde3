"""Detects near-duplicate texts, and computes the MinHash bands that find candidate pairs.

A text is the set of its shingles: every run of 8 bytes within a line, once spaces and ASCII
punctuation are gone. That is about three Chinese characters, or two English words. Runs of 24
bytes tell apart texts that only draw on the same few words. The bands are stored in crawl folders,
so they must never change, which no MinHash library promises.
"""

import re
import string
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from focuscrawl.core.urls.canonical import host_of

LEAST_BYTES = 60  # a shorter text says too little to be a copy of anything
NEAR = 0.7  # the share of their shingles that an edited copy has in common with its original
VERY_NEAR = 0.95

_SHINGLE, _PHRASE = 8, 24
_BANDS, _ROWS = 10, 3  # a pair at NEAR shares a band with a chance of 98.5%
_PHRASE_BANDS, _OPENING = 3, 2_000  # more bands, from the phrases of the first bytes
_CUT = 0.6  # this similarity is enough if the shorter text is contained in the longer
_SHARED_PHRASES = 0.45
_LEAD = 200  # bytes
_BRIEF = 1_500  # bytes of a text that may be all template, with only its title its own
_MUCH_MORE = 1.5
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xFF51AFD7ED558CCD], np.uint64)
_SKIPPED = (string.punctuation + " \t\r").encode()
_WORD = re.compile(r"[a-z\d_]+[+#]*|\w")
_SITE_NAME = re.compile(r" [-–—·»] |\s*[|｜]\s*|(?<=[^\0-\x7f])[_—-]+")

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class ShingledText:
    """A page's title and text, ready to be compared with another's."""

    url: str
    title: str
    text: str
    known_bands: list[int] | None = None

    @cached_property
    def _bytes(self) -> bytes:
        return self.text.encode().lower().translate(None, _SKIPPED)

    @cached_property
    def _shingles(self) -> Hashes:
        return _shingles_of(self._bytes)

    @cached_property
    def _phrases(self) -> Hashes:
        return _shingles_of(self._bytes, _PHRASE)

    @cached_property
    def bands(self) -> list[int]:
        """Near-duplicates are all but sure to have one of these numbers in common."""
        if self.known_bands is not None:
            return self.known_bands
        if len(self._bytes) < LEAST_BYTES:
            return []
        opening = _bands_of(_shingles_of(self._bytes[:_OPENING], _PHRASE), _PHRASE_BANDS)
        # The last finds an exact copy, however many like pages share the others.
        return [*_bands_of(self._shingles, _BANDS), *opening, zlib.crc32(self._bytes)]

    def similarity_to(self, other: "ShingledText") -> float:
        """Return the Jaccard similarity of the two sets of shingles."""
        shared = int(np.count_nonzero(_among(self._shingles, other._shingles)))
        return shared / (len(self._shingles) + len(other._shingles) - shared)

    def share_in(self, other: "ShingledText") -> float:
        return float(_among(self._shingles, other._shingles).mean())

    def is_copy_of(self, other: "ShingledText") -> bool:
        similarity = self.similarity_to(other)
        if similarity < _CUT:
            return False
        if self.text.split() == other.text.split():
            return True
        contained = max(self.share_in(other), other.share_in(self))
        if similarity < NEAR and contained < VERY_NEAR:
            return False
        if _among(*sorted((self._phrases, other._phrases), key=len)).mean() < _SHARED_PHRASES:
            return False
        # Pages from one template can be mostly alike too, but each is named for what is its own.
        if self._is_about_more(other) or other._is_about_more(self):
            return False
        may_be_form = len(self._bytes) < _BRIEF and host_of(self.url) == host_of(other.url)
        if may_be_form and contained < 1 and self._is_named_like(other):
            return False
        return similarity >= VERY_NEAR or self._opens(other) or other._opens(self)

    @cached_property
    def _title_words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.title.lower()))

    @cached_property
    def _headline_words(self) -> frozenset[str]:
        """Those of the title without its site's name."""
        first, *rest = _SITE_NAME.split(self.title.lower())
        return frozenset(_WORD.findall(max([first, *rest[:-1]], key=len)))

    def _opens(self, other: "ShingledText") -> bool:
        """Whether this text's first lines are, by and large, in the other."""
        return bool(_among(_shingles_of(self._bytes[:_LEAD]), other._shingles).mean() >= 0.5)

    def _is_about_more(self, other: "ShingledText") -> bool:
        """Whether the title names something that this text has much more to say of."""
        words = self._headline_words - other._title_words
        return any(self._counts[word] > _MUCH_MORE * other._counts[word] for word in words)

    def _is_named_like(self, other: "ShingledText") -> bool:
        """Whether the titles are one form, filled in with different names."""
        ours, theirs = self._headline_words, other._headline_words
        names = (ours - theirs, theirs - ours)
        return bool(ours & theirs) and not any(all(map(str.isdigit, own)) for own in names)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(_WORD.findall(self.text.lower()))


def _shingles_of(data: bytes, size: int = _SHINGLE) -> Hashes:
    """Return their hashes in order of size, each once. `size` is a multiple of 8."""
    data = data.ljust(size)
    count = len(data) - size + 1
    is_break = np.frombuffer(data, np.uint8) == ord("\n")
    # Arithmetic on these views is slow, since their numbers overlap. So each is copied once.
    eights = np.ndarray((len(data) - 7,), "<u8", data, 0, (1,)).copy()
    has_break = np.ndarray((len(data) - 7,), "<u8", is_break, 0, (1,)).astype(bool)
    hashes, breaks = np.zeros(count, np.uint64), np.zeros(count, bool)
    for offset in range(0, size, 8):
        hashes += eights[offset : offset + count]
        hashes *= _MIX[0]
        hashes ^= hashes >> np.uint64(32)
        breaks |= has_break[offset : offset + count]
    if not breaks.all():
        hashes = hashes.compress(~breaks)
    hashes *= _MIX[1]
    hashes.sort()
    return hashes.compress(np.append(True, hashes[1:] != hashes[:-1]))


def _bands_of(hashes: Hashes, count: int) -> list[int]:
    """One-permutation MinHash: each row takes the least hash in its own part of the range."""
    starts = np.arange(count * _ROWS, dtype=np.uint64) * np.uint64(2**64 // (count * _ROWS))
    least = hashes.take(hashes.searchsorted(starts), mode="wrap")
    return list(((least.reshape(count, _ROWS) * _MIX).sum(axis=1) >> np.uint64(17)).tolist())


def _among(some: Hashes, others: Hashes) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = others.take(others.searchsorted(some), mode="clip") == some
    return found
