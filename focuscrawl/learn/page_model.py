"""Widens a topic's keywords: learns which words and outlinks go with them.

A page is a positive lesson only so far as it holds keywords or is like a labelled page. So the
model can keep a page that has no keyword, but never learns from it, and the topic cannot drift.
"""

import math
from typing import NamedTuple

import numpy as np

from focuscrawl.learn.labelled import Labelled
from focuscrawl.learn.tables import Arrays, Floats, Slots, Table, ramp
from focuscrawl.topics.relevance import Match, Outline

HALVE_AT = 20_000  # pages
SHRINK = 20.0  # a word or link needs this many pages to be half believed
LESSON_RAMP = (0.2, 0.6)  # keyword scores that count as surely off and surely on topic
GATE_RAMP = (0.4, 0.8)  # strengths at which the model lets such a lesson through
KEYWORD_UNIT = 0.5  # the keyword score of a typical page on topic
SURE_RAMP = (0.3, 0.77)  # keyword scores that alone give a strength from 0 to 1
VIEW_WEIGHTS = (0.15, 0.5, 0.5)  # keywords, words, outlinks
STRONGEST = 1.5
WARM_UP = 5.0  # pages on topic until the learned views get half their say
TYPICAL_DECAY = 0.001
LEAST_TYPICAL = 0.02  # a view that explains little is not stretched to look sure
BASE_CAP = 0.15  # in a crawl that is mostly on topic, the topic's words must still stand out
RULED_OUT = 0.3  # the share of its strength that is left to a page with the wrong words
_WORDS_NAMED = 4


class Opinion(NamedTuple):
    strength: float  # 1 for a typical page on topic
    lesson: float  # 0..1: how far the page should count as an example of the topic
    views: Floats
    words: tuple[str, ...]  # the learned words that speak most for the page
    pull: float  # of the labelled pages


class PageModel:
    def __init__(self) -> None:
        self.words, self.links = Table(), Table()
        self.labelled = Labelled()
        self.pages = self.positives = 0.0
        self._typical, self._typical_mass = np.zeros(2), 1e-6  # the views' sums over positives

    @property
    def base(self) -> float:
        return (self.positives + 0.1) / (self.pages + 2)

    def novelty(self, words: Slots) -> Floats:
        """IDF within the crawl, 0..1."""
        return (1 - np.log1p(self.words.count[words]) / math.log(self.pages + 2)).clip(0)

    def opinion(self, page: Outline, match: Match, taught: float | None = None) -> Opinion:
        """Judge a page. If it has been a lesson already, `taught` leaves that lesson out."""
        words, links = np.asarray(page.word_slots, np.intp), np.asarray(page.links, np.intp)
        weights = np.asarray(page.weights) * self.novelty(words)
        word_lifts, known_words = self._lifts(self.words, words, taught)
        link_lifts, _ = self._lifts(self.links, links, taught)
        known = weights * known_words
        votes = known * word_lifts
        views = np.array([votes.sum() / (known.sum() + 1e-6), link_lifts.sum() / (len(links) + 1)])

        by_keywords = min(match.score / KEYWORD_UNIT, STRONGEST)
        typical = np.maximum(self._typical / self._typical_mass, LEAST_TYPICAL)
        relative = np.minimum(views / typical, STRONGEST)
        blend = np.dot(VIEW_WEIGHTS, [by_keywords, *relative]) / sum(VIEW_WEIGHTS)
        trust = self.positives / (self.positives + WARM_UP)
        strength = max(trust * blend + (1 - trust) * by_keywords, ramp(match.score, SURE_RAMP))

        pull = 0.0
        if len(self.labelled):
            pull = self.labelled.pull(words, weights, self.novelty(self.labelled.slots))
        strength = min(max(strength + pull, 0.0), STRONGEST)
        lesson = max(ramp(match.score, LESSON_RAMP), pull) * ramp(strength, GATE_RAMP)
        if match.veto and not match.score:
            strength, lesson = strength * RULED_OUT, 0.0
        best = np.argsort(-votes)[: 2 * _WORDS_NAMED]
        named = tuple(page.words[at] for at in best if word_lifts[at] > typical[0])
        return Opinion(float(strength), float(lesson), views, named[:_WORDS_NAMED], pull)

    def _lifts(self, table: Table, slots: Slots, taught: float | None) -> tuple[Floats, Floats]:
        count, total = table.count[slots], table.total[slots]
        if taught is not None:
            count, total = (count - 1).clip(0), total - taught
        base = min(self.base, BASE_CAP)
        return ((total - base * count) / (count + SHRINK)).clip(0), count.clip(max=1)

    def learn(self, page: Outline, opinion: Opinion, taught: float | None = None) -> None:
        """Take the page as a lesson, in place of the one that it `taught` before."""
        first = taught is None
        change = opinion.lesson - (taught or 0.0)
        self.words.add(np.asarray(page.word_slots, np.intp), change, first)
        self.links.add(np.asarray(page.links, np.intp), change, first)
        self.pages += first
        self.positives = max(self.positives + change, 0.0)
        keep = 1 - TYPICAL_DECAY * opinion.lesson
        self._typical = keep * self._typical + opinion.lesson * opinion.views
        self._typical_mass = keep * self._typical_mass + opinion.lesson

    def halve(self) -> None:
        self.words.halve()
        self.links.halve()
        self.pages, self.positives = self.pages / 2, self.positives / 2

    def pack(self) -> Arrays:
        sums = np.array([self.pages, self.positives, self._typical_mass, *self._typical])
        tables = self.words.pack("words") | self.links.pack("links")
        return {"sums": sums, **tables, **self.labelled.pack()}

    def unpack(self, arrays: Arrays) -> None:
        self.pages, self.positives, self._typical_mass, *typical = arrays["sums"].tolist()
        self._typical = np.array(typical)
        self.words.unpack("words", arrays)
        self.links.unpack("links", arrays)
        self.labelled.unpack(arrays)
