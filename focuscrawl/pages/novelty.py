"""Whether a page says anything that its site has not said lately."""

import re
from collections.abc import Iterable

from focuscrawl.pages.model import Page

ENOUGH = 60  # new bytes

_REMEMBERED = 60_000  # pieces, twice over
_READ = 4_000  # characters at each end of a text
# Small numbers end a piece, so that a date or a counter does not make a sentence new.
_PIECE = re.compile(r"[^\d\n.。!?！？]{3,}|\d+[.,]\d+|\d{3,}")
_SMALL_NUMBER = re.compile(r"(?<![\d:/.-])\d\d?(?![\d:/.年月日-])")  # and no part of a date
_LEAST_FIGURES = 6


class Novelty:
    """Its memory is bounded and ends with the run, which only makes it more lenient."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def is_new(self, site: str, page: Page) -> bool:
        text = page.text
        ends = text if len(text) <= 2 * _READ else text[:_READ] + text[-_READ:]
        if self._new_bytes(site, _PIECE.findall(f"{page.title}\n{ends}")) >= ENOUGH:
            return True
        # A list says what it has to say in its links, and a gallery in its pictures.
        anchors = "\n".join(link.anchor for link in page.links)
        if self._new_bytes(site, _PIECE.findall(anchors)) >= ENOUGH:
            return True
        if self._new_bytes(site, (media.url for media in page.media)):
            return True
        figures = _figures(ends)
        return len(figures) >= _LEAST_FIGURES and not self.has_seen(site, figures)

    def has_seen(self, *facts: object) -> bool:
        """Remember the facts, and say whether they were known."""
        digest = hash(facts)
        known = digest in self._recent or digest in self._older
        self._remember([digest])
        return known

    def _new_bytes(self, site: str, pieces: Iterable[str]) -> int:
        salt = hash(site)
        digests = {hash(piece) ^ salt: piece for piece in pieces}
        new = set(digests).difference(self._recent).difference(self._older)
        self._remember(digests)
        return len("".join(map(digests.__getitem__, new)).encode())

    def _remember(self, digests: Iterable[int]) -> None:
        if len(self._recent) >= _REMEMBERED:
            self._older, self._recent = self._recent, set()
        self._recent.update(digests)


def _figures(text: str) -> tuple[int, ...]:
    """Return the small numbers that look like data. Those of a calendar or a pager count up."""
    numbers = dict.fromkeys(map(int, _SMALL_NUMBER.findall(text)))
    return tuple(n for n in numbers if n - 1 not in numbers and n + 1 not in numbers)
