"""Nearest neighbours that vote with their weights."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats
from evsel.learn.contract import Learner, checked_weights

MOST_NEIGHBOURS = 200
VOTES_AT_ONCE = 2**20


class Neighbours(Learner):
    """The probability of a class is its share of the weight among the nearest training events.

    With equal weights this is scikit-learn's `KNeighborsClassifier`, which takes no others. Nothing is
    random; `random_state` is taken because every model does.
    """

    def __init__(
        self, n_neighbors: int | None = None, *, weights: str = "uniform", p: float = 2, random_state: int = 0
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.p = p
        self.random_state = random_state

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Keep the events that have a weight."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        label, weight = self._learn_classes(y), checked_weights(sample_weight, len(y))
        self.points_, self.label_, self.weight_ = X[weight > 0], label[weight > 0], weight[weight > 0]
        self.n_neighbors_ = self.n_neighbors or min(math.isqrt(len(self.label_)), MOST_NEIGHBOURS)
        if self.n_neighbors_ > len(self.label_):
            raise ValueError(f"n_neighbors is {self.n_neighbors_}, but n_samples={len(self.label_)}")
        self.notes_ = [] if self.n_neighbors else [f"The nearest {self.n_neighbors_} events vote."]
        self._index = KDTree(self.points_, leafsize=32)
        return self

    def predict_proba(self, X: Array) -> Floats:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        pieces = np.array_split(X, math.ceil(len(X) * self.n_neighbors_ / VOTES_AT_ONCE))
        return np.concatenate([self._vote(piece) for piece in pieces])

    def votes(self, X: Floats) -> tuple[Array, Floats]:
        """For each row, the places of the nearest training events and the weight of each one's vote."""
        shape = (len(X), self.n_neighbors_)
        distance, nearest = (each.reshape(shape) for each in self._index.query(X, shape[1], p=self.p))
        votes = self.weight_[nearest]
        if self.weights == "distance":
            # As in scikit-learn, events at no distance alone decide.
            with np.errstate(divide="ignore"):
                votes *= np.where(distance[:, :1] == 0, distance == 0, 1 / distance)
        return nearest, votes

    def _vote(self, X: Floats) -> Floats:
        nearest, votes = self.votes(X)
        label = self.label_[nearest]
        totals = np.column_stack([np.sum(votes * (label == c), axis=1) for c in range(len(self.classes_))])
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))

    def __getstate__(self) -> dict[str, Any]:
        # The index checks no bounds, so it is built anew and never taken from a file.
        return {key: value for key, value in self.__dict__.items() if key != "_index"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "points_" in state:
            self._index = KDTree(self.points_, leafsize=32)
