"""What a crawl has collected: pages, labels, records, search and export."""

from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

from msgspec import Meta, field
from starlette.responses import Response

from focuscrawl.config.addresses import checked_url
from focuscrawl.console import reading
from focuscrawl.console.crawl import Crawl
from focuscrawl.console.downloads import BYTES, Export
from focuscrawl.console.operations import Input, Operations
from focuscrawl.console.settings import Count
from focuscrawl.errors import CrawlError
from focuscrawl.search.model import FILTERS, Results
from focuscrawl.store import site_records
from focuscrawl.store.status import saved_options
from focuscrawl.store.trail import final_url
from focuscrawl.store.why import Story, story_of

api = Operations()

Limit = Annotated[int, Meta(ge=1, le=500)]


class PageQuery(Input):
    show: reading.Show = "kept"
    topic: Annotated[str, Meta(description="whose verdict counts; by default, the first")] = ""
    limit: Limit = 50
    before: Annotated[Count, Meta(description="the `next` of the last answer")] | None = None


class UrlQuery(Input):
    url: str


class Label(Input):
    url: str
    yes: bool
    topic: Annotated[str, Meta(description="needed if the crawl has several")] = ""


class RecordQuery(Input):
    limit: Limit = 50
    offset: Count = 0


class SearchQuery(Input):
    q: str = ""
    topic: list[str] = field(default_factory=list)
    site: list[str] = field(default_factory=list)
    language: list[str] = field(default_factory=list)
    year: list[str] = field(default_factory=list)
    kind: list[str] = field(default_factory=list)
    after: str = ""
    before: str = ""
    limit: Limit = 10
    offset: Count = 0
    facets: bool = False
    groups: bool = False


class ExportQuery(Input):
    format: Literal["jsonl", "csv", "xml", "parquet"] = "jsonl"
    records: bool = False
    since: Annotated[Count, Meta(description="every change after this cursor")] | None = None


@dataclass(frozen=True, slots=True)
class RecordList:
    total: int
    records: list[dict[str, Any]]


@api.on("GET /api/crawls/{crawl}/pages")
def list_pages(crawl: Crawl, query: PageQuery) -> reading.PageList:
    """List pages with a topic's verdict on each, newest first.

    `unsure` gives the unlabelled pages nearest the threshold, among the newest 2,000.
    """
    with crawl.folder.reading() as db:
        topics = [topic.name for topic in saved_options(db).topics]
        topic = _known(query.topic or topics[0], topics) if topics or query.topic else None
        return reading.list_pages(db, topic, query.show, query.limit, query.before)


@api.on("GET /api/crawls/{crawl}/page")
def get_page(crawl: Crawl, query: UrlQuery) -> reading.Article:
    """Give a page's text, and its earlier versions."""
    return reading.article(crawl.folder, checked_url(query.url))


@api.on("GET /api/crawls/{crawl}/why")
def get_why(crawl: Crawl, query: UrlQuery) -> Story:
    """Explain why any URL was fetched or skipped, as `focuscrawl why --json` does."""
    with crawl.folder.reading() as db:
        return story_of(db, checked_url(query.url))


@api.on("POST /api/crawls/{crawl}/labels")
def label_page(crawl: Crawl, body: Label) -> Story:
    """Say whether a page is on topic. The crawl learns from it, and judges its pages anew."""
    with crawl.folder.reading() as db:
        topics = [topic.name for topic in saved_options(db).topics]
        url = final_url(db, checked_url(body.url))
    topic = _known(topics[0] if len(topics) == 1 and not body.topic else body.topic, topics)
    crawl.tell("label", {"url": url, "topic": topic, "yes": body.yes})
    with crawl.folder.reading() as db:
        return story_of(db, url)


@api.on("GET /api/crawls/{crawl}/records")
def list_records(crawl: Crawl, query: RecordQuery) -> RecordList:
    """List the records of site files and map services, as the export gives them."""
    with crawl.folder.reading() as db:
        rows = islice(site_records.records(db), query.offset, query.offset + query.limit)
        return RecordList(sum(site_records.counts(db).values()), list(rows))


@api.on("GET /api/crawls/{crawl}/search")
def search(crawl: Crawl, query: SearchQuery) -> Results:
    """Search the pages and records. A repeated filter means any of its values."""
    filters = {name: getattr(query, name) for name in FILTERS if getattr(query, name)}
    more = {name: getattr(query, name) for name in ("limit", "offset", "facets", "groups")}
    return crawl.index.search(query.q, filters, **more)


@api.on("GET /api/crawls/{crawl}/export", media_type=BYTES)
def export(crawl: Crawl, query: ExportQuery) -> Response:
    """Download the kept pages or the records, as `focuscrawl export` writes them."""
    arguments = [str(crawl.folder), "--format", query.format] + ["--records"] * query.records
    arguments += [] if query.since is None else ["--since", str(query.since)]
    return Export(arguments, f"{crawl.name}{'-records' * query.records}.{query.format}")


def _known(name: str, topics: list[str]) -> str:
    if not topics:
        raise CrawlError("the crawl has no topic")
    if name not in topics:
        problem = f"no topic is named {name[:100]!r}" if name else "name the topic"
        raise CrawlError(f"{problem}; the crawl has {', '.join(topics)}")
    return name
