"""Decorrelation: replace a score by its quantile among the events of one class at the same mass."""

from __future__ import annotations

from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor

from evsel.arrays import Floats
from evsel.stats.binning import thinned
from evsel.stats.metrics import effective_size

KNOTS = expit(np.linspace(-7, 7, 57))
"""The overall quantiles at which the conditional distribution is estimated. They crowd in the tails."""
LEVELS = expit(np.linspace(-9, 9, 1001))
N_TREES = 24
MOST_LEAVES = 128
MOST_GROWN_ON = 20_000
FEWEST_EVENTS = 30
ORDER = 1e-3
"""The share of the overall quantile in the result, which keeps events in order beyond the last knot."""


class Flattener(BaseEstimator):  # type: ignore[misc]
    """The conditional distribution function F(score | variables), from a quantile regression forest.

    Leaves are narrow where the score changes fast with the variables, and a missing value is a value like
    any other. F is uniform at every value of the variables, so each cut on it has a flat efficiency.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, score: Floats, variables: Floats, weight: Floats) -> Self:
        """Fit to out-of-fold scores and signed weights. `variables` has the shape (n_variables, n_rows)."""
        if len(score) < FEWEST_EVENTS:
            raise ValueError(f"only {len(score)} events are left to fit 'decorrelate' to; add simulation")
        weight = (weight / np.abs(weight).mean()).astype(np.float32).astype(np.float64)
        score, size = _without_ties(score, variables), np.abs(weight)
        self.quantiles_ = np.quantile(score, LEVELS, weights=size, method="inverted_cdf")
        rank, few = self._rank(score), thinned(len(score), MOST_GROWN_ON)
        n_effective = max(effective_size(weight), 1)
        # Bias falls and noise rises with the number of leaves; this balances them.
        n_leaves = np.clip(n_effective ** (len(variables) / (len(variables) + 2)), 2, MOST_LEAVES)
        self.forest_ = RandomForestRegressor(
            N_TREES,
            min_samples_leaf=max(int(0.15 * len(rank[few]) / n_leaves), 5),
            max_leaf_nodes=2 * int(n_leaves),
            random_state=self.random_state,
        ).fit(variables.T[few], np.column_stack([rank, rank**6])[few], sample_weight=size[few])
        cell, shape = np.searchsorted(KNOTS, rank), (4 * int(n_leaves), len(KNOTS) + 1)
        counts = [
            np.bincount(leaf * shape[1] + cell, weight, shape[0] * shape[1]).reshape(shape)
            for leaf in self.forest_.apply(variables.T).T
        ]
        below = np.maximum.accumulate(np.pad(np.cumsum(counts, axis=2), ((0, 0), (0, 0), (1, 0))), axis=2)
        self.shares_ = (below / np.maximum(below[..., -1:], 1e-300)).astype(np.float32)
        """By tree, node and knot, with 0 and 1 at the ends."""
        return self

    def transform(self, score: Floats, variables: Floats) -> Floats:
        """The share of the events with these variables that score lower."""
        rank = self._rank(_without_ties(score, variables))
        place = np.interp(rank, [0, *KNOTS, 1], np.arange(len(KNOTS) + 2))
        below, share = np.minimum(place.astype(np.intp), len(KNOTS)), np.zeros(len(rank))
        for shares, leaf in zip(self.shares_, self.forest_.apply(variables.T).T, strict=True):
            share += shares[leaf, below] + (place - below) * (shares[leaf, below + 1] - shares[leaf, below])
        return np.asarray(
            (1 - ORDER) * share / N_TREES + ORDER * (rank + np.clip(score, 0, 1)) / 2, np.float32
        )

    def _rank(self, score: Floats) -> Floats:
        values, last = np.unique(self.quantiles_[::-1], return_index=True)
        return np.asarray(np.interp(score, values, LEVELS[::-1][last], left=0, right=1))


def _without_ties(score: Floats, variables: Floats) -> Floats:
    """Spread equal scores, as a single tree gives them, by a hash of the variables' bits."""
    state = np.zeros(len(score), np.uint64)
    for column in np.nan_to_num(variables).astype(np.float32):
        state = (state ^ column.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    score = score.astype(np.float32)
    return np.asarray(score + np.spacing(score) * ((state >> np.uint64(40)) * 2.0**-25))
