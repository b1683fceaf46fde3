"""The link model's features, and the Gaussian prior on their weights.

Saved models name their features, so a feature cannot be renamed without a migration.
"""

from typing import NamedTuple

import numpy as np

from focuscrawl.core.messages import Code


class Feature(NamedTuple):
    """One input of the link model. `LinkModel.features` computes it."""

    prior: float  # its weight, in log-odds
    code: Code  # as `focuscrawl why` gives it
    spread: float = 0.6  # the prior's standard deviation; large where sites differ


FEATURES = {
    "bias": Feature(-3.0, Code.LINK_BIAS, 1.7),
    "parents": Feature(0.0, Code.LINK_PARENTS, 1.2),
    "parent_keywords": Feature(1.2, Code.LINK_PARENT_KEYWORDS),
    "sightings": Feature(0.6, Code.LINK_INLINKS, 1.7),
    "poor_parents": Feature(-1.4, Code.LINK_POOR_PARENTS),
    "guess": Feature(0.8, Code.LINK_GUESS),
    "anchor": Feature(2.4, Code.LINK_ANCHOR),
    "context": Feature(0.7, Code.LINK_CONTEXT),
    "best_context": Feature(0.7, Code.LINK_BEST_CONTEXT),
    "rare": Feature(1.2, Code.LINK_RARE),
    "closeness": Feature(0.8, Code.LINK_CLOSENESS),
    "anchor_lift": Feature(0.5, Code.LINK_ANCHOR_LIFT),
    "best_word": Feature(2.0, Code.LINK_BEST_WORD),
    "nearby_words": Feature(1.6, Code.LINK_NEARBY_WORDS),
    "neighbours": Feature(1.2, Code.LINK_NEIGHBOURS, 1.7),
    "parent_yield": Feature(1.1, Code.LINK_PARENT_YIELD),
    "block_yield": Feature(1.0, Code.LINK_BLOCK_YIELD),
    "host_yield": Feature(0.8, Code.LINK_HOST_YIELD),
    "folder_yield": Feature(2.0, Code.LINK_FOLDER_YIELD),
    "word_yield": Feature(2.8, Code.LINK_WORD_YIELD),
    "ending_yield": Feature(2.8, Code.LINK_ENDING_YIELD),
    # One site's menus list a page's siblings, and another's the shop and the help pages.
    "menu": Feature(0.0, Code.LINK_MENU, 2.9),
    "meaning": Feature(3.0, Code.LINK_MEANING),
}
PRIOR = np.array([feature.prior for feature in FEATURES.values()])
COVARIANCE = np.diag([feature.spread**2 for feature in FEATURES.values()])
