"""Yields, efficiencies and their intervals."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import betaincinv, gammaincinv

from evsel.arrays import Floats, Integers, Mask
from evsel.records.counts import Fraction, Yield
from evsel.stats.candidates import by_event

_TAIL = 0.5 * math.erfc(1 / math.sqrt(2))
"""The probability beyond one standard deviation, on one side."""


def yield_of(weights: Floats, event: Integers | None = None) -> Yield:
    """The sum of signed weights, with the error sqrt(sum w^2) over the events."""
    return Yield(len(weights), float(weights.sum()), math.sqrt(np.square(by_event(weights, event)).sum()))


def fraction(passed: float, passed_variance: float, failed: float, failed_variance: float) -> Fraction | None:
    """passed / (passed + failed) with a 68 % interval; None unless the total is positive.

    The interval is Clopper and Pearson's for the number of unweighted events that would give the same
    variance (Korn and Graubard, 1998), so it is exact for equal weights and always inside [0, 1].
    Negative weights can push the ratio outside that range; it is then clipped.

    >>> interval = fraction(10, 10, 0, 0)
    >>> interval.value, round(interval.low, 4), interval.high
    (1.0, 0.8319, 1.0)
    """
    total = passed + failed
    if not total > 0:
        return None
    value = min(max(passed / total, 0.0), 1.0)
    variance = ((1 - value) ** 2 * passed_variance + value**2 * failed_variance) / total**2
    if variance <= 0:
        size = total**2 / (passed_variance + failed_variance)
    elif 0 < value < 1:
        size = value * (1 - value) / variance
    else:
        size = 1 / math.sqrt(variance)
    low = float(betaincinv(size * value, size * (1 - value) + 1, _TAIL)) if value > 0 else 0.0
    high = float(betaincinv(size * value + 1, size * (1 - value), 1 - _TAIL)) if value < 1 else 1.0
    return Fraction(value, low if low <= value else value, high if high >= value else value)


def efficiency(after: float, after_variance: float, before: float, before_variance: float) -> Fraction | None:
    """The share of a weighted sample that passes."""
    failed_variance = before_variance - after_variance
    if failed_variance > 1e-12 * before_variance:
        return fraction(after, after_variance, before - after, failed_variance)
    if abs(before - after) <= 1e-5 * math.sqrt(before_variance) + 1e-9 * abs(before):
        return fraction(after, after_variance, 0.0, 0.0)
    # Rows of one event cancel across the cut. These variances hold whatever the correlation.
    return fraction(after, 2 * after_variance, before - after, 4 * (after_variance + before_variance))


def shares_in_bins(bins: Integers, passes: Mask, weight: Floats, n_bins: int) -> tuple[Floats, Floats]:
    """The share that passes in each bin, and half the width of its interval; NaN in an empty bin."""
    cells = 2 * bins.astype(np.intp) + passes
    sums = np.transpose([np.bincount(cells, w, 2 * n_bins)[: 2 * n_bins] for w in (weight, weight**2)])
    shares = [fraction(*sums[2 * number + 1], *sums[2 * number]) for number in range(n_bins)]
    values, errors = np.transpose(
        [(f.value, (f.high - f.low) / 2) if f else (np.nan, np.nan) for f in shares]
    )
    return values, errors


def poisson_interval(counts: Floats) -> tuple[Floats, Floats]:
    """The ends of Garwood's central 68 % interval."""
    low = np.where(counts > 0, gammaincinv(np.where(counts > 0, counts, 1), _TAIL), 0.0)
    return low, gammaincinv(counts + 1, 1 - _TAIL)
