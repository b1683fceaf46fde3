"""Copies a stopped crawl to a new folder with another number of shards.

The original is only read. Its databases are copied first, since an old format has to be migrated,
and links that are on their way between shards have to arrive, before they can be dealt out.
"""

import shutil
from contextlib import closing
from pathlib import Path

from focuscrawl.errors import CrawlError
from focuscrawl.node.shards.opening import deliver_all
from focuscrawl.query.rows import record_rows
from focuscrawl.storage.backup import copy_databases
from focuscrawl.storage.cursors import number_changes, numbered
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.drafts import check_room, drafting, size_of
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.purges import is_purged
from focuscrawl.storage.resharding.dealing import deal
from focuscrawl.storage.shards import shards_of
from focuscrawl.storage.view import viewing


def reshard(old: Folder, target: Path, count: int) -> None:
    with drafting(old, target, "reshard") as draft:
        shards, before = shards_of(old), _signs_of_writing(old)
        _check(old, count)
        # There are two copies of each database for a while.
        sizes = (size_of(it.archive) + 2 * it.database.stat().st_size for it in shards)
        check_room(draft, sum(sizes))
        scratch = Folder(draft.path / "original")
        scratch.path.mkdir()
        if copy_databases(old, scratch) is None:
            raise _changed(old)
        _bring_up_to_date(scratch)
        with numbered(scratch) as view:
            deal(view, record_rows(view, 0), shards, draft, count)
        number_changes(draft)
        if scratch.notified.exists():
            scratch.notified.rename(draft.notified)
        shutil.rmtree(scratch.path)
        for command in old.inbox.glob("*.json"):
            shutil.copyfile(command, draft.inbox / command.name)
        if old.log.exists():
            shutil.copyfile(old.log, draft.log)
        if _signs_of_writing(old) != before or old.is_running():
            raise _changed(old)


def _check(old: Folder, count: int) -> None:
    if old.is_running():
        raise CrawlError(f"{old}: is running; `focuscrawl stop {old}` first")
    with viewing(old) as crawl:
        if count > 1 and (spider := read_meta(crawl.top, "spider")):
            raise CrawlError(f"{old}: is {spider}'s, and only a TopicSpider's crawl can be sharded")
        if not all(map(is_purged, crawl.dbs)):
            raise CrawlError(f"{old}: has traces of forgotten pages left; run `forget` once more")


def _bring_up_to_date(copy: Folder) -> None:
    for part in (copy, *shards_of(copy)):
        with closing(part.writing()):  # which migrates it
            pass
    deliver_all(copy)


def _signs_of_writing(folder: Folder) -> list[tuple[int, int]]:
    """A reader may make an empty log, or take one away."""
    databases = [part.database for part in (folder, *shards_of(folder))]
    paths = [*databases, *(Path(f"{it}-wal") for it in databases)]
    found = (path.stat() for path in paths if path.exists())
    return [(it.st_size, it.st_mtime_ns) for it in found if it.st_size]


def _changed(folder: Folder) -> CrawlError:
    return CrawlError(f"{folder}: was changed meanwhile, so no copy is made; run this again")
