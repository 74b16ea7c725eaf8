"""The effect of a variation against the score, without the noise of the simulation.

Bins are split into ranges only where the relative shift differs significantly, and each range keeps its
total. So a real trend survives, and a few events that happen to move in the tail do not.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from evsel.arrays import Floats, Integers

SIGNIFICANCE = 3.5
"""In standard deviations; chance reaches it at some one of a hundred edges in about 1 % of samples."""
SMALLEST_STEP = 1e-3
FEWEST_EVENTS = 10.0
"""The effective events that a range has at least."""


@dataclass(frozen=True)
class Binned:
    """Events by bin and fold. `row` rises, and is equal for the same event before and after a variation."""

    bin: Integers
    weight: Floats
    fold: Integers
    row: Integers | None = None


class Migration:
    """How a variation moves one sample's weight between bins, fold by fold."""

    def __init__(self, before: Binned, after: Binned, n_bins: int, n_folds: int) -> None:
        def sums(cell: Integers, fold: Integers, weight: Floats, size: int) -> Floats:
            cells = fold.astype(np.intp) * size + cell
            return np.bincount(cells, weight, n_folds * size).astype(float).reshape(n_folds, size)

        sides = (before, after)
        self.sums = np.array([sums(side.bin, side.fold, side.weight, n_bins) for side in sides])
        self.squares = np.array([sums(side.bin, side.fold, side.weight**2, n_bins) for side in sides])
        old, new = _shared(before.row, after.row)
        cell, product = before.bin[old] * n_bins + after.bin[new], before.weight[old] * after.weight[new]
        self.products = sums(cell, before.fold[old], product, n_bins**2).reshape(n_folds, n_bins, n_bins)

    def shifts(self, scales: Floats) -> Floats:
        """The smoothed shift of each bin, with each fold's weights scaled by these factors."""
        before, after = np.einsum("f,sfb->sb", scales, self.sums)
        squares = np.einsum("f,sfb->sb", scales**2, self.squares)
        products = np.einsum("f,fab->ab", scales**2, self.products)
        shifts, pending = after - before, [(0, len(before))]
        while pending:
            own = slice(*pending.pop())
            total = before[own].sum()
            if total == 0:
                continue
            if place := _split(before[own], after[own], squares[:, own], products[own, own]):
                pending += [(own.start, own.start + place), (own.start + place, own.stop)]
            else:
                shifts[own] = before[own] * (after[own].sum() / total - 1)
        return np.asarray(shifts)


def _shared(before: Integers | None, after: Integers | None) -> tuple[Integers, Integers]:
    """The places, on either side, of the events that both hold."""
    if before is None or after is None or not len(before):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    places = np.full(max(before[-1], after.max(initial=0)) + 1, -1)
    places[before] = np.arange(len(before))
    new = np.flatnonzero(places[after] >= 0)
    return places[after[new]], new


def _split(before: Floats, after: Floats, squares: Floats, products: Floats) -> int:
    """The number of bins below the most significant step of the relative shift; 0 if none is significant."""
    if len(before) < 2:
        return 0
    ratio = after.sum() / before.sum()
    varied = squares[1]
    if not products.any() and after.any():
        # Where an independent sample has few events by chance, it would understate its own variance.
        varied = np.maximum(varied, np.abs(before) * (varied.sum() / np.abs(before).sum()))
    covariance = np.diag(varied + ratio**2 * squares[0]) - ratio * (products + products.T)
    running = covariance.cumsum(axis=0).cumsum(axis=1)
    first, crossed = np.diag(running)[:-1], running[:-1, -1]
    second, between = running[-1, -1] - 2 * crossed + first, crossed - first
    old, new, old_squares = (_sides(values) for values in (before, after, squares[0]))
    with np.errstate(all="ignore"):
        step = np.abs(new[0] / old[0] - new[1] / old[1])
        variance = first / old[0] ** 2 + second / old[1] ** 2 - 2 * between / (old[0] * old[1])
        is_allowed = (old**2 > FEWEST_EVENTS * old_squares).all(axis=0) & (step > SMALLEST_STEP)
        pulls = np.where(is_allowed, step / np.sqrt(np.maximum(variance, 1e-24)), 0)
    return int(pulls.argmax()) + 1 if pulls.max() > SIGNIFICANCE else 0


def _sides(values: Floats) -> Floats:
    """The sums before and after each inner edge."""
    return np.array([values.cumsum()[:-1], values[::-1].cumsum()[-2::-1]])
