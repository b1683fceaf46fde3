"""A topic, and its verdict on a page."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    keywords: tuple[str, ...]
    seeds: tuple[str, ...] = ()
    threshold: float | None = None  # None takes the default


@dataclass(frozen=True, slots=True)
class Verdict:
    score: float  # 0..1
    threshold: float
    reason: str  # the terms behind the score

    @property
    def kept(self) -> bool:
        return self.score >= self.threshold

    @property
    def borderline(self) -> bool:
        """Whether a modest change to the topic could keep the page."""
        return self.score >= self.threshold / 2
