"""Steps before a model that scikit-learn has too, but without weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats
from evsel.learn.contract import checked_weights


class BestColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the `k` columns in which the classes' weighted means differ most, by the F statistic.

    Attributes
    ----------
    scores_ : array
        The share of each column's variance that lies between the classes. It rises with F.
    kept_ : array
        The positions of the columns that are kept, rising.
    """

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Rank the columns. A missing value counts as the mean."""
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        weight, label = checked_weights(sample_weight, len(X)), np.unique(y, return_inverse=True)[1]
        totals = np.maximum(np.bincount(label, weight), 1e-300)
        self.scores_ = np.zeros(X.shape[1])
        for number, column in enumerate(X.T):
            present = ~np.isnan(column) & (weight > 0)
            if present.any() and np.ptp(column[present]) > 0:
                centred = np.where(present, column - np.average(column[present], weights=weight[present]), 0)
                between = np.sum(np.bincount(label, weight * centred) ** 2 / totals)
                self.scores_[number] = between / np.sum(weight * centred**2)
        self.kept_ = np.sort(np.argsort(-self.scores_, kind="stable")[: self.k])
        return self

    def transform(self, X: Array) -> Floats:
        """Give the columns that are kept."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, ensure_all_finite="allow-nan", reset=False)[:, self.kept_])

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        """The names of the columns that are kept."""
        return [input_features[number] for number in self.kept_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class Components(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Weighted principal components: a number of them, or as many as hold a share of the variance.

    `transform` gives `(X - mean_) @ components_.T`.
    """

    def __init__(self, n_components: float = 2) -> None:
        self.n_components = n_components

    def fit(self, X: Array, y: Array | None = None, sample_weight: Floats | None = None) -> Self:
        """Find the axes of the weighted covariance."""
        X = validate_data(self, X, dtype=np.float64)
        share = checked_weights(sample_weight, len(X))
        share = share / share.sum()
        self.mean_ = share @ X
        _, lengths, axes = np.linalg.svd((X - self.mean_) * np.sqrt(share)[:, None], full_matrices=False)
        ratio = lengths**2 / max(np.sum(lengths**2), 1e-300)
        n_kept = self.n_components
        if not isinstance(n_kept, int):
            n_kept = int(np.searchsorted(np.cumsum(ratio), n_kept - 1e-12)) + 1
        axes, self.explained_variance_ratio_ = axes[:n_kept], ratio[:n_kept]
        self.components_ = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        return self

    def transform(self, X: Array) -> Floats:
        """Project on the components."""
        check_is_fitted(self)
        return np.asarray((validate_data(self, X, reset=False) - self.mean_) @ self.components_.T)

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        """The components are numbered from 1."""
        return [f"component {number + 1}" for number in range(len(self.components_))]
