"""What a classifier has learnt, in the form that steers the links: a value for each word."""

from typing import NamedTuple, Self

import numpy as np

from focuscrawl.relevance.pages.features import Floats, Ints, columns_of

_REWARD_RAMP = (0.15, 0.75)


def reward_of(scores: Floats) -> Floats:
    """Turn pages' scores into the rewards, 0..1, that the link model is to predict.

    A near miss earns a good part, since its links often lead on to the topic.
    """
    return np.interp(np.sqrt(scores), _REWARD_RAMP, (0, 1))


class Tallies(NamedTuple):
    """For each feature, the sample's pages that have it, and the sum of their rewards."""

    slots: Ints = np.zeros(1, np.intp)  # sorted, from 0
    counts: Floats = np.zeros(1, "f4")
    totals: Floats = np.zeros(1, "f4")

    def of(self, slots: Ints) -> tuple[Floats, Floats]:
        columns = columns_of(self.slots, slots)
        return self.counts[columns], self.totals[columns]


class Meanings(NamedTuple):
    """The words whose vectors lie near a topic, with their cosines. It is empty with no model."""

    slots: Ints = np.zeros(1, np.intp)  # sorted, from 0
    cosines: Floats = np.zeros(1, "f4")

    def of(self, slots: Ints) -> Floats:
        return self.cosines[columns_of(self.slots, slots)]


NO_MEANINGS = Meanings()


class Lexicon(NamedTuple):
    """The word statistics of a classifier's sample, by which the link model rates anchors."""

    pages: float = 0.0
    positives: float = 0.0  # the sum of their rewards
    words: Tallies = Tallies()
    meanings: Meanings = NO_MEANINGS

    @property
    def base(self) -> float:
        """The reward to expect of any page."""
        return (self.positives + 0.1) / (self.pages + 2)

    def pack(self) -> dict[str, Floats]:
        return {
            "lexicon_sums": np.array([self.pages, self.positives]),
            "lexicon_words": np.array(self.words, "f4"),
            "lexicon_meanings": np.array(self.meanings, "f4"),
        }

    @classmethod
    def unpack(cls, arrays: dict[str, Floats]) -> Self:
        (pages, positives), (slots, *rest) = arrays["lexicon_sums"], arrays["lexicon_words"]
        near, cosines = arrays["lexicon_meanings"]
        words = Tallies(slots.astype(np.intp), *rest)
        return cls(float(pages), float(positives), words, Meanings(near.astype(np.intp), cosines))
