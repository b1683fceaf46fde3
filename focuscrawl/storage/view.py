"""A crawl as its readers see it: the databases of all its shards, of which one is the common case.

A page's id and its stored cursor count within its shard. A URL and its key hold everywhere.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from focuscrawl.core.shards import shard_of
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.outbox import last_received, last_sent
from focuscrawl.storage.shards import TOP, check_whole, shard_count, shard_folders

T = TypeVar("T")


class ShardView(NamedTuple):
    """One shard's folder, and its database as of one commit."""

    number: int
    folder: Folder
    db: sqlite3.Connection


@dataclass(frozen=True, slots=True)
class CrawlView:
    """Puts a question to the shard that has the answer, or to all of them."""

    folder: Folder
    top: sqlite3.Connection  # has the options, the seeds, the run and its history
    shards: Sequence[ShardView]

    @classmethod
    def of(cls, folder: Folder, db: sqlite3.Connection) -> Self:
        """Return the view of one database, as its own writer has it."""
        return cls(folder, db, [ShardView(0, folder, db)])

    @property
    def dbs(self) -> list[sqlite3.Connection]:
        return [shard.db for shard in self.shards]

    def shard_at(self, url: str) -> ShardView:
        return self.shards[shard_of(url, len(self.shards))]

    def at(self, url: str) -> sqlite3.Connection:
        return self.shard_at(url).db

    def metas(self, name: str, default: Any = None) -> list[Any]:
        return [read_meta(db, name, default) for db in self.dbs]

    def total(self, count: Callable[..., int], *args: Any) -> int:
        return sum(count(db, *args) for db in self.dbs)

    def totals(self, counts: Callable[..., Mapping[T, int]], *args: Any) -> dict[T, int]:
        return summed(counts(db, *args) for db in self.dbs)

    def gather(self, find: Callable[..., Iterable[T]], *args: Any) -> list[T]:
        return [found for db in self.dbs for found in find(db, *args)]


Tables = sqlite3.Connection | CrawlView  # a writer has its own shard, and a reader has them all


def dbs_of(tables: Tables) -> list[sqlite3.Connection]:
    return [tables] if isinstance(tables, sqlite3.Connection) else tables.dbs


def first(tables: Tables, find: Callable[..., T | None], *args: Any) -> T | None:
    """Look something up whose shard is not known, such as the URL that has a certain key."""
    if isinstance(tables, sqlite3.Connection):
        return find(tables, *args)
    return next((found for db in tables.dbs if (found := find(db, *args)) is not None), None)


def has_mail(crawl: CrawlView) -> bool:
    """Whether a message between the shards has yet to be applied."""
    if len(crawl.shards) == 1:
        return False
    received = list(map(last_received, crawl.dbs))
    return any(
        serial > received[shard].get(sender, 0)
        for sender, db in enumerate((crawl.top, *crawl.dbs), TOP)
        for shard, serial in last_sent(db).items()
    )


def summed(counts: Iterable[Mapping[T, int]]) -> dict[T, int]:
    total: Counter[T] = Counter()
    for each in counts:
        total.update(each)
    return dict(total)


@contextmanager
def viewing(folder: Folder) -> Iterator[CrawlView]:
    """Yield a read-only view, also while a crawl writes. Each shard is as it was at one commit."""
    with folder.reading() as top, ExitStack() as stack:
        check_whole(folder)
        shards = [
            ShardView(number, part, top if part is folder else stack.enter_context(part.reading()))
            for number, part in enumerate(shard_folders(folder, shard_count(top)))
        ]
        yield CrawlView(folder, top, shards)
