"""What the link model looks at, and what it believes before its first lesson."""

from typing import NamedTuple

import numpy as np


class Feature(NamedTuple):
    prior: float  # its weight, in log-odds
    name: str  # as `focuscrawl why` gives it
    spread: float = 0.6  # how far the weight may be off; large where sites differ


FEATURES = {
    "bias": Feature(-3.0, "the topic's base rate", 1.7),
    "parents": Feature(0.0, "the pages that link to it", 1.2),
    "parent_keywords": Feature(1.2, "keywords in the pages that link to it"),
    "sightings": Feature(0.6, "the number of links to it", 1.7),
    "poor_parents": Feature(-1.4, "links from poor pages"),
    "guess": Feature(0.8, "its best link"),
    "anchor": Feature(2.4, "keywords in an anchor"),
    "context": Feature(0.7, "keywords around its links"),
    "best_context": Feature(0.7, "keywords around its best link"),
    "rare": Feature(1.2, "a specific anchor on good pages"),
    "closeness": Feature(0.8, "an anchor that good pages dwell on"),
    "anchor_lift": Feature(0.5, "learned words in its anchor"),
    "best_word": Feature(2.0, "the best learned word in its anchor"),
    "nearby_words": Feature(1.6, "learned words in the anchors beside it"),
    "neighbours": Feature(1.2, "how the links beside it did", 1.7),
    "parent_yield": Feature(1.1, "how its parents' other links did"),
    "block_yield": Feature(1.0, "how its siblings did"),
    "host_yield": Feature(0.8, "how its host has done"),
    "folder_yield": Feature(2.0, "how its folder has done"),
    "word_yield": Feature(2.8, "how links with the same words did"),
    "ending_yield": Feature(2.8, "how anchors with the same ending did"),
    # One site's menus list a page's siblings, and another's the shop and the help desk.
    "menu": Feature(0.0, "standing in menus across the site", 2.9),
    "meaning": Feature(3.0, "the meaning of its anchor"),
}
PRIOR = np.array([feature.prior for feature in FEATURES.values()])
DOUBT = np.diag([feature.spread**2 for feature in FEATURES.values()])
