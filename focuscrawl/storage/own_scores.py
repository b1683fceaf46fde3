"""The tables of the scores that a user's pipeline or scorer has given to pages and to links."""

import json
import sqlite3
from collections.abc import Iterable, Mapping

from focuscrawl.core.frontier import Candidate
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import OwnScores
from focuscrawl.core.urls.canonical import url_key


def save_page_scores(db: sqlite3.Connection, url: str, own: OwnScores | None) -> None:
    """None leaves the page to the classifiers."""
    if own is None:
        db.execute("DELETE FROM page_scores WHERE key = ?", (url_key(url),))
    else:
        row = (url_key(url), json.dumps(own.scores), own.reason, own.judged)
        db.execute("INSERT OR REPLACE INTO page_scores VALUES (?, ?, ?, ?)", row)


def page_scores(db: sqlite3.Connection, url: str) -> OwnScores | None:
    query = "SELECT scores, reason, judged FROM page_scores WHERE key = ?"
    row = db.execute(query, (url_key(url),)).fetchone()
    return row and OwnScores(json.loads(row[0]), Reason.load(row[1]), bool(row[2]))


def save_link_scores(db: sqlite3.Connection, links: Iterable[Candidate]) -> None:
    """Of several scores for one URL, the highest stays."""
    db.executemany(
        """INSERT INTO link_scores VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET score = ?2, reason = ?3 WHERE ?2 > score""",
        ((url_key(link.url), link.priority, link.reason) for link in links),
    )


def link_scores(db: sqlite3.Connection, urls: Iterable[str]) -> Mapping[str, tuple[float, Reason]]:
    """Return the score and the reason of each of these URLs that has one."""
    if not db.execute("SELECT 1 FROM link_scores LIMIT 1").fetchone():  # as in most crawls
        return {}
    query = "SELECT score, reason FROM link_scores WHERE key = ?"
    rows = ((url, db.execute(query, (url_key(url),)).fetchone()) for url in urls)
    return {url: (row[0], Reason.load(row[1])) for url, row in rows if row}
