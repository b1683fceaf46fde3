"""TF-IDF vectors of pages and anchors."""

import math
from array import array
from collections.abc import Iterable
from itertools import compress, repeat
from operator import ge, mul
from typing import NamedTuple, Self

from focuscrawl.relevance.reading import ANCHOR_WORDS, slot, to_score
from focuscrawl.relevance.text.background import RAREST, load_idf
from focuscrawl.relevance.text.folding import HAN_RUN
from focuscrawl.relevance.text.terms import TermCounts

# Terms seen once grow with a page's length while keywords grow faster, so a full logarithm
# would mark long pages down; raw counts would let one repeated word decide.
TF_POWER = 0.75


class Vector:
    """A text's term counts, with the length of its TF-IDF vector."""

    def __init__(self, counts: TermCounts, padding: float) -> None:
        """`padding` is length added for unseen text, so that one word is not a perfect match."""
        self.counts, self.user_counts = counts.terms, counts.user_terms
        self.idfs = list(map(load_idf().get, self.counts, repeat(RAREST)))
        self.weights = list(
            map(mul, map(math.pow, self.counts.values(), repeat(TF_POWER)), self.idfs)
        )
        self.length = math.hypot(padding, *self.weights)

    def heaviest(self, count: int) -> tuple[list[str], list[float]]:
        """Return the top terms and their weights. Of equal ones, the last in the alphabet leads."""
        weights = sorted(self.weights, reverse=True)[:count]
        pairs = zip(self.counts, self.weights, strict=True)
        top = dict(compress(pairs, map(ge, self.weights, repeat(weights[-1] if weights else 0))))
        return sorted(sorted(top, reverse=True), key=top.__getitem__, reverse=True)[:count], weights


class Anchor(NamedTuple):
    """A link's text, made ready to compare with each page that holds it."""

    weights: dict[str, float]
    rarity: float
    words: bytes  # the slots of its ANCHOR_WORDS rarest terms, as an `array("I")`
    ending: int

    @classmethod
    def of(cls, vector: Vector) -> Self:
        idf = dict(zip(vector.counts, vector.idfs, strict=True))
        rarest = sorted(sorted(idf), key=idf.__getitem__, reverse=True)[:ANCHOR_WORDS]
        # Names of one kind tend to end alike: -ology, -itis, 病, 站.
        last = next(reversed(idf), "")
        return cls(
            {term: weight**2 / vector.length for term, weight in idf.items()},
            idf[rarest[0]] / RAREST if rarest else 0.0,
            array("I", [*map(slot, rarest), *[0] * (ANCHOR_WORDS - len(rarest))]).tobytes(),
            slot(f"-{last[-1:] if HAN_RUN.match(last) else last[-3:]}") if last else 0,
        )


def closeness(anchors: Iterable[Anchor], page: Vector) -> "array[float]":
    """Return each anchor's TF-IDF similarity to its page, weighted by the anchor's rarity."""
    found, counts = array("f"), page.counts
    for weights, rarity, _, _ in anchors:
        product = 0.0
        for term in weights:
            if term in counts:
                product += counts[term] ** TF_POWER * weights[term]
        found.append(product and math.sqrt(to_score(product / page.length) * rarity))
    return found
