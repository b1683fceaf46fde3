"""Finds the URLs that are behind a login: they gave a login page, a redirect to one, or a 401."""

import sqlite3

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason, has_code
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.core.urls.parts import address_of
from focuscrawl.frontier.sqlite.queries import find_url, urls_with_reason
from focuscrawl.storage.pages import find_page
from focuscrawl.storage.trail import final_url, redirect_of
from focuscrawl.storage.view import Tables, first

UNAUTHORIZED = Reason(Code.HTTP, 401)


def asks_for_login(db: Tables, url: str) -> bool:
    """By its own answer, or else by its address: it may be on a host that is out of scope."""
    page, row = first(db, find_page, url_key(url)), first(db, find_url, url_key(url))
    if (page and has_code(page.dropped, Code.LOGIN_PAGE)) or (row and row.reason == UNAUTHORIZED):
        return True
    return address_of(url).is_login and not (page and page.published)


def is_walled(db: Tables, url: str) -> bool:
    """Whether a login stood in the place of a page. A site's own login form is not behind one."""
    if address_of(url).is_login:
        return False
    return asks_for_login(db, redirect_of(db, url) or url)


def leads_to_wall(db: Tables, url: str) -> bool:
    """Like `is_walled`, but past any redirects."""
    return not address_of(url).is_login and asks_for_login(db, final_url(db, url))


def walled_urls(db: sqlite3.Connection, crawl: Tables | None = None) -> list[str]:
    """Return those of one shard. `crawl` is where their redirects may lead."""
    query = "SELECT url FROM redirects UNION SELECT url FROM pages WHERE dropped = ?"
    urls = [url for (url,) in db.execute(query, (Reason(Code.LOGIN_PAGE),))]
    return [url for url in urls + urls_with_reason(db, UNAUTHORIZED) if is_walled(crawl or db, url)]
