"""Logistic regression, on features that may be missing and of any scale."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats
from evsel.learn.contract import checked_weights

MOST_CATEGORIES = 100


class Standardiser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Bring the features to one scale, fill in missing values, and give each category a column.

    The output is `(x - mean_) / scale_` of the features in `numeric_`, with `fill_` for a missing x;
    then, for those in `incomplete_`, 1 where x is missing; then, for each (feature, value) of
    `categories_`, 1 where x is that value. This is scikit-learn's `SimpleImputer`, scalers and
    `OneHotEncoder` in one step; few of them take weights.

    Parameters
    ----------
    scaler
        `standard`: the weighted mean and spread. `robust`: the median and the range between the
        quartiles. `minmax`: to [0, 1]. `none`: as they are.
    categorical
        The positions of the features that are codes.
    """

    def __init__(self, scaler: str = "standard", categorical: Sequence[int] = ()) -> None:
        self.scaler = scaler
        self.categorical = categorical

    def fit(self, X: Array, y: Array | None = None, sample_weight: Floats | None = None) -> Self:
        """Learn the centre and the width of the values that are present, and the categories."""
        X = validate_data(self, X, ensure_all_finite="allow-nan")
        weight = checked_weights(sample_weight, len(X))
        self.numeric_ = np.setdiff1d(np.arange(X.shape[1]), self.categorical).astype(np.intp)
        measures = [_measure(X[:, number], weight, self.scaler) for number in self.numeric_]
        self.mean_, self.scale_, self.fill_ = np.reshape(measures, (-1, 3)).T.copy()
        self.incomplete_ = np.flatnonzero(np.isnan(X).any(axis=0))
        categories = [(number, value) for number in self.categorical for value in _categories(X[:, number])]
        self.categories_ = np.array(categories, np.float64).reshape(-1, 2)
        return self

    def transform(self, X: Array) -> Floats:
        """Give the scaled features, the flags of missing values and the flags of categories."""
        check_is_fitted(self)
        X = validate_data(self, X, ensure_all_finite="allow-nan", reset=False)
        n_numeric, n_before = len(self.numeric_), len(self.numeric_) + len(self.incomplete_)
        out = np.empty((len(X), n_before + len(self.categories_)), order="F")
        values = out[:, :n_numeric]
        values[:] = X if n_numeric == X.shape[1] else X[:, self.numeric_]
        np.copyto(values, self.fill_, where=np.isnan(values))
        values -= self.mean_
        values /= self.scale_
        out[:, n_numeric:n_before] = np.isnan(X[:, self.incomplete_])
        out[:, n_before:] = X[:, self.categories_[:, 0].astype(np.intp)] == self.categories_[:, 1]
        return out

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        """The names of the columns that `transform` gives."""
        spelling = "{}" if self.scaler == "none" else "scaled({})"
        return [
            *(spelling.format(input_features[number]) for number in self.numeric_),
            *(f"missing({input_features[number]})" for number in self.incomplete_.tolist()),
            *(f"({input_features[int(number)]} == {value:g})" for number, value in self.categories_),
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Logistic(LogisticRegression):  # type: ignore[misc]
    """scikit-learn's logistic regression, with scores that do not depend on a row's neighbours.

    The solver `auto` is Newton's method or, with an L1 penalty, L-BFGS-B on the positive and negative
    parts of the coefficients. scikit-learn's `saga` sizes its steps as if no event had a large weight.
    """

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Minimise C x the weighted log loss, plus the penalty."""
        solver: str = self.solver  # type: ignore[has-type]
        if solver == "auto" and self.l1_ratio:
            return self._fit_sparse(X, y, sample_weight)
        self.solver = "newton-cholesky" if solver == "auto" else solver
        try:
            super().fit(X, y, sample_weight)
        finally:
            self.solver = solver
        return self

    def _fit_sparse(self, X: Array, y: Array, sample_weight: Floats | None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, label = np.unique(y, return_inverse=True)
        weight, n_classes = checked_weights(sample_weight, len(y)), len(self.classes_)
        share, strength = weight / weight.sum(), 1 / (self.C * weight.sum())
        truth = np.arange(n_classes)[:, None] == label
        # Of two classes, the first keeps a margin of 0. The last column is the intercept.
        shape = (2, 1 if n_classes == 2 else n_classes, X.shape[1] + 1)
        is_slope = np.arange(shape[2]) < X.shape[1]
        l1, l2 = strength * self.l1_ratio * is_slope, strength * (1 - self.l1_ratio) * is_slope

        def loss(parts: Floats) -> tuple[float, Floats]:
            positive, negative = parts.reshape(shape)
            beta, margin = positive - negative, np.zeros(truth.shape)
            margin[-shape[1] :] = beta[:, :-1] @ X.T + beta[:, -1:]
            log_p = log_softmax(margin, axis=0)
            residual = ((np.exp(log_p) - truth) * share)[-shape[1] :]
            slope = np.column_stack([residual @ X, residual.sum(axis=1)]) + l2 * beta
            penalty = np.sum(l1 * (positive + negative) + l2 * beta**2 / 2)
            return penalty - np.sum(log_p * truth * share), np.ravel([l1 + slope, l1 - slope])

        upper = np.broadcast_to(np.where(is_slope | self.fit_intercept, np.inf, 0), shape).ravel()
        options = {"maxiter": 10 * self.max_iter, "gtol": self.tol / 100, "ftol": 1e-14}
        found = minimize(
            loss, np.zeros(len(upper)), jac=True, method="L-BFGS-B", bounds=Bounds(0, upper), options=options
        )
        if found.status == 1:
            warnings.warn("The max_iter was reached before convergence.", ConvergenceWarning, stacklevel=2)
        beta = np.subtract(*found.x.reshape(shape))
        self.coef_, self.intercept_, self.n_iter_ = beta[:, :-1], beta[:, -1], np.array([found.nit])
        return self

    def score_columns(self, x: Floats) -> Floats:
        """Of two classes, the probability of the second, for `x` of shape (n_features, n_rows)."""
        # A matrix product would round differently, depending on where in the matrix a row lies.
        margin = np.full(x.shape[1], np.ravel(self.intercept_)[0], np.float64)
        for coefficient, column in zip(self.coef_[0], x, strict=True):
            margin += coefficient * column
        return np.asarray(expit(margin), np.float32)


def _measure(column: Floats, weight: Floats, scaler: str) -> tuple[float, float, float]:
    """The centre, the width, and what stands for a missing value."""
    present = ~np.isnan(column) & (weight > 0)
    values, weight = column[present].astype(np.float64), weight[present]
    if len(values) == 0 or values.min() == values.max():
        only = values[0] if len(values) else 0.0
        return (0.0 if scaler == "none" else only), 1.0, only
    mean = float(np.average(values, weights=weight))
    if scaler == "none":
        return 0.0, 1.0, mean
    if scaler == "minmax":
        return values.min(), np.ptp(values), mean
    spread = float(np.sqrt(np.average((values - mean) ** 2, weights=weight)))
    if scaler == "standard":
        return mean, spread, mean
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75], weights=weight, method="inverted_cdf")
    return median, (high - low) or spread, median


def _categories(column: Floats) -> Floats:
    values = np.unique(column[~np.isnan(column)])
    if len(values) > MOST_CATEGORIES:
        raise ValueError(f"a categorical feature takes {len(values)} values, over {MOST_CATEGORIES}")
    return values
