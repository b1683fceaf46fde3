"""An operator's changes to a crawl, for the command line and the API: `retry` and `forget`.

Each is a command in the inbox. A running crawl obeys it, and otherwise the caller's process does.
"""

import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from focuscrawl.core.waiting import wait_until
from focuscrawl.errors import CrawlError
from focuscrawl.node.offline import offline_crawl
from focuscrawl.storage import forgetting, inbox
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.database import read_meta
from focuscrawl.storage.folder import Folder, FolderInUseError
from focuscrawl.storage.purges import PURGE
from focuscrawl.storage.url_lists import UrlFilter, list_urls
from focuscrawl.storage.view import CrawlView, viewing
from focuscrawl.writer.retrying import RECEIPTS, retriable

PATIENCE = 60.0  # seconds, for another process that is in the way
_LOOK_EVERY = 0.05  # seconds


@dataclass(frozen=True, slots=True)
class Retried:
    """What `retry` has done."""

    queued: int
    out_of_scope: int  # they match, but the crawl's rules now keep them out


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What `forget` has removed, or would."""

    pages: list[str]
    other_urls: int  # that match and are no page, such as queued ones; none is fetched from now on
    copies_left: list[str]  # near-duplicates of the pages, at addresses that do not match
    since: int  # the export's cursor before the removal


def retry(folder: Folder, given: Mapping[str, Any]) -> Retried:
    """`given` is as for `UrlFilter.of`."""
    wanted, ticket = retriable(UrlFilter.of(given)), secrets.token_hex(8)
    with viewing(folder) as crawl:
        matches = sum(1 for db in crawl.dbs for _ in list_urls(db, wanted))
    if not matches:
        return Retried(0, 0)
    carry_out(folder, "retry", {**given, "ticket": ticket})
    with viewing(folder) as crawl:
        queued, barred = map(sum, zip(*(it[ticket] for it in crawl.metas(RECEIPTS)), strict=True))
    # A writer that starts queues the waiting URLs by itself, so its own count lacks them.
    return Retried(max(queued, matches - barred), barred)


def preview(folder: Folder, pattern: str, with_copies: bool) -> Forgotten:
    """Raise if the pattern is a new one that matches nothing, which is likely a slip."""
    with numbered(folder) as (crawl, cursors, _):
        selection = forgetting.select(crawl, pattern, with_copies)
        pages = [page.url for page in selection.pages]
        others = crawl.total(forgetting.other_urls, pattern)
        if not (pages or others or pattern in forgetting.forget_rules(crawl.top)):
            raise CrawlError(
                f"no URL of the crawl matches {pattern[:200]!r}; a whole URL means only itself, "
                "unless it ends in *"
            )
        return Forgotten(pages, others, selection.copies, cursors.last)


def forget(folder: Folder, pattern: str, with_copies: bool) -> Forgotten:
    """Return once no file of the folder has a trace of the pages."""
    planned = preview(folder, pattern, with_copies)
    carry_out(folder, "forget", {"pattern": pattern, "copies": with_copies}, _purge_watch())
    with numbered(folder) as (crawl, cursors, _):
        starts = (cursors.stored(shard.number, planned.since) for shard in crawl.shards)
        pages = list(chain(*map(forgetting.tombstones, crawl.dbs, starts)))
    return Forgotten(pages, planned.other_urls, planned.copies_left, planned.since)


def lift(folder: Folder, pattern: str) -> None:
    with folder.reading() as db:
        rules = forgetting.forget_rules(db)
    if pattern not in rules:
        known = f"these are: {', '.join(rules)}" if rules else "nor is any other"
        raise CrawlError(f"the pattern {pattern[:200]!r} is not forgotten; {known}")
    carry_out(folder, "lift", {"pattern": pattern})


def _purge_watch() -> Callable[[CrawlView], bool]:
    """Return a test of whether the purge is over, which raises if it has failed or is stuck."""
    busy_at = time.monotonic()

    def is_over(crawl: CrawlView) -> bool:
        nonlocal busy_at
        purges = [it for db in (crawl.top, *crawl.dbs) if (it := read_meta(db, PURGE))]
        if not purges:
            return True
        busy_at = busy_at if any(it["waits"] for it in purges) else time.monotonic()
        why = next((it["failure"] for it in purges if it["failure"]), None)
        if time.monotonic() > busy_at + PATIENCE:
            why = "an export, a backup or a search still reads them"
        if why:
            raise CrawlError(
                f"the pages are out of the collection, but traces are left in its files ({why}); "
                "the next run or `forget` goes on with that"
            )
        return False

    return is_over


def carry_out(
    folder: Folder,
    name: str,
    arguments: dict[str, Any],
    is_over: Callable[[CrawlView], bool] = lambda _: True,
) -> None:
    with folder.explained():
        path = inbox.send(folder.inbox, name, arguments)
    deadline = time.monotonic() + PATIENCE

    def is_done() -> bool:
        if path.exists():
            if time.monotonic() > deadline:
                raise CrawlError(f"{folder}: is busy, and has not taken the command; try again")
            return False
        if inbox.was_rejected(path):
            raise CrawlError(inbox.why_rejected(path))
        with viewing(folder) as crawl:
            return is_over(crawl)

    try:
        while not wait_until(is_done, _LOOK_EVERY):
            if not folder.is_running():
                _serve(folder, is_done)
    finally:  # a command that is reported as failed must not take effect later
        path.unlink(missing_ok=True)


def _serve(folder: Folder, is_done: Callable[[], bool]) -> None:
    """Be the folder's writer for so long, unless another process has become that."""
    with suppress(FolderInUseError), offline_crawl(folder) as crawl:
        crawl.work(awaits_purge=lambda: not is_done())
