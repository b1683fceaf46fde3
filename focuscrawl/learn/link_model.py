"""Learns which links lead to a topic: a logistic regression from a URL's evidence to its worth.

The weights start at a prior, so the model is never cold. It also keeps its doubt about them, as a
covariance: each lesson moves most the weights that are least sure, with no learning rate to tune.
"""

import io
import math
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from focuscrawl.learn.evidence import Evidence
from focuscrawl.learn.features import DOUBT, FEATURES, PRIOR
from focuscrawl.learn.sightings import Links, Sighting
from focuscrawl.learn.tables import Floats, Slots, Table
from focuscrawl.links.strategy import NOISE_COST
from focuscrawl.relevance.lexicon import Lexicon
from focuscrawl.topics.relevance import SLOTS

PARENT_SHRINK = 1.5
HALVE_EVERY = 10_000  # pages, after twice as many
_CHANGE = 0.2  # of a page's worth; a smaller one is not worth a lesson
_SURE_MEANING = 0.5  # a cosine
_HOPELESS = 0.05  # chances this low are pressed down, to rank below URLs that nothing is known of
_SUREST = 30.0  # log-odds
_LEAST_SLOPE = 0.05  # so that a page which was thought impossible cannot throw the weights


class LinkModel:
    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self.is_borrowed = False  # its lexicon is another crawl's
        self._yields = Table()  # how the fetched pages did: see `_kin` and `_kind`
        self._worths = np.zeros(SLOTS, "f2")  # of the fetched URLs, plus 1
        self.weights = PRIOR.copy()
        self._doubt = DOUBT.copy()
        self.mean_worth = 0.0
        self._lessons = 0

    def fetched_worths(self, urls: Slots) -> Floats:
        worths: Floats = self._worths[urls].astype("f4") - 1
        return worths

    def adopt(self, lexicon: Lexicon) -> None:
        """Take what the judge has learnt, unless a borrowed lexicon still knows more."""
        if not self.is_borrowed or lexicon.pages >= self.lexicon.pages:
            self.lexicon, self.is_borrowed = lexicon, False

    def sighting(self, topic: str, links: Links, worths: Floats) -> Sighting:
        """Look over some pages' links."""
        self._worths[links.sources] = worths + 1
        return Sighting(
            links=links,
            worths=worths,
            keywords=np.array([reading.matches[topic].score for reading in links.readings]),
            fetched_worths=self.fetched_worths(links.urls),
            word_lifts=self._word_lifts(links.words)[0],
            scores=links.scores(topic),
        )

    def learn(self, urls: Sequence[int], worths: Floats, evidence: Evidence) -> None:
        """Take fetched pages as lessons, each with the record that it was fetched on."""
        for url, worth in zip(urls, worths.tolist(), strict=True):
            self._worths[url] = worth + 1
            self._lessons += 1
            self.mean_worth += max(0.02, 1 / self._lessons) * (worth - self.mean_worth)
            if self._lessons > HALVE_EVERY and not self._lessons % HALVE_EVERY:
                self.halve()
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

    def revalue(self, urls: Slots, worths: Floats) -> Iterator[tuple[int, float]]:
        """Note pages' new worths. Yield the place and the change of each that needs `correct`."""
        old = self.fetched_worths(urls)
        is_news = (old < 0) | (abs(worths - old) >= _CHANGE)
        self._worths[urls[is_news]] = worths[is_news] + 1
        # One that was never a lesson was fetched on evidence for other keywords.
        for at in np.flatnonzero(is_news & (old >= 0)).tolist():
            yield at, float(worths[at] - old[at])

    def correct(self, url: int, change: float, evidence: Evidence, weight: float) -> None:
        """Replace what a page taught, now that its label has changed."""
        self._yields.add(np.array([url]), weight * change, weight)  # its links gain or lose with it
        if evidence["seen"][0]:
            (row,) = self.features(evidence)
            reach = self._doubt @ row
            self.weights += change * reach / (1 + row @ reach / 4)
            self._yields.add(np.append(_kin(evidence), _kind(evidence)), change, 0)

    def priorities(self, evidence: Evidence) -> Floats:
        """Return a value in 0..1 for each URL, close to the worth to expect of it."""
        log_odds = self.features(evidence) @ self.weights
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
        meaning = _sums(self.lexicon.meanings.of(words)) / np.sqrt(said)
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
            "menu": evidence["in_menu"] / (evidence["in_menu"] + 3),
            "meaning": np.minimum(meaning / _SURE_MEANING, 1),
            "sightings": np.log(seen) / 3,
            "poor_parents": np.log1p(np.maximum(seen - evidence["parent"], 0)) / 2,
        }
        return np.array([columns[name] for name in FEATURES]).T

    def _word_lifts(self, words: Slots) -> tuple[Floats, Floats]:
        """Return how far each row of words speaks for the topic: as a whole, and its best word."""
        base, (counts, totals) = self.lexicon.base, self.lexicon.words.of(words)
        novelty = (1 - np.log1p(counts) / math.log(self.lexicon.pages + 2)) * (words > 0)
        lifts = (totals - base * counts) / (counts + 2)
        whole = _sums(novelty * lifts) / ((_sums(novelty) + 0.1) * (1 - base))
        return whole, reduce(np.maximum, lifts.T)

    def halve(self) -> None:
        """Let old lessons fade, so that the tables never fill up."""
        self._yields.halve()
        self._worths[:] = 0
        self._doubt = 2 * np.linalg.inv(np.linalg.inv(self._doubt) + np.linalg.inv(DOUBT))

    def to_bytes(self) -> bytes:
        """Return a NumPy `.npz` file of plain numbers."""
        fetched = np.flatnonzero(self._worths.view("u2") != 0).astype("u4")
        arrays: dict[str, Any] = {
            "features": list(FEATURES),
            "weights": self.weights,
            "doubt": self._doubt,
            "mean_worth": [self.mean_worth, self._lessons],
            "fetched": fetched,
            "worths": self._worths[fetched],
            "is_borrowed": self.is_borrowed,
            **self._yields.pack("yields"),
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
        self._doubt[np.ix_(ours, ours)] = arrays["doubt"][np.ix_(theirs, theirs)]
        self.mean_worth, self._lessons = arrays["mean_worth"].tolist()
        self._worths[arrays["fetched"].astype(np.intp)] = arrays["worths"]
        self._yields.unpack("yields", arrays)
        self.lexicon, self.is_borrowed = Lexicon.unpack(arrays), bool(arrays["is_borrowed"])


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
