"""The models of calibrations that scikit-learn lacks, or has only slowly or without weights."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.neural_network import MLPRegressor

from evsel.arrays import Array, Floats
from evsel.learn.boosting import Boosting
from evsel.learn.contract import checked_weights
from evsel.learn.forest import Forest
from evsel.learn.neighbours import Neighbours
from evsel.learn.network import BATCH_SIZES, LEARNING_RATES, STEPS_PER_EPOCH
from evsel.learn.turns import Turns


class _Regression(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Learns the target in units of its spread, so that no parameter depends on its unit."""

    def __init__(self, **params: Any) -> None:
        self.params = params

    def fit(
        self, X: Array, y: Floats, sample_weight: Floats | None = None, turns: Turns | None = None
    ) -> Self:
        """Fit to the standardised target."""
        weight, self.n_features_in_ = checked_weights(sample_weight, len(y)), X.shape[1]
        self.mean_ = float(np.average(y, weights=weight))
        self.scale_ = float(np.sqrt(np.average((y - self.mean_) ** 2, weights=weight))) or 1.0
        self.model_ = self._fit(X, (y - self.mean_) / self.scale_, weight, turns or Turns())
        self.notes_ = getattr(self.model_, "notes_", [])
        return self

    def predict(self, X: Array) -> Floats:
        """The target, in its own unit."""
        return self.mean_ + self.scale_ * self._predict(X).astype(np.float64)

    def _fit(self, X: Array, y: Floats, weight: Floats, turns: Turns) -> Any:
        raise NotImplementedError

    def _predict(self, X: Array) -> Floats:
        return np.asarray(self.model_.sums(X.T))


class ForestRegression(_Regression):
    """`Forest`, with finer bins and all features at each cut, as is usual for a regression."""

    def _fit(self, X: Array, y: Floats, weight: Floats, turns: Turns) -> Forest:
        defaults: dict[str, Any] = {"max_bin": 256, "max_features": 1.0}
        return Forest(**defaults | self.params).fit_values(X.T, y, weight, turns)


class BoostedRegression(_Regression):
    """`Boosting` on the squared error."""

    def _fit(self, X: Array, y: Floats, weight: Floats, turns: Turns) -> Boosting:
        params = self.params["params"] | {"objective": "reg:squarederror"}
        return Boosting(**self.params | {"params": params}).fit_values(X.T, y, weight, turns)


class NeighbourMean(_Regression):
    """The weighted mean of the nearest training events; by default of fifteen."""

    def _fit(self, X: Array, y: Floats, weight: Floats, turns: Turns) -> Neighbours:
        self.values_ = y[weight > 0]
        defaults: dict[str, Any] = {"n_neighbors": min(15, len(self.values_))}
        return Neighbours(**defaults | self.params).fit(X, np.zeros(len(y), int), weight)

    def _predict(self, X: Array) -> Floats:
        nearest, votes = self.model_.votes(X)
        return np.asarray(np.average(self.values_[nearest], axis=1, weights=votes))


class NetworkRegression(_Regression):
    """scikit-learn's `MLPRegressor`, with the defaults of `Network`."""

    def _fit(self, X: Array, y: Floats, weight: Floats, turns: Turns) -> MLPRegressor:
        defaults = {
            "hidden_layer_sizes": (64, 32),
            "early_stopping": len(y) >= 100,
            "learning_rate_init": LEARNING_RATES[self.params.get("solver", "adam")],
            "batch_size": min(int(np.clip(len(y) // STEPS_PER_EPOCH, *BATCH_SIZES)), len(y)),
        }
        with turns:
            network = MLPRegressor(**defaults | self.params).fit(X, y, sample_weight=weight)
        for name in ("_optimizer", "_random_state"):
            vars(network).pop(name, None)
        return network

    def _predict(self, X: Array) -> Floats:
        return np.asarray(self.model_.predict(X))
