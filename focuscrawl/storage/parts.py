"""Joins an article that is split over numbered pages, in whatever order they arrive.

The first page holds the whole text. Each later one is dropped as a part of it, once the pages
between them are known. Until then it stands by itself, so no text is lost.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from focuscrawl.core.frontier import State
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Media, Page
from focuscrawl.core.reasons import NO_REASON, Reason, has_code
from focuscrawl.core.topic import Verdict
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage.pages import StoredPage, find_page, page_by_id
from focuscrawl.storage.saving import drop_page, extend_page
from focuscrawl.storage.texts import text_of

MAX_PARTS = 100


class ArticlePart(NamedTuple):
    """One page of an article, with its own share of the text."""

    key: bytes
    url: str
    number: int
    next: bytes | None
    text: str
    media: str


class Article(NamedTuple):
    """The known parts of an article, in order."""

    parts: tuple[ArticlePart, ...]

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

    @property
    def media(self) -> tuple[Media, ...]:
        found = {each[0]: Media(*each) for part in self.parts for each in json.loads(part.media)}
        return tuple(found.values())

    def reason_for(self, url: str) -> Reason | None:
        """Return why a page is not kept by itself, or None for the first."""
        place = self.urls.index(url)
        return Reason(Code.PART, place + 1, self.urls[0]) if place else None


def note_part(db: sqlite3.Connection, page: Page) -> Article | None:
    """Return the article of two or more pages that this one belongs to."""
    key = url_key(page.url)
    if page.next_part is None and page.part == 1 and _one(db, "next", key) is None:
        db.execute("DELETE FROM parts WHERE key = ?", (key,))
        return None
    following = url_key(page.next_part) if page.next_part else None
    own = ArticlePart(key, page.url, page.part, following, page.text, json.dumps(page.media))
    db.execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?, ?, ?)", own)
    article = _around(db, own)
    return article if article and len(article.parts) > 1 else None


def article_at(db: sqlite3.Connection, key: bytes) -> Article | None:
    """Return the known parts of the article that a page belongs to, be that only itself."""
    own = _one(db, "key", key)
    return own and _around(db, own)


def is_finished(db: sqlite3.Connection, article: Article) -> bool:
    """Whether it has its first part, and no further one is on its way."""
    following = find_url(db, article.parts[-1].next)
    return article.parts[0].number == 1 and not (following and following.state <= State.WAITING)


def _around(db: sqlite3.Connection, own: ArticlePart) -> Article | None:
    chain, before = [own], _one(db, "next", own.key)
    while before and len(chain) < MAX_PARTS and before not in chain:
        chain.insert(0, before)
        before = _one(db, "next", before.key)
    while len(chain) < MAX_PARTS and (after := _one(db, "key", chain[-1].next)):
        if after in chain:
            break
        chain.append(after)
    # Past the limit, the first page is out of reach, and the rest stand by themselves.
    return None if before and before not in chain else Article(tuple(chain))


def join(db: sqlite3.Connection, article: Article, replayed: bool) -> None:
    """Bring the article's stored pages in line. It is on a topic if any of them is."""
    pages = [page for part in article.parts if (page := find_page(db, part.key))]
    if len(pages) < len(article.parts):
        return
    verdicts = best_verdicts(pages[0].verdicts, (page.verdicts for page in pages[1:]))
    for page in pages[1:]:
        if not has_code(page.dropped, Code.GONE):
            drop_page(db, page, article.reason_for(page.url) or NO_REASON)
    first = page_by_id(db, pages[0].id)
    old = text_of(db, first.id) if first.has_text else None
    is_version = not (replayed or old is None or article.text.startswith(old))
    facts = {"parts": article.urls, "media": article.media}
    extend_page(db, first, article.text, facts, verdicts, is_version)


def best_verdicts(
    first: Mapping[str, Verdict], later: Iterable[Mapping[str, Verdict]]
) -> dict[str, Verdict]:
    """Return an article's verdicts, from those on its parts."""
    best = dict(first)
    for verdicts in later:
        for name, own in best.items():
            other = verdicts.get(name, own)
            if other.kept and other.score > own.score and not (own.veto or own.is_label):
                best[name] = other
    return best


def later_parts(db: sqlite3.Connection, pages: Sequence[StoredPage]) -> dict[int, list[StoredPage]]:
    """Return the other parts of each of these pages that begins an article, by its id."""
    query = """SELECT id, key FROM pages JOIN parts USING (key)
        WHERE id IN (SELECT value FROM json_each(?))"""
    found = {}
    for page_id, key in db.execute(query, (str([page.id for page in pages]),)).fetchall():
        article = article_at(db, key)
        if article and article.parts[0].key == key:
            found[page_id] = [it for part in article.parts[1:] if (it := find_page(db, part.key))]
    return found


def own_text(db: sqlite3.Connection, page: StoredPage) -> str | None:
    """Return a page's text without that of its other parts."""
    part = _one(db, "key", url_key(page.url))
    return part.text if part else text_of(db, page.id)


def _one(db: sqlite3.Connection, column: str, key: bytes | None) -> ArticlePart | None:
    query = f"SELECT * FROM parts WHERE {column} = ? ORDER BY rowid LIMIT 1"
    row = db.execute(query, (key,)).fetchone()
    return row and ArticlePart(*row)
