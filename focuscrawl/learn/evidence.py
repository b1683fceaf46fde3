"""What a topic knows of a URL before it is fetched, pooled over all the links to it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from focuscrawl.learn.tables import Floats, Slots
from focuscrawl.links.strategy import first_guess
from focuscrawl.topics.relevance import ANCHOR_WORDS, SLOTS, LinkReadings

PARENTS = 6  # the latest ones are remembered
BLOCK = 8  # links in a row that count as siblings
TUNNEL_DECAY = 0.5  # what is left of a good page's credit after each poor page on the way
_NEIGHBOURS = 0.6 ** np.abs(np.arange(-8, 9))
_OTHERS = _NEIGHBOURS * (_NEIGHBOURS < 1)

# One record of a fixed size for each URL and topic. It is saved in the crawl folder as it is.
EVIDENCE = np.dtype(
    [
        # Sums over the sightings
        ("seen", "<f4"),
        ("parent", "<f4"),
        ("parent_keywords", "<f4"),
        ("context", "<f4"),
        ("nearby_words", "<f4"),
        ("neighbours", "<f4"),
        ("in_menu", "<f4"),
        ("noise", "<f4"),
        ("closeness", "<f4"),
        # The highest of any sighting
        ("guess", "<f4"),
        ("anchor", "<f4"),
        ("best_context", "<f4"),
        ("tunnel", "<f4"),
        ("meaning", "<f4"),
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


class Sighting(NamedTuple):
    """One page's links, as one topic sees them."""

    topic: str
    page: int  # its slot
    links: LinkReadings
    in_menu: Floats  # 1 for each link outside the main text
    worth: float  # of the page, 0..1
    keywords: float  # its keyword score
    tunnel: float  # the credit that the page itself was fetched on
    fetched_worths: Floats  # of each link's page; -1 if it has not been fetched
    word_lifts: Floats  # how far the learned words in each anchor speak for the topic
    scores: Floats  # by the keywords: a row for the anchors, and one for their contexts


def pool(evidence: Evidence, at: Slots, sighting: Sighting) -> None:
    """Add a sighting to the records of the links at the positions `at`, in place."""
    links, worth, page = sighting.links, sighting.worth, sighting.page
    anchor, context = sighting.scores[:, at]
    noise, closeness = np.asarray(links.noise)[at], np.asarray(links.closeness)[at]
    guess = first_guess(worth, anchor, context, closeness, noise)

    better = guess >= evidence["guess"]
    evidence["ending"][better] = np.asarray(links.endings)[at[better]]
    evidence["guess"][better] = guess[better]
    evidence["words"][better] = np.asarray(links.words).reshape(-1, ANCHOR_WORDS)[at[better]]
    evidence["rarity"][better] = np.asarray(links.rarity)[at[better]]
    evidence["anchor"] = np.maximum(evidence["anchor"], anchor)
    evidence["best_context"] = np.maximum(evidence["best_context"], context)
    evidence["tunnel"] = np.maximum(evidence["tunnel"], max(worth, TUNNEL_DECAY * sighting.tunnel))
    if meanings := links.meanings.get(sighting.topic):
        evidence["meaning"] = np.maximum(evidence["meaning"], np.asarray(meanings)[at])

    rows, turn = np.arange(len(at)), evidence["seen"].astype(np.intp) % PARENTS
    evidence["parents"][rows, turn] = page
    evidence["blocks"][rows, turn] = (page + 7919 * (1 + at // BLOCK)) % SLOTS
    evidence["seen"] += 1
    evidence["parent"] += worth
    evidence["parent_keywords"] += sighting.keywords
    evidence["context"] += context
    evidence["nearby_words"] += _nearby_words(sighting.word_lifts)[at]
    evidence["neighbours"] += _neighbours(sighting)[at]
    evidence["in_menu"] += sighting.in_menu[at]
    evidence["noise"] += noise
    evidence["closeness"] += worth * closeness


def keyword_scores(links: LinkReadings, topic: str) -> Floats:
    scores = np.zeros((2, len(links.noise)), "f4")
    if matches := links.matches.get(topic):
        scores[:, list(matches)] = np.array(list(matches.values())).T
    return scores


def _neighbours(sighting: Sighting) -> Floats:
    """How good the fetched pages were whose links stand near each link."""
    known = sighting.fetched_worths
    worths, count = _near(known.clip(0), _NEIGHBOURS), _near((known >= 0) * 1.0, _NEIGHBOURS)
    return (worths + 0.35 * sighting.worth) / (count + 0.5)


def _nearby_words(lifts: Floats) -> Floats:
    """How promising the anchors are that stand near each link."""
    return _near(lifts, _OTHERS) / (_near(np.ones(len(lifts)), _OTHERS) + 0.3)


def _near(values: Floats, weights: Floats) -> Floats:
    return np.convolve(values, weights)[8:-8]
