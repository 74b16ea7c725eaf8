"""Tests of data against the prediction, and a control region's verdict."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, chdtrc, gammainc, gammaincc

from evsel.arrays import Floats
from evsel.records.validation import Comparison, Verdict

SIGNIFICANCE = 0.05
_THIN = 10.0
"""A bin needs this many expected events, and as many effective simulated ones."""
_NO_VARIANCE = 1e-10
"""An eigenvalue of a correlation matrix that is rounding alone."""

Outcome = tuple[float, str]
"""A p-value, and the size of the effect in words."""


@dataclass(frozen=True)
class Binned:
    """Data and prediction in some bins."""

    data: Floats
    prediction: Floats
    variance: Floats
    """Of the prediction, from its own statistics."""
    shifts: Floats
    """One row for each variation; the sum of their outer products is the systematic covariance."""
    pairs: Floats | None = None
    """What rows of one event add to `variance`, to give the covariance of the prediction's statistics."""
    data_pairs: Floats | None = None
    """The same for the data."""

    @property
    def covariance(self) -> Floats:
        """Of the prediction, from its own statistics."""
        return np.diag(self.variance) if self.pairs is None else np.diag(self.variance) + self.pairs

    @property
    def statistical_variance(self) -> Floats:
        """The diagonal of `covariance`."""
        return self.variance if self.pairs is None else np.maximum(self.variance + self.pairs.diagonal(), 0)

    @property
    def own_dispersion(self) -> Floats:
        """The variance of each bin's data over their count: 1 without candidates."""
        pairs = 0.0 if self.data_pairs is None else self.data_pairs.diagonal()
        return np.asarray(1 + pairs / np.maximum(self.data, 1))

    @property
    def dispersion(self) -> Floats:
        """`own_dispersion`, but at least its mean, since a bin's few events can lack candidates by chance."""
        own = self.own_dispersion
        return np.asarray(np.maximum(own, (own * self.data).sum() / max(self.data.sum(), 1)))

    @property
    def data_covariance(self) -> Floats:
        """That of data which follow the prediction, and have the candidates that these data have."""
        if self.data_pairs is None:
            return np.diag(self.prediction)
        ratio = np.sqrt(self.prediction / np.maximum(self.data, 1))
        covariance = self.data_pairs * np.outer(ratio, ratio)
        np.fill_diagonal(covariance, self.prediction * self.dispersion)
        return np.asarray(covariance)

    @property
    def systematic_variance(self) -> Floats:
        """The diagonal of the systematic covariance."""
        return np.asarray(np.square(self.shifts).sum(axis=0))

    def merged(self, starts: Sequence[int]) -> Binned:
        """Join the bins from each start up to the next."""
        parts = (self.data, self.prediction, self.variance, self.shifts)
        data, prediction, variance, shifts = (np.add.reduceat(part, starts, axis=-1) for part in parts)
        pairs = (
            None if each is None else np.add.reduceat(np.add.reduceat(each, starts), starts, axis=1)
            for each in (self.pairs, self.data_pairs)
        )
        return Binned(data, prediction, variance, shifts, *pairs)

    def scaled(self, factor: float, data_factor: float = 1.0) -> Binned:
        """With the prediction, and the data, multiplied."""
        return Binned(
            self.data * data_factor,
            self.prediction * factor,
            self.variance * factor**2,
            self.shifts * factor,
            None if self.pairs is None else self.pairs * factor**2,
            None if self.data_pairs is None else self.data_pairs * data_factor**2,
        )


def is_thin(prediction: float, variance: float) -> bool:
    """Whether a count is too small, or too poorly simulated, for a Gaussian approximation."""
    return prediction < _THIN or prediction**2 < _THIN * variance


def compare_yield(binned: Binned) -> Outcome | None:
    """Test the total count."""
    total = binned.merged([0])
    data, prediction, unit = float(total.data[0]), float(total.prediction[0]), float(total.dispersion[0])
    if prediction <= 0:
        return (0.0, f"{data:.0f} events, where none are predicted") if data >= _THIN * unit else None
    variance = float(total.statistical_variance[0] + total.systematic_variance[0])
    numbers = data / unit, prediction / unit, variance / unit**2
    return _count_p_value(*numbers), _ratio_in_words(*numbers)


def compare_pass_fraction(binned: Binned) -> Outcome | None:
    """Test the share that passes, from two bins: what fails, and what passes."""
    n_data, total = float(binned.data.sum()), float(binned.prediction.sum())
    if n_data < _THIN or total <= 0 or (binned.prediction <= 0).any():
        return None
    share = binned.prediction / total
    effect = (
        f"{100 * binned.data[1] / n_data:.3g} % of the data pass, against {100 * share[1]:.3g} % predicted"
    )
    if outcome := compare_shape(binned, np.array([0.5])):
        return outcome[0], effect
    rare = int(np.argmin(share))
    slope = np.where(np.arange(2) == rare, 1 - share[rare], -share[rare]) * n_data / total
    variance = float(slope @ binned.covariance @ slope + np.square(binned.shifts @ slope).sum())
    unit = float(binned.dispersion[rare])
    count, mean = float(binned.data[rare]), n_data * float(share[rare])
    return _count_p_value(count / unit, mean / unit, variance / unit**2), effect


