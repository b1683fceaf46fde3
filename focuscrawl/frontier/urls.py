"""The URL table of the SQLite frontier: one row per URL, in a queue per origin and lane.

The busiest statements say OR FAIL. Any error rolls the whole transaction back, so SQLite need not
copy each page that they change in order to undo them alone.
"""

import sqlite3
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache

from focuscrawl.frontier.contract import (
    ALONE_AFTER,
    FIRST_LANE,
    GIVE_UP_AFTER,
    LAST_PRIORITY,
    Candidate,
    Lease,
    Outcome,
    Score,
    State,
)
from focuscrawl.frontier.recent import RecentUrls
from focuscrawl.pages.urls import host_of, origin_of, url_key

GIVEN_UP = "the crawler died each time it was tried"

_UNFINISHED = f"state IN ({State.QUEUED}, {State.REFUSED}, {State.OUT_OF_SCOPE})"
_FINISHED = (State.DONE, State.FAILED, State.REFUSED)
_ADMITTED = f"(excluded.state = {State.QUEUED} AND state = {State.OUT_OF_SCOPE})"
_BETTER = (
    f"({_ADMITTED} OR (excluded.state = {State.QUEUED}"
    f" AND excluded.priority > priority AND losses <= {ALONE_AFTER}))"
)
# A URL that is leased or waiting may come back to its queue, so a sighting counts for it too.
_SIGHT = f"""
    INSERT OR FAIL INTO urls (key, url, queue, priority, depth, redirects, state, reason, parent)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key) DO UPDATE SET
        queue = iif({_BETTER}, excluded.queue, queue),
        priority = iif({_BETTER} AND losses <= {ALONE_AFTER}, excluded.priority, priority),
        reason = iif({_BETTER} AND state != {State.WAITING}, excluded.reason, reason),
        state = iif({_ADMITTED}, excluded.state, state),
        redirects = iif(excluded.redirects < redirects, excluded.redirects, redirects),
        parent = iif(excluded.depth < depth, excluded.parent, parent),
        depth = iif(excluded.depth < depth, excluded.depth, depth)
    WHERE state IN ({State.QUEUED}, {State.LEASED}, {State.WAITING}, {State.OUT_OF_SCOPE})
        AND ({_BETTER} OR excluded.depth < depth)
"""
_PAGE_OF_ROWS = 2000


