"""Draw weighted subsets of the training events that stand in for all of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from evsel.arrays import Floats, Integers, Mask
from evsel.learn.trees import Tree, TreeSum

SMALLEST_HESSIAN = 0.003
"""Bounds the importance of an event that the model has got entirely wrong."""

SUREST_MARGIN = 10
"""Leaves a chance to an event whose float32 score is exactly right."""

REFILLS = 10
"""How often, at most, the chance that the cap at 1 took away is handed to the other events."""

SORTING_TREES = 6
CELLS_PER_TREE = 16
"""Six digits of base 16 are what a float32 holds exactly."""


def importance(margin: Floats, is_signal: Mask, weight: Floats) -> Floats:
    """How much each event can move the next trees: weight x |gradient| / sqrt(Hessian).

    A leaf's value is G/H, and its noise costs var(G)/2H in log loss. Chances in proportion to this
    make the sum of those costs least. Unlike the gradient alone, they keep the tails populated.
    """
    score = expit(np.clip(margin, -SUREST_MARGIN, SUREST_MARGIN))
    return np.asarray(weight * np.abs(score - is_signal) / np.sqrt(score * (1 - score) + SMALLEST_HESSIAN))


def importance_of_value(prediction: Floats, target: Floats, weight: Floats) -> Floats:
    """`importance` for the squared error. A floor at the typical miss keeps the leaves' weights steady."""
    squared = np.square(prediction - target)
    return np.asarray(weight * np.sqrt(squared + (np.average(squared, weights=weight) or 1.0)))


def chances(importance: Floats, size: float) -> Floats:
    """Probabilities in proportion to `importance`, capped at 1, that sum to about `size`.

    >>> chances(np.array([1.0, 1.0, 98.0]), 2).round(6).tolist()
    [0.5, 0.5, 1.0]
    """
    chance = np.minimum(importance * (size / importance.sum(dtype=np.float64)), 1)
    for _ in range(REFILLS):
        lacking, uncertain = size - chance.sum(), chance.sum() - np.count_nonzero(chance == 1)
        if lacking < 0.01 * size or uncertain <= 0:
            break
        chance = np.minimum(chance * (1 + lacking / uncertain), 1)
    return np.asarray(chance)


def standing_in(weight: Floats, is_signal: Mask, lots: Floats, size: int) -> tuple[Integers, Floats]:
    """About `size` rows, and weights with which they have the same expected sum in every bin as all rows.

    Each class gets half, or more if the other has too few. Chances follow the size of the weight, and a row
    is kept if its lot, uniform in [0, 1), lies below its chance.
    """
    chance = np.zeros(len(weight))
    for own in (is_signal, ~is_signal):
        if weight[own].any():
            chance[own] = chances(np.abs(weight[own]), max(size / 2, size - int((~own).sum())))
    rows = np.flatnonzero(lots < chance)
    return rows, weight[rows] / chance[rows]


def draw(chance: Floats, order: Integers, random: Generator) -> Integers:
    """Take each row with its chance, at even steps along `order`.

    Any stretch of `order` then gets its expected number of rows to within one, where independent
    draws would fluctuate.
    """
    passed = (np.cumsum(chance[order], dtype=np.float64) + random.random()).astype(np.int64)
    return order[np.flatnonzero(np.diff(passed, prepend=0) > 0)]


def by_similarity(x: Floats, is_signal: Mask, trees: Sequence[Tree]) -> Integers:
    """Order rows by class, and then by their leaves in a few of `trees`.

    Drawing along this order stratifies the sample. XGBoost is faster on it too, as neighbouring rows
    go the same way at most cuts.
    """
    chosen = trees[:: -max(len(trees) // SORTING_TREES, 1)][:SORTING_TREES]
    cell = np.zeros(len(is_signal), np.float32)
    if chosen:
        digits = [_numbered(tree, CELLS_PER_TREE**place) for place, tree in enumerate(chosen[::-1])]
        TreeSum.of(digits, len(x)).add_to(cell, x)
    # With the row in the key there are no ties, which each processor's sort would break differently.
    key = (cell.astype(np.int64) + is_signal * CELLS_PER_TREE**SORTING_TREES) << 36 | np.arange(len(cell))
    return np.asarray(np.sort(key) & (2**36 - 1))


def _numbered(tree: Tree, unit: int) -> Tree:
    """The tree with a multiple of `unit` in each leaf."""
    is_leaf = tree["left_children"] < 0
    digit = (np.cumsum(is_leaf) - 1) * CELLS_PER_TREE // is_leaf.sum()
    return tree | {"split_conditions": np.where(is_leaf, digit * unit, tree["split_conditions"])}
