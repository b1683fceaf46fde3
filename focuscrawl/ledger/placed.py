"""The links that the learned strategy has placed lately.

Most of a page's links were on the last page too. The frontier need not hear of them again: it would
raise each to its first guess, only for the ranker to put it back.
"""

from collections.abc import Iterable
from math import inf

from focuscrawl.frontier.contract import Candidate, State
from focuscrawl.pages.model import Page

_REMEMBERED = 30_000

Candidates = tuple[Candidate, ...]


class PlacedLinks:
    def __init__(self) -> None:
        self._depths: dict[str, int] = {}

    def split(self, links: Iterable[Candidate], page: Page) -> tuple[Candidates, Candidates]:
        """Return those that are news to the frontier, and the others."""
        news: list[Candidate] = []
        known: list[Candidate] = []
        for feed in page.listings:  # the ranker does not place a feed that is only announced
            self._depths.pop(feed, None)
        depth_of = self._depths.get
        for link in links:
            is_known = depth_of(link.url, inf) <= link.depth and link.priority < 1
            (known if is_known else news).append(link)
        return tuple(news), tuple(known)

    def note(self, added: Iterable[Candidate], page: Page) -> None:
        if len(self._depths) > _REMEMBERED:
            self._depths.clear()
        for link in added:
            if link.state is State.QUEUED and link.url not in page.listings:
                self._depths[link.url] = link.depth
