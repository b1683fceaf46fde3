"""Adds the links of a few pages to the evidence for their URLs.

The pages' links stand end to end in each array, since NumPy charges by the call, not by the link.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.learn.evidence import HIGHEST, PARENTS, SUMS, Evidence, columns_of
from focuscrawl.learn.tables import Floats, Slots
from focuscrawl.links.strategy import first_guess
from focuscrawl.topics.relevance import ANCHOR_WORDS, SLOTS, LinkReadings, Reading

BLOCK = 8  # links in a row that count as siblings
_REACH = 8  # links on either side that count as near
_NEIGHBOURS = 0.6 ** np.abs(np.arange(-_REACH, _REACH + 1))
_OTHERS = _NEIGHBOURS * (_NEIGHBOURS < 1)


class Links:
    """What holds for every topic. Each array has an entry for each link."""

    def __init__(
        self, sources: Sequence[int], readings: Sequence[Reading], in_main_text: Sequence[bool]
    ) -> None:
        """`sources` are the slots of the pages' own URLs."""
        self.sources = np.array(sources, np.intp)
        self.readings = readings
        self._read = {n: it.links for n, it in enumerate(readings) if it.links}
        counts = [len(it.links.noise) if it.links else 0 for it in readings]
        self._starts = np.cumsum([0, *counts])
        self.page = np.repeat(np.arange(len(readings)), counts)
        self.place = np.arange(len(self.page)) - self._starts[self.page]  # on its page
        self.in_menu = 1 - np.array(in_main_text, "f4")
        self.urls = self._column("urls", "u4")
        self.words = self._column("words", "u4").reshape(-1, ANCHOR_WORDS)
        self.endings = self._column("endings", "u4")
        self.noise, self.closeness, self.rarity = (
            self._column(name, "f4") for name in ("noise", "closeness", "rarity")
        )
        self._apart = np.arange(len(self.page)) + _REACH * self.page

    def _column(self, name: str, kind: str) -> Any:
        return _joined([getattr(links, name) for links in self._read.values()], kind)

    def scores(self, topic: str) -> Floats:
        """Return two rows: keywords in the anchors, and keywords around them."""
        scores = np.zeros((2, len(self.page)), "f4")
        for number, links in self._read.items():
            _fill(scores[:, self._starts[number] : self._starts[number + 1]], links, topic)
        return scores

    def near(self, values: Floats, weights: Floats) -> Floats:
        """Return a weighted sum over each link's neighbours on its own page."""
        spread = np.zeros(self._apart[-1] + 1)
        spread[self._apart] = values
        return np.convolve(spread, weights)[self._apart + _REACH]


def _joined(arrays: Sequence[Any], kind: str) -> Any:
    return np.frombuffer(b"".join(arrays), kind)


def _fill(scores: Floats, links: LinkReadings, topic: str) -> None:
    if matches := links.matches.get(topic):
        scores[:, list(matches)] = list(zip(*matches.values(), strict=True))


class Sighting(NamedTuple):
    """The links as one topic sees them."""

    links: Links
    # For each page
    worths: Floats  # 0..1
    keywords: Floats  # its keyword score
    # For each link
    fetched_worths: Floats  # of its page; -1 if that has not been fetched
    word_lifts: Floats  # how far the learned words in its anchor speak for the topic
    scores: Floats  # see `Links.scores`


def pool(evidence: Evidence, rows: Slots, sighting: Sighting) -> None:
    """Add each link to the record that `rows` names for it, or to none for -1.

    The records are changed in place, and each is named at least once.
    """
    at = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
    if not len(at):
        return
    links, rows = sighting.links, rows[at]
    firsts = np.searchsorted(rows, np.arange(len(evidence)))
    page, noise, closeness = links.page[at], links.noise[at], links.closeness[at]
    anchor, context = sighting.scores[:, at]
    worth = sighting.worths[page]
    guess = first_guess(worth, anchor, context, closeness, noise)

    best = np.lexsort((guess, rows))[np.append(firsts[1:], len(at)) - 1]
    better = np.flatnonzero(guess[best] >= evidence["guess"])
    best = at[best[better]]
    evidence["ending"][better] = links.endings[best]
    evidence["words"][better] = links.words[best]
    evidence["rarity"][better] = links.rarity[best]

    turn = (evidence["seen"].astype(np.intp)[rows] + np.arange(len(at)) - firsts[rows]) % PARENTS
    parent = links.sources[page]
    evidence["parents"][rows, turn] = parent
    evidence["blocks"][rows, turn] = (parent + 7919 * (1 + links.place[at] // BLOCK)) % SLOTS

    found = {
        "seen": np.ones(len(at)),
        "parent": worth,
        "parent_keywords": sighting.keywords[page],
        "context": context,
        "nearby_words": _nearby_words(sighting)[at],
        "neighbours": _neighbours(sighting)[at],
        "in_menu": links.in_menu[at],
        "noise": noise,
        "closeness": worth * closeness,
        "guess": guess,
        "anchor": anchor,
        "best_context": context,
    }
    for names, join in ((SUMS, np.add), (HIGHEST, np.maximum)):
        known, new = columns_of(evidence, names), np.array([found[name] for name in names], "f4")
        join(known, join.reduceat(new, firsts, axis=1).T, out=known)


def _neighbours(sighting: Sighting) -> Floats:
    """How good the fetched pages were whose links stand near each link."""
    links, known = sighting.links, sighting.fetched_worths
    worths = links.near(np.maximum(known, 0), _NEIGHBOURS)
    count = links.near((known >= 0) * 1.0, _NEIGHBOURS)
    mean: Floats = (worths + 0.35 * sighting.worths[links.page]) / (count + 0.5)
    return mean


def _nearby_words(sighting: Sighting) -> Floats:
    """How promising the anchors are that stand near each link."""
    near, lifts = sighting.links.near, sighting.word_lifts
    return near(lifts, _OTHERS) / (near(np.ones(len(lifts)), _OTHERS) + 0.3)
