"""TF-IDF vectors, and their cosine with a topic's keywords."""

import math
from collections.abc import Mapping

from focuscrawl.topics.background import RAREST, load_idf
from focuscrawl.topics.folding import HAN_RUN
from focuscrawl.topics.relevance import NO_MATCH, Match, to_score

# Terms seen once grow with a page's length while keywords grow faster, so a full logarithm
# would mark long pages down; raw counts would let one repeated word decide.
TF_POWER = 0.75


class Vector:
    """A text's term counts, with the length of its TF-IDF vector."""

    def __init__(self, counts: Mapping[str, int], padding: float) -> None:
        """`padding` is length added for unseen text, so that one word is not a perfect match."""
        idf = load_idf().get
        self.counts = counts
        weights = [count**TF_POWER * idf(term, RAREST) for term, count in counts.items()]
        self.length = math.hypot(padding, *weights)


class Anchor:
    """A link's text, made ready to compare with each page that holds it."""

    def __init__(self, vector: Vector) -> None:
        idf = {term: load_idf().get(term, RAREST) for term in vector.counts}
        self._weights = {term: weight**2 / vector.length for term, weight in idf.items()}
        self._rarity = max(idf.values(), default=0.0) / RAREST

    def closeness(self, page: Vector) -> float:
        """High for rare words that the page dwells on; low for asides and household names."""
        if page.counts.keys().isdisjoint(self._weights):
            return 0.0
        cosine = sum(_products(self._weights, page).values()) / page.length
        return math.sqrt(to_score(cosine) * self._rarity)


class Query:
    """A topic's keywords, as one unit vector for Chinese and one for other scripts.

    The similarity is the cosine to the plane that the two span. A page in one language
    therefore loses nothing by the keywords in the other.
    """

    def __init__(self, keywords: Mapping[str, str]) -> None:
        """`keywords` maps each term to the keyword as the user wrote it."""
        self.keywords = dict(keywords)
        idf = load_idf()
        scripts: dict[bool, dict[str, float]] = {}
        for term in keywords:
            scripts.setdefault(bool(HAN_RUN.search(term)), {})[term] = idf.get(term, RAREST)
        # IDF applies on the text's side only. On both sides, the rarest keyword drowns the rest.
        self._axes = [
            {term: weight / math.sqrt(len(axis)) for term, weight in axis.items()}
            for axis in scripts.values()
        ]

    def cosine(self, vector: Vector) -> float:
        dots = (sum(_products(axis, vector).values()) for axis in self._axes)
        return math.hypot(*dots) / vector.length

    def match(self, vector: Vector) -> Match:
        found = {term: p for axis in self._axes for term, p in _products(axis, vector).items()}
        if not found:
            return NO_MATCH
        strongest = sorted(found, key=found.__getitem__, reverse=True)
        return Match(self.cosine(vector), tuple(self.keywords[term] for term in strongest))


def _products(axis: dict[str, float], vector: Vector) -> dict[str, float]:
    counts = vector.counts
    return {term: counts[term] ** TF_POWER * axis[term] for term in axis if term in counts}