def compare_shape(binned: Binned, inner_edges: Floats) -> Outcome | None:
    """Pearson's chi-squared with a free normalisation; None if fewer than two bins are thick enough.

    The covariance holds the variance of the data, the prediction's statistics and the
    systematics. A bin after that of the last edge holds the events without a value. Bins that
    every event fills alike, such as those of its two legs' charges, make one degree of freedom.
    """
    if binned.prediction.sum() <= 0:
        return None
    scaled = binned.scaled(float(binned.data.sum() / binned.prediction.sum()))
    starts = _thick_bins(scaled)
    if len(starts) < 2:
        return None
    bins = scaled.merged(starts)
    covariance = bins.data_covariance + bins.covariance + bins.shifts.T @ bins.shifts
    vectors = np.stack([bins.data - bins.prediction, bins.prediction])
    errors = np.sqrt(np.diag(covariance))
    values, directions = np.linalg.eigh(covariance / np.outer(errors, errors))
    varies = values > _NO_VARIANCE
    if (rank := np.count_nonzero(varies)) < 2:
        return None
    whitened = (vectors / errors) @ directions[:, varies] / np.sqrt(values[varies])
    products = whitened @ whitened.T
    chi2 = max(products[0, 0] - products[0, 1] ** 2 / products[1, 1], 0.0)
    worst = int(np.argmax(np.abs(vectors[0]) / errors))
    variance = float(bins.statistical_variance[worst] + bins.systematic_variance[worst])
    unit = float(bins.dispersion[worst])
    ratio = _ratio_in_words(bins.data[worst] / unit, bins.prediction[worst] / unit, variance / unit**2)
    place = _range_in_words(inner_edges, starts[worst], [*starts, len(binned.data)][worst + 1])
    return float(chdtrc(rank - 1, chi2)), f"{ratio} {place}, at equal totals"


def judge(comparisons: Sequence[Comparison], *, has_few_events: bool) -> tuple[Verdict, float | None]:
    """The verdict, and the smallest p-value with Šidák's correction for the number of tests."""
    if not comparisons:
        return "too few events", None
    smallest = min(comparison.p_value for comparison in comparisons)
    p_value = 1.0 if smallest >= 1 else abs(math.expm1(len(comparisons) * math.log1p(-smallest)))
    if p_value < SIGNIFICANCE:
        return "disagrees", p_value
    return ("too few events", None) if has_few_events else ("agrees", p_value)


def _thick_bins(binned: Binned) -> list[int]:
    starts, start = [], 0
    unit = binned.dispersion.min()
    counts, variances = binned.prediction / unit, binned.statistical_variance / unit**2
    for stop in range(1, len(binned.data) + 1):
        if not is_thin(counts[start:stop].sum(), variances[start:stop].sum()):
            starts.append(start)
            start = stop
    # What is left over joins the last bin, and can make that one thin if it is negative.
    while starts and is_thin(counts[starts[-1] :].sum(), variances[starts[-1] :].sum()):
        starts.pop()
    return starts


def _count_p_value(count: float, mean: float, variance: float) -> float:
    """Two-sided, for a Poisson count whose mean is gamma-distributed: a negative binomial."""
    if variance < 1e-9 * mean:
        below, above = gammaincc(count + 1, mean), gammainc(count, mean) if count else 1.0
    else:
        shape, chance = mean**2 / variance, variance / (mean + variance)
        below, above = betainc(shape, count + 1, 1 - chance), betainc(count, shape, chance) if count else 1.0
    return float(min(1.0, 2 * below, 2 * above))


def _ratio_in_words(data: float, prediction: float, variance: float) -> str:
    ratio = data / prediction
    error = math.sqrt(max(data, 1) + ratio**2 * variance) / prediction
    digits = max(0, 1 - math.floor(math.log10(error)))
    return f"data/prediction = {ratio:.{digits}f} ± {error:.{digits}f}"


def _range_in_words(inner_edges: Floats, start: int, stop: int) -> str:
    if start > len(inner_edges):
        return "where it is absent"
    if start == 0:
        return "where it exists" if stop > len(inner_edges) else f"below {inner_edges[stop - 1]:.4g}"
    if stop > len(inner_edges):
        return f"from {inner_edges[start - 1]:.4g} up"
    low, high = f"{inner_edges[start - 1]:.4g}", f"{inner_edges[stop - 1]:.4g}"
    return f"at {low}" if low == high else f"from {low} to {high}"
