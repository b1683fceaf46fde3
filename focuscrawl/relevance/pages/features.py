"""Pages as sparse vectors over the terms, or the outlinks, that a sample of the crawl holds."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from focuscrawl.relevance.reading import SLOTS, Outline

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

_RARITY_POWER = 0.6
_MANY = 5000  # look-ups; for more, filling a table beats searching


class Smoothing(NamedTuple):
    """How far a vote of the features is shrunk towards nothing."""

    pages: float  # a feature needs this many pages to be half believed
    weight: float  # and a page this much weight of known features


TERMS, LINKS = Smoothing(10.0, 40.0), Smoothing(25.0, 1.0)


class Entries(NamedTuple):
    """The features of several pages, as a sparse matrix in coordinate form."""

    pages: int
    row: Ints  # each feature's page
    slot: Ints
    weight: Floats

    @classmethod
    def of_terms(cls, outlines: Sequence[Outline]) -> Self:
        row, slots = _joined([outline.terms for outline in outlines])
        weights = np.frombuffer(b"".join(outline.weights for outline in outlines), "u1")
        return cls(len(outlines), row, slots, weights.astype("f4"))

    @classmethod
    def of_links(cls, outlines: Sequence[Outline]) -> Self:
        row, slots = _joined([outline.links for outline in outlines])
        return cls(len(outlines), row, slots, np.ones(len(slots), "f4"))

    def vocabulary(self) -> tuple[Ints, Floats]:
        """Return the distinct slots, whose order gives the columns, and each one's page count."""
        slots, counts = np.unique(self.slot.astype("i4"), return_counts=True)
        return np.append(0, slots), np.append(0, counts).astype("f4")


def _joined(slots: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    rows = np.arange(len(slots)).repeat(list(map(len, slots)))
    return rows, np.frombuffer(b"".join(slots), "u4").astype(np.intp)  # type: ignore[arg-type]


def sums(groups: Ints, values: Floats, count: int) -> Floats:
    """Add up the values in each of `count` groups."""
    return np.bincount(groups, values, count).astype(float, copy=False)


def columns_of(slots: Ints, wanted: Ints) -> Ints:
    """Return the place of each wanted slot among the sorted `slots`, which begin with 0.

    Slot 0 is the empty feature, so a missing slot gets column 0.
    """
    if wanted.size > _MANY:
        table = np.zeros(SLOTS, "i4")
        table[slots] = np.arange(len(slots))
        return table[wanted].astype(np.intp)
    places = slots.searchsorted(wanted, "right") - 1
    found: Ints = places * (slots[places] == wanted)
    return found


class Matrix:
    """Pages by features, with the two products that the classifier needs.

    A page of the sample is left out of its own features' statistics (leave-one-out), so it is
    scored as if it had just arrived, and cannot vote for itself.
    """

    def __init__(
        self,
        entries: Entries,
        slots: Ints,
        counts: Floats,
        sample_size: int,
        in_sample: NDArray[np.bool_],
        smoothing: Smoothing,
    ) -> None:
        self.pages, self.width = entries.pages, len(slots)
        self.row, self.column = entries.row, columns_of(slots, entries.slot)
        others = counts[self.column]
        if in_sample.any():
            others = np.maximum(others - in_sample[self.row], 0)
        # Inverse document frequency within the sample, 0..1. It mutes a site's template.
        rarity = (1 - np.log1p(others) / np.float32(np.log(sample_size + 10))) ** _RARITY_POWER
        weights = entries.weight * rarity
        self._weights, weights = weights, weights * (others > 0)
        self._shares, self._padding = others / max(sample_size - 1, 1), smoothing.weight
        known = self._by_page(weights) + smoothing.weight
        self.coverage = 1 - smoothing.weight / known  # for each page, 0..1
        self.votes = weights / (others + smoothing.pages) / known[self.row]
        self._own_votes = self._by_page(self.votes)

    @cached_property
    def unit(self) -> Floats:
        """The entries of the pages' unit vectors, which only examples, labels and meanings need.

        Features that nearly all pages have are weighted down. Each length is padded, so that one or
        two shared features do not give a high cosine.
        """
        weights = self._weights * (1 - self._shares**2).clip(0)
        lengths: Floats = np.sqrt(self._by_page(weights**2) + self._padding)
        unit: Floats = weights / lengths[self.row]
        return unit

    def _by_page(self, values: Floats) -> Floats:
        return sums(self.row, values, self.pages)

    def totals(self, values: Floats) -> Floats:
        """For each feature, the sum of the values of the pages that have it."""
        return sums(self.column, values[self.row], self.width)

    def vote(self, totals: Floats, own: Floats, chance: float = 0.0) -> Floats:
        """For each page, the mean value of the other pages that share its features.

        The baseline `chance` is subtracted. A page with few known features gets a vote near zero.
        """
        votes = self._by_page(self.votes * totals[self.column]) - own * self._own_votes
        leads: Floats = votes - chance * self.coverage
        return leads

    def direction(self, amounts: Floats) -> Floats:
        """The sum of the pages' unit vectors, each times its amount."""
        return sums(self.column, self.unit * amounts[self.row], self.width)

    def along(self, direction: Floats) -> Floats:
        """Each page's unit vector times a direction."""
        return self._by_page(self.unit * direction[self.column])

    def entries(self, pages: Ints) -> Floats:
        """Return these pages' unit vectors as three rows: pages from 0, columns and values."""
        at = np.isin(self.row, pages) & (self.column > 0)
        return np.array([pages.searchsorted(self.row[at]), self.column[at], self.unit[at]])

    def nearest(self, page: int, others: Floats) -> float:
        """Return a page's greatest cosine with any of the pages whose `entries` are given."""
        vector, own = np.zeros(self.width), slice(*self.row.searchsorted([page, page + 1]))
        vector[self.column[own]] = self.unit[own]
        rows, columns = others[:2].astype(np.intp)
        return float(np.bincount(rows, others[2] * vector[columns]).max())

    def cosines(self, pages: Ints) -> Floats:
        """The cosine between every two of these pages, which are given in rising order."""
        at = np.flatnonzero(np.isin(self.row, pages))
        lengths = sums(self.row[at], self.unit[at] ** 2, self.pages)[pages]
        at = at[np.bincount(self.column[at])[self.column[at]] > 1]
        shared, columns = np.unique(self.column[at], return_inverse=True)
        dense = np.zeros((len(pages), len(shared)), "f4")
        dense[pages.searchsorted(self.row[at]), columns] = self.unit[at]
        cosines: Floats = dense @ dense.T
        np.fill_diagonal(cosines, lengths)
        return cosines
