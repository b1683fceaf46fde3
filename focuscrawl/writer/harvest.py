"""Closes a topic whose harvest rate has fallen below --min-harvest."""

from collections import defaultdict, deque

from focuscrawl.config.options import Options
from focuscrawl.core.frontier import FIRST_LANE
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.writer.commit import Commit, Step


class HarvestMonitor(Step):
    """Keeps each topic's latest verdicts in a sliding window."""

    def __init__(self) -> None:
        self._windows: dict[str, deque[bool]] = defaultdict(deque)
        self.exhausted: set[str] = set()  # topics; an edit of the options opens them again
        self.passed_on: list[tuple[str, bool]] | None = None  # a shard's, for the top's window

    def on_page(self, commit: Commit, fetched: FetchedPage) -> FetchedPage:
        options = commit.config.options
        for name, verdict in fetched.verdicts.items():
            if options.min_harvest and commit.lease.lane in (name, FIRST_LANE):
                self.note(name, verdict.kept, options)
        return fetched

    def note(self, topic: str, is_kept: bool, options: Options) -> None:
        if self.passed_on is not None:
            self.passed_on.append((topic, is_kept))
            return
        recent = self._windows[topic]
        recent.append(is_kept)
        if len(recent) >= options.harvest_window:
            if sum(recent) < (options.min_harvest or 0) * len(recent):
                self.exhausted.add(topic)
            recent.popleft()
