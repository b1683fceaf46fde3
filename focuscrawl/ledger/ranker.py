"""The learned strategy at work: pools the evidence for queued URLs, and keeps their order fresh.

The pages of one transaction are learnt from together. They rescore their own links, the heads of
the queues, and a few more URLs in a slow sweep, so the cost per page is the same however long the
queue is. The queries read the frontier's tables, which a cluster mirrors in the folder too; changes
go through the contract.
"""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from focuscrawl.frontier.contract import Score, State
from focuscrawl.learn.evidence import Evidence, pack, unpack
from focuscrawl.learn.sightings import Links, pool
from focuscrawl.ledger.learner import TopicLinks
from focuscrawl.links.address import folder_of
from focuscrawl.pages.model import Link, Page
from focuscrawl.pages.urls import host_of, url_key
from focuscrawl.relevance.lexicon import worth_of
from focuscrawl.topics.relevance import Reading, slot

HEADS = 16
HEAD_QUEUES = 8
SWEEP = 8  # for each page
REASON = "learned"
# A smaller relative change of priority is not written. Far behind the heads it can be rough, and
# among the least priorities it does not matter.
_SLACK, _SLACK_BEHIND = 0.02, 0.25
_FRONT = 0.7  # of the lowest priority among the heads
_LEAST_SIGN = 0.02
_NO_CLAIM = 1e-6  # among such claims, that of the poorest topic wins
_SQL_VARIABLES = 900

_QUEUED = f"""SELECT urls.id, urls.url, priority, lane, records, key FROM urls
    JOIN queues ON queues.id = queue LEFT JOIN evidence ON evidence.url = urls.id
    WHERE state = {State.QUEUED}"""


class _Queued(NamedTuple):
    id: int
    url: str
    priority: float
    lane: str
    records: bytes | None
    key: bytes


_as_queued = partial(tuple.__new__, _Queued)


class _Fetched(NamedTuple):
    url: int  # its slot
    links: Sequence[Link]
    reading: Reading
    scores: dict[str, float]
    own: bytes


