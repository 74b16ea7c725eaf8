"""The edges of several bins of the score, which together make the most of the criterion."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.cut import CutSettings
from evsel.stats.merit import Counts, figure_of_merit, meets_floors, sensitivity
from evsel.stats.scan import Scan


def choose_edges(scan: Scan, settings: CutSettings) -> list[list[float]] | None:
    """Rising edges for each fold, chosen on the others; None if no two bins do better than one.

    Dynamic programming over `Scan.grid` finds the bins, each within the floors, whose figures of merit
    have the largest sum of squares.
    """
    folds = [_best_partitions(_gains(scan, fold, settings), settings.bins) for fold in range(scan.n_folds)]
    number = int(np.argmax(np.sum([[gain for gain, _ in fold] for fold in folds], axis=0)))
    # At the lowest score nothing is cut, not even an event that scores lower still.
    scores = [*scan.thresholds[scan.grid[:-1]].tolist(), min(0.0, float(scan.thresholds[-1]))]
    edges = [
        [scan.below_ties(scores[place - 1], fold) for place in partitions[number][1]]
        for fold, partitions in enumerate(folds if number else ())
    ]
    return edges or None


def _between(running: Floats) -> Floats:
    """Item [i, j] is the sum over the bins from i up to j, from sums that lack the leading zero."""
    padded = np.concatenate([[0], running])
    return np.asarray(padded[None, :] - padded[:, None])


def _gains(scan: Scan, fold: int, settings: CutSettings) -> Floats:
    above = scan.counts(fold)
    sums = (above.signal, above.signal_variance, above.background, above.background_variance)
    s, s2, b, b2 = (_between(values[scan.grid]) for values in sums)
    variances: Floats = np.zeros(2)
    if scan.systematics:
        variances = scan.systematics(
            lambda d: np.array([_between(d[fold, 1]), _between(d[fold].sum(axis=0))])
        )
    counts = Counts(s, s2, b, b2, above.signal_before, above.guard, *variances)
    # A pair of candidates in two bins counts in the looser one.
    for name in ("signal_pairs", "background_pairs"):
        if np.ndim(pairs := getattr(above, name)):
            counts = replace(counts, **{name: _between(pairs[scan.grid])})
    with np.errstate(all="ignore"):
        gains = np.square(sensitivity(figure_of_merit(counts, settings), settings))
        is_allowed = np.triu(meets_floors(counts, settings) & (s > 0) & np.isfinite(gains), 1)
    return np.where(is_allowed, gains, -np.inf)


def _best_partitions(gains: Floats, most: int) -> list[tuple[float, list[int]]]:
    """For one bin up to `most`, the largest total gain and the end of each bin, the loosest first."""
    starts: list[Integers] = []
    best, found = gains[0], []
    for _ in range(most):
        ends = [int(best.argmax())]
        for start in reversed(starts):
            ends.append(int(start[ends[-1]]))
        found.append((float(best.max()), ends))
        totals = best[:, None] + gains
        best = totals.max(axis=0)
        starts.append(totals.argmax(axis=0))
    return found
