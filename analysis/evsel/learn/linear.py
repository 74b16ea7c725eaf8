"""Logistic regression, on features that may be missing and of any scale."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats
from evsel.learn.contract import checked_weights


class Standardiser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Bring each feature to a weighted mean of 0 and a spread of 1, and put missing values at 0.

    Each feature that some training events lack adds a column that is 1 where it is missing. This is
    scikit-learn's `SimpleImputer` and `StandardScaler` in one step; the former takes no weights.
    """

    def fit(self, X: Array, y: Array | None = None, sample_weight: Floats | None = None) -> Self:
        """Learn the mean and the spread of the values that are present."""
        X = validate_data(self, X, ensure_all_finite="allow-nan")
        weight = checked_weights(sample_weight, len(X))
        self.mean_, self.scale_ = np.array([_moments(column, weight) for column in X.T]).T
        self.incomplete_ = np.flatnonzero(np.isnan(X).any(axis=0))
        return self

    def transform(self, X: Array) -> Floats:
        """Give the standardised features, followed by the flags of missing values."""
        check_is_fitted(self)
        X = validate_data(self, X, ensure_all_finite="allow-nan", reset=False)
        missing = np.isnan(X)
        out = np.empty((len(X), X.shape[1] + len(self.incomplete_)), order="F")
        values = np.subtract(X, self.mean_, out=out[:, : X.shape[1]])
        values /= self.scale_
        np.copyto(values, 0.0, where=missing)
        out[:, X.shape[1] :] = missing[:, self.incomplete_]
        return out

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Logistic(LogisticRegression):  # type: ignore[misc]
    """scikit-learn's logistic regression, with scores that do not depend on a row's neighbours."""

    def score_columns(self, x: Floats) -> Floats:
        """The probability of signal for `x` of shape (n_features, n_rows)."""
        # A matrix product would round differently, depending on where in the matrix a row lies.
        margin = np.full(x.shape[1], np.ravel(self.intercept_)[0], np.float64)
        for coefficient, column in zip(self.coef_[0], x, strict=True):
            margin += coefficient * column
        return np.asarray(expit(margin), np.float32)


def _moments(column: Floats, weight: Floats) -> tuple[float, float]:
    present = ~np.isnan(column) & (weight > 0)
    values, weight = column[present].astype(np.float64), weight[present]
    if len(values) == 0 or values.min() == values.max():
        return (values[0] if len(values) else 0.0), 1.0
    mean = np.average(values, weights=weight)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weight)))
