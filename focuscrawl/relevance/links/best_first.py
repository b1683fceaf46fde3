"""The best-first strategy: guess a link's score from its page, its anchor and its context.

The learned strategy starts from the same guess.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from focuscrawl.core.messages import Code
from focuscrawl.core.page import Page
from focuscrawl.core.reasons import Reason
from focuscrawl.relevance.reading import LinkReadings

PARENT_WEIGHT = 0.5
ANCHOR_WEIGHT = 0.25
CONTEXT_WEIGHT = 0.25
# What a link inherits from its page and context when its anchor says nothing, as "next" does.
LEAST_SHARE = 0.2
NOISE_COST = 0.8


class RankedLink(NamedTuple):
    """A link with its first guess, which is its priority until the link model scores it."""

    url: str
    score: float  # 0..1
    topic: str  # the one under which it scores highest
    reason: Reason


def first_guess(parent: Any, anchor: Any, context: Any, closeness: Any, noise: Any) -> Any:
    """For one link, or for NumPy arrays of them."""
    share = LEAST_SHARE + (1 - LEAST_SHARE) * closeness
    guess = ANCHOR_WEIGHT * anchor + share * (PARENT_WEIGHT * parent + CONTEXT_WEIGHT * context)
    return guess * (1 - NOISE_COST * noise)


def rank_links(page: Page, links: LinkReadings, parents: Mapping[str, float]) -> list[RankedLink]:
    """Score each of the page's links, in order. `parents` has the page's score for each topic."""
    # A link that mentions no keyword scores highest under its page's best topic.
    best = max(parents, key=parents.__getitem__)
    reason = _reason(parents[best], 0.0, 0.0)
    scores = first_guess(parents[best], 0.0, 0.0, *np.array([links.closeness, links.noise], float))
    rows = zip(page.links, scores.tolist(), strict=True)
    ranked = [RankedLink(link.url, score, best, reason) for link, score in rows]
    for name, parent in parents.items():
        for at, match in links.matches.get(name, {}).items():
            score = first_guess(parent, *match, links.closeness[at], links.noise[at])
            if score > ranked[at].score:
                ranked[at] = RankedLink(ranked[at].url, score, name, _reason(parent, *match))
    return ranked


def _reason(parent: float, anchor: float, context: float) -> Reason:
    return Reason(Code.GUESS, round(parent, 2), round(anchor, 2), round(context, 2))