class Ranker:
    def __init__(self, db: sqlite3.Connection, topics: Sequence[TopicLinks]) -> None:
        self._db = db
        self._topics = topics
        self._lanes = cycle([it.topic.name for it in topics])
        self._width = max(it.place for it in topics) + 1
        self._swept_to = 0
        self._key_of = lru_cache(maxsize=16384)(url_key)
        self._fetched: list[_Fetched] = []

    def take_evidence(self, key: bytes) -> bytes:
        """Remove and return what was known of a URL that has now been fetched."""
        rows = self._db.execute(
            """DELETE FROM evidence WHERE url = (SELECT id FROM urls WHERE key = ?)
               RETURNING records""",
            (key,),
        ).fetchall()
        return bytes(rows[0][0]) if rows else b""

    def lacks_evidence(self, key: bytes) -> bool:
        """Whether a queued URL has none yet, though a noted page may link to it."""
        return bool(self._fetched and self._select("AND key = ? AND records IS NULL", key))

    def hand_on(self, records: bytes, target: str) -> None:
        """What spoke for a URL speaks for the one that it redirects to."""
        self._db.execute(
            f"""INSERT OR IGNORE INTO evidence
                SELECT id, ? FROM urls WHERE key = ? AND state = {State.QUEUED}""",
            (records, url_key(target)),
        )

    def note(self, page: Page, reading: Reading, scores: dict[str, float], own: bytes) -> None:
        """Keep a fetched page for `learn`. `own` is the evidence that it was fetched on."""
        links = page.links if reading.links else ()
        self._fetched.append(_Fetched(slot(page.url), links, reading, scores, own))

    def learn(self, lanes: set[str]) -> list[Score]:
        """Learn from the noted pages, and return the new scores. `lanes` are the open ones."""
        fetched, self._fetched = self._fetched, []
        if not fetched:
            return []
        found = [link for page in fetched for link in page.links]
        keys = [self._key_of(link.url) for link in found]
        linked = self._with_keys(list(dict.fromkeys(keys)))
        row_of = {url.key: row for row, url in enumerate(linked)}
        heads = self._heads()
        others = {url.key: url for url in (*heads, *self._sweep(SWEEP * len(fetched)))}
        urls = [*linked, *(it for key, it in others.items() if it.records and key not in row_of)]
        evidence = unpack([url.records for url in urls], self._width)
        if new := [row for row, url in enumerate(linked) if url.records is None]:
            evidence["host"][new] = [[slot(host_of(linked[row].url))] for row in new]
            evidence["folder"][new] = [[slot(folder_of(linked[row].url))] for row in new]

        sources, readings = [page.url for page in fetched], [page.reading for page in fetched]
        links = Links(sources, readings, [link.in_main_text for link in found])
        rows = np.array([row_of.get(key, -1) for key in keys], np.intp)
        # Several spellings of a URL on one page are one sighting.
        firsts = np.unique(rows * len(fetched) + links.page, return_index=True)[1]
        rows[np.bincount(firsts, minlength=len(rows)) == 0] = -1
        before = unpack([page.own for page in fetched], self._width)
        for topic, place, model in self._topics:
            worths = worth_of(np.array([page.scores[topic.name] for page in fetched]))
            pool(evidence[: len(linked), place], rows, model.sighting(topic.name, links, worths))
            model.learn(sources, worths, before[:, place])
        self._db.executemany(
            "INSERT INTO evidence VALUES (?1, ?2) ON CONFLICT DO UPDATE SET records = ?2",
            zip([url.id for url in linked], pack(evidence[: len(linked)]), strict=True),
        )
        return self._scores(urls, evidence, lanes, heads)

    def refresh(self, lanes: set[str], count: int) -> list[Score]:
        """Rescore the heads and `count` more URLs, as after a label."""
        found = {url.id: url for url in (*self._heads(), *self._sweep(count)) if url.records}
        urls = list(found.values())
        return self._scores(urls, unpack([url.records for url in urls], self._width), lanes)

    def _scores(
        self,
        urls: list[_Queued],
        evidence: Evidence,
        lanes: set[str],
        heads: Sequence[_Queued] = (),
    ) -> list[Score]:
        topics = [it for it in self._topics if it.topic.name in lanes]
        if not urls or not topics:
            return []
        priorities = np.array([it.model.priorities(evidence[:, it.place]) for it in topics])
        # Measured against each topic's own harvest, or a rich topic would take every URL.
        usual = np.array([[it.model.mean_worth] for it in topics])
        # A topic that has had much luck expects some of any URL, but that is no claim to it.
        signs = (evidence["guess"] + evidence["parent"]).T
        claims = np.where(signs[[it.place for it in topics]] > _LEAST_SIGN, priorities, _NO_CLAIM)
        owners = (claims / (usual + 0.3)).argmax(0)
        chosen = priorities[owners, np.arange(len(urls))]
        owned = [topics[owner].topic.name for owner in owners.tolist()]

        old = np.array([url.priority for url in urls])
        front = _FRONT * min((url.priority for url in heads), default=0.0)
        is_behind = np.maximum(old, chosen) < front
        slack = np.where(is_behind, _SLACK_BEHIND * np.maximum(chosen, front / 2), _SLACK * chosen)
        moved = (abs(chosen - old) > slack).tolist()
        return [
            Score(url.url, priority, lane, REASON)
            for url, priority, lane, has_moved in zip(
                urls, chosen.tolist(), owned, moved, strict=True
            )
            # Seeds, and URLs that a label has placed, lie outside 0..1 and stay where they are.
            if (has_moved or lane != url.lane) and 0 <= url.priority < 1
        ]

    def _with_keys(self, keys: list[bytes]) -> list[_Queued]:
        found: list[_Queued] = []
        for start in range(0, len(keys), _SQL_VARIABLES):
            some = keys[start : start + _SQL_VARIABLES]
            # Few shapes of statement, so that they stay cached.
            some += some[:1] * (-len(some) % 30)
            found += self._select(f"AND key IN ({','.join('?' * len(some))})", *some)
        return found

    def _heads(self) -> list[_Queued]:
        best = "SELECT * FROM (SELECT id, best FROM queues WHERE lane = :lane AND best IS NOT NULL"
        first = f"ORDER BY best DESC LIMIT {HEAD_QUEUES}"
        queues = self._db.execute(
            f"{best} AND wake_at = 0 {first}) UNION ALL {best} AND wake_at != 0 {first}) {first}",
            {"lane": next(self._lanes)},
        ).fetchall()
        head = "AND queue = ? ORDER BY priority DESC LIMIT ?"
        return [
            url for queue, _ in queues for url in self._select(head, queue, HEADS // len(queues))
        ]

    def _sweep(self, count: int) -> list[_Queued]:
        query = "SELECT url FROM evidence WHERE url > ? ORDER BY url LIMIT ?"
        ids = [url for (url,) in self._db.execute(query, (self._swept_to, count))]
        self._swept_to = ids[-1] if len(ids) == count else 0
        if not ids:
            return []
        return self._select("AND urls.id IN (SELECT value FROM json_each(?))", str(ids))

    def _select(self, condition: str, *values: object) -> list[_Queued]:
        return list(map(_as_queued, self._db.execute(f"{_QUEUED} {condition}", values)))
