"""Places a topic among the word vectors, and finds the words that lie near it."""

from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from focuscrawl.core.topic import Topic
from focuscrawl.relevance.pages.features import Floats, Ints, columns_of
from focuscrawl.relevance.pages.lexicon import Lexicon, Meanings
from focuscrawl.relevance.reading import slots_of
from focuscrawl.relevance.semantic.vectors import prepare_vectors, read_vectors
from focuscrawl.relevance.text.similarity import Vector
from focuscrawl.relevance.text.terms import Tokenizer

_REPULSION = 0.5  # of excluded words and counter-examples; the topic's own words pull with 1
_LEAST_COSINE = 0.1
_PAGES_TO_LEARN = 20  # for the learnt words to pull as hard as the topic's own


class Space:
    """The word vectors of one model. A direction is a unit vector, or zeros if nothing is known."""

    def __init__(self, model: str, segmenter: str) -> None:
        self._slots, self._vectors = read_vectors(prepare_vectors(model))
        self._tokenizer = Tokenizer(segmenter=segmenter)
        self._direction = cache(self._direction_of)

    def near(self, topic: Topic, learnt: Lexicon | None = None) -> Meanings:
        """Return the words near a topic. `learnt` adds relevance feedback, as in Rocchio's rule."""
        direction = self._direction(topic)
        if learnt is not None:
            slots, counts, totals = learnt.words
            feedback = self._sum(slots, (totals - learnt.base * counts) / np.sqrt(counts + 2))
            direction = _unit(direction + min(learnt.pages / _PAGES_TO_LEARN, 1) * feedback)
        cosines = np.einsum("ij,j->i", self._vectors, direction.astype("f4"))  # on one thread
        found = np.append(0, np.flatnonzero(cosines > _LEAST_COSINE))
        return Meanings(self._slots[found], cosines[found])

    def _direction_of(self, topic: Topic) -> Floats:
        words = [*topic.keywords, *(word for group in topic.require for word in group)]
        toward = self._mean(words, dict(topic.weights)) + self._mean(topic.example_texts, {})
        away = self._mean(topic.exclude, {}) + self._mean(topic.counter_example_texts, {})
        return _unit(_unit(toward) - _REPULSION * _unit(away)) if toward.any() else toward

    def _mean(self, texts: Iterable[str], weights: Mapping[str, float]) -> Floats:
        total = np.zeros(self._vectors.shape[1])
        for text in texts:
            terms = Vector(self._tokenizer.count(text), 0)
            slots = np.array(slots_of(terms.counts), np.intp)
            total += weights.get(text, 1.0) * self._sum(slots, np.array(terms.weights))
        return _unit(total)

    def _sum(self, slots: Ints, weights: Floats) -> Floats:
        vectors = self._vectors[columns_of(self._slots, slots)]
        return _unit(np.einsum("ij,i->j", vectors, weights.astype("f4")))


def _unit(vector: Floats) -> Floats:
    return vector / (float(np.linalg.norm(vector)) + 1e-9)