class UrlTable:
    def __init__(self, db: sqlite3.Connection, folded: Container[bytes] = ()) -> None:
        """`folded` holds the keys of finished URLs that have no row any more."""
        self._db = db
        self._folded = folded
        self._recent = RecentUrls()
        self._queue_id = lru_cache(maxsize=20_000)(self._find_queue)

    def add(self, candidates: Iterable[Candidate], parent: bytes | None = None) -> None:
        rows = []
        for new in filter(self._recent.is_news, candidates):
            key = url_key(new.url)
            if key not in self._folded:
                place = (self._queue_of(new), new.priority, new.depth, new.redirects)
                rows.append((key, new.url, *place, int(new.state), new.reason, parent))
        self._db.executemany(_SIGHT, rows)

    def close(self, url_id: int, url: str, outcome: Outcome, now: float) -> None:
        if outcome.state is State.QUEUED:
            self._db.execute(f"UPDATE urls SET state = {State.QUEUED} WHERE id = ?", (url_id,))
            return
        due_at = now + (outcome.due_in or 0.0) if outcome.state is State.WAITING else None
        self._db.execute(
            f"""UPDATE OR FAIL urls SET state = :state, reason = :reason, due_at = :due_at,
                    losses = 0, attempts = iif(:state = {State.WAITING}, attempts + 1, 0),
                    memo = coalesce(:memo, memo), url = coalesce(:spelling, url)
                WHERE id = :id""",
            {
                "state": int(outcome.state),
                "reason": outcome.reason,
                "due_at": due_at,
                "memo": outcome.memo,
                "spelling": outcome.spelling,
                "id": url_id,
            },
        )
        if outcome.state is not State.WAITING:
            self._recent.finish(url)

    def record(self, lease: Lease, outcome: Outcome, now: float) -> bool:
        """Close a URL that was leased elsewhere, unless it is finished."""
        run, key = self._db.execute, url_key(lease.url)
        row = run("SELECT state FROM urls WHERE key = ?", (key,)).fetchone()
        is_finished = (row[0] in _FINISHED) if row else (key in self._folded)
        if is_finished and not (row == (State.REFUSED,) and outcome.state is State.DONE):
            return False
        place = (self._queue_id(lease.origin, lease.lane), lease.priority, lease.depth)
        # The attempts are the lease's, so that a second delivery does not add one.
        ((url_id,),) = run(
            f"""INSERT INTO urls
                    (key, url, queue, priority, depth, redirects, attempts, state, reason)
                VALUES (?, ?, ?, ?, ?, ?, ?, {State.LEASED}, '')
                ON CONFLICT (key) DO UPDATE SET attempts = excluded.attempts, due_at = NULL,
                    queue = coalesce(queue, excluded.queue)
                RETURNING id""",
            (key, lease.url, *place, lease.redirects, lease.attempts),
        ).fetchall()
        self.close(url_id, lease.url, outcome, now)
        if outcome.is_page:
            self.count_page(url_id, lease.lane)
        return True

    def count_page(self, url_id: int, lane: str) -> None:
        run = self._db.execute
        if run("UPDATE urls SET counted = 1 WHERE id = ? AND NOT counted", (url_id,)).rowcount:
            run("UPDATE lanes SET pages = pages + 1 WHERE lane = ?", (lane,))

    def take_back(self, url_id: int, lost: bool) -> None:
        # A URL that was lost even alone goes last. If it kills its worker, the rest of the crawl
        # is done first; if it was only unlucky, it is unlikely to be so again.
        self._db.execute(
            f"""UPDATE urls SET losses = losses + :lost,
                    state = iif(losses + :lost < {GIVE_UP_AFTER}, {State.QUEUED}, {State.FAILED}),
                    reason = iif(losses + :lost < {GIVE_UP_AFTER}, reason, :given_up),
                    priority = iif(losses + :lost > {ALONE_AFTER}, {LAST_PRIORITY}, priority)
                WHERE id = :id""",
            {"lost": lost, "id": url_id, "given_up": GIVEN_UP},
        )

    def retry(self, due_by: float) -> None:
        self._db.execute(
            f"UPDATE urls SET state = {State.QUEUED}, due_at = NULL"
            f" WHERE state = {State.WAITING} AND due_at <= ?",
            (due_by,),
        )

    def unfinished(self) -> Iterator[Candidate]:
        query = f"""
            SELECT urls.id, url, priority, depth, reason, coalesce(lane, ?), redirects, state
            FROM urls LEFT JOIN queues ON queues.id = queue
            WHERE urls.id > ? AND {_UNFINISHED} ORDER BY urls.id LIMIT {_PAGE_OF_ROWS}"""
        last_id = 0
        while rows := self._db.execute(query, (FIRST_LANE, last_id)).fetchall():
            last_id = rows[-1][0]
            for _, url, priority, depth, reason, lane, redirects, state in rows:
                yield Candidate(url, priority, depth, reason, lane, redirects, State(state))

    def revise(self, candidates: Iterable[Candidate]) -> None:
        rows = []
        for new in candidates:
            self._recent.forget(new.url)
            place = (self._queue_of(new), new.priority)
            rows.append((*place, int(new.state), new.reason, url_key(new.url)))
        self._db.executemany(
            f"""UPDATE urls SET queue = ?, priority = iif(losses > {ALONE_AFTER}, priority, ?),
                    state = ?, reason = ?
                WHERE key = ? AND {_UNFINISHED}""",
            rows,
        )

    def rescore(self, scores: Iterable[Score]) -> None:
        rows = []
        for url, priority, lane, reason in scores:
            self._recent.forget(url)
            rows.append((self._queue_id(origin_of(url), lane), priority, reason, url_key(url)))
        self._db.executemany(
            f"""UPDATE OR FAIL urls
                SET queue = ?, priority = iif(losses > {ALONE_AFTER}, priority, ?), reason = ?
                WHERE key = ? AND state = {State.QUEUED}""",
            rows,
        )

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        run = self._db.execute
        for new in candidates:
            self._recent.forget(new.url)
            key, queue = url_key(new.url), self._queue_id(origin_of(new.url), new.lane)
            if key in self._folded:
                # The filter does not say which URLs were pages, so none counts again.
                unfolded = run(
                    f"""INSERT OR IGNORE INTO urls
                            (key, url, priority, depth, redirects, state, reason, counted)
                        VALUES (?, ?, 0, ?, ?, {State.DONE}, '', 1)""",
                    (key, new.url, new.depth, new.redirects),
                ).rowcount
                run(f"UPDATE tally SET urls = urls - ? WHERE state = {State.DONE}", (unfolded,))
            run(
                f"""UPDATE urls SET state = {State.QUEUED}, due_at = NULL, queue = ?, priority = ?,
                        reason = ?, losses = 0
                    WHERE key = ? AND state IN ({State.DONE}, {State.FAILED}, {State.REFUSED})""",
                (queue, new.priority, new.reason, key),
            )

    def _queue_of(self, candidate: Candidate) -> int | None:
        if candidate.state is State.OUT_OF_SCOPE:
            return None
        return self._queue_id(origin_of(candidate.url), candidate.lane)

    def _find_queue(self, origin: str, lane: str) -> int:
        run = self._db.execute
        row = run("SELECT id FROM queues WHERE origin = ? AND lane = ?", (origin, lane)).fetchone()
        if row is None:
            run(
                "INSERT OR IGNORE INTO origins (origin, host) VALUES (?, ?)",
                (origin, host_of(origin)),
            )
            run("INSERT OR IGNORE INTO lanes (lane) VALUES (?)", (lane,))
            insert = "INSERT INTO queues (origin, lane) VALUES (?, ?) RETURNING id"
            (row,) = run(insert, (origin, lane)).fetchall()
        return int(row[0])
