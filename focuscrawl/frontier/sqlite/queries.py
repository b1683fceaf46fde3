"""What the writer, `status` and `why` ask of the frontier's URLs. Nothing here changes them."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from focuscrawl.core.frontier import State
from focuscrawl.core.lanes import RECRAWL, SPECIAL
from focuscrawl.core.probes import PROBE_MARK
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.identity import DIRECTIVE

_URLS = "SELECT url, state, reason, priority, depth, lane, redirects, parent, memo, counted FROM"
# CROSS JOIN fixes the order of the loops, where SQLite would otherwise read every URL.
_BY_URL = "urls CROSS JOIN queues ON queues.id = queue"
_BY_QUEUE = f"queues JOIN urls ON queue = queues.id AND state = {State.QUEUED}"

_DISALLOWED = f"state = {State.REFUSED} AND reason = 'disallowed[]'"  # as `urls_disallowed` has it
_WAITING = f"state = {State.WAITING} AND due_at IS NOT NULL"


class UrlRow(NamedTuple):
    """What the frontier knows of one URL."""

    url: str
    state: State
    reason: Reason
    priority: float
    depth: int
    lane: str  # None while it is out of scope
    redirects: int
    parent: bytes | None
    memo: str | None
    counted: bool  # it has given a page


def _select(db: sqlite3.Connection, source: str, *values: object) -> Iterator[UrlRow]:
    for url, state, reason, *rest in db.execute(f"{_URLS} {source}", values):
        yield UrlRow(url, State(state), Reason.load(reason), *rest)


def find_url(db: sqlite3.Connection, key: bytes | None) -> UrlRow | None:
    """A finished URL has no row once the Bloom filter has taken it."""
    return next(_select(db, "urls LEFT JOIN queues ON queues.id = queue WHERE key = ?", key), None)


def referrer_of(db: sqlite3.Connection, key: bytes) -> str | None:
    row = db.execute("SELECT referrer FROM urls WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def find_request(db: sqlite3.Connection, url: str) -> UrlRow | None:
    """Return the latest POST or repeat for a URL. This reads every row."""
    source = "urls LEFT JOIN queues ON queues.id = queue WHERE instr(url, ?) = 1"
    return next(_select(db, f"{source} ORDER BY urls.id DESC", url + DIRECTIVE), None)


def urls_after(
    db: sqlite3.Connection, url_id: int, states: Iterable[State], part: str
) -> Iterator[tuple[int, UrlRow]]:
    """Yield the URLs in these states that hold the text `part`, each with its id, oldest first."""
    numbered = _URLS.replace("SELECT", "SELECT urls.id,")
    query = f"""{numbered} urls LEFT JOIN queues ON queues.id = queue
        WHERE urls.id > ? AND +state IN (SELECT value FROM json_each(?)) AND instr(url, ?)
        ORDER BY urls.id"""
    numbers = str([int(state) for state in states])
    for found, url, state, reason, *rest in db.execute(query, (url_id, numbers, part)):
        yield found, UrlRow(url, State(state), Reason.load(reason), *rest)


def last_url_id(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM urls").fetchone()[0])


def queued_after(db: sqlite3.Connection, url_id: int) -> list[UrlRow]:
    """Return the links that have been queued since `last_url_id` gave this, the best first."""
    newer = f"urls.id > ? AND +state = {State.QUEUED} AND lane NOT IN (?, ?)"
    return list(_select(db, f"{_BY_URL} WHERE {newer} ORDER BY +priority DESC", url_id, *SPECIAL))


def queued_in_lane(db: sqlite3.Connection, lane: str) -> list[UrlRow]:
    return list(_select(db, f"{_BY_QUEUE} WHERE lane = ? AND best IS NOT NULL", lane))


def untried_links(db: sqlite3.Connection) -> Iterator[UrlRow]:
    """Yield the queued links that were never tried, on origins with no problem."""
    untried = "best IS NOT NULL AND lane NOT IN (?, ?) AND problem IS NULL AND attempts = 0"
    return _select(db, f"{_BY_QUEUE} JOIN origins USING (origin) WHERE {untried}", *SPECIAL)


def unanswered(db: sqlite3.Connection, also_failed: bool) -> Iterator[UrlRow]:
    """Yield the links that wait for another try, and perhaps the URLs that have failed."""
    waiting = f"state = {State.QUEUED} AND attempts > 0 AND lane NOT IN (?, ?)"
    failed = f"? AND state = {State.FAILED}"
    return _select(db, f"{_BY_URL} WHERE ({waiting}) OR ({failed})", *SPECIAL, also_failed)


def queued_on_new_subdomains(db: sqlite3.Connection, domain: str) -> list[UrlRow]:
    """Return the links to those of a domain's hosts whose robots.txt has not been read."""
    new = "substr(host, -length(?1)) = ?1 AND robots_until = 0 AND depth > 0"
    return list(_select(db, f"{_BY_QUEUE} JOIN origins USING (origin) WHERE {new}", f".{domain}"))


