"""The pages that the user has judged. They pull the pages that are like them the same way."""

import numpy as np

from focuscrawl.learn.tables import Arrays, Floats, Slots, ramp
from focuscrawl.topics.relevance import Outline

MOST = 400  # the latest ones; older labels live on as lessons
LIKENESS_RAMP = (0.2, 0.55)  # cosines at which a label starts to count, and counts in full


class Labelled:
    def __init__(self, pages: list[tuple[Outline, bool]] | None = None) -> None:
        pages = (pages or [])[-MOST:]
        width = max((len(outline.words) for outline, _ in pages), default=0)
        self.slots = np.zeros((len(pages), width), np.intp)
        self.weights = np.zeros((len(pages), width), "f4")
        self.yes = np.array([yes for _, yes in pages], bool)
        for row, (outline, _) in enumerate(pages):
            self.slots[row, : len(outline.words)] = outline.word_slots
            self.weights[row, : len(outline.words)] = outline.weights

    def __len__(self) -> int:
        return len(self.yes)

    def pull(self, slots: Slots, weights: Floats, novelties: Floats) -> float:
        """Return -1..1 for a page. `novelties` keeps a shared template from making pages alike."""
        if not len(slots):
            return 0.0
        order = np.argsort(slots)
        at = order[np.searchsorted(slots, self.slots, sorter=order).clip(max=len(slots) - 1)]
        theirs = self.weights * novelties
        dots = (theirs * weights[at] * (slots[at] == self.slots)).sum(1)
        cosines = dots / (np.linalg.norm(theirs, axis=1) * np.linalg.norm(weights) + 1e-9)
        like_yes = ramp(float(cosines[self.yes].max(initial=0)), LIKENESS_RAMP)
        like_no = ramp(float(cosines[~self.yes].max(initial=0)), LIKENESS_RAMP)
        return like_yes - like_no

    def pack(self) -> Arrays:
        return {"label_slots": self.slots, "label_weights": self.weights, "label_yes": self.yes}

    def unpack(self, arrays: Arrays) -> None:
        self.slots = arrays["label_slots"].astype(np.intp)
        self.weights = arrays["label_weights"].astype("f4")
        self.yes = arrays["label_yes"].astype(bool)
