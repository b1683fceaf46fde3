"""The table of a crawl's totals over time, which the console plots."""

import json
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass

from focuscrawl.frontier.sqlite.queries import pages_by_lane
from focuscrawl.storage.pages import ALL_TOPICS, kept_counts

SAMPLE_EVERY = 1.0  # seconds
MOST_SAMPLES = 480


@dataclass(frozen=True, slots=True)
class Totals:
    """The crawl at one moment."""

    seconds: float  # of crawling, over all runs
    fetched: int
    kept: int
    topics: dict[str, int]


class Recorder:
    """Samples one run. Its methods belong inside the writer's transaction."""

    def __init__(
        self,
        db: sqlite3.Connection,
        clock: Callable[[], float] = time.monotonic,
        totals: Callable[[], tuple[int, dict[str, int]]] | None = None,
    ) -> None:
        """`totals` gives the fetched and the kept pages, if `db` does not have them."""
        self._totals = totals or (lambda: (sum(pages_by_lane(db).values()), kept_counts(db)))
        self._db = db
        self._clock = clock
        self._sampled_at: float | None = None

    def tick(self, paused: bool = False) -> None:
        if self._sampled_at is None or self._clock() - self._sampled_at >= SAMPLE_EVERY:
            self.sample(paused)

    def sample(self, paused: bool = False) -> None:
        """Add a sample. Its time leaves out pauses and the gaps between runs."""
        db, now = self._db, self._clock()
        passed = 0.0 if paused or self._sampled_at is None else now - self._sampled_at
        self._sampled_at = now
        last, count = db.execute("SELECT max(seconds), count(*) FROM history").fetchone()
        if count and not passed:
            return
        seconds, (fetched, kept) = round((last or 0.0) + passed, 2), self._totals()
        row = (seconds, fetched, kept.pop(ALL_TOPICS, 0), json.dumps(kept))
        db.execute("INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?)", row)
        if count >= MOST_SAMPLES:  # half as many stay, spread evenly over the whole time
            db.execute(
                """DELETE FROM history WHERE seconds > 0 AND seconds NOT IN
                   (SELECT max(seconds) FROM history GROUP BY CAST(seconds / ? AS INTEGER))""",
                (2 * last / MOST_SAMPLES,),
            )


def history_of(db: sqlite3.Connection) -> list[Totals]:
    rows = db.execute("SELECT seconds, fetched, kept, topics FROM history ORDER BY seconds")
    return [Totals(at, fetched, kept, json.loads(topics)) for at, fetched, kept, topics in rows]
