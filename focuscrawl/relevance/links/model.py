"""Learns which links lead to a topic, by online Bayesian logistic regression.

It predicts a URL's reward from its evidence. The weights start at a prior, so there is no cold
start. Each example moves them in proportion to their covariance, so no learning rate needs tuning.
"""

import io
import math
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from focuscrawl.relevance.links.best_first import NOISE_COST
from focuscrawl.relevance.links.counts import HashedCounts
from focuscrawl.relevance.links.evidence import Evidence
from focuscrawl.relevance.links.features import COVARIANCE, FEATURES, PRIOR
from focuscrawl.relevance.links.inlinks import Inlinks, Links
from focuscrawl.relevance.pages.features import Floats, Ints
from focuscrawl.relevance.pages.lexicon import Lexicon
from focuscrawl.relevance.reading import SLOTS

PARENT_SHRINK = 1.5
HALVE_EVERY = 10_000  # pages; the first time is after twice as many
_CHANGE = 0.2  # of a page's reward; a smaller one is ignored
_SURE_MEANING = 0.5  # a cosine
_HOPELESS = 0.05  # chances this low are pressed down, to rank below URLs that nothing is known of
_MOST_LOG_ODDS = 30.0
_LEAST_SLOPE = 0.05  # bounds the update from a page that was predicted with near certainty


