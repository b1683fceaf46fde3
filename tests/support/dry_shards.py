"""A sharded crawl with no HTTP and no processes: real writers, which take turns when told to."""

from itertools import count

from focuscrawl.config.overrides import read_overrides
from focuscrawl.core.shards import shard_of
from focuscrawl.node.shards.courier import Courier
from focuscrawl.query.rows import page_rows
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.pages import kept_count, pages_after
from focuscrawl.storage.shards import shard_folders
from focuscrawl.writer.writer import Writer
from support.writers import DryCrawl

SHARDS = 4
# An origin in each shard
SITES = [
    next(it for n in count() if shard_of(it := f"http://site{n}.test", SHARDS) == shard)
    for shard in range(SHARDS)
]


class DryShard(DryCrawl):
    """One writer, or the top one. `routes` has whole URLs."""

    def start(self, folder, options):
        self.writer = Writer(folder, options, {}, needs_seed=False)
        self.writer.begin()
        self.courier = Courier(self.writer)

    def read_mail(self):
        """Return whether there was any, or judging to do."""
        incoming, was_judging = self.courier.fetch(), self.writer.collection.is_judging
        with self.writer.transaction(durable=False):
            self.courier.apply(incoming)
            self.writer.collection.follow()
        is_busy = bool(incoming) or was_judging or self.writer.collection.is_judging
        self.judge()
        return is_busy

    def fetch(self):
        with self.writer.transaction(durable=False):
            return self.fetch_uncommitted()

    def fetch_uncommitted(self):
        leases = self.writer.frontier.lease(1)
        for lease in leases:
            self.writer.complete(lease, *self.download(lease))
        return bool(leases)


class DryShards:
    """`top` and `shards` are its writers."""

    def __init__(self, home, routes):
        self.folder, self.routes = Folder(home / "sharded"), routes
        self.top, *self.shards = self.all = [DryShard(home, routes) for _ in range(SHARDS + 1)]

    def open(self, **options):
        self.close()
        self.options = read_overrides({"delay": 0, "robots": "ignore", "scope": "web", **options})
        self.top.start(self.folder, {**self.options, "shards": SHARDS})
        for shard in self.shards:
            self.restart(shard)
        return self

    def restart(self, shard):
        folder = shard_folders(self.folder, SHARDS)[self.shards.index(shard)]
        shard.start(folder, self.options)

    def close(self):
        for each in self.all:
            each.close()

    def add(self, *seeds):
        with self.top.writer.transaction(durable=False):
            self.top.writer.add_seeds(seeds)
        self.settle()

    def settle(self):
        while any([each.read_mail() for each in self.all]):  # noqa: C419 (each must have its turn)
            pass

    def run(self, *seeds, finish=True):
        self.add(*seeds)
        while any([shard.fetch() for shard in self.shards]):  # noqa: C419
            self.settle()
        for each in self.all if finish else ():
            each.writer.finish_judging()
        self.settle()

    def edit(self, **options):
        for each in self.all:
            each.edit(**options)
        self.settle()

    def rows(self, since=None, copies=False):
        with numbered(self.folder) as view:
            rows = {row["url"]: row for row in page_rows(view, since, copies=copies)}
            assert since is not None or copies or len(rows) == view.crawl.total(kept_count)
            self.cursor = view.pages.last
            return rows

    def families(self):
        return {url: sorted(row["duplicates"]) for url, row in self.rows().items()}

    def verdicts(self):
        pages = (page for it in self.shards for page in pages_after(it.writer.db, 0, 100_000))
        return {page.url: page.verdicts for page in pages}
