"""Applies the link model: pools the evidence for queued URLs, and keeps their order fresh.

The pages of one transaction are learnt from together. They rescore their own links, the heads of
the queues, and a few more URLs in a slow sweep, so the cost per page is the same however long the
queue is.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import cycle, groupby
from typing import NamedTuple

import numpy as np

from focuscrawl.core.frontier import Score
from focuscrawl.core.messages import Code
from focuscrawl.core.page import Link, Page
from focuscrawl.core.reasons import Reason
from focuscrawl.core.urls.canonical import host_of, url_key
from focuscrawl.frontier.sqlite.evidence import EvidenceTable, QueuedUrl
from focuscrawl.relevance.links.address import folder_of
from focuscrawl.relevance.links.evidence import EVIDENCE, Evidence, merge, pack, unpack
from focuscrawl.relevance.links.inlinks import Links, pool
from focuscrawl.relevance.pages.lexicon import reward_of
from focuscrawl.relevance.reading import Reading, slot
from focuscrawl.writer.learning.learner import Learner
from focuscrawl.writer.shards.messages import LinkEvidence
from focuscrawl.writer.shards.outbox import Outbox

SWEEP = 8  # for each page
_IDLE_SWEEP = 64
REASON = Reason(Code.LEARNED)
# A smaller relative change of priority is not written. Far behind the heads it can be rough, and
# among the least priorities it does not matter.
_SLACK, _SLACK_BEHIND = 0.02, 0.25
_FRONT = 0.7  # of the lowest priority among the heads
_LEAST_SIGN = 0.02  # the least direct evidence by which a topic claims a URL for its lane
_NO_CLAIM = 1e-6  # a URL that no topic claims goes to the one with the lowest mean reward


class _Fetched(NamedTuple):
    url: int  # its slot
    links: Sequence[Link]
    reading: Reading
    scores: dict[str, float]
    own: bytes


class Ranker:
    """Trains each topic's link model on fetched pages, and gives queued URLs their scores."""

    def __init__(
        self, table: EvidenceTable, learner: Learner, outbox: Outbox | None = None
    ) -> None:
        """`outbox` takes the evidence for the URLs of other shards."""
        self._outbox = outbox
        self._learner, topics = learner, list(learner.topics.values())
        self._is_fresh = False
        self._names = [it.topic.name for it in topics]
        self._table = table
        self._topics = topics
        self._lanes = cycle([it.topic.name for it in topics])
        self._width = max(it.place for it in topics) + 1
        self._key_of = lru_cache(maxsize=16384)(url_key)
        self._fetched: list[_Fetched] = []

    def lacks_evidence(self, key: bytes) -> bool:
        """Whether a queued URL has none yet, though a noted page may link to it."""
        return bool(self._fetched and self._table.without_evidence(key))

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
        own, foreign = self._by_shard(keys, found)
        linked = self._table.with_keys(own)
        row_of = {url.key: row for row, url in enumerate(linked)}
        heads, swept = self._table.heads(next(self._lanes)), self._table.sweep(SWEEP * len(fetched))
        others = {url.key: url for url in (*heads, *swept)}
        urls = [*linked, *(it for key, it in others.items() if it.records and key not in row_of)]
        evidence = self._unpacked(urls)
        # The evidence for other shards' URLs is pooled too, from nothing, in the first rows.
        sent = len(foreign)
        if foreign:
            evidence = np.concatenate([np.zeros((sent, self._width), EVIDENCE), evidence])
            row_of = {key: row for row, key in enumerate((*foreign, *row_of))}
        pooled = evidence[: sent + len(linked)]

        sources, readings = [page.url for page in fetched], [page.reading for page in fetched]
        links = Links(sources, readings, [link.in_main_text for link in found])
        rows = np.array([row_of.get(key, -1) for key in keys], np.intp)
        # Several spellings of a URL on one page are one inlink.
        firsts = np.unique(rows * len(fetched) + links.page, return_index=True)[1]
        rows[np.bincount(firsts, minlength=len(rows)) == 0] = -1
        before = unpack([page.own for page in fetched], self._width)
        for of_topic in self._topics:
            topic, place, model = of_topic
            rewards = reward_of(np.array([page.scores[topic.name] for page in fetched]))
            pool(pooled[:, place], rows, model.inlinks(topic.name, links, rewards))
            self._learner.learn(of_topic, sources, rewards, before[:, place])
        self._table.save(zip([url.id for url in linked], pack(pooled[sent:]), strict=True))
        self._send(foreign, pooled[:sent])
        return self._scores(urls, evidence[sent:], lanes, heads)

    def _by_shard(
        self, keys: list[bytes], links: list[Link]
    ) -> tuple[list[bytes], dict[bytes, str]]:
        """Return this shard's keys, and the URLs of the others by their keys."""
        if self._outbox is None:
            return list(dict.fromkeys(keys)), {}
        urls, owns = dict(zip(keys, links, strict=True)), self._outbox.owns
        foreign = {key: link.url for key, link in urls.items() if not owns(link.url)}
        return [key for key in urls if key not in foreign], foreign

    def _unpacked(self, urls: list[QueuedUrl]) -> Evidence:
        evidence = unpack([url.records for url in urls], self._width)
        if new := [row for row, url in enumerate(urls) if url.records is None]:
            evidence["host"][new] = [[slot(host_of(urls[row].url))] for row in new]
            evidence["folder"][new] = [[slot(folder_of(urls[row].url))] for row in new]
        return evidence

    def _send(self, urls: dict[bytes, str], evidence: Evidence) -> None:
        if urls and self._outbox:
            columns = np.ascontiguousarray(evidence[:, [it.place for it in self._topics]])
            self._outbox.add_evidence(self._names, [*urls.values()], [*urls], pack(columns))

    def pass_on(self, records: bytes, target: str) -> None:
        """Give the evidence for a URL to the one that it redirects to."""
        if self._outbox and not self._outbox.owns(target):
            self._send({url_key(target): target}, unpack([records], self._width))
        else:
            heirs = self._table.without_evidence(url_key(target))
            self._table.save((heir.id, records) for heir in heirs)

    def receive(self, parts: Sequence[LinkEvidence], lanes: set[str]) -> list[Score]:
        """Add what other shards have pooled, and return the new scores."""
        scores = []
        for names, alike in groupby(parts, lambda it: it.topics):
            pairs = [pair for it in alike for pair in zip(it.keys, it.records, strict=True)]
            urls = self._table.with_keys(list({key: None for key, _ in pairs}))
            row_of = {url.key: row for row, url in enumerate(urls)}
            if not (pairs := [pair for pair in pairs if pair[0] in row_of]):
                continue
            rows = np.array([row_of[key] for key, _ in pairs], np.intp)
            heads, linked = self._table.heads(next(self._lanes)), len(urls)
            urls += (it for it in heads if it.records and it.key not in row_of)
            evidence, more = self._unpacked(urls), unpack([it for _, it in pairs], len(names))
            for topic, place, _ in self._topics:
                if topic.name in names:
                    merge(evidence[:linked, place], rows, more[:, names.index(topic.name)])
            self._table.save(zip([url.id for url in urls], pack(evidence[:linked]), strict=False))
            scores += self._scores(urls, evidence, lanes, heads)
        return scores

    def keep_fresh(self, lanes: set[str], pages: int) -> list[Score]:
        """Other shards' pages have changed the model. Rescore some URLs, if nothing else has."""
        scores = [] if self._is_fresh else self.refresh(lanes, min(SWEEP * pages, _IDLE_SWEEP))
        self._is_fresh = False
        return scores

    def refresh(self, lanes: set[str], count: int) -> list[Score]:
        """Rescore the heads and `count` more URLs, as after a label."""
        picked = (*self._table.heads(next(self._lanes)), *self._table.sweep(count))
        urls = list({url.id: url for url in picked if url.records}.values())
        return self._scores(urls, unpack([url.records for url in urls], self._width), lanes)

    def _scores(
        self,
        urls: list[QueuedUrl],
        evidence: Evidence,
        lanes: set[str],
        heads: Sequence[QueuedUrl] = (),
    ) -> list[Score]:
        self._is_fresh = True
        topics = [it for it in self._topics if it.topic.name in lanes]
        if not urls or not topics:
            return []
        priorities = np.array([it.model.priorities(evidence[:, it.place]) for it in topics])
        # Measured against each topic's own harvest, or a rich topic would take every URL.
        usual = np.array([[it.model.mean_reward] for it in topics])
        # A high base rate lifts all of a topic's scores, so only direct evidence makes a claim.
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
