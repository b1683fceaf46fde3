"""Learns which links lead to a topic: a ridge regression from a URL's evidence to its worth.

The weights start at a prior and are pulled back toward it, so the model is never cold.
"""

import numpy as np

from focuscrawl.learn.evidence import Evidence, Sighting, keyword_scores
from focuscrawl.learn.page_model import PageModel
from focuscrawl.learn.tables import Arrays, Floats, Slots, Table, ramp
from focuscrawl.links.strategy import NOISE_COST
from focuscrawl.topics.relevance import SLOTS

WORTH_RAMP = (0.15, 1.0)  # from a page's strength to its worth
RIDGE = 6.0
PARENT_SHRINK = 1.5
EXPLORATION = 0.05  # the bonus for each unit of doubt about a URL
HUB_CREDIT = 0.3  # the most that a poor page earns by its promising links
HUB_RAMP = (1.0, 6.0)  # sums of their anchor scores

# Each feature's weight before any lesson, and how `focuscrawl why` names it.
FEATURES = {
    "bias": (0.0, "the topic's base rate"),
    "parents": (0.1, "the pages that link to it"),
    "guess": (0.5, "its best link"),
    "anchor": (0.6, "keywords in an anchor"),
    "context": (0.25, "keywords around its links"),
    "anchor_lift": (0.3, "learned words in its anchor"),
    "rare": (0.2, "a specific anchor on good pages"),
    "neighbours": (0.5, "the links beside it"),
    "parent_yield": (0.2, "how its parents' other links did"),
    "block_yield": (0.2, "how its siblings did"),
    "host_yield": (0.2, "how its host has done"),
    "folder_yield": (0.3, "how its folder has done"),
    "word_yield": (0.4, "how links with the same words did"),
    "closeness": (0.2, "an anchor that good pages dwell on"),
    "tunnel": (0.05, "a good page a few links back"),
    "menu": (-0.05, "standing in menus across the site"),
    "meaning": (0.3, "the meaning of its anchor"),
    "sightings": (0.15, "the number of links to it"),
    "poor_parents": (-0.15, "links from poor pages"),
}
_PRIOR = np.array([weight for weight, _ in FEATURES.values()])


def worth_of(strength: float) -> float:
    return ramp(strength, WORTH_RAMP)


