"""Give a classifier what it lacks: more than two classes, or weights."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from evsel.arrays import Array, Floats
from evsel.learn import sampling
from evsel.learn.contract import Learner, checked_weights
from evsel.learn.scoring import probabilities_of


class OneAgainstRest(Learner):
    """One model for each class against all others, with the probabilities brought to a sum of 1."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Fit each class's model with the same weights, so that all estimate one set of probabilities."""
        label, self.n_features_in_ = self._learn_classes(y), X.shape[1]
        self.estimators_ = [
            clone(self.estimator).fit(X, label == number, sample_weight=sample_weight)
            for number in range(len(self.classes_))
        ]
        self.notes_ = [
            f"Each of the {len(self.classes_)} classes has its own model against the others.",
            *getattr(self.estimators_[0], "notes_", []),
        ]
        return self

    def predict_proba(self, X: Array) -> Floats:
        """The probability of each of `classes_`."""
        own = np.column_stack([probabilities_of(each, X)[:, 1] for each in self.estimators_])
        own = own.astype(np.float64) + 1e-12
        return np.asarray(own / own.sum(axis=1, keepdims=True))


class Resampled(Learner):
    """A classifier that takes no weights, trained on events that are drawn in proportion to theirs.

    As many are drawn as the weights are worth, (sum w)^2 / sum w^2, so few events are repeated and equal
    weights give each event once.
    """

    def __init__(self, estimator: Any, random_state: int = 0) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Draw the events, and fit to them."""
        weight, random = checked_weights(sample_weight, len(y)), np.random.default_rng(self.random_state)
        expected = (weight * weight.sum() / np.square(weight).sum()).round(9)
        # By class, so that each gets its share of the draws to within one.
        order = np.lexsort([random.random(len(y)), y])
        extra = sampling.draw(expected % 1, order, random)
        rows = np.sort(np.concatenate([np.repeat(np.arange(len(y)), expected.astype(np.intp)), extra]))
        self.estimator_ = clone(self.estimator).fit(X[rows], y[rows])
        self.classes_, self.n_features_in_ = self.estimator_.classes_, X.shape[1]
        note = (
            f"The class takes no weights, so it was trained on about {len(rows):,} events drawn by their "
            f"weight from {len(y):,}."
        )
        self.notes_ = [note] * bool(np.ptp(weight) > 0)
        return self

    def predict_proba(self, X: Array) -> Floats:
        """The probability of each of `classes_`."""
        return probabilities_of(self.estimator_, X)


def with_weights(estimator: Any, seed: int) -> Any:
    """The classifier itself if its `fit` takes weights, and otherwise one that resamples."""
    return estimator if has_fit_parameter(estimator, "sample_weight") else Resampled(estimator, seed)
