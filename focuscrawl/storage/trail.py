"""The path by which each page was reached: parents and redirects.

Unlike the frontier's rows, it is still there when a Bloom filter has taken the finished URLs.
"""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.scope import MAX_REDIRECTS, OFF_SEED_HOSTS
from focuscrawl.frontier.sqlite.queries import find_url
from focuscrawl.storage.attachments import find_attachment
from focuscrawl.storage.view import CrawlView, Tables, first

_LONGEST_PATH = 1000


class Hop(NamedTuple):
    """A URL, and how it was reached."""

    url: str
    parent: bytes | None  # the key of the URL that led here
    depth: int


def _row(db: Tables, query: str, key: bytes | None) -> Any:
    return first(db, lambda shard: shard.execute(query, (key,)).fetchone())


def _at(db: Tables, url: str) -> sqlite3.Connection:
    return db if isinstance(db, sqlite3.Connection) else db.at(url)


def save_redirect(db: sqlite3.Connection, url: str, target: str) -> None:
    if row := find_url(db, url_key(url)):
        cells = (url_key(url), row.url, row.parent, row.depth, target)
        db.execute("INSERT OR REPLACE INTO redirects VALUES (?, ?, ?, ?, ?)", cells)


def redirect_of(db: Tables, url: str) -> str | None:
    """A URL that redirected once, as for a cookie, and then gave a page counts as the page."""
    query = """SELECT target FROM redirects
        WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM pages WHERE key = ?1)"""
    row = _row(_at(db, url), query, url_key(url))
    return None if row is None else str(row[0])


def has_moved(db: sqlite3.Connection, url: str) -> bool:
    """Whether the URL's last answer was a redirect."""
    return bool(db.execute("SELECT 1 FROM redirects WHERE key = ?", (url_key(url),)).fetchone())


def forget_redirect(db: sqlite3.Connection, key: bytes) -> None:
    db.execute("DELETE FROM redirects WHERE key = ?", (key,))


def final_url(db: Tables, url: str) -> str:
    """Follow the redirects that the crawl has seen."""
    for _ in range(MAX_REDIRECTS + 1):
        if (target := redirect_of(db, url)) is None:
            break
        url = target
    return url


def end_of(db: Tables, url: str) -> str:
    """Like `final_url`, but also follow a URL that gave a page before it began to redirect."""
    for _ in range(MAX_REDIRECTS + 1):
        row = _row(_at(db, url), "SELECT target FROM redirects WHERE key = ?", url_key(url))
        if row is None:
            break
        url = row[0]
    return url


def moved_from(db: sqlite3.Connection, key: bytes) -> str | None:
    """Return the first of the redirects by which a URL was reached, if it was reached by any."""
    query, first = "SELECT url, parent FROM redirects WHERE key = ?", None
    parent = known.parent if (known := find_url(db, key)) else None
    for _ in range(MAX_REDIRECTS):
        if (row := db.execute(query, (parent,)).fetchone()) is None:
            break
        first, parent = row
    return first


def seeds_led_away(crawl: CrawlView) -> Iterator[tuple[str, str]]:
    """Yield each seed, with its target, that redirects to a host which `--scope seeds` bars."""
    query = "SELECT url FROM redirects CROSS JOIN seeds USING (url)"
    for (seed,) in (row for db in crawl.dbs for row in db.execute(query)):
        target = end_of(crawl, seed)
        if (row := first(crawl, find_url, url_key(target))) and row.reason == OFF_SEED_HOSTS:
            yield seed, target


def step_to(db: Tables, key: bytes) -> Hop | None:
    query = """SELECT url, parent, depth FROM pages WHERE key = ?1
        UNION ALL SELECT url, parent, depth FROM redirects WHERE key = ?1 LIMIT 1"""
    if row := _row(db, query, key):
        return Hop(*row)
    # The frontier comes last, since a row that it has made anew from the filter has no parent.
    known = first(db, find_url, key)
    return known and Hop(known.url, known.parent, known.depth)


def parent_page(db: Tables, key: bytes) -> str | None:
    """Return the page that links to a file or embeds it, past any redirects."""
    for _ in range(MAX_REDIRECTS + 1):
        step = step_to(db, key)
        parent = step_to(db, step.parent) if step and step.parent else None
        if step is None or parent is None:
            break
        if url_key(end_of(db, parent.url)) != url_key(end_of(db, step.url)):
            return parent.url
        key = url_key(parent.url)
    attachment = first(db, find_attachment, key)
    return attachment and attachment.page_url


def depth_of(db: sqlite3.Connection, url: str) -> int:
    step = step_to(db, url_key(url))
    return step.depth if step else 0


def path_to(db: Tables, key: bytes | None) -> list[str]:
    """Return the URLs from a seed to this one."""
    path: dict[str, None] = {}
    while key is not None and len(path) < _LONGEST_PATH:
        step = step_to(db, key)
        if step is None or step.url in path:
            break
        path[step.url], key = None, step.parent
    return list(reversed(path))


def finished_keys(db: sqlite3.Connection) -> list[bytes]:
    """Return the keys of the URLs that gave a page or a redirect."""
    return [key for (key,) in db.execute("SELECT key FROM pages UNION SELECT key FROM redirects")]
