"""A crawl with no network: the product's writer, frontier and models, on a simulated clock."""

import random
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from focuscrawl.core.frontier import Lease, Outcome, Release, State
from focuscrawl.core.page import Page
from focuscrawl.core.priorities import is_scored
from focuscrawl.core.topic import Topic
from focuscrawl.frontier.sqlite.frontier import SqliteFrontier
from focuscrawl.items.outlinks import links_of_page
from focuscrawl.node.controller import RunController
from focuscrawl.relevance.links.best_first import rank_links
from focuscrawl.relevance.pages.training import first_verdicts
from focuscrawl.relevance.reading import Reading
from focuscrawl.storage.fetched import FetchedPage
from focuscrawl.storage.folder import Folder
from focuscrawl.writer.writer import Writer

IN_FLIGHT = 4
SECONDS_PER_PAGE = 0.01

Web = Callable[[str], tuple[Page, Reading]]


class Pace(NamedTuple):
    delay: float = 0.0
    per_host: int = IN_FLIGHT


class Crawl:
    def __init__(self, web: Web, topic: Topic, pace: Pace, **options: object) -> None:
        self._web, self._delay = web, pace.delay
        self._options = {"topic": (topic,), "robots": "ignore", **pace._asdict(), **options}
        self.seconds = 1.0

    def run(self, budget: int, order: int = 0) -> list[str]:
        """Return the URLs fetched. Each `order` lets other downloads overtake each other."""
        with TemporaryDirectory() as home:
            frontier = partial(SqliteFrontier, clock=lambda: self.seconds)
            writer = Writer(Folder(Path(home, "out")), self._options, {}, frontier)
            writer.begin()
            try:
                return self._fetch(writer, budget, random.Random(order))
            finally:
                writer.close()

    def _fetch(self, writer: Writer, budget: int, chance: random.Random) -> list[str]:
        controller, frontier, flying, fetched = RunController(writer), writer.frontier, [], []
        while len(fetched) < budget and (flying or not frontier.stats().finished):
            self.seconds += SECONDS_PER_PAGE
            with controller.transaction(durable=False):
                flying += frontier.lease(min(IN_FLIGHT, budget - len(fetched)) - len(flying))
                if flying:
                    lease = flying.pop(len(flying) > 1 and chance.random() < 0.3)
                    fetched.append(lease.url)
                    self._visit(writer, lease)
        return fetched

    def _visit(self, writer: Writer, lease: Lease) -> None:
        config, (page, reading) = writer.config, self._web(lease.url)
        own = {topic.name: reading.matches[topic.name] for topic in config.topics}
        reading = replace(reading, matches=own)  # or the writer would read the page again
        verdicts = first_verdicts(config.topics, config.models, reading)
        ranked = rank_links(page, reading.links, {name: it.score for name, it in verdicts.items()})
        ranked = ranked if is_scored(config.options.order) else None
        record = FetchedPage(page, datetime.now(UTC), reading, verdicts)
        links = links_of_page(lease, page, ranked, record.kept, config)
        writer.frontier.release(lease, Release(self._delay, 0))
        writer.complete(lease, Outcome(State.DONE, links=links, is_page=True), record)
