"""A topic as the user wrote it, ready to be matched against texts."""

import math
from collections.abc import Callable, Container, Iterable, Mapping
from typing import NamedTuple

from focuscrawl.topics.background import RAREST, load_idf
from focuscrawl.topics.folding import HAN_RUN
from focuscrawl.topics.model import Topic
from focuscrawl.topics.relatives import relatives
from focuscrawl.topics.relevance import Match, to_score
from focuscrawl.topics.similarity import TF_POWER, Vector

_SATURATION = 0.25  # the most that one keyword adds to a strength


class _Concept(NamedTuple):
    """A keyword with its synonyms: any of them counts as the keyword."""

    terms: dict[str, str]  # to the word as written
    weight: float  # its share of a unit vector
    idf: float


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

        weights, idf = dict(topic.weights), load_idf().get
        self.terms: set[str] = set()
        scripts: dict[bool, list[_Concept]] = {}
        for words in (*((it, *relatives(it)) for it in topic.keywords), *topic.require):
            terms = {t: word for t, word in self._widened(words).items() if t not in self.terms}
            if terms:
                self.terms.update(terms)
                concept = _Concept(
                    terms, weights.get(words[0], 1.0), idf(next(iter(terms)), RAREST)
                )
                scripts.setdefault(bool(HAN_RUN.search(words[0])), []).append(concept)
        self._axes = [_axis(concepts) for concepts in scripts.values()]

    def score(self, vector: Vector) -> float:
        dots = (sum(it.weight * _cosine(it, vector) for it in axis) for axis in self._axes)
        return to_score(min(math.hypot(*dots), 1.0))

    def link_score(self, vector: Vector) -> float:
        return self.score(vector) if self._excluded.keys().isdisjoint(vector.user_counts) else 0.0

    def match(
        self, vector: Vector, title: Iterable[str], language: str | None, published: str | None
    ) -> Match:
        """`title` has the user terms of the page's title."""
        counts, edition = vector.user_counts, self._topic.edition
        concepts = (concept for axis in self._axes for concept in axis)
        strongest = sorted(concepts, key=lambda it: -it.weight * _cosine(it, vector))
        found = tuple(word for c in strongest for term, word in c.terms.items() if term in counts)
        if veto := self._wrong_words(counts):
            return Match(edition, 0.0, found, veto, is_ruled_out=True)
        # A page outside the limits is not kept, but its links are as good as its score says.
        veto = self._outside_limits(language, published)
        if not found:
            return Match(edition, veto=veto)
        dots = (sum(it.weight * _saturated(it, vector) for it in axis) for axis in self._axes)
        score, strength = round(self.score(vector), 4), round(math.hypot(*dots), 5)
        return Match(edition, score, found, veto, strength, not self.terms.isdisjoint(title))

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
        terms: dict[str, str] = {}
        for word in words:
            if term := self._term_for(word):
                terms.setdefault(term, word)
        return terms

    def _widened(self, words: Iterable[str]) -> dict[str, str]:
        own = self._terms(words)
        groups = (group for group in self._synonyms if not own.keys().isdisjoint(group))
        return own | {
            term: word for group in groups for term, word in group.items() if term not in own
        }


def _axis(concepts: list[_Concept]) -> list[_Concept]:
    length = math.hypot(*(concept.weight for concept in concepts))
    return [concept._replace(weight=concept.weight / length) for concept in concepts]


def _cosine(concept: _Concept, vector: Vector) -> float:
    """IDF applies on the text's side only. On both sides, the rarest keyword drowns the rest."""
    count = 0
    for term in concept.terms:
        count += vector.user_counts.get(term, 0)
    return float(count**TF_POWER * concept.idf / vector.length) if count else 0.0


def _saturated(concept: _Concept, vector: Vector) -> float:
    cosine = _cosine(concept, vector)
    return _SATURATION * cosine / (_SATURATION + cosine)
