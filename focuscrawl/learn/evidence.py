"""What a topic knows of a URL before it is fetched, pooled over all the links to it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.learn.tables import Floats
from focuscrawl.topics.relevance import ANCHOR_WORDS

PARENTS = 6  # the latest ones are remembered

_TOPIC_SUMS = ("parent", "parent_keywords", "context", "nearby_words", "neighbours", "closeness")
SUMS = ("seen", "in_menu", "noise", *_TOPIC_SUMS)  # added up over the sightings
HIGHEST = ("guess", "anchor", "best_context")  # the highest of any sighting
_REST: list[Any] = [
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
EVIDENCE = np.dtype([*((name, "<f4") for name in (*SUMS, *HIGHEST)), *_REST])
Evidence = NDArray[Any]

_NUMBERS, _CELLS = len(SUMS) + len(HIGHEST), EVIDENCE.itemsize // 4
_FIRST_OWN = len(SUMS) - len(_TOPIC_SUMS)
_SHARED_CELLS = np.r_[:_FIRST_OWN, _NUMBERS:_CELLS]


def columns_of(evidence: Evidence, names: Sequence[str]) -> Floats:
    """Return a view of `SUMS` or `HIGHEST`, with a row for each record."""
    first = (*SUMS, *HIGHEST).index(names[0])
    numbers: Floats = evidence[:, None].view("<f4")[:, first : first + len(names)]
    return numbers


@cache
def _stored(topics: int) -> np.dtype[Any]:
    """A URL's form on disk: what all topics share, once, and then 18 bytes for each topic.

    Sums are stored as means, which half precision holds however many links there are.
    """
    own = (topics, _NUMBERS - _FIRST_OWN)
    return np.dtype([("shared", "<u4", len(_SHARED_CELLS)), ("own", "<f2", own)])


def pack(evidence: Evidence) -> list[bytes]:
    """Turn a row for each URL, with a column for each topic's place, into a blob for each URL."""
    urls, topics = evidence.shape
    stored = np.empty(urls, _stored(topics))
    keenest = np.where(evidence["seen"] > 0, evidence["guess"], -1).argmax(1)
    cells = evidence.view("<u4").reshape(urls, topics, _CELLS)
    stored["shared"] = cells[np.arange(urls), keenest][:, _SHARED_CELLS]
    own = cells.view("<f4")[..., _FIRST_OWN:_NUMBERS].copy()
    own[..., : len(_TOPIC_SUMS)] /= np.maximum(evidence["seen"], 1)[..., None]
    stored["own"] = own
    blobs: list[bytes] = stored.view(f"V{stored.itemsize}").tolist()
    return blobs


def unpack(blobs: Sequence[bytes | None], topics: int) -> Evidence:
    """The reverse. A topic that a blob does not know of has only what all share."""
    size = _stored(topics).itemsize
    data = b"".join((blob or b"")[:size].ljust(size, b"\0") for blob in blobs)
    stored = np.frombuffer(data, _stored(topics))
    cells = np.empty((len(blobs), topics, _CELLS), "<u4")
    cells[..., _SHARED_CELLS] = stored["shared"][:, None]
    numbers = cells.view("<f4")
    numbers[..., _FIRST_OWN:_NUMBERS] = stored["own"]
    numbers[..., _FIRST_OWN : len(SUMS)] *= numbers[..., :1]
    return cells.view(EVIDENCE)[..., 0]
