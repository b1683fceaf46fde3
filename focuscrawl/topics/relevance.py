"""Judge a page from its reading. This runs on the event loop, and loads no dictionary."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from focuscrawl.topics.model import Topic, Verdict

DEFAULT_THRESHOLD = 0.3

# Cosines with a few keywords are small. This one is given a score of 0.5.
_MIDDLE_COSINE = 0.12
_KEYWORDS_NAMED = 5


class Match(NamedTuple):
    cosine: float
    keywords: tuple[str, ...]  # those found, as the user wrote them, strongest first


NO_MATCH = Match(0.0, ())


class LinkMatch(NamedTuple):
    """A topic's cosines with the text of one link."""

    anchor: float
    context: float


@dataclass(frozen=True, slots=True)
class Reading:
    """What a `Reader` measured on one page."""

    matches: dict[str, Match]  # by topic name
    # By topic name, then position in `Page.links`. Links that mention no keyword are left out.
    links: dict[str, dict[int, LinkMatch]] = field(default_factory=dict)
    # For each link, 0..1: how far its anchor names something specific that this page is about.
    closeness: Sequence[float] = ()


def judge(reading: Reading, topics: Sequence[Topic]) -> dict[str, Verdict]:
    """Each topic's verdict on the page, by topic name."""
    return {
        topic.name: _verdict(reading.matches.get(topic.name, NO_MATCH), topic) for topic in topics
    }


def to_score(cosine: float) -> float:
    """Spread cosines over 0..1, keeping their order."""
    return cosine / (cosine + _MIDDLE_COSINE * (1 - cosine) / (1 - _MIDDLE_COSINE))


def _verdict(match: Match, topic: Topic) -> Verdict:
    threshold = DEFAULT_THRESHOLD if topic.threshold is None else topic.threshold
    if not match.keywords:
        return Verdict(0.0, threshold, "no keyword found")
    reason = "matches " + ", ".join(match.keywords[:_KEYWORDS_NAMED])
    if (more := len(match.keywords) - _KEYWORDS_NAMED) > 0:
        reason += f" and {more} more"
    return Verdict(to_score(match.cosine), threshold, reason)
