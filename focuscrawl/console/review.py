"""Asks for the labels that would teach a topic most, and reports what an answer has changed."""

from dataclasses import dataclass

from focuscrawl.console.handle import CrawlHandle
from focuscrawl.console.pages import PageList, list_pages, page_line
from focuscrawl.core.waiting import wait_until
from focuscrawl.query.judging import has_judged, kept_by_topic
from focuscrawl.storage.database import FORMAT, format_of
from focuscrawl.storage.pages import last_page_id, page_by_id, shown_title
from focuscrawl.storage.view import CrawlView, viewing
from focuscrawl.writer.learning.questions import questions

_JUDGING_TIMEOUT = 10.0  # seconds
_NAMED = 5


@dataclass(frozen=True, slots=True)
class PageName:
    """Enough of a page to link to it."""

    url: str
    title: str


@dataclass(frozen=True, slots=True)
class Moved:
    """The pages that have entered a topic, or left it."""

    count: int
    pages: list[PageName]  # the first few


@dataclass(frozen=True, slots=True)
class Effect:
    """What an answer has done to the pages that its topic keeps."""

    kept: int
    gained: Moved
    lost: Moved
    is_final: bool  # false if pages are still being judged again


def list_questions(view: CrawlView, topic: str | None, limit: int) -> PageList:
    if topic is None or format_of(view.top) < FORMAT:  # the first answer migrates the folder
        return list_pages(view, topic, "unsure", limit, None)
    lines = (page_line(view, topic, it.url) for it in questions(view, topic, limit, frozenset()))
    return PageList(topic, list(filter(None, lines)), None)


def answer(crawl: CrawlHandle, topic: str, url: str, yes: bool | None) -> Effect:
    with viewing(crawl.folder) as view:
        before, last = kept_by_topic(view, topic), list(map(last_page_id, view.dbs))
    crawl.apply("labels", {"topic": topic, "answers": {url: yes}})
    is_final = wait_until(lambda: has_judged(crawl.folder), _JUDGING_TIMEOUT)
    with viewing(crawl.folder) as view:
        after = kept_by_topic(view, topic)
        # Not those that were fetched meanwhile.
        gained = {(page, shard) for page, shard in after - before if page <= last[shard]}
        return Effect(len(after), _moved(view, gained), _moved(view, before - after), is_final)


def _moved(view: CrawlView, pages: set[tuple[int, int]]) -> Moved:
    first = ((view.dbs[shard], page) for page, shard in sorted(pages)[:_NAMED])
    return Moved(
        len(pages), [PageName(page_by_id(db, it).url, shown_title(db, it)) for db, it in first]
    )
