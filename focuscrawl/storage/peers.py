"""What the writer of one shard sees of the others: their databases, read only, and the catalogue.

Each query sees another shard's latest commit, so two queries may disagree.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from enum import IntEnum
from typing import NamedTuple, Self

from focuscrawl.core.shards import MOST_SHARDS
from focuscrawl.storage.catalogue import Catalogue
from focuscrawl.storage.folder import Folder, WriterConnection
from focuscrawl.storage.shards import TOP, ShardPlace
from focuscrawl.storage.view import CrawlView, ShardView, Tables


class PageRef(NamedTuple):
    """A page of any shard."""

    shard: int
    page: int

    @property
    def stored(self) -> int:
        """Its form in `pages.original`: below zero, where no page's id is."""
        return -(self.page * MOST_SHARDS + self.shard)

    @classmethod
    def load(cls, stored: int, home: int = 0) -> Self:
        """`home` is the shard of a plain id."""
        return cls(home, stored) if stored > 0 else cls(*reversed(divmod(-stored, MOST_SHARDS)))


class Ask(IntEnum):
    """What one shard asks another to look at again."""

    COPY = 0  # our page has become a copy of yours, or is one no more
    ORIGINAL = 1  # your page may have another original now


class Notice(NamedTuple):
    """It only names the pages. The receiver reads their state, so its age does not matter."""

    ask: Ask
    yours: int  # PageRef.stored
    ours: int


class About(IntEnum):
    """Why one shard mentions a URL to another."""

    HUB = 0  # it has led to a kept page, so a recrawl is to visit it
    DETAILS = 1  # see storage/far_details.py


class Peers:
    """The rest of the crawl, for one of its writers."""

    def __init__(self, db: sqlite3.Connection, place: ShardPlace) -> None:
        self.number = place.number
        self.owns = place.owns
        self.notices: list[Notice] = []  # to be sent with the next commit, as are the mentions
        self.mentions: dict[tuple[int, About, str], None] = {}
        # The originals that the catalogue lacks: their bands, and the last entry that each has met.
        self.new_originals: dict[int, tuple[Sequence[int], int]] = {}
        self.entry_met = 0  # by the latest search for an original
        with ExitStack() as stack:

            def opened(number: int, folder: Folder) -> sqlite3.Connection:
                return db if number == place.number else stack.enter_context(folder.watching())

            folders = map(place.folder_of, range(place.shards))
            shards = [ShardView(n, it, opened(n, it)) for n, it in enumerate(folders)]
            self.crawl = CrawlView(place.top, opened(TOP, place.top), shards)
            self.catalogue = stack.enter_context(closing(Catalogue(place.top.catalogue)))
            self.close = stack.pop_all().close
        everyone = {TOP: self.crawl.top, **dict(enumerate(self.crawl.dbs))}
        self.others = {number: it for number, it in everyone.items() if it is not db}

    def mention(self, about: About, url: str, shard: int | None = None) -> None:
        """By default, to the URL's own shard."""
        receiver = self.crawl.shard_at(url).number if shard is None else shard
        self.mentions[receiver, about, url] = None

    def ref(self, page_id: int) -> int:
        return PageRef(self.number, page_id).stored


def peers_of(db: sqlite3.Connection) -> Peers | None:
    return db.peers if isinstance(db, WriterConnection) else None


def crawl_of(db: sqlite3.Connection) -> Tables:
    """Return all shards, as the writer of one sees them."""
    return peers.crawl if (peers := peers_of(db)) else db
