"""Routes for a crawl's operator: its URLs, retrying, forgetting, backups and notifications."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import Field

from focuscrawl.console.registry import BACKUPS
from focuscrawl.console.routes.content import Repeated
from focuscrawl.console.state import ConsoleDep, CrawlDep
from focuscrawl.console.validation import CountOrNull, Limit, RequestBody
from focuscrawl.node import operations
from focuscrawl.query.notify.delivery import ReceiverStatus, statuses
from focuscrawl.query.status import Status
from focuscrawl.query.urls import UrlGroup, UrlPage, url_groups, url_page
from focuscrawl.storage.backup import Backup, back_up
from focuscrawl.storage.forgetting import checked_pattern
from focuscrawl.storage.url_lists import UrlFilter
from focuscrawl.storage.view import viewing

router = APIRouter()

_HOST = "with its subdomains"
_REASON = "a part of its English wording, or its code"


class RetryRequest(RequestBody):
    """Which URLs to queue again."""

    state: list[str] | str = Field("failed,to_retry", description="or `refused`")
    host: str | None = Field(None, description=_HOST)
    reason: str | None = Field(None, description=_REASON)


class PatternRequest(RequestBody):
    """Which URLs are meant."""

    pattern: str = Field(max_length=5000, description="as for `focuscrawl forget`")


class ForgetRequest(PatternRequest):
    """Which pages to remove."""

    copies: bool = Field(False, description="their near-duplicates too")
    dry_run: bool = Field(False, description="only say what would be removed")


@router.get("/api/crawls/{crawl}/urls")
def list_urls(
    crawl: CrawlDep,
    state: Repeated,
    host: Annotated[str, Query(description=_HOST)] = "",
    reason: Annotated[str, Query(description=_REASON)] = "",
    limit: Limit = 50,
    after: Annotated[CountOrNull, Query(description="the `next` of the last answer")] = None,
) -> UrlPage:
    """List URLs in the order of their discovery, as `focuscrawl urls --json` does."""
    wanted = UrlFilter.of({"state": state, "host": host or None, "reason": reason})
    with viewing(crawl.folder) as view:
        return url_page(view, wanted, limit, after or 0)


@router.get("/api/crawls/{crawl}/url-counts")
def count_urls(
    crawl: CrawlDep,
    state: Repeated,
    host: Annotated[str, Query(description=_HOST)] = "",
    reason: Annotated[str, Query(description=_REASON)] = "",
    limit: Limit = 50,
) -> list[UrlGroup]:
    """Count the URLs of each state, host and reason, the largest groups first."""
    wanted = UrlFilter.of({"state": state, "host": host or None, "reason": reason})
    with viewing(crawl.folder) as view:
        return url_groups(view, wanted)[:limit]


@router.post("/api/crawls/{crawl}/retry")
def retry_urls(
    crawl: CrawlDep, body: Annotated[RetryRequest, Body(default_factory=RetryRequest)]
) -> operations.Retried:
    """Queue failed or refused URLs again. A stopped crawl fetches them at its next start."""
    states = [body.state] if isinstance(body.state, str) else body.state
    with crawl.turn():
        return operations.retry(crawl.folder, body.model_dump() | {"state": states})


@router.post("/api/crawls/{crawl}/forget")
def forget_pages(crawl: CrawlDep, body: ForgetRequest) -> operations.Forgotten:
    """Remove pages from the database, the index and the archive, and keep their URLs out."""
    pattern = checked_pattern(body.pattern)
    if body.dry_run:
        return operations.preview(crawl.folder, pattern, body.copies)
    with crawl.turn():
        return operations.forget(crawl.folder, pattern, body.copies)


@router.post("/api/crawls/{crawl}/lift")
def lift_pattern(crawl: CrawlDep, body: PatternRequest) -> Status:
    """Let a forgotten pattern be fetched again, and queue the pages that it had removed."""
    with crawl.turn():
        operations.lift(crawl.folder, checked_pattern(body.pattern))
    return crawl.status()


@router.post("/api/crawls/{crawl}/backup", status_code=201)
def back_up_crawl(console: ConsoleDep, crawl: CrawlDep) -> Backup:
    """Copy the crawl, also while it runs, to a new folder in the served folder's `backups/`."""
    registry = console.registry
    name = f"{crawl.name}-{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
    return back_up(crawl.folder, registry.inside(registry.root / BACKUPS / name))


@router.get("/api/crawls/{crawl}/receivers")
def list_receivers(crawl: CrawlDep) -> list[ReceiverStatus]:
    """Say how far each webhook and command has got. Only the command line can name one."""
    return statuses(crawl.folder)
