"""Hysteresis: keeps a small edit of a page from changing its verdict, or any other page's.

A score near the threshold can be tipped by one word. So a page is judged by its earlier reading
until it has drifted far from that. Rules such as `exclude` always see the new text.
"""

import math

from focuscrawl.relevance.reading import Match, Outline, Reading

_SAME_TEXT = 0.8  # the cosine of the two outlines
_SAME_SCORE = 0.1  # the change of a keyword score


def steadied(new: Reading, old: Reading | None) -> Reading:
    """Return the reading to store for a page that had `old`."""
    if old is None or _cosine(new.outline, old.outline) < _SAME_TEXT:
        return new
    matches = dict(new.matches)
    for name, match in new.matches.items():
        before = old.matches.get(name, Match(0))
        if before.edition != match.edition:
            continue
        is_alike = (before.is_ruled_out, before.in_title) == (match.is_ruled_out, match.in_title)
        if not is_alike or abs(before.score - match.score) > _SAME_SCORE:
            return new
        matches[name] = match._replace(score=before.score, strength=before.strength)
    return Reading(matches, old.outline, new.links)


def _cosine(one: Outline, other: Outline) -> float:
    weights = dict(zip(one.terms, one.weights, strict=True))
    pairs = zip(other.terms, other.weights, strict=True)
    product = sum(weights.get(term, 0) * weight for term, weight in pairs)
    return product / (math.hypot(*one.weights) * math.hypot(*other.weights) or 1)
