"""Opens the backend of a crawl that runs without Redis."""

from focuscrawl.config.overrides import Overrides
from focuscrawl.node.local import LocalBackend
from focuscrawl.node.shards.local import LocalShards
from focuscrawl.storage.folder import Folder
from focuscrawl.writer.writer import Writer


def open_backend(
    folder: Folder, overrides: Overrides, defaults: Overrides, needs_seed: bool, spider: str | None
) -> LocalBackend | LocalShards:
    """`spider` names a plain spider, whose crawl it then is."""
    writer = Writer(folder, overrides, defaults, needs_seed=needs_seed)
    is_sharded = writer.place.shards > 1
    backend = LocalShards(writer, overrides, defaults) if is_sharded else LocalBackend(writer)
    backend.claim(spider)
    return backend
