"""Whether a cut's efficiency depends on a variable, as it must not if that variable is to be fitted."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from evsel.arrays import Floats, Mask
from evsel.records.checks import Points
from evsel.stats.binning import bin_numbers, thinned
from evsel.stats.intervals import shares_in_bins
from evsel.stats.metrics import finite

MOST_BINS = 10
EVENTS_PER_BIN = 15
"""The effective events that pass, and that fail, in each bin if the efficiency is flat."""


def flatness(
    values: Floats, passes: Mask, weight: Floats, inflation: float = 1.0
) -> tuple[list[float], Points, float, float] | None:
    """The edges, relative efficiencies, spread and p-value of a `Flatness`; None with too few events.

    Bins hold equal shares of the events. The p-value is Pearson's, with the variance that each bin would
    have if the cut took no notice of `values`. Events without a value are left out. Candidates of one event
    raise all variances by the factor `inflation`.
    """
    known = ~np.isnan(values)
    values, passes, weight = values[known], passes[known], weight[known]
    sums, squares = (np.bincount(passes, w, 2) for w in (weight, inflation * weight**2))
    if not (sums > 0).all():
        return None
    n_bins = min(int((sums**2 / squares).min() / EVENTS_PER_BIN), MOST_BINS)
    if n_bins < 2 or len(edges := _edges(values, weight, n_bins)) < 3:
        return None
    bins = bin_numbers(values, edges[1:-1]).astype(np.intp)
    total, total_squares = (np.bincount(bins, w, len(edges) - 1) for w in (weight, inflation * weight**2))
    shares, errors = shares_in_bins(bins, passes, weight, len(total))
    filled, mean = total > 0, float(sums[1] / sums.sum())
    if filled.sum() < 2:
        return None
    # Signed weights can put a share beyond [0, 1], and the test must see that.
    misses = np.bincount(bins, weight * passes, len(total))[filled] / total[filled] - mean
    variance = (
        total_squares[filled] / total[filled] ** 2 * (squares @ [mean**2, (1 - mean) ** 2]) / squares.sum()
    )
    share = total[filled] / total[filled].sum()
    spread = math.sqrt(max(share @ (misses**2 - variance * (1 - share)), 0)) / mean
    chi2 = np.sum((misses - np.average(misses, weights=1 / variance)) ** 2 / variance)
    centres = ((edges[1:] + edges[:-1]) / 2).tolist()
    points = Points(
        centres, list(map(finite, shares / mean)), list(map(finite, errors * math.sqrt(inflation) / mean))
    )
    return edges.tolist(), points, spread, float(chdtrc(filled.sum() - 1, chi2))


def _edges(values: Floats, weight: Floats, n_bins: int) -> Floats:
    """The outer bins hold the outer 0.5 % too, so that a long tail does not set the scale."""
    rows, levels = thinned(len(values)), np.linspace(0, 1, n_bins + 1).clip(0.005, 0.995)
    values, size = values[rows].astype(np.float64), np.abs(weight[rows])
    low, *inner, high = np.quantile(values, levels, weights=size, method="inverted_cdf")
    # A value that many events share, as with a count, gets a bin of its own.
    shared = {a for a, b in pairwise([low, *inner]) if a == b and a < high}
    edges = np.unique([low, *inner, *(values[values > value].min() for value in shared)])
    if (values % 1 == 0).all():
        return np.asarray(np.append(edges, high + 1) - 0.5)
    return np.append(edges, high if high > edges[-1] else edges[-1] + np.ptp(edges) / len(edges))
