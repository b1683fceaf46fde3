"""A topic as the user wrote it, ready to be matched against texts."""

import math
from collections.abc import Callable, Container, Iterable, Mapping
from typing import NamedTuple

from focuscrawl.topics.background import RAREST, load_idf
from focuscrawl.topics.folding import HAN_RUN
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relevance import Match, to_score
from focuscrawl.topics.similarity import TF_POWER, Vector


class _Concept(NamedTuple):
    """A keyword with its synonyms: any of them counts as the keyword."""

    terms: dict[str, str]  # to the word as written
    weight: float


class Query:
    """The keywords form one unit vector for Chinese and one for other scripts.

    The similarity is the cosine to the plane that the two span. A page in one language
    therefore loses nothing by the keywords in the other.
    """

    def __init__(self, topic: Topic, term_for: Callable[[str], str]) -> None:
        self._topic = topic
        self._term_for = term_for
        self._synonyms = [self._terms(group) for group in topic.synonyms]
        self._excluded = self._widened(topic.exclude)
        self._required = [(group, self._widened(group)) for group in topic.require]

        weights = dict(topic.weights)
        self.terms: set[str] = set()
        scripts: dict[bool, list[_Concept]] = {}
        for words in (*((keyword,) for keyword in topic.keywords), *topic.require):
            terms = {t: word for t, word in self._widened(words).items() if t not in self.terms}
            if terms:
                self.terms.update(terms)
                concept = _Concept(terms, weights.get(words[0], 1.0))
                scripts.setdefault(bool(HAN_RUN.search(words[0])), []).append(concept)
        self._axes = [_axis(concepts) for concepts in scripts.values()]

    def score(self, vector: Vector) -> float:
        dots = (sum(_product(concept, vector.counts) for concept in axis) for axis in self._axes)
        return to_score(min(math.hypot(*dots) / vector.length, 1.0))

    def link_score(self, vector: Vector) -> float:
        return self.score(vector) if self._excluded.keys().isdisjoint(vector.counts) else 0.0

    def match(self, vector: Vector, language: str | None, published: str | None) -> Match:
        counts = vector.counts
        concepts = (concept for axis in self._axes for concept in axis)
        strongest = sorted(concepts, key=lambda concept: -_product(concept, counts))
        found = tuple(word for c in strongest for term, word in c.terms.items() if term in counts)
        if veto := self._wrong_words(counts):
            return Match(self._topic.edition, 0.0, found, veto)
        # A page outside the limits is not kept, but its links are as good as its score says.
        veto = self._outside_limits(language, published)
        return Match(self._topic.edition, self.score(vector), found, veto)

    def excluded_in(self, terms: Container[str]) -> str | None:
        return next((word for term, word in self._excluded.items() if term in terms), None)

    def _wrong_words(self, counts: Mapping[str, int]) -> str | None:
        if word := self.excluded_in(counts):
            return f"holds the excluded word {word}"
        for group, terms in self._required:
            if not any(term in counts for term in terms):
                return f"holds none of the required words {', '.join(group)}"
        return None

    def _outside_limits(self, language: str | None, published: str | None) -> str | None:
        """What a page does not say about itself is not held against it."""
        topic = self._topic
        if language and topic.languages and language not in topic.languages:
            return f"its language, {language}, is not one of {', '.join(topic.languages)}"
        day = (published or "")[:10]
        if day and topic.published_after and day < topic.published_after[: len(day)]:
            return f"published {day}, before {topic.published_after}"
        if day and topic.published_before and day > topic.published_before:
            return f"published {day}, after {topic.published_before}"
        return None

    def _terms(self, words: Iterable[str]) -> dict[str, str]:
        return {term: word for word in words if (term := self._term_for(word))}

    def _widened(self, words: Iterable[str]) -> dict[str, str]:
        own = self._terms(words)
        groups = (group for group in self._synonyms if not own.keys().isdisjoint(group))
        return own | {
            term: word for group in groups for term, word in group.items() if term not in own
        }


def _axis(concepts: list[_Concept]) -> list[_Concept]:
    # IDF applies on the text's side only. On both sides, the rarest keyword drowns the rest.
    idf = load_idf().get
    length = math.hypot(*(concept.weight for concept in concepts))
    return [
        _Concept(terms, weight / length * idf(next(iter(terms)), RAREST))
        for terms, weight in concepts
    ]


def _product(concept: _Concept, counts: Mapping[str, int]) -> float:
    count = 0
    for term in concept.terms:
        count += counts.get(term, 0)
    return float(count**TF_POWER * concept.weight) if count else 0.0
