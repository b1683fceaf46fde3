"""A crawl with no network: the product's writer, frontier and models, on a simulated clock."""

import random
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from focuscrawl.frontier.contract import Lease, Outcome, Release, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.ledger.ledger import Ledger
from focuscrawl.ledger.steward import Steward
from focuscrawl.links.order import is_scored
from focuscrawl.links.strategy import rank_links
from focuscrawl.pages.model import Page
from focuscrawl.relevance.training import first_verdicts
from focuscrawl.runtime.findings import links_of_page
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import PageRecord
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Reading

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
            ledger = Ledger(Folder(Path(home, "out")), self._options, {}, frontier)
            ledger.begin()
            try:
                return self._fetch(ledger, budget, random.Random(order))
            finally:
                ledger.close()

    def _fetch(self, ledger: Ledger, budget: int, chance: random.Random) -> list[str]:
        steward, frontier, flying, fetched = Steward(ledger), ledger.frontier, [], []
        while len(fetched) < budget and (flying or not frontier.outlook().finished):
            self.seconds += SECONDS_PER_PAGE
            with steward.turn(durable=False):
                flying += frontier.lease(min(IN_FLIGHT, budget - len(fetched)) - len(flying))
                if flying:
                    lease = flying.pop(len(flying) > 1 and chance.random() < 0.3)
                    fetched.append(lease.url)
                    self._visit(ledger, lease)
        return fetched

    def _visit(self, ledger: Ledger, lease: Lease) -> None:
        plan, (page, reading) = ledger.plan, self._web(lease.url)
        own = {topic.name: reading.matches[topic.name] for topic in plan.topics}
        reading = replace(reading, matches=own)  # or the writer would read the page again
        verdicts = first_verdicts(plan.topics, plan.models, reading)
        ranked = rank_links(page, reading.links, {name: it.score for name, it in verdicts.items()})
        ranked = ranked if is_scored(plan.options.order) else None
        record = PageRecord(page, datetime.now(UTC), reading, verdicts)
        links = links_of_page(lease, page, ranked, record.kept, plan)
        ledger.frontier.release(lease, Release(self._delay, 0))
        ledger.complete(lease, Outcome(State.DONE, links=links, is_page=True), record)