class LinkModel:
    def __init__(self, pages: PageModel) -> None:
        self._pages = pages
        self._yields = Table()  # by parent, block and host: how far pages beat their parents
        self._worths = np.zeros(SLOTS, "f2")  # of the fetched URLs, plus 1
        self._gram = RIDGE * np.eye(len(FEATURES))
        self._moment = RIDGE * _PRIOR
        self.mean_worth = 0.0
        self._lessons = 0
        self._solve()

    def fetched_worths(self, urls: Slots) -> Floats:
        worths: Floats = self._worths[urls].astype("f4") - 1
        return worths

    def learn(self, url: int, worth: float, evidence: Evidence, sighting: Sighting | None) -> None:
        """Take a fetched page as a lesson. `evidence` is its one record."""
        self._worths[url] = worth + 1
        self._lessons += 1
        self.mean_worth += max(0.02, 1 / self._lessons) * (worth - self.mean_worth)
        if not evidence["seen"][0]:  # a seed
            return
        if sighting is not None:
            promise = keyword_scores(sighting)[0] * (sighting.fetched_worths < 0)
            hub = ramp(float(promise @ (1 - sighting.in_menu)), HUB_RAMP)
            worth += (1 - worth) * HUB_CREDIT * hub
        (row,) = self.features(evidence)
        self._gram += np.outer(row, row)
        self._moment += worth * row
        self._solve()
        (record,) = evidence
        surprise = worth - record["parent"] / (record["seen"] + 0.5)
        self._yields.add(_kin(record), surprise)
        self._yields.add(_kind(record), worth)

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
            self._moment += change * self.features(evidence)[0]
            self._solve()
            (record,) = evidence
            self._yields.add(np.hstack([_kin(record), _kind(record)]), change, 0)

    def _solve(self) -> None:
        self._doubt = np.linalg.inv(self._gram)
        self.weights = self._doubt @ self._moment

    def priorities(self, evidence: Evidence) -> Floats:
        """Return the worth to expect of each URL, squeezed into 0..1 in the same order."""
        rows = self.features(evidence)
        doubt = np.sqrt(((rows @ self._doubt) * rows).sum(1))
        expected = np.logaddexp(0, 20 * (rows @ self.weights + EXPLORATION * doubt)) / 20
        noise = evidence["noise"] / np.maximum(evidence["seen"], 1)
        priorities: Floats = 0.99 * np.tanh(expected) * (1 - NOISE_COST * noise)
        return priorities

    def features(self, evidence: Evidence) -> Floats:
        seen = np.maximum(evidence["seen"], 1)
        words, base = evidence["words"], self._pages.base
        said, usual = words > 0, self.mean_worth
        novelty = self._pages.novelty(words) * said
        lifts = self._pages.words.lift(words, base, 2) / (1 - base)
        parents = evidence["parent"] / (seen + PARENT_SHRINK)
        remembered = np.minimum(seen, evidence["parents"].shape[1])
        columns = {
            "bias": np.ones(len(evidence)),
            "parents": parents,
            "guess": evidence["guess"],
            "anchor": evidence["anchor"],
            "context": evidence["context"] / seen,
            "anchor_lift": (novelty * lifts).sum(1) / (novelty.sum(1) + 0.1),
            "rare": parents * evidence["rarity"],
            "neighbours": evidence["neighbours"] / seen,
            "parent_yield": self._yields.lift(evidence["parents"], 0, 1).sum(1) / remembered,
            "block_yield": self._yields.lift(evidence["blocks"], 0, 1).sum(1) / remembered,
            "host_yield": self._yields.lift(evidence["host"], usual, 3),
            "folder_yield": self._yields.lift(evidence["folder"], usual, 2),
            "word_yield": self._yields.lift(words, usual, 1.5).sum(1) / np.maximum(said.sum(1), 1),
            "closeness": evidence["closeness"] / seen,
            "tunnel": evidence["tunnel"],
            "menu": evidence["in_menu"] / (evidence["in_menu"] + 3),
            "meaning": evidence["meaning"],
            "sightings": np.log(seen) / 3,
            "poor_parents": np.log1p((seen - evidence["parent"]).clip(0)) / 2,
        }
        return np.array([columns[name] for name in FEATURES]).T

    def halve(self) -> None:
        self._yields.halve()
        self._worths[:] = 0
        self._gram = (self._gram + RIDGE * np.eye(len(FEATURES))) / 2
        self._moment = (self._moment + RIDGE * _PRIOR) / 2

    def pack(self) -> Arrays:
        fetched = np.flatnonzero(self._worths.view("u2")).astype("u4")
        return {
            "gram": self._gram,
            "moment": self._moment,
            "mean_worth": np.array(self.mean_worth),
            "fetched": fetched,
            "worths": self._worths[fetched],
            **self._yields.pack("yields"),
        }

    def unpack(self, arrays: Arrays) -> None:
        self._gram, self._moment = arrays["gram"].astype(float), arrays["moment"].astype(float)
        self.mean_worth = float(arrays["mean_worth"])
        self._worths[arrays["fetched"].astype(np.intp)] = arrays["worths"]
        self._yields.unpack("yields", arrays)
        self._solve()


def _kin(record: Evidence) -> Slots:
    """The slots that learn how far a page beat the pages that link to it."""
    return np.concatenate([record["parents"], record["blocks"]])


def _kind(record: Evidence) -> Slots:
    """The slots that learn what a page was worth."""
    return np.array([record["host"], record["folder"], *record["words"]])
