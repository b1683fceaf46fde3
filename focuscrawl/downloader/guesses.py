"""Learns where a browser finds nothing, of the pages whose markup only suggests that it would."""

import re
from collections import Counter

from focuscrawl.core.urls.canonical import origin_of

_MOST_IN_VAIN = 3
_MOST_SHAPES = 10_000
_VARYING = re.compile(r"(?<==)[^&]*|[0-9a-f]{0,40}\d[0-9a-f]*")


class Guesses:
    """Counts the renderings that added no link, by the URL without its numbers and values."""

    def __init__(self) -> None:
        self._in_vain: Counter[str] = Counter()
        self._paid: set[str] = set()

    def note(self, url: str, has_paid: bool) -> None:
        if len(self._in_vain) + len(self._paid) > _MOST_SHAPES:
            self._in_vain.clear()
            self._paid.clear()
        if has_paid:
            self._paid.add(_shape(url))
        else:
            self._in_vain[_shape(url)] += 1

    def has_paid(self, url: str) -> bool:
        return _shape(url) in self._paid

    def is_futile(self, url: str) -> bool:
        """Once a shape has paid, its empty lists are only empty."""
        return self._in_vain[_shape(url)] >= _MOST_IN_VAIN and not self.has_paid(url)


def _shape(url: str) -> str:
    origin = origin_of(url)
    return origin + _VARYING.sub("", url[len(origin) :])
