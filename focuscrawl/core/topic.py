"""A topic, and its verdict on a page."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from focuscrawl.core.messages import Code
from focuscrawl.core.reasons import Reason

DEFAULT_THRESHOLD = 0.5
YES, NO = Reason(Code.LABELLED_YES), Reason(Code.LABELLED_NO)  # the user's own verdicts
_UNSURE = 0.2  # a score this near its threshold

Words = tuple[str, ...]


@dataclass(frozen=True)
class Topic:
    """What a crawl looks for, as a topic file or --keywords describes it."""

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
        """A checksum that changes whenever pages would have to be read again."""
        return zlib.crc32(ascii(replace(self, seeds=(), threshold=None, max_pages=None)).encode())


class Verdict(NamedTuple):
    """One topic's score for a page, and whether that keeps the page."""

    score: float  # 0..1
    threshold: float
    reason: Reason  # the terms behind the score
    veto: Reason | None = None  # a rule that drops the page whatever its score

    @classmethod
    def from_json(cls, score: float, threshold: float, reason: str, veto: str | None) -> Self:
        return cls(score, threshold, Reason.load(reason), Reason.load(veto) if veto else None)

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


class OwnScores(NamedTuple):
    """What a user's pipeline or scorer has said of a page. It outlasts all rejudging."""

    scores: dict[str, float]  # by topic
    reason: Reason
    judged: bool = True  # false if the relevance pipeline is off, so that no classifier has a say

    def applied(self, ours: Mapping[str, Verdict]) -> dict[str, Verdict]:
        """Return the verdicts to store. A label, and a topic's rules, outrank any score."""
        found = {name: it for name, it in ours.items() if self.judged or it.is_label}
        for name, verdict in ours.items():
            if name in self.scores and not verdict.is_label:
                veto = verdict.veto if self.judged else None
                found[name] = Verdict(self.scores[name], verdict.threshold, self.reason, veto)
        return found
