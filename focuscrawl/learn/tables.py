"""Counts over hashed features. Their size is fixed, however long a crawl runs."""

import numpy as np
from numpy.typing import NDArray

from focuscrawl.topics.relevance import SLOTS

Floats = NDArray[np.floating]
Slots = NDArray[np.integer]
Arrays = dict[str, NDArray[np.generic]]


class Table:
    """For each slot, how often it was seen, and the sum of the values that it was seen with."""

    def __init__(self) -> None:
        self.count = np.zeros(SLOTS, "f4")
        self.total = np.zeros(SLOTS, "f4")

    def add(self, slots: Slots, value: float, count: float = 1.0) -> None:
        self.count[slots] += count
        self.total[slots] += value
        self.count[0] = self.total[0] = 0

    def add_rows(self, slots: Slots, values: Floats) -> None:
        """The same, with a row of slots for each value."""
        np.add.at(self.count, slots.ravel(), np.float32(1))
        np.add.at(self.total, slots.ravel(), values.astype("f4").repeat(slots.shape[1]))
        self.count[0] = self.total[0] = 0

    def lift(self, slots: Slots, base: float, shrink: float) -> Floats:
        """How far each slot's mean value lies above `base`, shrunk toward zero."""
        count = self.count.take(slots)
        return (self.total.take(slots) - base * count) / (count + shrink)

    def halve(self) -> None:
        """Age the counts, and free the slots that were seen too seldom to matter."""
        self.count /= 2
        self.total /= 2
        faded = self.count < 0.4
        self.count[faded] = self.total[faded] = 0

    def pack(self, name: str) -> Arrays:
        used = np.flatnonzero(self.count != 0).astype("u4")
        return {f"{name}_slots": used, name: np.stack([self.count[used], self.total[used]])}

    def unpack(self, name: str, arrays: Arrays) -> None:
        used = arrays[f"{name}_slots"].astype(np.intp)
        self.count[used], self.total[used] = arrays[name]
