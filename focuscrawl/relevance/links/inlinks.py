"""Adds the links of a few pages to the evidence for their URLs.

The pages' links are concatenated, since NumPy's overhead is per call and not per link.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.relevance.links.best_first import first_guess
from focuscrawl.relevance.links.evidence import PARENTS, Evidence, add_up
from focuscrawl.relevance.pages.features import Floats, Ints
from focuscrawl.relevance.reading import ANCHOR_WORDS, SLOTS, Reading

BLOCK = 8  # links in a row that count as siblings
_REACH = 8  # links on either side that count as near
_NEIGHBOURS = 0.6 ** np.abs(np.arange(-_REACH, _REACH + 1))
_OTHERS = _NEIGHBOURS * (_NEIGHBOURS < 1)


class Links:
    """A batch of pages' links, with the features that all topics share: an array entry each."""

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
        # Positions with a gap after each page, so that `near` does not reach into the next.
        self._apart = np.arange(len(self.page)) + _REACH * self.page

    def _column(self, name: str, kind: str) -> Any:
        return np.frombuffer(b"".join(getattr(links, name) for links in self._read.values()), kind)

    def scores(self, topic: str) -> Floats:
        """Return two rows: keywords in the anchors, and keywords around them."""
        scores = np.zeros((2, len(self.page)), "f4")
        for number, links in self._read.items():
            if matches := links.matches.get(topic):
                at = self._starts[number] + list(matches)
                scores[:, at] = list(zip(*matches.values(), strict=True))
        return scores

    def near(self, values: Floats, weights: Floats) -> Floats:
        """Return a weighted sum over each link's neighbours on its own page."""
        spread = np.zeros(self._apart[-1] + 1)
        spread[self._apart] = values
        return np.convolve(spread, weights)[self._apart + _REACH]


class Inlinks(NamedTuple):
    """The links as one topic sees them."""

    links: Links
    # For each page
    rewards: Floats  # 0..1
    keywords: Floats  # its keyword score
    # For each link
    fetched_rewards: Floats  # of its page; -1 if that has not been fetched
    word_lifts: Floats  # how far the learned words in its anchor speak for the topic
    scores: Floats  # see `Links.scores`


def pool(evidence: Evidence, rows: Ints, inlinks: Inlinks) -> None:
    """Add each link to the record that `rows` names for it, or to none for -1.

    The records are changed in place, and each is named at least once.
    """
    at = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
    if not len(at):
        return
    links, rows = inlinks.links, rows[at]
    firsts = np.searchsorted(rows, np.arange(len(evidence)))
    page, noise, closeness = links.page[at], links.noise[at], links.closeness[at]
    anchor, context = inlinks.scores[:, at]
    reward = inlinks.rewards[page]
    guess = first_guess(reward, anchor, context, closeness, noise)

    # The anchor's features are those of the inlink with the best guess so far.
    best = np.lexsort((guess, rows))[np.append(firsts[1:], len(at)) - 1]
    better = np.flatnonzero(guess[best] >= evidence["guess"])
    best = at[best[better]]
    evidence["ending"][better] = links.endings[best]
    evidence["words"][better] = links.words[best]
    evidence["rarity"][better] = links.rarity[best]

    # The latest parents, and the blocks of links that the URL stood in, form a ring buffer.
    ring = (evidence["seen"].astype(np.intp)[rows] + np.arange(len(at)) - firsts[rows]) % PARENTS
    parent = links.sources[page]
    evidence["parents"][rows, ring] = parent
    evidence["blocks"][rows, ring] = (parent + 7919 * (1 + links.place[at] // BLOCK)) % SLOTS

    found = {
        "seen": np.ones(len(at)),
        "parent": reward,
        "parent_keywords": inlinks.keywords[page],
        "context": context,
        "nearby_words": _nearby_words(inlinks)[at],
        "neighbours": _neighbours(inlinks)[at],
        "in_menu": links.in_menu[at],
        "noise": noise,
        "closeness": reward * closeness,
        "guess": guess,
        "anchor": anchor,
        "best_context": context,
    }
    add_up(evidence, firsts, found)


def _neighbours(inlinks: Inlinks) -> Floats:
    """Return the mean reward of the fetched pages whose links stand near each link."""
    links, known = inlinks.links, inlinks.fetched_rewards
    rewards = links.near(np.maximum(known, 0), _NEIGHBOURS)
    count = links.near((known >= 0) * 1.0, _NEIGHBOURS)
    mean: Floats = (rewards + 0.35 * inlinks.rewards[links.page]) / (count + 0.5)
    return mean


def _nearby_words(inlinks: Inlinks) -> Floats:
    """How promising the anchors are that stand near each link."""
    near, lifts = inlinks.links.near, inlinks.word_lifts
    return near(lifts, _OTHERS) / (near(np.ones(len(lifts)), _OTHERS) + 0.3)
