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

    @property
    def systematic_variance(self) -> Floats:
        """The diagonal of the systematic covariance."""
        return np.asarray(np.square(self.shifts).sum(axis=0))

    def merged(self, starts: Sequence[int]) -> Binned:
        """Join the bins from each start up to the next."""
        parts = (self.data, self.prediction, self.variance, self.shifts)
        return Binned(*(np.add.reduceat(part, starts, axis=-1) for part in parts))


def is_thin(prediction: float, variance: float) -> bool:
    """Whether a count is too small, or too poorly simulated, for a Gaussian approximation."""
    return prediction < _THIN or prediction**2 < _THIN * variance


def compare_yield(binned: Binned) -> Outcome | None:
    """Test the total count."""
    total = binned.merged([0])
    data, prediction = float(total.data[0]), float(total.prediction[0])
    if prediction <= 0:
        return (0.0, f"{data:.0f} events, where none are predicted") if data >= _THIN else None
    variance = float(total.variance[0] + total.systematic_variance[0])
    return _count_p_value(data, prediction, variance), _ratio_in_words(data, prediction, variance)


def compare_pass_fraction(binned: Binned) -> Outcome | None:
    """Test the share that passes, from two bins: what fails, and what passes."""
    n_data, total = float(binned.data.sum()), float(binned.prediction.sum())
    if n_data < _THIN or total <= 0 or (binned.prediction <= 0).any():
        return None
    share = binned.prediction / total
    effect = f"{binned.data[1] / n_data:.3g} of the data pass, against {share[1]:.3g} predicted"
    if outcome := compare_shape(binned, np.array([0.5])):
        return outcome[0], effect
    rare = int(np.argmin(share))
    slope = np.where(np.arange(2) == rare, 1 - share[rare], -share[rare]) * n_data / total
    variance = float(np.square(slope) @ binned.variance + np.square(binned.shifts @ slope).sum())
    return _count_p_value(float(binned.data[rare]), n_data * float(share[rare]), variance), effect


def compare_shape(binned: Binned, inner_edges: Floats) -> Outcome | None:
    """Pearson's chi-squared with a free normalisation; None if fewer than two bins are thick enough.

    The covariance holds the Poisson variance of the data, the prediction's statistics and the
    systematics. A bin after that of the last edge holds the events without a value.
    """
    if binned.prediction.sum() <= 0:
        return None
    scale = float(binned.data.sum() / binned.prediction.sum())
    scaled = Binned(binned.data, binned.prediction * scale, binned.variance * scale**2, binned.shifts * scale)
    starts = _thick_bins(scaled)
    if len(starts) < 2:
        return None
    bins = scaled.merged(starts)
    covariance = np.diag(bins.prediction + bins.variance) + bins.shifts.T @ bins.shifts
    vectors = np.stack([bins.data - bins.prediction, bins.prediction])
    products = vectors @ np.linalg.solve(covariance, vectors.T)
    chi2 = max(products[0, 0] - products[0, 1] ** 2 / products[1, 1], 0.0)
    worst = int(np.argmax(np.abs(vectors[0]) / np.sqrt(np.diag(covariance))))
    variance = float(bins.variance[worst] + bins.systematic_variance[worst])
    ratio = _ratio_in_words(float(bins.data[worst]), float(bins.prediction[worst]), variance)
    place = _range_in_words(inner_edges, starts[worst], [*starts, len(binned.data)][worst + 1])
    return float(chdtrc(len(starts) - 1, chi2)), f"{ratio} {place}, at equal totals"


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
    for stop in range(1, len(binned.data) + 1):
        if not is_thin(binned.prediction[start:stop].sum(), binned.variance[start:stop].sum()):
            starts.append(start)
            start = stop
    # What is left over joins the last bin, and can make that one thin if it is negative.
    while starts and is_thin(binned.prediction[starts[-1] :].sum(), binned.variance[starts[-1] :].sum()):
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
