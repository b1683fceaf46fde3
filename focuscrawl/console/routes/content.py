"""Routes for what a crawl has collected: pages, labels, records, search and export."""

from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import Response
from pydantic import Field

from focuscrawl.config.addresses import checked_url
from focuscrawl.console import diff, pages, review
from focuscrawl.console.downloads import BinaryResponse, ExportResponse
from focuscrawl.console.errors import NotFoundError
from focuscrawl.console.handle import CrawlHandle
from focuscrawl.console.state import CrawlDep
from focuscrawl.console.validation import Count, CountOrNull, Limit, RequestBody
from focuscrawl.core.messages import Code
from focuscrawl.core.page import PageType
from focuscrawl.core.reasons import Reason
from focuscrawl.errors import CrawlError
from focuscrawl.query.rows import record_rows
from focuscrawl.query.search.model import Results
from focuscrawl.query.why.explanation import Explanation, explain
from focuscrawl.storage import records as site_records
from focuscrawl.storage.cursors import numbered
from focuscrawl.storage.database import saved_options
from focuscrawl.storage.trail import final_url
from focuscrawl.storage.view import viewing

router = APIRouter()

_NEXT = r"^((?i:null)|[0-9]{1,15}(\.[0-9]{1,15})*)$"

Markdown = Annotated[bool, Query(description="add `markdown`; null if the body is not archived")]
Repeated = Annotated[list[str], Query(default_factory=list)]


class LabelRequest(RequestBody):
    """A user's answer to whether a page is on topic."""

    url: str
    yes: bool
    topic: str = Field("", description="needed if the crawl has several")


class AnswerRequest(RequestBody):
    """A label, or the wish to take one back."""

    url: str
    yes: bool | None = Field(description="null takes the label back")
    topic: str = Field("", description="needed if the crawl has several")


@dataclass(frozen=True, slots=True)
class Difference:
    """A version's title and text, in pieces. Every line ends in a line feed."""

    title: list[diff.Piece]
    text: list[diff.Piece]


@dataclass(frozen=True, slots=True)
class RecordList:
    """One batch of records, and how many there are in all."""

    total: int
    records: list[dict[str, Any]]


@router.get("/api/crawls/{crawl}/pages")
def list_pages(
    crawl: CrawlDep,
    show: pages.Show = "kept",
    topic: Annotated[str, Query(description="whose verdict counts; by default, the first")] = "",
    limit: Limit = 50,
    before: Annotated[
        str, Query(description="the `next` of the last answer", pattern=_NEXT)
    ] = "null",
) -> pages.PageList:
    """List pages with a topic's verdict on each, newest first.

    `unsure` gives the unlabelled pages nearest the threshold, among the newest 2,000.
    `questions` gives those whose label would teach most, in that order.
    """
    with viewing(crawl.folder) as view:
        topics = [topic.name for topic in saved_options(view.top).topics]
        chosen = _checked_topic(topic or topics[0], topics) if topics or topic else None
        if show == "questions":
            return review.list_questions(view, chosen, limit)
        return pages.list_pages(view, chosen, show, limit, None if before.isalpha() else before)


@router.get("/api/crawls/{crawl}/page")
def get_page(crawl: CrawlDep, url: str, markdown: Markdown = False) -> pages.PageHistory:
    """Give a page's text, and its earlier versions."""
    history = pages.page_history(crawl.folder, checked_url(url))
    return pages.add_markdown(crawl.folder, history) if markdown else history


@router.get("/api/crawls/{crawl}/diff")
def get_diff(crawl: CrawlDep, url: str, version: Count) -> Difference:
    """Give what a version of a page has changed, against the one before it."""
    versions = pages.page_history(crawl.folder, checked_url(url)).versions
    for new, old in pairwise(versions):
        if new.version == version:
            texts = old.text or "", new.text or ""
            return Difference(diff.compare(old.title, new.title), diff.compare(*texts))
    raise NotFoundError(Reason(Code.NO_EARLIER_VERSION, version))