def disallowed_on(db: sqlite3.Connection, origin: str) -> list[str]:
    """Return the URLs that robots.txt has refused, but for visits, which have their schedule."""
    query = f"""SELECT url FROM queues CROSS JOIN urls ON queue = queues.id
        WHERE origin = ? AND lane != ? AND {_DISALLOWED}"""
    return [url for (url,) in db.execute(query, (origin, RECRAWL))]


def one_disallowed_each(db: sqlite3.Connection, now: float) -> list[str]:
    """Return a refused URL of each origin whose robots.txt has expired, or refuses a seed."""
    query = f"""SELECT url, min(depth) FROM {_BY_URL} JOIN origins USING (origin)
        WHERE {_DISALLOWED} AND lane != ? AND (robots_until <= ? OR depth = 0) GROUP BY origin"""
    return [url for url, _ in db.execute(query, (RECRAWL, now))]


def waiting_targets(db: sqlite3.Connection) -> list[UrlRow]:
    """Return the targets of redirects that wait for another try."""
    return list(_select(db, f"{_BY_URL} WHERE {_WAITING} AND redirects"))


def count_left_in(db: sqlite3.Connection, lane: str) -> int:
    """Return how many of a lane's URLs are queued or wait for another try."""
    query = f"""SELECT (SELECT count(*) FROM {_BY_QUEUE} WHERE lane = ?1)
        + (SELECT count(*) FROM {_BY_URL} WHERE {_WAITING} AND lane = ?1)"""
    return int(db.execute(query, (lane,)).fetchone()[0])


def count_links_to(db: sqlite3.Connection, origin: str, lane: str | None) -> int:
    """Return how many of an origin's URLs are queued, in one lane or in all. A seed is no link."""
    wanted = "origin = ? AND lane = coalesce(?, lane) AND depth > 0"
    query = f"SELECT count(*) FROM {_BY_QUEUE} WHERE {wanted}"
    return int(db.execute(query, (origin, lane)).fetchone()[0])


def urls_with_reason(
    db: sqlite3.Connection, reason: Reason, parent: bytes | None = None
) -> list[str]:
    """This takes a pass over all URLs."""
    query = "SELECT url FROM urls WHERE reason = ?1 AND (?2 IS NULL OR parent = ?2) ORDER BY id"
    return [url for (url,) in db.execute(query, (reason, parent))]


def pages_by_lane(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT lane, pages FROM lanes"))


def urls_by_state(db: sqlite3.Connection) -> dict[int, int]:
    return dict(db.execute("SELECT state, urls FROM tally"))


def commonest_misses(db: sqlite3.Connection, count: int) -> list[tuple[Reason, int, str]]:
    """Return why URLs gave no page: each reason with how many it has, and one of them."""
    rows = db.execute(
        f"""SELECT reason, count(*), min(url) FROM urls
            WHERE state IN ({State.WAITING}, {State.FAILED}, {State.REFUSED}, {State.OUT_OF_SCOPE})
                OR (state = {State.DONE} AND NOT counted AND NOT instr(url, ?))
            GROUP BY reason ORDER BY 2 DESC LIMIT ?""",
        (PROBE_MARK, count),
    )
    return [(Reason.load(reason), urls, example) for reason, urls, example in rows]
