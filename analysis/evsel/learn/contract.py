"""What evsel's scikit-learn estimators share."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from evsel.arrays import Array, Floats, Integers, Mask


class Learner(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that has `predict_proba`."""

    def _learn_classes(self, y: Array) -> Integers:
        """Set `classes_`, and give each row's place in it."""
        check_classification_targets(y)
        self.classes_, label = np.unique(y, return_inverse=True)
        return label

    def predict(self, X: Array) -> Array:
        """The most probable class."""
        choice = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[choice])


def checked_weights(sample_weight: Floats | None, n_rows: int) -> Floats:
    """The `sample_weight` of a `fit` as float64; None gives each row a weight of 1."""
    weight = np.asarray(np.ones(n_rows) if sample_weight is None else sample_weight, np.float64)
    if weight.shape != (n_rows,) or not np.all(weight >= 0) or not weight.any():
        raise ValueError("each row needs one weight that is not negative, and not all can be zero")
    return weight


def held_back(label: Array, share: float, random: Generator) -> Mask:
    """A random share of each class, for early stopping to watch."""
    order, held = random.permutation(len(label)), np.zeros(len(label), bool)
    for value in np.unique(label):
        rows = order[label[order] == value]
        held[rows[: min(round(share * len(rows)), len(rows) - 1)]] = True
    return held
