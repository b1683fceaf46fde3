"""Lists a crawl's pages for review, and reads one page with its versions."""

import heapq
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from focuscrawl.console.errors import NotFoundError
from focuscrawl.core.messages import Code
from focuscrawl.core.page import UnreadableError
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.errors import CrawlError
from focuscrawl.extract.analyze import analyze
from focuscrawl.storage.folder import Folder
from focuscrawl.storage.labels import pages_with_labels
from focuscrawl.storage.pages import (
    find_page,
    last_page_id,
    old_versions,
    shown_text,
    shown_title,
    stored_facts,
)
from focuscrawl.storage.replay import archived_response
from focuscrawl.storage.texts import text_of
from focuscrawl.storage.trail import final_url
from focuscrawl.storage.view import CrawlView, ShardView, viewing

Show = Literal["kept", "borderline", "unsure", "labelled", "all", "questions"]

_FACTS = ("language", "published", "modified", "author", "page_type")  # that each version has
_UNSURE_AMONG = 2000
_MOST_SCANNED = 20_000  # rows for one answer, so that a rare kind of page costs no full scan


@dataclass(frozen=True, slots=True)
class PageSummary:
    """A page with one topic's verdict and label."""

    url: str
    title: str
    fetched_at: str
    kept: bool  # by this topic, and so in the export
    score: float | None  # these four are None if the crawl has no topic
    threshold: float | None
    reason: str | None
    veto: str | None
    label: bool | None
    reason_code: Reason | None = None
    veto_code: Reason | None = None
    exported: bool = False  # also if only another topic keeps it


@dataclass(frozen=True, slots=True)
class PageList:
    """One batch of pages; `next` is the cursor of the following batch."""

    topic: str | None
    pages: list[PageSummary]
    next: int | str | None


@dataclass(frozen=True, slots=True)
class PageVersion:
    """A page's text as it was at one fetch."""

    version: int
    fetched_at: str
    title: str
    text: str | None  # None if format 1 neither kept nor archived the page
    markdown: str | None = None  # on request, if its body is archived
    language: str | None = None
    published: str | None = None
    modified: str | None = None
    author: str | None = None
    page_type: str | None = None


@dataclass(frozen=True, slots=True)
class PageHistory:
    """A page's metadata and all its versions."""

    url: str
    language: str | None
    published: str | None
    author: str | None
    versions: list[PageVersion]  # newest first


def list_pages(
    view: CrawlView, topic: str | None, show: Show, limit: int, before: str | None
) -> PageList:
    """List the pages that are to be shown. `before` has an id for each shard, with dots between."""
    tops = (
        [int(it) for it in before.split(".")]
        if before
        else [last_page_id(db) + 1 for db in view.dbs]
    )
    if len(tops) != len(view.shards):
        raise CrawlError("`before` is not the `next` of an answer about this crawl")
    scanned = max((_UNSURE_AMONG if show == "unsure" else _MOST_SCANNED) // len(tops), limit)
    bottoms = [0 if show == "labelled" else max(top - scanned, 0) for top in tops]
    found = [
        _lines(it, topic, show, range(*ids))
        for it, *ids in zip(view.shards, bottoms, tops, strict=True)
    ]
    newest = heapq.merge(*found, key=lambda it: it[0].fetched_at, reverse=True)
    merged = sorted(newest, key=lambda it: _margin(it[0])) if show == "unsure" else newest
    lines = []
    for line, shard, page_id in islice(merged, limit):
        lines.append(replace(line, title=shown_title(shard.db, page_id)))
        tops[shard.number] = page_id
    rest = tops if len(lines) == limit else bottoms
    if show == "unsure" or max(rest) <= 1:
        return PageList(topic, lines, None)
    return PageList(topic, lines, ".".join(map(str, rest)) if rest[1:] else rest[0])


def _margin(line: PageSummary) -> float:
    return abs((line.score or 0) - (line.threshold or 0))


def page_line(view: CrawlView, topic: str, url: str) -> PageSummary | None:
    shard = view.shard_at(url)
    page = find_page(shard.db, url_key(url))
    for line, _, page_id in (
        _lines(shard, topic, "all", range(page.id, page.id + 1)) if page else ()
    ):
        return replace(line, title=shown_title(shard.db, page_id))
    return None


def _lines(
    shard: ShardView, topic: str | None, show: Show, ids: range
) -> Iterator[tuple[PageSummary, ShardView, int]]:
    """Yield those with these ids, newest first."""
    for page_id, *row in pages_with_labels(shard.db, topic, ids, labelled_only=show == "labelled"):
        if line := _summary(topic, show, *row):
            yield line, shard, page_id


def _summary(topic: str | None, show: Show, *row: Any) -> PageSummary | None:
    url, title, fetched_at, kept, verdicts, yes = row
    label, cells = None if yes is None else bool(yes), json.loads(verdicts).get(topic)
    if cells is None:
        is_shown = show == "all" or (show == "kept" and kept)
        unjudged = PageSummary(url, title, fetched_at, bool(kept), None, None, None, None, label)
        return replace(unjudged, exported=bool(kept)) if is_shown else None
    verdict = Verdict.from_json(*cells)
    is_open = verdict.borderline and verdict.veto is None and label is None
    is_kept = bool(kept) and verdict.kept  # a good verdict does not export a page that has no text
    wanted = {"kept": is_kept, "borderline": is_open and not verdict.kept, "unsure": is_open}
    score, threshold, reason, veto = verdict
    facts = (score, threshold, str(reason), str(veto) if veto else None, label, reason, veto)
    line = PageSummary(url, title, fetched_at, is_kept, *facts, exported=bool(kept))
    return line if wanted.get(show, True) else None


def add_markdown(folder: Folder, history: PageHistory) -> PageHistory:
    from focuscrawl.query.export.markdown import ArchivedMarkdown  # slow to load

    versions = list(history.versions)
    with viewing(folder) as crawl:
        archived = ArchivedMarkdown(crawl)
        for n, each in enumerate(versions):
            with suppress(CrawlError):
                markdown = archived.of(history.url, each.version, each.title)
                versions[n] = replace(each, markdown=markdown)
    return replace(history, versions=versions)


def page_history(folder: Folder, address: str) -> PageHistory:
    with viewing(folder) as crawl:
        url = final_url(crawl, address)
        db = crawl.at(url)
        page = find_page(db, url_key(url))
        if page is None:
            raise NotFoundError(Reason(Code.NO_PAGE))
        facts = stored_facts(db, page.id) | {"language": page.language, "published": page.published}
        title, text = shown_title(db, page.id), text_of(db, page.id)
        text = text and shown_text(db, page.id, text)
        older = [
            _version(old["version"], old["fetched_at"], old["title"], old["text"], old)
            for old in reversed(old_versions(db, page.url))
        ]
    if text is None and page.place is not None:
        with suppress(UnreadableError):
            text = analyze(*archived_response(folder, url)).text
    versions = [_version(page.version, page.fetched_at, title, text, facts), *older]
    return PageHistory(page.url, page.language, page.published, facts.get("author"), versions)


def _version(
    number: int, fetched_at: str, title: str, text: str | None, facts: dict[str, Any]
) -> PageVersion:
    return PageVersion(number, fetched_at, title, text, **{it: facts.get(it) for it in _FACTS})
