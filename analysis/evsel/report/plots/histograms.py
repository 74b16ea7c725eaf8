"""What plots of binned variables share: the count axis and its title."""

from __future__ import annotations

import numpy as np

from evsel.arrays import Floats
from evsel.report.look import Axis
from evsel.report.plots.sheet import counts_integers

_MOST_DECADES = 7


def per_bin(edges: Floats, axis: Axis, quantity: str) -> tuple[Floats, str]:
    """Give the factor on each bin's content, and the title of the count axis.

    Bins of unequal width are divided by their width, so that areas stay true.

    >>> per_bin(np.array([0.0, 4.0, 8.0]), Axis("m", "GeV"), "Events")
    (array([1., 1.]), 'Events / 4 GeV')
    >>> per_bin(np.array([0.0, 4.0, 12.0]), Axis("m", "GeV"), "Events")
    (array([0.25 , 0.125]), 'Events / GeV')
    """
    widths = np.diff(edges)
    if np.ptp(widths) > 1e-4 * widths[0]:
        return 1 / widths, f"{quantity} / {axis.unit or 'unit'}"
    if counts_integers(edges) and not axis.unit:
        return np.ones(len(widths)), quantity
    return np.ones(len(widths)), f"{quantity} / {float(f'{widths[0]:.3g}'):g} {axis.unit}".rstrip()


def is_logarithmic(axis: Axis, heights: Floats) -> bool:
    """Follow the settings; else choose log if a linear axis would hide a third of the filled bins."""
    filled = heights[heights > 0]
    if not len(filled):
        return False
    return bool(np.mean(filled < filled.max() / 100) > 1 / 3) if axis.log is None else axis.log


def count_range(heights: Floats, extremes: Floats, *, log: bool) -> tuple[float, float]:
    """The range that shows all `heights`, and the `extremes` of their errors. NaN is ignored."""
    values = np.r_[heights, extremes]
    high = float(np.nanmax(values, initial=0))
    if log:
        return max(float(heights[heights > 0].min()) / 5, high / 10**_MOST_DECADES), high
    return 1.1 * float(np.nanmin(heights, initial=0)), high
