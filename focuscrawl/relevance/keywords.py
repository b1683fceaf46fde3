"""A topic as the user wrote it, ready to be matched against texts."""

import math
import re
from collections.abc import Callable, Container, Iterable, Mapping
from typing import NamedTuple

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason
from focuscrawl.core.topic import Topic
from focuscrawl.relevance.reading import Match, to_score
from focuscrawl.relevance.text.background import RAREST, load_idf
from focuscrawl.relevance.text.folding import HAN_RUN
from focuscrawl.relevance.text.similarity import TF_POWER, Vector

_SATURATION = 0.25  # the most that one keyword adds to a strength
# Looser rules, such as a shared root, would also join "police" to "policy" and "culture" to "cult".
_ENDINGS = {
    r"istry": ("ical", "ist"),
    r"icine": ("ical",),
    r"(?<=om)y|(?<=ph)y|(?<=metr)y": ("ical",),
    r"ism": ("ist",),
}


class _Concept(NamedTuple):
    """A keyword with its synonyms: any of them counts as the keyword."""

    terms: dict[str, str]  # to the word as written
    weight: float  # its share of a unit vector
    idf: float


class Query:
    """Scores a text by its TF-IDF cosine with a topic's keywords, and applies the topic's vetoes.

    The keywords form one unit vector for Chinese and one for other scripts. The cosine is taken to
    the plane that the two span, so a page in one language loses nothing by the other's keywords.
    """

    def __init__(self, topic: Topic, term_for: Callable[[str], str]) -> None:
        self._topic = topic
        self._term_for = term_for
        self._synonyms = [self._terms(group) for group in topic.synonyms]
        self._excluded = self._with_synonyms(topic.exclude)
        self._required = [(group, self._with_synonyms(group)) for group in topic.require]

        weights, idf = dict(topic.weights), load_idf().get
        self.terms: set[str] = set()
        scripts: dict[bool, list[_Concept]] = {}
        for words in (*((it, *derived_forms(it)) for it in topic.keywords), *topic.require):
            terms = {
                t: word for t, word in self._with_synonyms(words).items() if t not in self.terms
            }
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
        if veto := self._word_veto(counts):
            return Match(edition, 0.0, found, veto, is_ruled_out=True)
        # A page outside the limits is not kept, but its links are as good as its score says.
        veto = self._metadata_veto(language, published)
        if not found:
            return Match(edition, veto=veto)
        dots = (sum(it.weight * _saturated(it, vector) for it in axis) for axis in self._axes)
        score, strength = round(self.score(vector), 4), round(math.hypot(*dots), 5)
        return Match(edition, score, found, veto, strength, not self.terms.isdisjoint(title))

    def excluded_in(self, terms: Container[str]) -> str | None:
        return next((word for term, word in self._excluded.items() if term in terms), None)

    def _word_veto(self, counts: Mapping[str, int]) -> Reason | None:
        if word := self.excluded_in(counts):
            return Reason(Code.EXCLUDED_WORD, word)
        for group, terms in self._required:
            if not any(term in counts for term in terms):
                return Reason(Code.REQUIRED_WORDS, ", ".join(group))
        return None

    def _metadata_veto(self, language: str | None, published: str | None) -> Reason | None:
        """A page with no known language or date passes that test."""
        topic = self._topic
        if language and topic.languages and language not in topic.languages:
            return Reason(Code.LANGUAGE, language, ", ".join(topic.languages))
        day = (published or "")[:10]
        if day and topic.published_after and day < topic.published_after[: len(day)]:
            return Reason(Code.TOO_EARLY, day, topic.published_after)
        if day and topic.published_before and day > topic.published_before:
            return Reason(Code.TOO_LATE, day, topic.published_before)
        return None

    def _terms(self, words: Iterable[str]) -> dict[str, str]:
        terms: dict[str, str] = {}
        for word in words:
            if term := self._term_for(word):
                terms.setdefault(term, word)
        return terms

    def _with_synonyms(self, words: Iterable[str]) -> dict[str, str]:
        own = self._terms(words)
        groups = (group for group in self._synonyms if not own.keys().isdisjoint(group))
        return own | {
            term: word for group in groups for term, word in group.items() if term not in own
        }


def derived_forms(keyword: str) -> list[str]:
    """Return "chemical" for "chemistry", and the like, since stemming leaves the two apart.

    A form that is no real word does no harm, since no page has it.
    """
    for ending, others in _ENDINGS.items():
        if found := re.fullmatch(rf"([a-z ]{{3,}})(?:{ending})", keyword.lower()):
            return [found[1] + other for other in others]
    return []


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
