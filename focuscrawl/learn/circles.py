"""How well a learned view works in each language and on each host.

What one site's links have taught says nothing of another's, and English words say nothing of a
Chinese page. So a view is scaled within its circle, and has a say only where it has proved itself.
"""

from typing import NamedTuple

import numpy as np

from focuscrawl.learn.tables import Arrays

STRONGEST = 1.5  # a typical page on topic has a strength of 1
WARM_UP = 15.0  # pages on topic until a view gets half its say
DECAY = 0.02  # the views grow as the model learns, so their old values have to fade
LEAST_TYPICAL = 0.02  # a view that explains little is not stretched to look sure
BASE_CAP = 0.15  # in a crawl that is mostly on topic, the topic's words must still stand out


class Circle(NamedTuple):
    pages: float = 0.0
    positives: float = 0.0
    total: float = 0.0  # the view's fading sum over the pages on topic
    mass: float = 0.0  # their fading number

    @property
    def base(self) -> float:
        return min((self.positives + 0.1) / (self.pages + 2), BASE_CAP)

    @property
    def typical(self) -> float:
        return max(self.total / (self.mass + 1e-6), LEAST_TYPICAL)

    @property
    def trust(self) -> float:
        """0..1: it grows with the lessons, and with how much the view finds in them."""
        explains = self.total / (self.total + LEAST_TYPICAL * self.mass + 1e-6)
        return explains * self.positives / (self.positives + WARM_UP)

    def strength(self, view: float) -> float:
        return min(view / self.typical, STRONGEST)


class Circles:
    def __init__(self) -> None:
        self._by_slot: dict[int, Circle] = {}

    def __getitem__(self, slot: int) -> Circle:
        return self._by_slot.get(slot, Circle())

    def learn(self, slot: int, view: float, lesson: float, taught: float | None) -> None:
        old, keep = self[slot], 1 - DECAY * lesson
        self._by_slot[slot] = Circle(
            old.pages + (taught is None),
            max(old.positives + lesson - (taught or 0.0), 0.0),
            keep * old.total + lesson * view,
            keep * old.mass + lesson,
        )

    def halve(self) -> None:
        """Age the circles, and forget the hosts that were hardly seen."""
        self._by_slot = {
            slot: Circle._make(value / 2 for value in circle)
            for slot, circle in self._by_slot.items()
            if circle.pages >= 2
        }

    def pack(self) -> Arrays:
        return {"circles": np.array([(slot, *circle) for slot, circle in self._by_slot.items()])}

    def unpack(self, arrays: Arrays) -> None:
        self._by_slot = {int(slot): Circle(*rest) for slot, *rest in arrays["circles"].tolist()}
