"""Opens a shard's writer, with the options that the top folder has."""

from focuscrawl.config.overrides import Overrides, from_json
from focuscrawl.errors import CrawlError
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.node.shards.courier import Courier
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.shards import place_of, shards_of
from focuscrawl.storage.view import has_mail, viewing
from focuscrawl.writer.writer import Writer, offline_writer

_SUBJECT = ("topic", "keywords")  # either takes the place of both


def open_shard(
    folder: Folder,
    overrides: Overrides,
    defaults: Overrides,
    frontier_type: type[SqliteFrontier] = SqliteFrontier,
) -> Writer:
    given = _missed(folder) | for_shard(overrides)
    return Writer(folder, given, defaults, frontier_type, needs_seed=False)


def for_shard(overrides: Overrides) -> Overrides:
    """The top has saved `overrides` already, and its outbox has their seeds, which may be many."""
    return {name: it for name, it in overrides.items() if name not in ("seeds", "shards")}


def _missed(folder: Folder) -> Overrides:
    """Return the options that a kill has kept from reaching a shard."""
    if (place := place_of(folder)) is None:
        raise CrawlError(f"{folder}: is not a shard of a crawl")
    with place.top.reading() as top, folder.reading() as db:
        wanted, own = read_meta(top, "options", {}), read_meta(db, "options", {})
    names = {name for name in (*wanted, *own) if wanted.get(name, ...) != own.get(name, ...)}
    names |= set(_SUBJECT) if names.intersection(_SUBJECT) else set()
    return from_json({name: wanted[name] for name in names & wanted.keys()})


def deliver_all(folder: Folder) -> None:
    """Apply the messages that a run has left on their way. The caller holds the top's lock."""
    with viewing(folder) as crawl:
        shards, has_more = shards_of(folder), has_mail(crawl)
    while has_more:
        has_more = False
        for shard in shards:
            with offline_writer(shard, _missed(shard)) as writer:
                has_more |= Courier(writer).catch_up()  # a message may be answered
