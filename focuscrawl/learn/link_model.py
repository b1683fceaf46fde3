"""Learns which links lead to a topic: a logistic regression from a URL's evidence to its worth.

The weights start at a prior, so the model is never cold. It also keeps its doubt about them, as a
covariance: each lesson moves most the weights that are least sure, with no learning rate to tune.
"""

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.learn.evidence import Evidence
from focuscrawl.learn.features import DOUBT, FEATURES, PRIOR
from focuscrawl.learn.page_model import PageModel
from focuscrawl.learn.sightings import Links, Sighting
from focuscrawl.learn.tables import Arrays, Floats, Slots, Table, ramp
from focuscrawl.links.strategy import NOISE_COST
from focuscrawl.topics.relevance import SLOTS

WORTH_RAMP = (0.15, 1.0)  # from a page's strength to its worth
PARENT_SHRINK = 1.5
EXPLORATION = 0.1  # the bonus, in log-odds, for each unit of doubt about a URL
HUB_CREDIT = 0.6  # the most that a poor page earns by its promising links
HUB_RAMP = (0.2, 2.0)  # sums of their anchor scores
_HOPELESS = 0.05  # chances this low are pressed down, to rank below URLs that nothing is known of
_SUREST = 30.0  # log-odds
_LEAST_SLOPE = 0.05  # so that a page which was thought impossible cannot throw the weights


def worth_of(strength: float) -> float:
    return ramp(strength, WORTH_RAMP)


