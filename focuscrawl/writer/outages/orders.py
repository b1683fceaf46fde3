"""What the rules of outages ask of the frontier. In a cluster, each order goes on to Redis."""

import sqlite3
from collections import Counter
from collections.abc import Iterable

from focuscrawl.config.crawl import CrawlConfig
from focuscrawl.core.frontier import LAST_PRIORITY, Candidate, Snooze, State
from focuscrawl.core.lanes import SPECIAL
from focuscrawl.core.messages import Code
from focuscrawl.core.priorities import LABELLED_YES
from focuscrawl.core.probes import probe_of
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import url_key
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.frontier.sqlite.queries import UrlRow, find_url, referrer_of
from focuscrawl.storage.revisits import unblock
from focuscrawl.storage.trail import depth_of
from focuscrawl.writer.queueing import lanes_of, only_queued

PUT_BACK = Reason(Code.PUT_BACK)

_FIRST = 2 * LABELLED_YES  # a priority
# Of one URL in one run, or a firewall that bans us for asking for it would keep the run going.
_MOST_RETURNS = 10


class Orders:
    """Puts URLs back, queues probes, and snoozes origins."""

    config: CrawlConfig  # the writer sets a new one at each edit of the options

    def __init__(self, db: sqlite3.Connection, frontier: SqliteFrontier) -> None:
        self._db = db
        self._frontier = frontier
        self._returns: Counter[str] = Counter()

    def row_of(self, url: str) -> UrlRow | None:
        return find_url(self._db, url_key(url))

    def is_wanted(self, url: str) -> bool:
        """Whether the crawl's rules still let a URL be fetched."""
        return self.config.scoped([self._as_it_was(url, PUT_BACK)])[0].state is State.QUEUED

    def put_back(self, urls: Iterable[str], reason: Reason = PUT_BACK) -> set[str]:
        """Queue URLs again in their old places, and return those that were."""
        wanted = [self._as_it_was(it, reason) for it in urls if self._returns[it] < _MOST_RETURNS]
        allowed = only_queued(self.config.scoped(wanted))
        self._frontier.reopen(allowed)
        self._returns.update(it.url for it in allowed)
        return {it.url for it in allowed}

    def _as_it_was(self, url: str, reason: Reason) -> Candidate:
        lanes = lanes_of(self.config)
        if (row := self.row_of(url)) is None:  # a redirect that the Bloom filter has taken
            return Candidate(url, 0.0, depth_of(self._db, url), reason, lanes[0])
        is_open = row.lane in (*lanes, *SPECIAL)  # a topic may be gone
        lane = row.lane if is_open else lanes[0]
        return Candidate(url, row.priority, row.depth, reason, lane, row.redirects)

    def close(self, row: UrlRow) -> None:
        """Fail a URL that waits for another try, since nobody needs it."""
        url = Candidate(row.url, row.priority, row.depth, row.reason, row.lane)
        self._frontier.reopen([url])
        self._frontier.revise([url._replace(state=State.FAILED)])
        unblock(self._db, row.url)

    def probe(self, witness: str | None, beside: str, goes_first: bool = True) -> bool:
        """Queue a probe in the lane of the URL `beside`. Return False if there can be none."""
        reason = Reason(Code.PROBE)
        if not witness or self.config.scoped([Candidate(witness, 0.0)])[0].state != State.QUEUED:
            return False
        priority, lane = (
            _FIRST if goes_first else LAST_PRIORITY,
            self._as_it_was(beside, reason).lane,
        )
        probe = Candidate(probe_of(witness), priority, 1, reason, lane)
        row = self.row_of(probe.url)
        if row and row.state in (State.QUEUED, State.LEASED, State.OUT_OF_SCOPE):
            self._frontier.revise([probe])
        else:
            self._frontier.add([probe], referrer_of(self._db, url_key(witness)))
            self._frontier.reopen([probe])
        return True

    def snooze(self, *snoozes: Snooze) -> None:
        self._frontier.snooze(snoozes)
