"""The URL table of the SQLite frontier: one row per URL, in a queue per origin and lane.

The busiest statements say OR FAIL. Any error rolls the whole transaction back, so SQLite need not
copy each page that they change in order to undo them alone.
"""

import json
import sqlite3
from collections.abc import Container, Iterable, Iterator
from itertools import chain

from focuscrawl.core.frontier import (
    ALONE_AFTER,
    FIRST_LANE,
    GIVE_UP_AFTER,
    LAST_PRIORITY,
    Candidate,
    Elsewhere,
    Lease,
    Outcome,
    Score,
    State,
)
from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import origin_of, url_key
from focuscrawl.frontier.sqlite.hosts import HostTable
from focuscrawl.frontier.sqlite.recent import RecentUrls

GIVEN_UP = Reason(Code.GIVEN_UP)

_UNFINISHED = f"state IN ({State.QUEUED}, {State.REFUSED}, {State.OUT_OF_SCOPE})"
_FINISHED = (State.DONE, State.FAILED, State.REFUSED)
_ADMITTED = f"(excluded.state = {State.QUEUED} AND state = {State.OUT_OF_SCOPE})"
_BETTER = (
    f"({_ADMITTED} OR (excluded.state = {State.QUEUED}"
    f" AND excluded.priority > priority AND losses <= {ALONE_AFTER}))"
)
# A URL that is leased or waiting may come back to its queue, so a new inlink counts for it too.
_ROW, _ROWS_AT_ONCE = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", 50
_UPSERT = f"""
    INSERT OR FAIL INTO urls
        (key, url, queue, priority, depth, redirects, state, reason, parent, referrer)
    VALUES {_ROW}
    ON CONFLICT (key) DO UPDATE SET
        queue = iif({_BETTER}, excluded.queue, queue),
        priority = iif({_BETTER} AND losses <= {ALONE_AFTER}, excluded.priority, priority),
        reason = iif({_BETTER} AND state != {State.WAITING}, excluded.reason, reason),
        state = iif({_ADMITTED}, excluded.state, state),
        referrer = iif({_ADMITTED}, excluded.referrer, referrer),
        redirects = iif(excluded.redirects < redirects, excluded.redirects, redirects),
        parent = iif(excluded.depth < depth, excluded.parent, parent),
        depth = iif(excluded.depth < depth, excluded.depth, depth)
    WHERE state IN ({State.QUEUED}, {State.LEASED}, {State.WAITING}, {State.OUT_OF_SCOPE})
        AND ({_BETTER} OR excluded.depth < depth)
"""
_UPSERT_MANY = _UPSERT.replace(_ROW, ", ".join([_ROW] * _ROWS_AT_ONCE))  # a third less for each
_ATTACH = f"""UPDATE urls SET request = ? WHERE key = ? AND request IS NULL
    AND state IN ({State.QUEUED}, {State.WAITING}, {State.OUT_OF_SCOPE})"""
_PAGE_OF_ROWS = 2000
_QUEUES_REMEMBERED = 20_000


