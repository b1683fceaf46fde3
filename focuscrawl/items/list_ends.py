"""Ends counted paging at a server that answers every number past the end with its last page."""

import re
from collections.abc import Iterable

from focuscrawl.core.records import Extracted
from focuscrawl.core.site import Site

_NUMBER = re.compile(r"\d+")
_ALIKE = 3  # two may be a first page with and without its number
_REMEMBERED = 10_000


class ListEnds:
    """Remembers which pages of a list gave the same rows. Each process does so for itself."""

    def __init__(self) -> None:
        self._pages: dict[int, set[str]] = {}

    def checked(self, url: str, extracted: Extracted, sites: Iterable[Site]) -> Extracted:
        """Return what a page gave, without its next page if the list only repeats itself."""
        pagings = (site.next_page for site in sites)
        is_blind = any(it and not (it.is_link or it.value or it.total) for it in pagings)
        if not (is_blind and (rows := extracted.get("records"))):
            return extracted
        if len(self._pages) >= _REMEMBERED:
            self._pages.clear()
        alike = self._pages.setdefault(hash((_NUMBER.sub("", url), repr(rows))), set())
        alike.add(url)
        if len(alike) < _ALIKE:
            return extracted
        return extracted | {"links": [it for it in extracted["links"] if it["kind"] != "next"]}
