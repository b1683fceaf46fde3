"""What a topic knows of a URL before it is fetched, pooled over all the links to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.learn.tables import Floats
from focuscrawl.topics.relevance import ANCHOR_WORDS

PARENTS = 6  # the latest ones are remembered

# Added up over the sightings
SUMS = (
    "seen", "parent", "parent_keywords", "context", "nearby_words", "neighbours", "in_menu",
    "noise", "closeness",
)  # fmt: skip
# The highest of any sighting
HIGHEST = ("guess", "anchor", "best_context", "tunnel", "meaning")

# One record of a fixed size for each URL and topic. It is saved in the crawl folder as it is.
EVIDENCE = np.dtype(
    [
        *((name, "<f4") for name in (*SUMS, *HIGHEST)),
        # Of the sighting with the best guess
        ("rarity", "<f4"),
        ("words", "<u4", ANCHOR_WORDS),
        ("ending", "<u4"),
        # Slots
        ("parents", "<u4", PARENTS),
        ("blocks", "<u4", PARENTS),
        ("host", "<u4"),
        ("folder", "<u4"),
    ]
)
Evidence = NDArray[Any]


def columns_of(evidence: Evidence, names: Sequence[str]) -> Floats:
    """Return a view of `SUMS` or `HIGHEST`, with a row for each record."""
    first = (*SUMS, *HIGHEST).index(names[0])
    numbers: Floats = evidence[:, None].view("<f4")[:, first : first + len(names)]
    return numbers
