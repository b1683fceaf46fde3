"""What a topic knows of a URL before it is fetched, pooled over all the links to it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from focuscrawl.learn.tables import Floats, Slots
from focuscrawl.links.strategy import first_guess
from focuscrawl.topics.relevance import ANCHOR_WORDS, SLOTS, LinkReadings, Outline

PARENTS = 6  # the latest ones are remembered
BLOCK = 8  # links in a row that count as siblings
TUNNEL_DECAY = 0.5  # what is left of a good page's credit after each poor page on the way
_NEIGHBOURS = 0.6 ** np.abs(np.arange(-8, 9))

# One record of a fixed size for each URL and topic. It is saved in the crawl folder as it is.
EVIDENCE = np.dtype(
    [
        # Sums over the sightings
        ("seen", "<f4"),
        ("parent", "<f4"),
        ("context", "<f4"),
        ("neighbours", "<f4"),
        ("in_menu", "<f4"),
        ("noise", "<f4"),
        ("closeness", "<f4"),
        # The highest of any sighting
        ("guess", "<f4"),
        ("anchor", "<f4"),
        ("tunnel", "<f4"),
        ("meaning", "<f4"),
        # Of the sighting with the best guess
        ("rarity", "<f4"),
        ("words", "<u4", ANCHOR_WORDS),
        # Slots
        ("parents", "<u4", PARENTS),
        ("blocks", "<u4", PARENTS),
        ("host", "<u4"),
        ("folder", "<u4"),
    ]
)
Evidence = NDArray[Any]


class Sighting(NamedTuple):
    """One page's links, as one topic sees them."""

    topic: str
    outline: Outline
    links: LinkReadings
    in_menu: Floats  # 1 for each link outside the main text
    worth: float  # of the page, 0..1
    tunnel: float  # the credit that the page itself was fetched on
    fetched_worths: Floats  # of each link's page; -1 if it has not been fetched


def pool(evidence: Evidence, at: Slots, sighting: Sighting) -> None:
    """Add a sighting to the records of the links at the positions `at`, in place."""
    links, worth, page = sighting.links, sighting.worth, sighting.outline.url
    anchor, context = keyword_scores(sighting)[:, at]
    noise = np.asarray(links.noise)[at]
    guess = first_guess(worth, anchor, context, np.asarray(links.closeness)[at], noise)

    better = guess >= evidence["guess"]
    evidence["guess"][better] = guess[better]
    evidence["words"][better] = np.asarray(links.words).reshape(-1, ANCHOR_WORDS)[at[better]]
    evidence["rarity"][better] = np.asarray(links.rarity)[at[better]]
    evidence["anchor"] = np.maximum(evidence["anchor"], anchor)
    evidence["tunnel"] = np.maximum(evidence["tunnel"], max(worth, TUNNEL_DECAY * sighting.tunnel))
    if meanings := links.meanings.get(sighting.topic):
        evidence["meaning"] = np.maximum(evidence["meaning"], np.asarray(meanings)[at])

    rows, turn = np.arange(len(at)), evidence["seen"].astype(np.intp) % PARENTS
    evidence["parents"][rows, turn] = page
    evidence["blocks"][rows, turn] = (page + 7919 * (1 + at // BLOCK)) % SLOTS
    evidence["seen"] += 1
    evidence["parent"] += worth
    evidence["context"] += context
    evidence["neighbours"] += _neighbours(sighting)[at]
    evidence["in_menu"] += sighting.in_menu[at]
    evidence["noise"] += noise
    evidence["closeness"] += worth * np.asarray(links.closeness)[at]


def keyword_scores(sighting: Sighting) -> Floats:
    """Return a row of anchor scores and a row of context scores."""
    scores = np.zeros((2, len(sighting.outline.links)), "f4")
    if matches := sighting.links.matches.get(sighting.topic):
        scores[:, list(matches)] = np.array(list(matches.values())).T
    return scores


def _neighbours(sighting: Sighting) -> Floats:
    """How good the fetched pages were whose links stand near each link."""

    def near(values: Floats) -> Floats:
        return np.convolve(values, _NEIGHBOURS)[8:-8]

    known = sighting.fetched_worths
    return (near(known.clip(0)) + 0.35 * sighting.worth) / (near((known >= 0) * 1.0) + 0.5)
