"""Widens a topic's keywords: learns which words and outlinks go with them.

A page is a positive lesson only so far as it holds keywords or is like a labelled page. So the
model can keep a page that has no keyword, but never learns from it, and the topic cannot drift.
"""

import math
from typing import NamedTuple

import numpy as np

from focuscrawl.learn.circles import STRONGEST, Circle, Circles
from focuscrawl.learn.labelled import Labelled
from focuscrawl.learn.tables import Arrays, Floats, Slots, Table, ramp
from focuscrawl.topics.relevance import Match, Outline, slot

HALVE_AT = 20_000  # pages
SHRINK = 10.0  # a word or link needs this many pages to be half believed
LESSON_RAMP = (0.15, 0.55)  # keyword scores that count as surely off and surely on topic
GATE_RAMP = (0.4, 0.8)  # strengths at which the model lets such a lesson through
KEYWORD_UNIT = 0.42  # the keyword score of a typical page on topic
SURE_RAMP = (0.3, 0.77)  # keyword scores that alone give a strength from 0 to 1
FULL_MEANING = 0.6  # the keyword score that a lead of just the right meaning is worth
WORD_SAY = LINK_SAY = 8.0  # the most that each learned view weighs; the keywords weigh 1
FEW_WORDS, FEW_LINKS = 20.0, 3.0  # the known TF-IDF, and the links, that give a view half its say
RULED_OUT = 0.3  # the share of its strength that is left to a page with the wrong words
_WORDS_NAMED = 4


class Opinion(NamedTuple):
    strength: float  # 1 for a typical page on topic
    lesson: float  # 0..1: how far the page should count as an example of the topic
    views: tuple[float, float]  # what its words and its outlinks say
    words: tuple[str, ...]  # the learned words that speak most for the page
    pull: float  # of the labelled pages


class PageModel:
    def __init__(self) -> None:
        self.words, self.links = Table(), Table()
        self.labelled = Labelled()
        self.pages = self.positives = 0.0
        self.circles = Circles()

    @property
    def base(self) -> float:
        return (self.positives + 0.1) / (self.pages + 2)

    def novelty(self, words: Slots) -> Floats:
        """IDF within the crawl, 0..1."""
        return np.maximum(1 - np.log1p(self.words.count[words]) / math.log(self.pages + 2), 0)

    def opinion(self, page: Outline, match: Match, taught: float | None = None) -> Opinion:
        """Judge a page. If it has been a lesson already, `taught` leaves that lesson out."""
        words, links = np.asarray(page.word_slots, np.intp), np.asarray(page.links, np.intp)
        language, host = self._circles(page)
        weights = np.asarray(page.weights) * self.novelty(words)
        word_lifts, known_words = _lifts(self.words, words, language.base, taught)
        link_lifts, known_links = _lifts(self.links, links, host.base, taught)
        known = weights * known_words
        votes = known * word_lifts
        known_weight = float(known.sum()) + 1e-6
        by_words = float(votes.sum()) / known_weight
        by_links = float(link_lifts.sum()) / (len(links) + 1)

        fit = _fit(match)
        by_keywords = _keyword_strength(fit)
        word_say = WORD_SAY * language.trust * known_weight / (known_weight + FEW_WORDS)
        link_say = LINK_SAY * host.trust * float(known_links.sum()) / (len(links) + FEW_LINKS)
        blend = word_say * language.strength(by_words) + link_say * host.strength(by_links)
        blend = (by_keywords + blend) / (1 + word_say + link_say)
        strength = max(blend, ramp(fit, SURE_RAMP))

        pull = 0.0
        if len(self.labelled):
            pull = self.labelled.pull(words, weights, self.novelty(self.labelled.slots))
        strength = min(max(strength + pull, 0.0), STRONGEST)
        lesson = max(ramp(fit, LESSON_RAMP), pull) * ramp(strength, GATE_RAMP)
        if match.veto and not match.score:
            strength, lesson = strength * RULED_OUT, 0.0
        # NumPy's sorts let go of the GIL, which the event loop would then have to wait for.
        order = sorted(range(len(words)), key=votes.tolist().__getitem__, reverse=True)
        least = language.typical
        named = tuple(page.words[at] for at in order[: 2 * _WORDS_NAMED] if word_lifts[at] > least)
        return Opinion(strength, lesson, (by_words, by_links), named[:_WORDS_NAMED], pull)

    def _circles(self, page: Outline) -> tuple[Circle, Circle]:
        """Words are compared within a language, and links within a host."""
        return self.circles[slot(page.language)], self.circles[_site(page, page.host)]

    def learn(self, page: Outline, opinion: Opinion, taught: float | None = None) -> None:
        """Take the page as a lesson, in place of the one that it `taught` before."""
        first = taught is None
        change = opinion.lesson - (taught or 0.0)
        self.words.add(np.asarray(page.word_slots, np.intp), change, first)
        self.links.add(np.asarray(page.links, np.intp), change, first)
        self.pages += first
        self.positives = max(self.positives + change, 0.0)
        by_words, by_links = opinion.views
        views = {slot(page.language): by_words, _site(page, 0): by_links}
        if page.host and len(page.links):
            views[_site(page, page.host)] = by_links
        for circle, view in views.items():
            self.circles.learn(circle, view, opinion.lesson, taught)

    def halve(self) -> None:
        self.words.halve()
        self.links.halve()
        self.circles.halve()
        self.pages, self.positives = self.pages / 2, self.positives / 2

    def pack(self) -> Arrays:
        tables = self.words.pack("words") | self.links.pack("links") | self.circles.pack()
        return {"sums": np.array([self.pages, self.positives]), **tables, **self.labelled.pack()}

    def unpack(self, arrays: Arrays) -> None:
        self.pages, self.positives = arrays["sums"].tolist()
        self.words.unpack("words", arrays)
        self.links.unpack("links", arrays)
        self.circles.unpack(arrays)
        self.labelled.unpack(arrays)


def _fit(match: Match) -> float:
    """The keyword score, or with `--semantic` its mean with what the page's lead means."""
    if match.meaning is None or (match.veto and not match.score):
        return match.score
    return (match.score + FULL_MEANING * match.meaning) / 2


def _keyword_strength(score: float) -> float:
    """Rise to 1 at a typical score, and more slowly from there, so that good pages do not tie."""
    return ramp(score, (0, KEYWORD_UNIT)) + (STRONGEST - 1) * ramp(score, (KEYWORD_UNIT, 1))


def _site(page: Outline, host: int) -> int:
    """A host's pages in one language are a site of their own. Host 0 stands for all hosts."""
    return slot(f"{host} {page.language}")


def _lifts(table: Table, slots: Slots, base: float, taught: float | None) -> tuple[Floats, Floats]:
    """Return how far each slot speaks for the topic, and 1 for each that has been seen."""
    count, total = table.count[slots], table.total[slots]
    if taught is not None:
        count, total = np.maximum(count - 1, 0), total - taught
    return np.maximum((total - base * count) / (count + SHRINK), 0), np.minimum(count, 1)