class LinkModel:
    """One topic's model: the regression's weights, and the hashed counts behind its features."""

    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self.is_imported = False  # its lexicon is another crawl's, by --model
        self._yields = HashedCounts()  # rewards by `_parent_slots` and `_own_slots`
        self._rewards = np.zeros(SLOTS, "f2")  # of the fetched URLs, plus 1
        self.weights = PRIOR.copy()
        self._covariance = COVARIANCE.copy()
        self.mean_reward = 0.0
        self._examples = 0

    def fetched_rewards(self, urls: Ints) -> Floats:
        rewards: Floats = self._rewards[urls].astype("f4") - 1
        return rewards

    def adopt(self, lexicon: Lexicon) -> None:
        """Take what the classifier has learnt, unless an imported lexicon has seen more pages."""
        if not self.is_imported or lexicon.pages >= self.lexicon.pages:
            self.lexicon, self.is_imported = lexicon, False

    def inlinks(self, topic: str, links: Links, rewards: Floats) -> Inlinks:
        """Note some pages' rewards, and return their links with this topic's features."""
        self.note_rewards(links.sources, rewards)
        return Inlinks(
            links=links,
            rewards=rewards,
            keywords=np.array([reading.matches[topic].score for reading in links.readings]),
            fetched_rewards=self.fetched_rewards(links.urls),
            word_lifts=self._word_lifts(links.words)[0],
            scores=links.scores(topic),
        )

    def learn(
        self,
        urls: Sequence[int],
        rewards: Floats,
        evidence: Evidence,
        most_trained: int | None = None,
    ) -> None:
        """Train on fetched pages, each with the evidence that its URL had in the queue.

        All are counted, but the weights learn from an even sample of `most_trained`.
        """
        for url, reward in zip(urls, rewards.tolist(), strict=True):
            self._rewards[url] = reward + 1
            self._examples += 1
            self.mean_reward += max(0.02, 1 / self._examples) * (reward - self.mean_reward)
            if self._examples > HALVE_EVERY and not self._examples % HALVE_EVERY:
                self.halve()
        was_linked = evidence["seen"] > 0  # a seed was not
        rewards, evidence = rewards[was_linked], evidence[was_linked]
        if most_trained != 0:
            every = len(rewards) // most_trained + 1 if most_trained else 1
            self._train(rewards[::every], evidence[::every])
        residuals = rewards - evidence["parent"] / (evidence["seen"] + 0.5)
        self._yields.add_rows(_parent_slots(evidence), residuals)
        self._yields.add_rows(_own_slots(evidence), rewards)

    def _train(self, rewards: Floats, evidence: Evidence) -> None:
        for row, reward in zip(self.features(evidence), rewards.tolist(), strict=True):
            expected = 1 / (1 + math.exp(min(-row.dot(self.weights), _MOST_LOG_ODDS)))
            slope, gain = max(expected * (1 - expected), _LEAST_SLOPE), self._covariance.dot(row)
            step = gain / (1 + slope * row.dot(gain))
            self.weights += (reward - expected) * step
            self._covariance -= (slope * step)[:, None] * gain

    def regression(self) -> bytes:
        """Return the weights and their covariance."""
        return np.vstack([self.weights, self._covariance]).astype("<f8").tobytes()

    def adopt_regression(self, data: bytes) -> None:
        if len(data) == 8 * (self.weights.size + self._covariance.size):  # of the same features
            rows = np.frombuffer(data, "<f8").reshape(-1, len(FEATURES))
            self.weights, self._covariance = rows[0].copy(), rows[1:].copy()

    def note_rewards(self, urls: Ints, rewards: Floats) -> None:
        self._rewards[urls] = rewards + 1

    def update_rewards(self, urls: Ints, rewards: Floats) -> Iterator[tuple[int, float]]:
        """Note pages' new rewards. Yield the index and the change of each that needs `correct`."""
        old = self.fetched_rewards(urls)
        has_changed = (old < 0) | (abs(rewards - old) >= _CHANGE)
        self.note_rewards(urls[has_changed], rewards[has_changed])
        # A page with no old reward was not trained on, so there is nothing to correct.
        for at in np.flatnonzero(has_changed & (old >= 0)).tolist():
            yield at, float(rewards[at] - old[at])

    def correct(self, url: int, change: float, evidence: Evidence, weight: float) -> None:
        """Retrain on a page whose reward a label has moved by `change`."""
        self._yields.add(np.array([url]), weight * change, weight)  # its links gain or lose with it
        if evidence["seen"][0]:
            (row,) = self.features(evidence)
            gain = self._covariance @ row
            self.weights += change * gain / (1 + row @ gain / 4)
            self._yields.add(np.append(_parent_slots(evidence), _own_slots(evidence)), change, 0)

    def priorities(self, evidence: Evidence) -> Floats:
        """Return a value in 0..1 for each URL, close to its expected reward."""
        log_odds = self.features(evidence) @ self.weights
        expected = 1 / (1 + np.exp(np.minimum(-log_odds, _MOST_LOG_ODDS)))
        expected *= expected / (expected + _HOPELESS)
        noise = evidence["noise"] / np.maximum(evidence["seen"], 1)
        priorities: Floats = 0.99 * expected * (1 - NOISE_COST * noise)
        return priorities

    def features(self, evidence: Evidence) -> Floats:
        """Return a row for each URL, with a column for each of `FEATURES`."""
        seen = np.maximum(evidence["seen"], 1)
        words, usual = evidence["words"].astype(np.intp), self.mean_reward
        word_count = np.maximum(_sums(words > 0), 1)
        anchor_lift, best_word = self._word_lifts(words)
        parents = evidence["parent"] / (seen + PARENT_SHRINK)
        remembered = np.minimum(seen, evidence["parents"].shape[1])
        meaning = _sums(self.lexicon.meanings.of(words)) / np.sqrt(word_count)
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
            "word_yield": _sums(self._yields.lift(words, usual, 1.5)) / word_count,
            "closeness": evidence["closeness"] / seen,
            "menu": evidence["in_menu"] / (evidence["in_menu"] + 3),
            "meaning": np.minimum(meaning / _SURE_MEANING, 1),
            "sightings": np.log(seen) / 3,
            "poor_parents": np.log1p(np.maximum(seen - evidence["parent"], 0)) / 2,
        }
        return np.array([columns[name] for name in FEATURES]).T

    def _word_lifts(self, words: Ints) -> tuple[Floats, Floats]:
        """Return how far each row of words speaks for the topic: as a whole, and its best word."""
        base, (counts, totals) = self.lexicon.base, self.lexicon.words.of(words)
        novelty = (1 - np.log1p(counts) / math.log(self.lexicon.pages + 2)) * (words > 0)
        lifts = (totals - base * counts) / (counts + 2)
        whole = _sums(novelty * lifts) / ((_sums(novelty) + 0.1) * (1 - base))
        return whole, reduce(np.maximum, lifts.T)

    def halve(self) -> None:
        """Halve the weight of old examples, so that the hashed tables never fill up."""
        self._yields.halve()
        self._rewards[:] = 0
        self._covariance = 2 * np.linalg.inv(
            np.linalg.inv(self._covariance) + np.linalg.inv(COVARIANCE)
        )

    def to_bytes(self) -> bytes:
        """Return a NumPy `.npz` file with no pickles. Its keys are part of the folder's format."""
        fetched = np.flatnonzero(self._rewards.view("u2") != 0).astype("u4")
        used = np.flatnonzero(self._yields.count != 0).astype("u4")
        arrays: dict[str, Any] = {
            "features": list(FEATURES),
            "weights": self.weights,
            "doubt": self._covariance,
            "mean_worth": [self.mean_reward, self._examples],
            "fetched": fetched,
            "worths": self._rewards[fetched],
            "is_borrowed": self.is_imported,
            "yields_slots": used,
            "yields": np.stack([self._yields.count[used], self._yields.total[used]]),
            **self.lexicon.pack(),
        }
        file = io.BytesIO()
        np.savez(file, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        model = cls()
        try:
            model._unpack(dict(np.load(io.BytesIO(data), allow_pickle=False)))
        except (KeyError, IndexError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise ValueError(f"not a saved model ({error})") from None
        return model

    def _unpack(self, arrays: dict[str, Any]) -> None:
        """A feature that the saved model lacks starts at its prior."""
        saved = arrays["features"].tolist()
        weights = arrays["weights"].reshape(len(saved))
        ours = [at for at, name in enumerate(FEATURES) if name in saved]
        theirs = [saved.index(name) for name in FEATURES if name in saved]
        self.weights[ours] = weights[theirs]
        self._covariance[np.ix_(ours, ours)] = arrays["doubt"][np.ix_(theirs, theirs)]
        self.mean_reward, self._examples = arrays["mean_worth"].tolist()
        self._rewards[arrays["fetched"].astype(np.intp)] = arrays["worths"]
        used = arrays["yields_slots"].astype(np.intp)
        self._yields.count[used], self._yields.total[used] = arrays["yields"]
        self.lexicon, self.is_imported = Lexicon.unpack(arrays), bool(arrays["is_borrowed"])


def _sums(rows: NDArray[Any]) -> Floats:
    """`sum(axis=1)` is many times slower on short rows."""
    sums: Floats = rows @ np.ones(rows.shape[1], "f4")
    return sums


def _parent_slots(evidence: Evidence) -> Ints:
    """For each record, the slots that count a page's reward minus its parents' mean."""
    return np.concatenate([evidence["parents"], evidence["blocks"]], axis=1)


def _own_slots(evidence: Evidence) -> Ints:
    """For each record, the slots that count a page's reward itself."""
    return np.column_stack([evidence[name] for name in ("host", "folder", "ending", "words")])
