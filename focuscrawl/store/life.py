"""What `why` tells of a URL's visits, its hold and its archived file, as sentences."""

import sqlite3
import time

from focuscrawl.links.traps import budgets_of, mirror_hold, reason_for
from focuscrawl.pages.urls import origin_of, url_key
from focuscrawl.store.visits import find_visit


def visits_in_words(db: sqlite3.Connection, url: str) -> list[str]:
    key = url_key(url)
    visit = find_visit(db, key)
    if visit is None or visit.visited_at is None:
        return []
    lines = [f"last answered at {_iso(visit.visited_at)}"]
    page = db.execute("SELECT version, fetched_at FROM pages WHERE key = ?", (key,)).fetchone()
    if page and page[0] > 1:
        lines.append(f"version {page[0]} was fetched at {page[1]}")
    if blocked := db.execute("SELECT reason FROM blocked WHERE key = ?", (key,)).fetchone():
        lines.append(f"since then: {blocked[0]}, so the stored version stands")
    elif visit.doubt is not None:
        lines.append("since then: a short page that may be a notice; a second visit will tell")
    if visit.misses:
        times = "once" if visit.misses == 1 else f"{visit.misses} times in a row"
        lines.append(f"since then: missing {times}")
    if visit.due_at is None:
        return [*lines, "only `recrawl --all` visits it again"]
    return [*lines, "due now" if visit.due_at <= time.time() else f"due at {_iso(visit.due_at)}"]


def hold_in_words(db: sqlite3.Connection, url: str, reason: str) -> str:
    """Add to the reason of a refusal what to do, if it was a hold."""
    query = "SELECT original FROM mirrors WHERE copy = ? AND proven"
    origin = origin_of(url)
    if reason == reason_for(mirror_hold(url)) and (row := db.execute(query, (origin,)).fetchone()):
        reason = f"its host is a mirror, so {row[0]}{url[len(origin) :]} is asked instead"
    elif reason not in map(reason_for, budgets_of(url)):
        return reason
    return f"{reason} (--traps off fetches it)"


def archived_at(db: sqlite3.Connection, url: str) -> str | None:
    """Return where an attachment is, and whose it is."""
    row = db.execute(
        """SELECT url, attachments.warc_file, attachments.warc_offset
           FROM attachments JOIN pages ON pages.id = page
           WHERE attachments.key = ? AND attachments.warc_file IS NOT NULL""",
        (url_key(url),),
    ).fetchone()
    return row and "an attachment of {}, at {}#{}".format(*row)


def _iso(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
