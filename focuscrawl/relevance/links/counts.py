"""Counts over hashed features. Their size is fixed, however long a crawl runs."""

import numpy as np

from focuscrawl.relevance.pages.features import Floats, Ints
from focuscrawl.relevance.reading import SLOTS


class HashedCounts:
    """For each slot, how often it was seen, and the sum of the values that it was seen with."""

    def __init__(self) -> None:
        self.count = np.zeros(SLOTS, "f4")
        self.total = np.zeros(SLOTS, "f4")

    def add(self, slots: Ints, value: float, count: float = 1.0) -> None:
        self.count[slots] += count
        self.total[slots] += value
        self.count[0] = self.total[0] = 0

    def add_rows(self, slots: Ints, values: Floats) -> None:
        """The same, with a row of slots for each value."""
        np.add.at(self.count, slots.ravel(), np.float32(1))
        np.add.at(self.total, slots.ravel(), values.astype("f4").repeat(slots.shape[1]))
        self.count[0] = self.total[0] = 0

    def lift(self, slots: Ints, base: float, shrink: float) -> Floats:
        """Return each slot's mean value minus `base`, smoothed by a pseudo-count, `shrink`."""
        count = self.count.take(slots)
        return (self.total.take(slots) - base * count) / (count + shrink)

    def halve(self) -> None:
        """Age the counts, and free the slots that were seen too seldom to matter."""
        self.count /= 2
        self.total /= 2
        faded = self.count < 0.4
        self.count[faded] = self.total[faded] = 0
