"""Pages for a person to look through: lists to review, and one page to read."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any, Literal

from focuscrawl.console.refusals import NotFoundError
from focuscrawl.pages.analyze import analyze
from focuscrawl.pages.model import UnreadableError
from focuscrawl.pages.urls import url_key
from focuscrawl.store.folder import Folder
from focuscrawl.store.pages import find_page, last_page_id, old_versions
from focuscrawl.store.replay import archived_response
from focuscrawl.store.texts import text_of
from focuscrawl.store.trail import final_url
from focuscrawl.topics.model import Verdict

Show = Literal["kept", "borderline", "unsure", "labelled", "all"]

_UNSURE_AMONG = 2000
_MOST_PASSED = 20_000  # in one answer, so that a rare kind of page costs no pass over all


@dataclass(frozen=True, slots=True)
class PageLine:
    url: str
    title: str
    fetched_at: str
    kept: bool
    score: float | None  # these four are None if the crawl has no topic
    threshold: float | None
    reason: str | None
    veto: str | None
    label: bool | None


@dataclass(frozen=True, slots=True)
class PageList:
    topic: str | None
    pages: list[PageLine]
    next: int | None


@dataclass(frozen=True, slots=True)
class Version:
    version: int
    fetched_at: str
    title: str
    text: str | None  # None if format 1 neither kept nor archived the page


@dataclass(frozen=True, slots=True)
class Article:
    url: str
    language: str | None
    published: str | None
    author: str | None
    versions: list[Version]  # newest first


def list_pages(
    db: sqlite3.Connection, topic: str | None, show: Show, limit: int, before: int | None
) -> PageList:
    top = last_page_id(db) + 1 if before is None else before
    bottom = max(top - (_UNSURE_AMONG if show == "unsure" else _MOST_PASSED), 0)
    among = "labels CROSS JOIN pages" if show == "labelled" else "pages LEFT JOIN labels"
    if show == "labelled":
        bottom = 0
    rows = db.execute(
        f"""SELECT id, url, title, fetched_at, kept, verdicts, yes
            FROM {among} ON labels.key = pages.key AND topic = ?
            WHERE id < ? AND id >= ? AND original IS NULL AND dropped IS NULL ORDER BY id DESC""",
        (topic, top, bottom),
    )
    lines = []
    for page_id, *row in rows:
        if line := _line(topic, show, *row):
            lines.append(line)
            if len(lines) == limit and show != "unsure":
                bottom = page_id
                break
    if show == "unsure":
        lines.sort(key=lambda line: abs((line.score or 0) - (line.threshold or 0)))
    return PageList(topic, lines[:limit], bottom if bottom > 1 and show != "unsure" else None)


def _line(topic: str | None, show: Show, *row: Any) -> PageLine | None:
    url, title, fetched_at, kept, verdicts, yes = row
    label, cells = None if yes is None else bool(yes), json.loads(verdicts).get(topic)
    if cells is None:
        is_shown = show == "all" or (show == "kept" and kept and topic is None)
        unjudged = PageLine(url, title, fetched_at, bool(kept), None, None, None, None, label)
        return unjudged if is_shown else None
    verdict = Verdict(*cells)
    is_open = verdict.borderline and verdict.veto is None and label is None
    wanted = {"kept": verdict.kept, "borderline": is_open and not verdict.kept, "unsure": is_open}
    line = PageLine(url, title, fetched_at, verdict.kept, *verdict, label)
    return line if wanted.get(show, True) else None


def article(folder: Folder, address: str) -> Article:
    with folder.reading() as db:
        url = final_url(db, address)
        page = find_page(db, url_key(url))
        if page is None:
            raise NotFoundError("the crawl has no page at this address")
        query = "SELECT version, fetched_at, facts FROM pages WHERE id = ?"
        version, fetched_at, facts = db.execute(query, (page.id,)).fetchone()
        text = text_of(db, page.id)
        older = [
            Version(old["version"], old["fetched_at"], old["title"], old["text"])
            for old in reversed(old_versions(db, page.url))
        ]
    if text is None and page.place is not None:
        try:
            text = analyze(*archived_response(folder, url)).text
        except UnreadableError:
            text = None
    versions = [Version(version, fetched_at, page.title, text), *older]
    author = json.loads(facts).get("author")
    return Article(page.url, page.language, page.published, author, versions)
