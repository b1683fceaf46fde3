"""What the user's labels change, and which page to ask about next.

Labels fit a Bayesian logistic regression on top of the classifier's log-odds. Its features are a
bias, a slope, and the main directions (kernel PCA) of the pages around the threshold, so one answer
moves a whole group of like pages. Its covariance says which answer would teach most (active
learning).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from focuscrawl.relevance.pages.classifier import Classifier, Pages, logit, sigmoid
from focuscrawl.relevance.pages.features import Floats, Ints

_PAGES = 400  # unlabelled ones; at most half of them are above the threshold
_DIRECTIONS = 40
# The standard deviations of the weights before any label, in log-odds.
_BIAS, _SLOPE, _DIRECTION = 1.0, 0.3, 5.0
_NEWTON_STEPS = 10
_LEAST_CURVATURE = 0.05  # bounds the Newton step for a label that the model finds very unlikely
_LEAST_ASKED = 0.05  # a page with a lower score is not asked about


class _Solution(NamedTuple):
    chosen: Ints  # the sample's pages that the regression covers
    features: Floats  # a row for each of them
    amounts: Floats  # of each of them, in each direction
    weights: Floats
    covariance: Floats


class Posterior:
    """The correction of one classifier. `labels` has 1, 0 or NaN for each page of its sample."""

    def __init__(self, pages: Pages, log_odds: Floats, labels: Floats) -> None:
        self.pages = pages
        self._log_odds = log_odds
        self.labels = labels

    def corrected(self, classifier: Classifier) -> Classifier:
        if np.isnan(self.labels).all():
            return classifier
        chosen, _, amounts, weights, _ = self._solution
        amount = np.zeros(len(self.labels))
        amount[chosen] = amounts @ weights[2:]
        return replace(
            classifier,
            bias=float(_BIAS * weights[0]),
            slope=float(1 + _SLOPE * weights[1]),
            correction=self.pages.direction(amount),
            refusals=self.pages.terms.entries(np.flatnonzero(self.labels == 0)),
        )

    def questions(self, is_open: NDArray[np.bool_], threshold: float) -> Iterator[int]:
        """Yield sample indices, the most informative first, each unlike those before it."""
        if not is_open.any():
            return
        chosen, features, _, weights, covariance = self._solution
        log_odds = self._log_odds[chosen] + features @ weights
        chances = sigmoid(log_odds - logit(np.array(threshold)))
        variance = chances * (1 - chances)
        left = is_open[chosen] & np.isnan(self.labels[chosen])
        left &= sigmoid(self._log_odds[chosen]) > _LEAST_ASKED
        joint = np.einsum("ik,jk->ij", features @ covariance, features)
        while left.any():
            # Greedy variance reduction: how much an answer would settle the uncertain pages.
            gain = variance / (1 + variance * joint.diagonal())
            best = int(np.where(left, gain * (variance @ joint**2), -1).argmax())
            joint = joint - gain[best] * np.outer(joint[best], joint[best])
            left[best] = False
            yield int(chosen[best])

    @cached_property
    def _solution(self) -> _Solution:
        # More threads would only burn time on matrices this small, and change the rounding.
        with ThreadpoolController().limit(limits=1):
            chosen = self._chosen()
            values, vectors = np.linalg.eigh(self.pages.similarities(chosen).astype(float))
            values, vectors = np.maximum(values[-_DIRECTIONS:], 1e-6), vectors[:, -_DIRECTIONS:]
            scale = _DIRECTION * np.sqrt(len(chosen) / values.sum())
            log_odds, labels = self._log_odds[chosen], self.labels[chosen]
            features = np.column_stack(
                [np.full(len(chosen), _BIAS), _SLOPE * log_odds, scale * vectors * np.sqrt(values)]
            )
            known = ~np.isnan(labels)
            weights, covariance = _laplace(features[known], log_odds[known], labels[known])
        return _Solution(chosen, features, scale * vectors / np.sqrt(values), weights, covariance)

    def _chosen(self) -> Ints:
        is_open = np.isnan(self.labels)
        above = np.flatnonzero(is_open & (self._log_odds > 0))[: _PAGES // 2]
        below = np.flatnonzero(is_open & (self._log_odds <= 0))
        below = below[np.argsort(-self._log_odds[below], kind="stable")][: _PAGES - len(above)]
        return np.sort(np.concatenate([np.flatnonzero(~is_open), above, below]))


def _laplace(features: Floats, offsets: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """Laplace approximation: return the weights' mode and covariance, under a N(0, 1) prior."""
    weights = np.zeros(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(offsets + features @ weights)
        curvature = np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
        covariance = np.linalg.inv(np.eye(len(weights)) + (features.T * curvature) @ features)
        weights += covariance @ (features.T @ (labels - chances) - weights)
    return weights, covariance
