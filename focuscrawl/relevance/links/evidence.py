"""What a topic knows of a URL before it is fetched, pooled over all the links to it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focuscrawl.relevance.reading import ANCHOR_WORDS

PARENTS = 6  # how many of the latest pages that link to a URL are remembered

_TOPIC_SUMS = ("parent", "parent_keywords", "context", "nearby_words", "neighbours", "closeness")
SUMS = ("seen", "in_menu", "noise", *_TOPIC_SUMS)  # added up over the inlinks
HIGHEST = ("guess", "anchor", "best_context")  # the highest of any inlink
_REST: list[Any] = [
    # Of the inlink with the best guess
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


def _stored(topics: int) -> np.dtype[Any]:
    """A URL's form on disk: what all topics share, once, and then 18 bytes for each topic.

    Sums are stored as means, which half precision holds however many links there are.
    """
    own = (topics, _NUMBERS - _FIRST_OWN)
    return np.dtype([("shared", "<u4", len(_SHARED_CELLS)), ("own", "<f2", own)])


def pack(evidence: Evidence) -> list[bytes]:
    """Turn a row for each URL, with a column for each topic, into a blob for each URL."""
    urls, topics = evidence.shape
    stored = np.empty(urls, _stored(topics))
    best_topic = np.where(evidence["seen"] > 0, evidence["guess"], -1).argmax(1)
    cells = evidence.view("<u4").reshape(urls, topics, _CELLS)
    stored["shared"] = cells[np.arange(urls), best_topic][:, _SHARED_CELLS]
    own = cells.view("<f4")[..., _FIRST_OWN:_NUMBERS].copy()
    own[..., : len(_TOPIC_SUMS)] /= np.maximum(evidence["seen"], 1)[..., None]
    stored["own"] = own
    blobs: list[bytes] = stored.view(f"V{stored.itemsize}").tolist()
    return blobs


def unpack(blobs: Sequence[bytes | None], topics: int) -> Evidence:
    """Reverse `pack`. A topic that is newer than a blob gets only the shared fields."""
    size = _stored(topics).itemsize
    data = b"".join((blob or b"")[:size].ljust(size, b"\0") for blob in blobs)
    stored = np.frombuffer(data, _stored(topics))
    cells = np.empty((len(blobs), topics, _CELLS), "<u4")
    cells[..., _SHARED_CELLS] = stored["shared"][:, None]
    numbers = cells.view("<f4")
    numbers[..., _FIRST_OWN:_NUMBERS] = stored["own"]
    numbers[..., _FIRST_OWN : len(SUMS)] *= numbers[..., :1]
    return cells.view(EVIDENCE)[..., 0]


def merge(evidence: Evidence, rows: NDArray[np.intp], more: Evidence) -> None:
    """Add each record of `more` to the one that `rows` names, as if its links had come here.

    Both are of one topic. `evidence` is changed in place, and each of its records is named.
    """
    at = np.argsort(rows, kind="stable")
    rows, more = rows[at], more[at]
    firsts = np.searchsorted(rows, np.arange(len(evidence)))
    best = np.lexsort((more["guess"], rows))[np.append(firsts[1:], len(rows)) - 1]
    better = np.flatnonzero(more["guess"][best] >= evidence["guess"])
    for name in ("ending", "words", "rarity"):
        evidence[name][better] = more[name][best[better]]

    # Each record's ring of parents goes on from where the one before it has left off.
    seen = more["seen"].astype(np.intp)
    before = np.cumsum(seen) - seen
    start = evidence["seen"].astype(np.intp)[rows] + before - before[firsts[rows]]
    record, cell = np.nonzero(np.arange(PARENTS) < seen[:, None])
    for name in ("parents", "blocks"):
        evidence[name][rows[record], (start[record] + cell) % PARENTS] = more[name][record, cell]

    add_up(evidence, firsts, more)


def add_up(evidence: Evidence, firsts: NDArray[Any], more: Evidence | Mapping[str, Any]) -> None:
    """Add the numbers of `more` to the evidence. Each record's share begins at its `firsts`."""
    for names, join in ((SUMS, np.add), (HIGHEST, np.maximum)):
        new = join.reduceat(np.array([more[name] for name in names], "f4"), firsts, axis=1)
        for name, values in zip(names, new, strict=True):
            evidence[name] = join(evidence[name], values)