@router.get("/api/crawls/{crawl}/why")
def get_why(crawl: CrawlDep, url: str) -> Explanation:
    """Explain why any URL was fetched or skipped, as `focuscrawl why --json` does."""
    with viewing(crawl.folder) as view:
        return explain(view, checked_url(url))


@router.post("/api/crawls/{crawl}/labels")
def label_page(crawl: CrawlDep, body: LabelRequest) -> Explanation:
    """Say whether a page is on topic. The crawl learns from it, and classifies its pages again."""
    topic, url = _labelled(crawl, body.topic, body.url)
    crawl.apply("label", {"url": url, "topic": topic, "yes": body.yes})
    with viewing(crawl.folder) as view:
        return explain(view, url)


@router.post("/api/crawls/{crawl}/answers")
def answer(crawl: CrawlDep, body: AnswerRequest) -> review.Effect:
    """Label a page or take its label back, and give the pages that this has kept or dropped."""
    return review.answer(crawl, *_labelled(crawl, body.topic, body.url), body.yes)


@router.get("/api/crawls/{crawl}/records")
def list_records(crawl: CrawlDep, limit: Limit = 50, offset: Count = 0) -> RecordList:
    """List the records of site files and map services, as the export gives them."""
    with numbered(crawl.folder) as view:
        rows = islice(record_rows(view), offset, offset + limit)
        return RecordList(sum(site_records.counts(*view.crawl.dbs).values()), list(rows))


@router.get("/api/crawls/{crawl}/search")
def search(
    crawl: CrawlDep,
    topic: Repeated,
    site: Repeated,
    language: Repeated,
    year: Repeated,
    kind: Repeated,
    q: str = "",
    after: str = "",
    before: str = "",
    limit: Limit = 10,
    offset: Count = 0,
    facets: bool = False,
    groups: bool = False,
) -> Results:
    """Search the pages and records. A repeated filter means any of its values."""
    filters = {"topic": topic, "site": site, "language": language, "year": year, "kind": kind}
    dates = {name: [day] for name, day in (("after", after), ("before", before)) if day}
    return crawl.index.search(
        q, filters | dates, limit=limit, offset=offset, facets=facets, groups=groups
    )


@router.get("/api/crawls/{crawl}/export", response_class=BinaryResponse)
def export(
    crawl: CrawlDep,
    type: Annotated[list[PageType], Query(default_factory=list, description="only such pages")],
    format: Literal["jsonl", "csv", "xml", "parquet", "markdown"] = "jsonl",
    records: bool = False,
    since: Annotated[CountOrNull, Query(description="every change after this cursor")] = None,
    markdown: Markdown = False,
) -> Response:
    """Download the kept pages or the records, as `focuscrawl export` writes them."""
    arguments = [str(crawl.folder), "--format", format] + ["--records"] * records
    arguments += ["--markdown"] * markdown
    arguments += [] if since is None else ["--since", str(since)]
    arguments += [f"--type={each}" for each in type]
    ending = "zip" if format == "markdown" else format
    return ExportResponse(arguments, f"{crawl.name}{'-records' * records}.{ending}")


def _labelled(crawl: CrawlHandle, name: str, address: str) -> tuple[str, str]:
    """Return the topic and the URL that a label is meant for."""
    with viewing(crawl.folder) as view:
        topics = [topic.name for topic in saved_options(view.top).topics]
        url = final_url(view, checked_url(address))
    return _checked_topic(topics[0] if len(topics) == 1 and not name else name, topics), url


def _checked_topic(name: str, topics: list[str]) -> str:
    if not topics:
        raise CrawlError(Reason(Code.TOPICLESS))
    if not name:
        raise CrawlError(f"name the topic; the crawl has {', '.join(topics)}")
    if name not in topics:
        raise CrawlError(Reason(Code.UNKNOWN_TOPIC, repr(name[:100]), ", ".join(topics)))
    return name
