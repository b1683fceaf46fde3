"""A topic, and its verdict on a page."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

DEFAULT_THRESHOLD = 0.5
YES, NO = "labelled yes", "labelled no"  # the reasons of the user's own verdicts
_UNSURE = 0.2  # a score this near its threshold

Words = tuple[str, ...]


@dataclass(frozen=True)
class Topic:
    name: str
    keywords: Words
    seeds: Words = ()
    threshold: float | None = None  # None takes the default
    max_pages: int | None = None
    weights: tuple[tuple[str, float], ...] = ()  # of the keywords that do not weigh 1
    synonyms: tuple[Words, ...] = ()
    require: tuple[Words, ...] = ()  # a page needs a word from each group
    exclude: Words = ()
    languages: Words = ()
    published_after: str | None = None  # ISO dates; both days are included
    published_before: str | None = None
    examples: Words = ()  # URLs
    counter_examples: Words = ()
    example_texts: Words = ()  # from files
    counter_example_texts: Words = ()

    @property
    def least_score(self) -> float:
        return DEFAULT_THRESHOLD if self.threshold is None else self.threshold

    @property
    def all_seeds(self) -> Words:
        """The examples come first, since the rest is judged by them."""
        return (*self.examples, *self.counter_examples, *self.seeds)

    @property
    def words(self) -> Words:
        """Every word or phrase that the topic looks for."""
        groups = (self.keywords, self.exclude, *self.require, *self.synonyms)
        return tuple(word for group in groups for word in group)

    @cached_property
    def edition(self) -> int:
        """Changes whenever pages would have to be read again."""
        return zlib.crc32(ascii(replace(self, seeds=(), threshold=None, max_pages=None)).encode())


class Verdict(NamedTuple):
    score: float  # 0..1
    threshold: float
    reason: str  # the terms behind the score
    veto: str | None = None  # a rule that drops the page whatever its score

    @property
    def kept(self) -> bool:
        return self.score >= self.threshold and self.veto is None

    @property
    def is_label(self) -> bool:
        return self.reason in (YES, NO)

    @property
    def is_unsure(self) -> bool:
        is_near = abs(self.score - self.threshold) < _UNSURE
        return is_near and self.veto is None and not self.is_label

    @property
    def borderline(self) -> bool:
        """Whether a modest change to the topic could keep the page."""
        return self.score >= self.threshold / 2
