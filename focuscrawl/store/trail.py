"""How pages were reached. Unlike the frontier's rows, this outlasts a Bloom filter's fold."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from focuscrawl.links.scope import MAX_REDIRECTS, OFF_SEED_HOSTS
from focuscrawl.pages.urls import url_key

_LONGEST_PATH = 1000
# The frontier comes last, since a row that it has made anew from the filter has no parent.
_STEP = " UNION ALL ".join(
    f"SELECT url, parent, depth FROM {table} WHERE key = ?1"
    for table in ("pages", "redirects", "urls")
)


class Step(NamedTuple):
    url: str
    parent: bytes | None  # the key of the URL that led here
    depth: int


def save_redirect(db: sqlite3.Connection, url: str, target: str) -> None:
    db.execute(
        """INSERT OR REPLACE INTO redirects
           SELECT key, url, parent, depth, ? FROM urls WHERE key = ?""",
        (target, url_key(url)),
    )


def redirect_of(db: sqlite3.Connection, url: str) -> str | None:
    """A URL that redirected once, as for a cookie, and then gave a page counts as the page."""
    row = db.execute(
        """SELECT target FROM redirects
           WHERE key = :key AND NOT EXISTS (SELECT 1 FROM pages WHERE key = :key)""",
        {"key": url_key(url)},
    ).fetchone()
    return None if row is None else str(row[0])


def has_moved(db: sqlite3.Connection, url: str) -> bool:
    """Whether the URL's last answer was a redirect."""
    return bool(db.execute("SELECT 1 FROM redirects WHERE key = ?", (url_key(url),)).fetchone())


def forget_redirect(db: sqlite3.Connection, key: bytes) -> None:
    db.execute("DELETE FROM redirects WHERE key = ?", (key,))


def final_url(db: sqlite3.Connection, url: str) -> str:
    """Follow the redirects that the crawl has seen."""
    for _ in range(MAX_REDIRECTS + 1):
        if (target := redirect_of(db, url)) is None:
            break
        url = target
    return url


def end_of(db: sqlite3.Connection, url: str) -> str:
    """The same, but also past the pages that a URL gave before it began to redirect."""
    for _ in range(MAX_REDIRECTS + 1):
        row = db.execute("SELECT target FROM redirects WHERE key = ?", (url_key(url),)).fetchone()
        if row is None:
            break
        url = row[0]
    return url


def moved_from(db: sqlite3.Connection, key: bytes) -> str | None:
    """Return the first of the redirects by which a URL was reached, if it was reached by any."""
    query, first = "SELECT url, parent FROM redirects WHERE key = ?", None
    (parent,) = db.execute("SELECT max(parent) FROM urls WHERE key = ?", (key,)).fetchone()
    for _ in range(MAX_REDIRECTS):
        if (row := db.execute(query, (parent,)).fetchone()) is None:
            break
        first, parent = row
    return first


def seeds_led_away(db: sqlite3.Connection) -> Iterator[tuple[str, str]]:
    """Yield each seed, with its target, that redirects to a host which `--scope seeds` bars."""
    barred = "SELECT 1 FROM urls WHERE key = ? AND reason = ?"
    for (seed,) in db.execute("SELECT url FROM redirects CROSS JOIN seeds USING (url)"):
        target = end_of(db, seed)
        if db.execute(barred, (url_key(target), OFF_SEED_HOSTS)).fetchone():
            yield seed, target


def step_to(db: sqlite3.Connection, key: bytes) -> Step | None:
    row = db.execute(f"{_STEP} LIMIT 1", (key,)).fetchone()
    return Step(*row) if row else None


def parent_page(db: sqlite3.Connection, key: bytes) -> str | None:
    """Return the page that links to a file or embeds it, past any redirects."""
    owner = "SELECT url FROM attachments JOIN pages ON pages.id = page WHERE attachments.key = ?"
    for _ in range(MAX_REDIRECTS + 1):
        step = step_to(db, key)
        parent = step_to(db, step.parent) if step and step.parent else None
        if step is None or parent is None:
            break
        if url_key(end_of(db, parent.url)) != url_key(end_of(db, step.url)):
            return parent.url
        key = url_key(parent.url)
    row = db.execute(owner, (key,)).fetchone()
    return None if row is None else str(row[0])


def depth_of(db: sqlite3.Connection, url: str) -> int:
    step = step_to(db, url_key(url))
    return step.depth if step else 0


def path_to(db: sqlite3.Connection, key: bytes | None) -> list[str]:
    """Return the URLs from a seed to this one."""
    path: dict[str, None] = {}
    while key is not None and len(path) < _LONGEST_PATH:
        step = step_to(db, key)
        if step is None or step.url in path:
            break
        path[step.url], key = None, step.parent
    return list(reversed(path))
