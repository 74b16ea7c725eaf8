"""Scores of how unlike some reference events an event is."""

from __future__ import annotations

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats
from evsel.learn import sampling
from evsel.learn.contract import Learner, checked_weights
from evsel.learn.linear import Standardiser
from evsel.stats.metrics import effective_size


class Isolation(IsolationForest):  # type: ignore[misc]
    """An isolation forest (Liu, Ting and Zhou, 2008)."""

    def oddness(self, X: Floats) -> Floats:
        """In (0, 1]; about 0.5 or less is ordinary."""
        return np.asarray(-self.score_samples(X))


class LocalOutliers(BaseEstimator):  # type: ignore[misc]
    """The local outlier factor (Breunig et al., 2000)."""

    def __init__(self, n_neighbors: int = 20) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Floats) -> Self:
        """Keep the distinct events: copies would make an infinite density."""
        points, position = np.unique(X, axis=0, return_inverse=True)
        self.model_ = LocalOutlierFactor(self.n_neighbors, algorithm="brute", novelty=True).fit(points)
        self.fitted_oddness_ = -self.model_.negative_outlier_factor_[position.ravel()]
        return self

    def oddness(self, X: Floats) -> Floats:
        """The density at the neighbours over that at the event; about 1 is ordinary."""
        return np.asarray(-self.model_.score_samples(X))


class AnomalyScore(Learner):
    """A score in [0, 1] that rises with an event's distance from the background. It is no probability.

    The signal takes no part, not even in the scaling. A local outlier factor f is given as f / (1 + f).
    """

    def __init__(
        self,
        method: str = "isolation_forest",
        *,
        n_estimators: int = 100,
        max_samples: int = 256,
        n_neighbors: int = 20,
        max_events: int = 5000,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.n_neighbors = n_neighbors
        self.max_events = max_events
        self.random_state = random_state

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Learn the first class, from events that are drawn by their weight."""
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        is_background = self._learn_classes(y) == 0
        X, weight = X[is_background], checked_weights(sample_weight, len(y))[is_background]
        size = min(self.max_events, effective_size(weight))
        random = np.random.default_rng(self.random_state)
        rows = np.sort(
            sampling.draw(sampling.chances(weight, size).round(9), random.permutation(len(X)), random)
        )
        self.scaler_ = Standardiser().fit(X[rows])
        self.model_ = (
            LocalOutliers(self.n_neighbors)
            if self.method == "lof"
            else Isolation(
                n_estimators=self.n_estimators,
                max_samples=min(self.max_samples, len(rows)),
                random_state=self.random_state,
            )
        ).fit(self.scaler_.transform(X[rows]))
        self.notes_ = [
            f"The score is no probability: it is the oddness among {len(rows):,} background events."
        ]
        return self

    def predict_proba(self, X: Array) -> Floats:
        """One minus the score, and the score."""
        check_is_fitted(self)
        oddness = self.model_.oddness(self.scaler_.transform(X))
        score = oddness / (1 + oddness) if self.method == "lof" else oddness
        return np.column_stack([1 - score, score])
