"""TF-IDF vectors of pages and anchors."""

import math
from collections.abc import Mapping

from focuscrawl.topics.background import RAREST, load_idf
from focuscrawl.topics.folding import HAN_RUN
from focuscrawl.topics.relevance import ANCHOR_WORDS, slot, to_score

# Terms seen once grow with a page's length while keywords grow faster, so a full logarithm
# would mark long pages down; raw counts would let one repeated word decide.
TF_POWER = 0.75


class Vector:
    """A text's term counts, with the length of its TF-IDF vector."""

    def __init__(self, counts: Mapping[str, int], padding: float) -> None:
        """`padding` is length added for unseen text, so that one word is not a perfect match."""
        idf = load_idf().get
        self.counts = counts
        self.weights = [count**TF_POWER * idf(term, RAREST) for term, count in counts.items()]
        self.length = math.hypot(padding, *self.weights)


class Anchor:
    """A link's text, made ready to compare with each page that holds it."""

    def __init__(self, vector: Vector) -> None:
        idf = {term: load_idf().get(term, RAREST) for term in vector.counts}
        self._weights = {term: weight**2 / vector.length for term, weight in idf.items()}
        self.rarity = max(idf.values(), default=0.0) / RAREST
        rarest = sorted(idf, key=lambda term: (-idf[term], term))[:ANCHOR_WORDS]
        self.slots = [*map(slot, rarest), *[0] * (ANCHOR_WORDS - len(rarest))]
        # Names of one kind tend to end alike: -ology, -itis, 病, 站.
        last = next(reversed(idf), "")
        self.ending = slot(f"-{last[-1:] if HAN_RUN.match(last) else last[-3:]}") if last else 0

    def closeness(self, page: Vector) -> float:
        """High for rare words that the page dwells on; low for asides and household names."""
        if page.counts.keys().isdisjoint(self._weights):
            return 0.0
        cosine = sum(_products(self._weights, page).values()) / page.length
        return math.sqrt(to_score(cosine) * self.rarity)


def _products(axis: dict[str, float], vector: Vector) -> dict[str, float]:
    counts = vector.counts
    return {term: counts[term] ** TF_POWER * axis[term] for term in axis if term in counts}
