"""A crawl with no network: the product's frontier, ranker and models, on a simulated clock."""

import random
import sqlite3
from collections.abc import Callable
from importlib.resources import files
from typing import NamedTuple

from focuscrawl.frontier.contract import Candidate, Lease, Limits, Outcome, Release, State
from focuscrawl.frontier.sqlite import SqliteFrontier
from focuscrawl.learn.topic_model import TopicModel
from focuscrawl.ledger import queueing
from focuscrawl.ledger.learner import Pupil
from focuscrawl.ledger.ranker import Ranker
from focuscrawl.links.order import SEED_PRIORITY, priority_at
from focuscrawl.links.strategy import rank_links
from focuscrawl.pages.model import Page
from focuscrawl.pages.urls import url_key
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Reading

IN_FLIGHT = 4
SECONDS_PER_PAGE = 0.01

Web = Callable[[str], tuple[Page, Reading]]


class Pace(NamedTuple):
    delay: float = 0.0
    per_host: int = IN_FLIGHT


class Crawl:
    def __init__(self, web: Web, topic: Topic, strategy: str, pace: Pace) -> None:
        self._web, self._strategy, self._delay = web, strategy, pace.delay
        self.seconds = 1.0
        db = sqlite3.connect(":memory:")
        for package in ("focuscrawl.frontier", "focuscrawl.store"):
            db.executescript(files(package).joinpath("schema.sql").read_text(encoding="utf-8"))
        floor = 0.0 if strategy == "bfs" else queueing.FLOOR
        limits = Limits(*pace, robots=False, floor=floor, patience=pace.delay + queueing.PATIENCE)
        self._frontier = SqliteFrontier(db, limits, clock=lambda: self.seconds)
        self._frontier.add(Candidate(url, SEED_PRIORITY, lane=topic.name) for url in topic.seeds)
        self._pupil = Pupil(topic, 0, TopicModel())
        self._ranker = Ranker(db, [self._pupil])

    def run(self, budget: int, order: int = 0) -> list[str]:
        """Return the URLs fetched. Each `order` lets other downloads overtake each other."""
        chance, flying, fetched = random.Random(order), [], []
        while len(fetched) < budget:
            self.seconds += SECONDS_PER_PAGE
            flying += self._frontier.lease(min(IN_FLIGHT, budget - len(fetched)) - len(flying))
            if flying:
                lease = flying.pop(len(flying) > 1 and chance.random() < 0.3)
                fetched.append(lease.url)
                self._visit(lease)
            elif self._frontier.outlook().finished:
                break
        return fetched

    def _visit(self, lease: Lease) -> None:
        page, reading = self._web(lease.url)
        name, key, depth = lease.lane, url_key(lease.url), lease.depth + 1
        verdict, _, worth = self._pupil.study(key, reading.outline, reading.matches[name])
        if self._strategy == "bfs":
            scored = [(link.url, priority_at(depth, "bfs")) for link in page.links]
        else:
            scored = [link[:2] for link in rank_links(page, reading.links, {name: verdict.score})]
        links = tuple(Candidate(url, score, depth, lane=name) for url, score in scored)
        self._frontier.release(lease, Release(self._delay, 0))
        self._frontier.complete(lease, Outcome(State.DONE, links=links, is_page=True))
        if self._strategy == "learned":
            own = self._ranker.take_evidence(key)
            self._ranker.note(page, reading, {name: worth}, own)
            self._frontier.rescore(self._ranker.learn({name}))
