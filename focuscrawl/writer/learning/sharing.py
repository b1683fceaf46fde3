"""Keeps each topic's link model the same in all the writers of a sharded crawl.

A shard posts a compact example of each page that it fetches. The counts behind the features are
sums, and too large to publish often, so every writer adds all the examples to its own copy. The
regression is trained by the top writer, which posts its weights. Between two posts a shard trains
them on its own pages, so it never has to wait.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from focuscrawl.relevance.links.evidence import EVIDENCE, Evidence
from focuscrawl.relevance.links.topic import TopicLinks
from focuscrawl.relevance.pages.features import Floats, Ints
from focuscrawl.storage import bulletins
from focuscrawl.storage.bulletins import Kind
from focuscrawl.storage.database import read_meta, write_meta
from focuscrawl.storage.peers import Peers
from focuscrawl.storage.shards import TOP

LABEL_WEIGHT = 4.0  # a label moves a page's links as much as this many fetched children would
_EXAMPLE = np.dtype([("url", "<u4"), ("reward", "<f4"), ("evidence", EVIDENCE)])
_REWARD = np.dtype([("url", "<u4"), ("reward", "<f4")])
_MOST_READ = 500  # bulletins of one writer at a time; older ones are skipped
_MOST_TRAINED = 1000  # examples at a time; the others are only counted


class LinkSharing:
    """Posts this writer's examples, and applies those of the others."""

    def __init__(self, db: sqlite3.Connection, peers: Peers) -> None:
        self._db = db
        self._peers = peers
        self._read = {int(it): last for it, last in read_meta(db, "bulletins", {}).items()}

    def post(
        self,
        kind: Kind,
        links: TopicLinks,
        urls: Sequence[int] | Ints,
        rewards: Floats,
        evidence: Evidence | None = None,
    ) -> None:
        rows = np.empty(len(urls), _REWARD if evidence is None else _EXAMPLE)
        rows["url"], rows["reward"] = urls, rewards
        if evidence is not None:
            rows["evidence"] = evidence
        if len(rows):
            bulletins.post(self._db, kind, links.topic.name, links.topic.edition, rows.tobytes())

    def read(self, topics: Mapping[str, TopicLinks]) -> int:
        """Learn from what has been posted since the last call. Return the number of new pages."""
        news: dict[str, dict[int, list[bytes]]] = defaultdict(lambda: defaultdict(list))
        for number, db in self._peers.others.items():
            for it in bulletins.latest(db, self._read.get(number, 0), _MOST_READ):
                self._read[number] = it.id
                if it.topic in topics and topics[it.topic].topic.edition == it.edition:
                    news[it.topic][it.kind].append(it.body)
        return max((self._learn(topics[name], bodies) for name, bodies in news.items()), default=0)

    def _learn(self, links: TopicLinks, bodies: Mapping[int, list[bytes]]) -> int:
        model, is_top = links.model, self._peers.number == TOP
        fetched = np.frombuffer(b"".join(bodies[Kind.FETCHED]), _EXAMPLE)
        if len(fetched):
            examples = (fetched["url"].tolist(), fetched["reward"], fetched["evidence"])
            model.learn(*examples, most_trained=_MOST_TRAINED * is_top)
        rejudged = np.frombuffer(b"".join(bodies[Kind.REJUDGED]), _REWARD)
        model.note_rewards(rejudged["url"], rejudged["reward"])
        labelled = np.frombuffer(b"".join(bodies[Kind.LABELLED]), _EXAMPLE)
        for at, (url, change, _) in enumerate(labelled):
            model.correct(int(url), float(change), labelled["evidence"][at : at + 1], LABEL_WEIGHT)
        if is_top and (len(fetched) or len(labelled)):
            topic = links.topic
            bulletins.post(self._db, Kind.WEIGHTS, topic.name, topic.edition, model.regression())
        elif bodies[Kind.WEIGHTS]:
            model.adopt_regression(bodies[Kind.WEIGHTS][-1])
        return len(fetched)

    def save(self) -> None:
        """Call with each save of the models. After a kill, reading goes on from here."""
        write_meta(self._db, "bulletins", self._read)
