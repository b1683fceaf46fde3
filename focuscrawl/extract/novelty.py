"""Tells whether a page says anything that its site has not said lately, to detect traps."""

import re
import zlib
from collections.abc import Iterable
from itertools import repeat

from focuscrawl.core.page import Page
from focuscrawl.core.urls.canonical import host_of
from focuscrawl.core.urls.domains import domain_of

ENOUGH = 60  # new bytes

_REMEMBERED = 60_000  # hashes in each of two generations
_READ = 4_000  # characters at each end of a text
# Small numbers end a piece, so that a date or a counter does not make a sentence new.
_PIECE = re.compile(r"[^\d\n.。!?！？]{3,}|\d+[.,]\d+|\d{3,}")
_SMALL_NUMBER = re.compile(r"(?<![\d:/.-])\d\d?(?![\d:/.年月日-])")  # and no part of a date
_LEAST_FIGURES = 6

Sentences = dict[int, int]  # the length in bytes of each, by a hash of it and its site


def sentences_of(page: Page) -> Sentences:
    """The hashes are the same in any process."""
    return _hashed(domain_of(host_of(page.url)), _PIECE.findall(f"{page.title}\n{_ends(page)}"))


class Novelty:
    """Remembers hashes of sites' recent sentences. Forgetting one only makes it more lenient."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def is_new(self, site: str, page: Page, sentences: Sentences | None = None) -> bool:
        if self._new_bytes(sentences or sentences_of(page)) >= ENOUGH:
            return True
        # A list says what it has to say in its links, and a gallery in its pictures.
        anchors = "\n".join(link.anchor for link in page.links)
        if self._new_bytes(_hashed(site, _PIECE.findall(anchors))) >= ENOUGH:
            return True
        if self._new_bytes(_hashed(site, (media.url for media in page.media))):
            return True
        figures = _figures(_ends(page))
        return len(figures) >= _LEAST_FIGURES and not self.has_seen(site, figures)

    def has_seen(self, *facts: object) -> bool:
        """Remember the facts, and say whether they were known."""
        digest = hash(facts)
        known = digest in self._recent or digest in self._older
        self._remember([digest])
        return known

    def _new_bytes(self, sentences: Sentences) -> int:
        new = set(sentences).difference(self._recent).difference(self._older)
        self._remember(sentences)
        return sum(map(sentences.__getitem__, new))

    def _remember(self, digests: Iterable[int]) -> None:
        if len(self._recent) >= _REMEMBERED:
            self._older, self._recent = self._recent, set()
        self._recent.update(digests)


def _ends(page: Page) -> str:
    text = page.text
    return text if len(text) <= 2 * _READ else text[:_READ] + text[-_READ:]


def _hashed(site: str, pieces: Iterable[str]) -> Sentences:
    data = list(map(str.encode, pieces))
    hashes = map(zlib.crc32, data, repeat(zlib.crc32(site.encode())))
    return dict(zip(hashes, map(len, data), strict=True))


def _figures(text: str) -> tuple[int, ...]:
    """Return the small numbers that look like data. Those of a calendar or a pager count up."""
    numbers = dict.fromkeys(map(int, _SMALL_NUMBER.findall(text)))
    return tuple(n for n in numbers if n - 1 not in numbers and n + 1 not in numbers)