class UrlTable:
    """Moves URLs between states and queues. `SqliteFrontier` adds leasing to it."""

    elsewhere: Elsewhere | None = None  # only in a crawl of several shards

    def __init__(self, db: sqlite3.Connection, folded: Container[bytes]) -> None:
        """`folded` holds the keys of finished URLs that have no row any more."""
        self._db, self._run = db, db.execute
        self._hosts = HostTable(db)
        self._folded = folded
        self.duplicates = 0
        self._recent = RecentUrls()
        self._queue_ids: dict[tuple[str, str], int] = {}  # by origin and lane

    def add(self, candidates: Iterable[Candidate], referrer: str | None = None) -> None:
        self._upsert(candidates, None, referrer)

    def add_links(
        self, links: Iterable[Candidate], parent: bytes | None, referrer: str | None
    ) -> None:
        """Take in what a page of another shard links to. `parent` is that page's key."""
        self._upsert(links, parent, referrer)

    def own(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return [it for it in candidates if self.elsewhere is None or self.elsewhere.owns(it.url)]

    def _upsert(
        self, candidates: Iterable[Candidate], parent: bytes | None, referrer: str | None
    ) -> None:
        rows, requests, elsewhere = [], [], self.elsewhere
        for new in candidates:
            is_news = self._recent.is_news(new)
            if not (is_news or new.request):
                continue
            if elsewhere and not elsewhere.owns(new.url):
                elsewhere.add(new, parent, referrer)
                continue
            if new.request:
                requests.append((new.request, url_key(new.url)))
            if is_news and (key := url_key(new.url)) not in self._folded:
                place = (self._queue_of(new), new.priority, new.depth, new.redirects)
                source = (parent, None if new.state is State.OUT_OF_SCOPE else referrer)
                rows.append((key, new.url, *place, int(new.state), new.reason.stored, *source))
        whole = len(rows) - len(rows) % _ROWS_AT_ONCE
        for start in range(0, whole, _ROWS_AT_ONCE):
            self._run(_UPSERT_MANY, list(chain.from_iterable(rows[start : start + _ROWS_AT_ONCE])))
        self._db.executemany(_UPSERT, rows[whole:])
        if requests:
            self.duplicates += len(requests) - self._db.executemany(_ATTACH, requests).rowcount

    def _close(self, url_id: int, url: str, lane: str, outcome: Outcome, now: float) -> None:
        count_once = "UPDATE urls SET counted = 1 WHERE id = ? AND NOT counted"
        if outcome.is_page and self._run(count_once, (url_id,)).rowcount:
            self._run("UPDATE lanes SET pages = pages + 1 WHERE lane = ?", (lane,))
        if outcome.request:
            self._run("UPDATE urls SET request = ? WHERE id = ?", (outcome.request, url_id))
        if outcome.state is State.QUEUED:
            self._run(f"UPDATE urls SET state = {State.QUEUED} WHERE id = ?", (url_id,))
            return
        due_at = now + (outcome.due_in or 0.0) if outcome.state is State.WAITING else None
        self._run(
            f"""UPDATE OR FAIL urls SET state = :state, reason = :reason, due_at = :due_at,
                    losses = 0, attempts = iif(:state = {State.WAITING}, attempts + 1, 0),
                    memo = coalesce(:memo, memo), url = coalesce(:spelling, url),
                    request = iif(:state = {State.DONE}, NULL, request)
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

    def _record_url(self, lease: Lease, outcome: Outcome, now: float) -> bool:
        """Close a URL that was leased elsewhere, unless it is finished."""
        key = url_key(lease.url)
        query = "SELECT id, state, attempts = ? AND queue NOT NULL FROM urls WHERE key = ?"
        row = self._run(query, (lease.attempts, key)).fetchone()
        url_id, state, is_in_step = row or (None, None, False)
        is_finished = (state in _FINISHED) if row else (key in self._folded)
        if is_finished and not (state == State.REFUSED and outcome.state is State.DONE):
            return False
        if url_id is None or state != State.QUEUED or not is_in_step:
            url_id = self._adopt(lease, key)
        self._close(url_id, lease.url, lease.lane, outcome, now)
        return True

    def _adopt(self, lease: Lease, key: bytes) -> int:
        """Bring a URL's row into line with a lease from elsewhere, and return its id."""
        place = (self._queue_id(lease.origin, lease.lane), lease.priority, lease.depth)
        # The attempts are the lease's, so that a second delivery does not add one.
        ((url_id,),) = self._run(
            f"""INSERT INTO urls
                    (key, url, queue, priority, depth, redirects, attempts, state, reason)
                VALUES (?, ?, ?, ?, ?, ?, ?, {State.LEASED}, '')
                ON CONFLICT (key) DO UPDATE SET attempts = excluded.attempts, due_at = NULL,
                    queue = coalesce(queue, excluded.queue)
                RETURNING id""",
            (key, lease.url, *place, lease.redirects, lease.attempts),
        ).fetchall()
        return int(url_id)

    def _take_back(self, url_id: int, lost: bool) -> None:
        # A URL that was lost even alone goes last. If it kills its worker, the rest of the crawl
        # is done first; if it was only unlucky, it is unlikely to be so again.
        self._run(
            f"""UPDATE urls SET losses = losses + :lost,
                    state = iif(losses + :lost < {GIVE_UP_AFTER}, {State.QUEUED}, {State.FAILED}),
                    reason = iif(losses + :lost < {GIVE_UP_AFTER}, reason, :given_up),
                    priority = iif(losses + :lost > {ALONE_AFTER}, {LAST_PRIORITY}, priority)
                WHERE id = :id""",
            {"lost": lost, "id": url_id, "given_up": GIVEN_UP},
        )

    def _retry(self, due_by: float) -> None:
        self._run(
            f"UPDATE urls SET state = {State.QUEUED}, due_at = NULL"
            f" WHERE state = {State.WAITING} AND due_at <= ?",
            (due_by,),
        )

    def unfinished(self) -> Iterator[Candidate]:
        """Yield every URL that is queued, refused or out of scope. `revise` may run meanwhile."""
        query = f"""
            SELECT urls.id, url, priority, depth, reason, coalesce(lane, ?), redirects, state,
                request
            FROM urls LEFT JOIN queues ON queues.id = queue
            WHERE urls.id > ? AND {_UNFINISHED} ORDER BY urls.id LIMIT {_PAGE_OF_ROWS}"""
        last_id = 0
        while rows := self._run(query, (FIRST_LANE, last_id)).fetchall():
            last_id = rows[-1][0]
            for _, url, priority, depth, stored, lane, redirects, state, request in rows:
                reason = Reason.load(stored)
                yield Candidate(
                    url, priority, depth, reason, lane, redirects, State(state), request
                )

    def revise(self, candidates: Iterable[Candidate]) -> None:
        rows = []
        for new in self.own(candidates):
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
            queue = self._queue_id(origin_of(url), lane)
            rows.append((queue, priority, reason.stored, url_key(url)))
        self._db.executemany(
            f"""UPDATE OR FAIL urls
                SET queue = ?, priority = iif(losses > {ALONE_AFTER}, priority, ?), reason = ?
                WHERE key = ? AND state = {State.QUEUED}""",
            rows,
        )

    def reopen(self, candidates: Iterable[Candidate]) -> None:
        for new in candidates:
            self._recent.forget(new.url)
            if self.elsewhere and not self.elsewhere.owns(new.url):
                self.elsewhere.reopen(new)
                continue
            key, queue = url_key(new.url), self._queue_id(origin_of(new.url), new.lane)
            if key in self._folded:
                # The filter does not say which URLs were pages, so none counts again.
                unfolded = self._run(
                    f"""INSERT OR IGNORE INTO urls
                            (key, url, priority, depth, redirects, state, reason, counted)
                        VALUES (?, ?, 0, ?, ?, {State.DONE}, '', 1)""",
                    (key, new.url, new.depth, new.redirects),
                ).rowcount
                self._run(
                    f"UPDATE tally SET urls = urls - ? WHERE state = {State.DONE}", (unfolded,)
                )
            self._run(
                f"""UPDATE urls SET state = {State.QUEUED}, due_at = NULL, queue = ?, priority = ?,
                        reason = ?, losses = 0
                    WHERE key = ? AND state BETWEEN {State.WAITING} AND {State.REFUSED}""",
                (queue, new.priority, new.reason, key),
            )

    def _queue_of(self, candidate: Candidate) -> int | None:
        if candidate.state is State.OUT_OF_SCOPE:
            return None
        return self._queue_id(origin_of(candidate.url), candidate.lane)

    def _queue_id(self, origin: str, lane: str) -> int:
        if (found := self._queue_ids.get((origin, lane))) is None:
            if len(self._queue_ids) > _QUEUES_REMEMBERED:
                self._queue_ids.clear()
            found = self._queue_ids[origin, lane] = self._find_queue(origin, lane)
        return found

    def make_queues(self, candidates: Iterable[Candidate]) -> None:
        """Call before adding a batch from many new origins, which then takes half the time."""
        by_lane: dict[str, list[str]] = {}
        for new in candidates:
            if new.state is not State.OUT_OF_SCOPE:
                by_lane.setdefault(new.lane, []).append(origin_of(new.url))
        if len(self._queue_ids) > _QUEUES_REMEMBERED:
            self._queue_ids.clear()
        for lane, origins in by_lane.items():
            self._hosts.add_origins(origins)
            self._run("INSERT OR IGNORE INTO lanes (lane) VALUES (?)", (lane,))
            insert = "INSERT OR IGNORE INTO queues (origin, lane) SELECT value, ? FROM json_each(?)"
            self._run(insert, values := (lane, json.dumps(origins)))
            query = """SELECT origin, queues.id FROM json_each(?2)
                CROSS JOIN queues ON origin = value AND lane = ?1"""
            self._queue_ids |= {(origin, lane): it for origin, it in self._run(query, values)}

    def _find_queue(self, origin: str, lane: str) -> int:
        row = self._run(
            "SELECT id FROM queues WHERE origin = ? AND lane = ?", (origin, lane)
        ).fetchone()
        if row is not None:
            return int(row[0])
        self._hosts.add_origin(origin)
        self._run("INSERT OR IGNORE INTO lanes (lane) VALUES (?)", (lane,))
        insert = "INSERT OR FAIL INTO queues (origin, lane) VALUES (?, ?)"
        return self._run(insert, (origin, lane)).lastrowid or 0
