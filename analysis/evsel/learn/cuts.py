"""Rectangular cuts, as a family of nested boxes, so that every threshold on the score is one box.

The box that is best at some efficiency maximises S - r B for some price r of the background. As r rises,
each face of the box is moved in wherever that gains. An event's score is r / (1 + r) for the price at
which it is cut away: the purity of the events on that face.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.learn.contract import Learner, checked_weights
from evsel.records.training import Bound

LOG_PRICES = np.arange(-140, 141) / 10
SMALLEST_BOX = 0.005
"""The share of the signal that the last box keeps."""
TESTS: tuple[Literal[">=", "<", "exists"], ...] = (">=", "<", "exists")
AT_LEAST, BELOW, EXISTS = range(3)


class Cuts(Learner):
    """Optimised rectangular cuts. A missing value passes `>=` and `<`, and fails `exists`.

    Parameters
    ----------
    significance
        A side of a feature is first cut on when that gains this many standard deviations of the
        training events' statistics. Without this, every feature would be cut on, to no purpose.
    max_bin
        Cuts lie at up to so many quantiles of each class together.
    random_state
        Nothing is random; it is taken because every model does.

    Attributes
    ----------
    steps_ : array of shape (n_steps, 4)
        In order: the score of the events that first fail here, the feature, the place in `TESTS`, the value.
    top_ : float
        The score inside the last box.
    """

    def __init__(self, *, significance: float = 3.0, max_bin: int = 256, random_state: int = 0) -> None:
        self.significance = significance
        self.max_bin = max_bin
        self.random_state = random_state

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        """Shrink the box from all events to the purest few."""
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        is_signal, weight = self._learn_classes(y) == 1, checked_weights(sample_weight, len(y))
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported; found {len(self.classes_)} class(es)")
        box = _Box(X.T, is_signal, weight, self.max_bin)
        steps, last = [], 0.0
        for log_price in LOG_PRICES:
            while move := box.best_move(np.exp(log_price), self.significance):
                last = float(np.float32(expit(log_price)))
                steps.append((last, *move[:2], box.apply(*move)))
        self.steps_ = np.array(steps, np.float64).reshape(-1, 4)
        self.top_ = max(
            float(np.average(is_signal[box.rows], weights=weight[box.rows])), last + (1 - last) / 8
        )
        return self

    def predict_proba(self, X: Array) -> Floats:
        """The score, and its complement for the first class."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False)
        score = np.full(len(X), self.top_)
        for level, feature, test, value in self.steps_[::-1]:
            score[_fails(X[:, int(feature)], int(test), value)] = level
        return np.column_stack([1 - score, score])

    def bounds(self, columns: Sequence[str]) -> list[Bound]:
        """The cuts, by rising score."""
        return [
            Bound(level, columns[int(feature)], TESTS[int(test)], value if np.isfinite(value) else None)
            for level, feature, test, value in self.steps_.tolist()
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags


def _fails(values: Floats, test: int, value: float) -> Mask:
    if test == EXISTS:
        return np.asarray(np.isnan(values))
    return values < np.float32(value) if test == AT_LEAST else values >= np.float32(value)


class _Box:
    """The events inside, and their sums in the bins of each feature. The last bin is for missing values."""

    def __init__(self, x: Floats, is_signal: Mask, weight: Floats, n_bins: int) -> None:
        self.x, self.is_signal, self.weight, self.n_bins = x, is_signal, weight, n_bins
        self.edges = np.array([_upper_edges(column, is_signal, n_bins) for column in x])
        self.bins = np.empty(x.shape, np.int32)
        for bins, edges, column in zip(self.bins, self.edges, x, strict=True):
            bins[:] = np.where(np.isnan(column), n_bins, np.searchsorted(edges, column, side="right"))
        self.rows: Integers = np.flatnonzero(weight)
        self.sums = self._sums(self.rows)
        self.least_signal = max(SMALLEST_BOX * weight[is_signal].sum(), 1e-300)
        self.is_cut = np.zeros((3, len(x), 1), bool)

    def _sums(self, rows: Integers) -> Floats:
        """Indexed by power of the weight (0, 1, 2), class, feature and bin."""
        offset, weight = self.is_signal[rows] * (self.n_bins + 1), self.weight[rows]
        sums = [
            [np.bincount(bins[rows] + offset, w, 2 * self.n_bins + 2) for bins in self.bins]
            for w in (None, weight, weight**2)
        ]
        return np.reshape(sums, (3, len(self.x), 2, -1)).swapaxes(1, 2).astype(np.float64)

    def best_move(self, price: float, significance: float) -> tuple[int, int, int] | None:
        """The feature, the test and the bin at whose upper edge to cut; None if no move gains."""
        present = self.sums[..., :-1]
        below = np.cumsum(present, axis=-1)
        missing = np.broadcast_to(self.sums[..., -1:], below.shape)
        count, (background, signal), (background2, signal2) = np.stack(
            [below, below[..., -1:] - below, missing], axis=2
        )
        gain = price * background - signal
        noise = np.sqrt(np.maximum(price**2 * background2 + signal2, 0))
        allowed = (count[0] > 0) & (gain > np.where(self.is_cut, 0, significance * noise))
        allowed &= self.sums[1, 1, 0].sum() - signal >= self.least_signal
        if not allowed.any():
            return None
        test, feature, place = np.unravel_index(np.argmax(np.where(allowed, gain, -1)), gain.shape)
        return int(feature), int(test), int(place)

    def apply(self, feature: int, test: int, place: int) -> float:
        """Make a move, and give the value that it cuts at."""
        value = np.inf if test == EXISTS else float(self.edges[feature, place])
        fails = _fails(self.x[feature, self.rows], test, value)
        self.sums -= self._sums(self.rows[fails])
        self.rows, self.is_cut[test, feature] = self.rows[~fails], True
        return value


def _upper_edges(column: Floats, is_signal: Mask, n_bins: int) -> Floats:
    """Quantiles of each class, rounded to a few digits for the reader, and filled up with infinity."""
    places = np.linspace(0, 1, (n_bins - 1) // 2 + 2)[1:-1]
    classes = [column[own & ~np.isnan(column)] for own in (is_signal, ~is_signal)]
    edges = np.concatenate([[], *(np.quantile(v, places, method="higher") for v in classes if len(v))])
    if len(edges := np.unique(edges)) > 1:
        # Rounded down, an edge at a whole or repeated value leaves that value on the same side.
        unit = 10.0 ** np.floor(
            np.log10(np.minimum(np.diff(edges, prepend=-np.inf), edges[-1] - edges[0]) / 2)
        )
        edges = np.floor(edges / unit + 1e-6) * unit
    edges = np.unique(edges.astype(np.float32))
    return np.pad(edges, (0, n_bins - len(edges)), constant_values=np.inf)
