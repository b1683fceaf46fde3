"""Routes for the later life of a crawl: its name, its seeds, recrawls, and its deletion."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query
from pydantic import Field

from focuscrawl.config.addresses import checked_url
from focuscrawl.console.errors import NotFoundError
from focuscrawl.console.routes.crawls import CrawlSummary, run
from focuscrawl.console.settings import RunSettings
from focuscrawl.console.state import ConsoleDep, CrawlDep
from focuscrawl.console.validation import Count, Limit, RequestBody
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.query.status import Status
from focuscrawl.query.why.explanation import explain
from focuscrawl.storage import changes
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.labels import count_seeds, is_seed, list_seeds
from focuscrawl.storage.pages import shown_title
from focuscrawl.storage.view import summed, viewing
from focuscrawl.writer.queueing import check_withdrawal

router = APIRouter()

ChangeKind = Literal["new", "changed", "gone", "unkept", "updated"]


class NewName(RequestBody):
    """What a crawl and its folder are to be called."""

    name: str


class Recrawl(RunSettings):
    """How to recrawl, with any new settings. `max_pages` is the budget of this run alone."""

    all: bool = Field(False, description="visit every page, due or not")
    watch: bool = Field(False, description="go on until stopped, as pages fall due")


@dataclass(frozen=True, slots=True)
class Seed:
    """A seed, and what has become of it, as `why` says."""

    url: str
    state: str
    rule: str
    rule_code: Reason


@dataclass(frozen=True, slots=True)
class SeedList:
    """One batch of seeds, and how many there are in all."""

    total: int
    seeds: list[Seed]


@dataclass(frozen=True, slots=True)
class Change:
    """A page whose row in the export has changed."""

    url: str
    title: str
    kind: ChangeKind  # `updated`: other facts than its title and text, such as its verdicts
    fetched_at: str


@dataclass(frozen=True, slots=True)
class ChangeList:
    """What has changed since a recrawl began."""

    recrawls: list[str]  # when the last ones began, newest first
    cursor: int | None  # these two are the export's `since`, for pages and for records
    record_cursor: int | None
    counts: dict[str, int]  # pages, by kind
    records: int
    pages: list[Change]


@router.delete("/api/crawls/{crawl}", status_code=204)
def delete_crawl(console: ConsoleDep, crawl: CrawlDep) -> None:
    """Delete a stopped crawl's folder, with all that is in it."""
    console.registry.delete(crawl)


@router.post("/api/crawls/{crawl}/rename")
def rename_crawl(console: ConsoleDep, crawl: CrawlDep, body: NewName) -> CrawlSummary:
    """Rename a stopped crawl, and its folder."""
    renamed = console.registry.rename(crawl, body.name)
    return CrawlSummary(renamed.name, renamed.status())


@router.get("/api/crawls/{crawl}/seeds")
def get_seeds(crawl: CrawlDep, limit: Limit = 50, offset: Count = 0) -> SeedList:
    """List the seeds, each with what has become of it."""
    with viewing(crawl.folder) as view:
        told = (explain(view, url) for url in list_seeds(view.top, limit, offset))
        seeds = [Seed(it.url, it.state, it.rule, it.rule_code) for it in told]
        return SeedList(count_seeds(view.top), seeds)


@router.delete("/api/crawls/{crawl}/seeds")
def remove_seed(crawl: CrawlDep, url: str) -> Status:
    """Start from a URL no more. The pages that it has led to stay."""
    with crawl.folder.reading() as db:
        url = url if is_seed(db, url) else checked_url(url)
        if not is_seed(db, url):
            raise NotFoundError(Reason(Code.NOT_A_SEED))
        check_withdrawal(db, saved_options(db).topics, url)
    crawl.apply("remove_seed", {"url": url})
    return crawl.status()


@router.post("/api/crawls/{crawl}/recrawl")
def recrawl(
    console: ConsoleDep, crawl: CrawlDep, body: Annotated[Recrawl, Body(default_factory=Recrawl)]
) -> Status:
    """Visit a stopped crawl's pages again, as `focuscrawl recrawl` does."""
    return run(console, crawl, body, {"recrawl": "all" if body.all else "due", "watch": body.watch})


@router.get("/api/crawls/{crawl}/changes")
def list_changes(
    crawl: CrawlDep,
    recrawl: Annotated[Count, Query(description="since which of `recrawls`; 0 is the last")] = 0,
    kind: ChangeKind | None = None,
    limit: Limit = 50,
    offset: Count = 0,
) -> ChangeList:
    """List the pages that are new, changed or gone since a recrawl began, the latest first."""
    with numbered(crawl.folder) as (view, page_cursors, record_cursors):
        recrawls = changes.recrawls(view)
        if not recrawls:
            return ChangeList([], None, None, {}, 0, [])
        marks = recrawls[min(recrawl, len(recrawls) - 1)]
        latest = sorted(
            (-page_cursors.exported(shard.number, cursor), shard.number, rest)
            for shard, mark in zip(view.shards, marks, strict=True)
            for cursor, *rest in changes.changed_pages(shard.db, mark, kind, offset + limit)
        )
        return ChangeList(
            recrawls=[it[0].at for it in recrawls],
            cursor=page_cursors.before([it.cursor for it in marks]),
            record_cursor=record_cursors.before([it.record_cursor for it in marks]),
            counts=summed(map(changes.count_changes, view.dbs, marks)),
            records=sum(map(changes.count_changed_records, view.dbs, marks)),
            pages=[
                Change(url, shown_title(view.dbs[shard], page), what, fetched_at)
                for _, shard, (page, url, fetched_at, what) in latest[offset:][:limit]
            ],
        )
