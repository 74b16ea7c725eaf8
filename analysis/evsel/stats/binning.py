"""Bin edges, and events to bins."""

from __future__ import annotations

import math

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.analysis import Variable

_ENOUGH = 50_000
"""Events that fix a quantile well enough to place an edge."""
_FEW_EDGES = 100
_TEST_QUANTILES = np.array([0.02, *np.linspace(0.1, 0.9, 9), 0.98])


def bin_numbers(values: Floats, inner_edges: Floats) -> Integers:
    """The bin of each value, with flows in the outer bins and NaN in one more bin after the last.

    A value on an edge is in the bin above it; values are compared in double precision, as ROOT does.
    """
    edges = inner_edges.astype(values.dtype)
    edges = np.where(edges < inner_edges, np.nextafter(edges, np.inf), edges)
    absent = np.isnan(values)
    if len(edges) > _FEW_EDGES:
        return np.searchsorted(edges, values, side="right") + absent
    # One vectorised comparison for each edge is several times faster than a binary search.
    numbers = absent.view(np.uint8) * np.uint8(len(edges) + 1)
    for edge in edges:
        numbers += np.greater_equal(values, edge, out=absent).view(np.uint8)
    return numbers


def thinned(n_rows: int, most: int = _ENOUGH) -> slice:
    """Evenly spaced rows, about `most` of them at most."""
    return slice(None, None, n_rows // most + 1)


def plot_edges(
    variable: Variable, samples: list[Floats], default_range: tuple[float, float] | None = None
) -> Floats:
    """The edges that the settings give, or round ones that cover the bulk of each sample."""
    if isinstance(variable.bins, list):
        return np.array(variable.bins)
    if limits := variable.range or default_range:
        return np.linspace(*limits, (variable.bins or 20) + 1)
    known = [values[~np.isnan(values)] for values in (sample[thinned(len(sample))] for sample in samples)]
    known = [values for values in known if len(values)] or [np.zeros(1)]
    ends = np.array([np.quantile(values, [0.002, 0.99], method="nearest") for values in known], float)
    low, high = ends[:, 0].min(), ends[:, 1].max()
    is_narrow = high - low <= 30 and abs(high) < 2**51  # Beyond that, a double cannot hold the half.
    if variable.bins is None and is_narrow and all((values % 1 == 0).all() for values in known):
        return np.arange(low - 0.5, high + 1)
    if high - low <= 1e-6 * abs(high):
        low, high = low - 0.5 * (abs(low) or 1), high + 0.5 * (abs(high) or 1)
    count = variable.bins or int(np.clip(math.sqrt(max(map(len, known))) / 2, 8, 25))
    width = _round_up((high - low) / count)
    first = math.floor(low / width + 1e-6)
    last = math.ceil(high / width - 1e-6)
    return np.linspace(first * width, last * width, (variable.bins or last - first) + 1)


def _round_up(width: float) -> float:
    power = 10.0 ** math.floor(math.log10(width))
    return next(step * power for step in (1, 2, 2.5, 4, 5, 10) if step * power >= 0.85 * width)


def comparison_edges(values: Floats, weights: Floats) -> Floats:
    """Inner edges at the prediction's deciles and outer 2 %: no verdict depends on a plot's binning."""
    rows = thinned(len(values))
    known = ~np.isnan(values[rows])
    values, weights = values[rows][known], np.abs(weights[rows][known])
    if not weights.sum() > 0:
        return np.empty(0)
    order = np.argsort(values, kind="stable")
    places = np.searchsorted(np.cumsum(weights[order]), _TEST_QUANTILES * weights.sum())
    quantiles = values[order][places.clip(max=len(values) - 1)]
    # A value that many events share gets a bin of its own.
    shared = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    return np.unique([*quantiles, *np.nextafter(shared, np.inf)]).astype(float)