class LinkModel:
    def __init__(self, pages: PageModel) -> None:
        self._pages = pages
        self._yields = Table()  # how the fetched pages did: see `_kin` and `_kind`
        self._worths = np.zeros(SLOTS, "f2")  # of the fetched URLs, plus 1
        self.weights = PRIOR.copy()
        self._doubt = DOUBT.copy()
        self.mean_worth = 0.0
        self._lessons = 0

    def fetched_worths(self, urls: Slots) -> Floats:
        worths: Floats = self._worths[urls].astype("f4") - 1
        return worths

    def sighting(self, topic: str, links: Links, worths: Floats, own: Evidence) -> Sighting:
        """Look over some pages' links. `own` has the record that each page was fetched on."""
        return Sighting(
            links=links,
            worths=worths,
            keywords=np.array([reading.matches[topic].score for reading in links.readings]),
            tunnels=own["tunnel"],
            fetched_worths=self.fetched_worths(links.urls),
            word_lifts=self._word_lifts(links.words)[0],
            scores=links.scores(topic),
        )

    def note_fetched(self, url: int, worth: float) -> None:
        self._worths[url] = worth + 1
        self._lessons += 1
        self.mean_worth += max(0.02, 1 / self._lessons) * (worth - self.mean_worth)

    def learn(self, worths: Floats, evidence: Evidence, sighting: Sighting | None = None) -> None:
        """Take fetched pages as lessons, each with the record that it was fetched on."""
        if sighting is not None:
            links = sighting.links
            promise = sighting.scores[0] * (sighting.fetched_worths < 0) * (1 - links.in_menu)
            hubs = np.interp(np.bincount(links.page, promise, len(worths)), HUB_RAMP, (0, 1))
            worths = worths + (1 - worths) * HUB_CREDIT * hubs
        was_linked = evidence["seen"] > 0  # a seed was not
        worths, evidence = worths[was_linked], evidence[was_linked]
        for row, worth in zip(self.features(evidence), worths.tolist(), strict=True):
            expected = 1 / (1 + math.exp(min(-row.dot(self.weights), _SUREST)))
            slope, reach = max(expected * (1 - expected), _LEAST_SLOPE), self._doubt.dot(row)
            step = reach / (1 + slope * row.dot(reach))
            self.weights += (worth - expected) * step
            self._doubt -= (slope * step)[:, None] * reach
        surprises = worths - evidence["parent"] / (evidence["seen"] + 0.5)
        self._yields.add_rows(_kin(evidence), surprises)
        self._yields.add_rows(_kind(evidence), worths)

    def correct(self, url: int, worth: float, evidence: Evidence, weight: float) -> None:
        """Replace what a page taught, now that it has been judged again."""
        if not self._worths[url]:
            return
        change = worth - (float(self._worths[url]) - 1)
        self._worths[url] = worth + 1
        if abs(change) < 0.2:
            return
        self._yields.add(np.array([url]), weight * change, weight)  # its links gain or lose with it
        if evidence["seen"][0]:
            (row,) = self.features(evidence)
            reach = self._doubt @ row
            self.weights += change * reach / (1 + row @ reach / 4)
            self._yields.add(np.append(_kin(evidence), _kind(evidence)), change, 0)

    def priorities(self, evidence: Evidence) -> Floats:
        """Return a value in 0..1 for each URL, close to the worth to expect of it."""
        rows = self.features(evidence)
        # With `@`, BLAS would wake a thread on every core for this small product.
        doubt = np.sqrt(np.einsum("ij,ij->i", np.einsum("ij,jk->ik", rows, self._doubt), rows))
        log_odds = rows @ self.weights + EXPLORATION * doubt
        expected = 1 / (1 + np.exp(np.minimum(-log_odds, _SUREST)))
        expected *= expected / (expected + _HOPELESS)
        noise = evidence["noise"] / np.maximum(evidence["seen"], 1)
        priorities: Floats = 0.99 * expected * (1 - NOISE_COST * noise)
        return priorities

    def features(self, evidence: Evidence) -> Floats:
        seen = np.maximum(evidence["seen"], 1)
        words, usual = evidence["words"].astype(np.intp), self.mean_worth
        said = np.maximum(_sums(words > 0), 1)
        anchor_lift, best_word = self._word_lifts(words)
        parents = evidence["parent"] / (seen + PARENT_SHRINK)
        remembered = np.minimum(seen, evidence["parents"].shape[1])
        columns = {
            "bias": np.ones(len(evidence)),
            "parents": parents,
            "guess": evidence["guess"],
            "anchor": evidence["anchor"],
            "context": evidence["context"] / seen,
            "parent_keywords": evidence["parent_keywords"] / (seen + 0.5),
            "best_context": evidence["best_context"],
            "anchor_lift": anchor_lift,
            "best_word": best_word,
            "nearby_words": evidence["nearby_words"] / seen,
            "ending_yield": self._yields.lift(evidence["ending"], usual, 1.5),
            "rare": parents * evidence["rarity"],
            "neighbours": evidence["neighbours"] / seen,
            "parent_yield": _sums(self._yields.lift(evidence["parents"], 0, 1)) / remembered,
            "block_yield": _sums(self._yields.lift(evidence["blocks"], 0, 1)) / remembered,
            "host_yield": self._yields.lift(evidence["host"], usual, 3),
            "folder_yield": self._yields.lift(evidence["folder"], usual, 2),
            "word_yield": _sums(self._yields.lift(words, usual, 1.5)) / said,
            "closeness": evidence["closeness"] / seen,
            "tunnel": evidence["tunnel"],
            "menu": evidence["in_menu"] / (evidence["in_menu"] + 3),
            "meaning": evidence["meaning"],
            "sightings": np.log(seen) / 3,
            "poor_parents": np.log1p(np.maximum(seen - evidence["parent"], 0)) / 2,
        }
        return np.array([columns[name] for name in FEATURES]).T

    def _word_lifts(self, words: Slots) -> tuple[Floats, Floats]:
        """Return how far each row of words speaks for the topic: as a whole, and its best word."""
        base = self._pages.base
        novelty = self._pages.novelty(words) * (words > 0)
        lifts = self._pages.words.lift(words, base, 2)
        whole = _sums(novelty * lifts) / ((_sums(novelty) + 0.1) * (1 - base))
        return whole, reduce(np.maximum, lifts.T)

    def halve(self) -> None:
        self._yields.halve()
        self._worths[:] = 0
        self._doubt = 2 * np.linalg.inv(np.linalg.inv(self._doubt) + np.linalg.inv(DOUBT))

    def pack(self) -> Arrays:
        fetched = np.flatnonzero(self._worths.view("u2") != 0).astype("u4")
        return {
            "weights": self.weights,
            "doubt": self._doubt,
            "mean_worth": np.array([self.mean_worth, self._lessons]),
            "fetched": fetched,
            "worths": self._worths[fetched],
            **self._yields.pack("yields"),
        }

    def unpack(self, arrays: Arrays) -> None:
        self.weights = arrays["weights"].astype(float).reshape(PRIOR.shape)
        self._doubt = arrays["doubt"].astype(float).reshape(DOUBT.shape)
        self.mean_worth, self._lessons = arrays["mean_worth"].tolist()
        self._worths[arrays["fetched"].astype(np.intp)] = arrays["worths"]
        self._yields.unpack("yields", arrays)


def _sums(rows: NDArray[Any]) -> Floats:
    """`sum(axis=1)` is many times slower on short rows."""
    sums: Floats = rows @ np.ones(rows.shape[1], "f4")
    return sums


def _kin(evidence: Evidence) -> Slots:
    """For each record, the slots that learn how far a page beat the pages that link to it."""
    return np.concatenate([evidence["parents"], evidence["blocks"]], axis=1)


def _kind(evidence: Evidence) -> Slots:
    """For each record, the slots that learn what a page was worth."""
    return np.column_stack([evidence[name] for name in ("host", "folder", "ending", "words")])
