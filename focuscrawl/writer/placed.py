"""A cache of the links that the link model has scored lately.

Most of a page's links were on the last page too. The frontier need not hear of them again: it would
raise each to its first guess, only for the ranker to put it back. In a cluster each worker has such
a cache too, and keeps these links from Redis.
"""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from focuscrawl.config.options import Options
from focuscrawl.core.frontier import Candidate, State
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason
from focuscrawl.storage.fetched import FetchedPage

_REMEMBERED = 30_000

Candidates = tuple[Candidate, ...]


class Triage(NamedTuple):
    """What a worker has found out about the links of its report."""

    scope: int  # the `scope_digest` of its config
    refusals: dict[int, Reason]  # by position, of those that this scope refuses
    placed: int  # how many at the end it has kept from Redis

    def scoped(self, links: Candidates) -> Candidates:
        return tuple(
            link._replace(state=State.OUT_OF_SCOPE, reason=self.refusals[at])
            if at in self.refusals
            else link
            for at, link in enumerate(links)
        )


def ranked_page(fetched: FetchedPage | None, options: Options) -> Page | None:
    """Return the page, if it is the link model that places its links."""
    is_ranked = options.order == "learned" and not options.recrawl
    return fetched.page if is_ranked and fetched and fetched.reading else None


class PlacedLinks:
    """Tells a page's new links from those that the ranker has placed already."""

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
            # The ranker leaves alone what goes last, so a better link to it is news.
            if link.state is State.QUEUED and link.priority >= 0 and link.url not in page.listings:
                self._depths[link.url] = link.depth
