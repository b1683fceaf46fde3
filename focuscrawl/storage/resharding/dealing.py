"""Makes a new crawl folder, with any number of shards, out of another of the present format."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from focuscrawl.core.shards import overlapping
from focuscrawl.frontier.bloom import FinishedUrls
from focuscrawl.storage.cursors import NumberedView, adopt_cursors
from focuscrawl.storage.database import transaction, write_meta
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.records import Row
from focuscrawl.storage.resharding.archive import ArchiveDealer
from focuscrawl.storage.resharding.tables import deal_tables
from focuscrawl.storage.saving import touch
from focuscrawl.storage.shards import shard_folders
from focuscrawl.storage.view import CrawlView, ShardView
from focuscrawl.storage.warc import Archive

_CACHE = 2**18  # KiB, for all the new databases


def deal(
    old: NumberedView,
    records: Iterable[Row],
    archives: Sequence[Folder],
    folder: Folder,
    count: int,
) -> None:
    """`archives` are the folders that have the old shards' WARC files."""
    with _filling(folder, count) as new:
        dealer = ArchiveDealer(
            [Archive(it.folder.archive, it.db, crashed=False) for it in new.shards]
        )
        with closing(dealer):
            for shard, home in zip(old.crawl.shards, archives, strict=True):
                dealer.deal(shard, home)
            deal_tables(old, records, new, dealer)
        _deal_blooms(old.crawl, new)
    if count > 1:
        adopt_cursors(folder)
    with _filling(folder, count) as new:  # an exported row has the places of its attachments
        for db in new.dbs:
            query = "SELECT DISTINCT page FROM attachments WHERE warc_file NOT NULL ORDER BY page"
            for (page_id,) in db.execute(query).fetchall():
                touch(db, page_id)


@contextmanager
def _filling(folder: Folder, count: int) -> Iterator[CrawlView]:
    """Yield the databases, each in a transaction. A draft needs neither a lock nor a journal."""
    with ExitStack() as stack:
        dbs = {}
        for part in dict.fromkeys((folder, *(shards := shard_folders(folder, count)))):
            part.path.mkdir(parents=True, exist_ok=True)
            dbs[part] = db = stack.enter_context(closing(part.writing()))
            db.execute("PRAGMA journal_mode = OFF")
            db.execute(f"PRAGMA cache_size = -{_CACHE // count}")
            stack.callback(db.execute, "PRAGMA journal_mode = WAL")
            stack.enter_context(transaction(db, durable=False))
        yield CrawlView(
            folder, dbs[folder], [ShardView(n, it, dbs[it]) for n, it in enumerate(shards)]
        )


def _deal_blooms(old: CrawlView, new: CrawlView) -> None:
    """A filter cannot be split, so a shard gets all of those that may have some of its URLs."""
    notes = old.metas("bloom")
    for shard in new.shards:
        sources = overlapping(shard.number, len(new.shards), len(old.shards))
        paths = [old.shards[number].folder.bloom for number in sources]
        if paths := [it for it, n in zip(paths, sources, strict=True) if notes[n] or it.exists()]:
            write_meta(shard.db, "bloom", str(FinishedUrls.union(paths, shard.folder.bloom)))
