"""Joins an article that is split over numbered pages, in whatever order they arrive.

The first page holds the whole text. Each later one is dropped as a part of it, once the pages
between them are known. Until then it stands by itself, so no text is lost.
"""

import sqlite3
from typing import NamedTuple

from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.store.pages import Stored, find_page, page_by_id, stored_text
from focuscrawl.store.saving import drop_page, extend_page

MAX_PARTS = 100


class Part(NamedTuple):
    key: bytes
    url: str
    number: int
    next: bytes | None
    text: str


class Article(NamedTuple):
    parts: tuple[Part, ...]

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(part.url for part in self.parts)

    @property
    def text(self) -> str:
        """A heading or a summary that each page repeats at its top stands once."""
        lines = self.parts[0].text.split("\n")
        opening = set(lines[:5])
        for part in self.parts[1:]:
            own = part.text.split("\n")
            start = next((at for at, line in enumerate(own) if line not in opening), len(own))
            lines += own[start:]
        return "\n".join(lines)

    def reason_for(self, url: str) -> str | None:
        """Return why a page is not kept by itself, or None for the first."""
        place = self.urls.index(url)
        return f"part {place + 1} of {self.urls[0]}" if place else None


def note_part(db: sqlite3.Connection, page: Page) -> Article | None:
    """Return the article of two or more pages that this one belongs to."""
    key = url_key(page.url)
    before = _one(db, "next", key)
    if page.next_part is None and page.part == 1 and before is None:
        db.execute("DELETE FROM parts WHERE key = ?", (key,))
        return None
    own = Part(
        key, page.url, page.part, (page.next_part and url_key(page.next_part)) or None, page.text
    )
    db.execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?, ?)", own)
    chain = [own]
    while before and len(chain) < MAX_PARTS and before not in chain:
        chain.insert(0, before)
        before = _one(db, "next", before.key)
    while len(chain) < MAX_PARTS and (after := _one(db, "key", chain[-1].next)):
        if after in chain:
            break
        chain.append(after)
    # Past the limit, the first page is out of reach, and the rest stand by themselves.
    return (
        Article(tuple(chain)) if len(chain) > 1 and not (before and before not in chain) else None
    )


def join(db: sqlite3.Connection, article: Article, replayed: bool) -> None:
    """Bring the article's stored pages in line. It is on a topic if any of them is."""
    pages = [page for part in article.parts if (page := find_page(db, part.key))]
    if len(pages) < len(article.parts):
        return
    verdicts = dict(pages[0].verdicts)
    for page in pages[1:]:
        drop_page(db, page, article.reason_for(page.url) or "")
        for name, verdict in page.verdicts.items():
            if name in verdicts and verdict.kept and _may_yield(pages[0], name):
                verdicts[name] = max(verdicts[name], verdict, key=lambda each: each.score)
    first = page_by_id(db, pages[0].id)
    old = stored_text(db, first)
    is_version = not (replayed or old is None or article.text.startswith(old.text))
    extend_page(db, first, article.text, article.urls, verdicts, is_version)


def own_text(db: sqlite3.Connection, page: Stored) -> str:
    """Return a page's text without that of its other parts."""
    found = _one(db, "key", url_key(page.url)) or stored_text(db, page)
    return found.text if found else ""


def _may_yield(first: Stored, topic: str) -> bool:
    verdict = first.verdicts[topic]
    return not verdict.veto and not verdict.reason.startswith("labelled")


def _one(db: sqlite3.Connection, column: str, key: bytes | None) -> Part | None:
    query = f"SELECT * FROM parts WHERE {column} = ? ORDER BY rowid LIMIT 1"
    row = db.execute(query, (key,)).fetchone()
    return row and Part(*row)
