"""The paired bootstrap: is one classifier better than another, or only luckier on these events?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.records.comparison import Difference
from evsel.stats.roc import placements

N_REPLICAS = 2000
N_GROUPS = 1000
_QUANTILES = [0.025, 0.158655, 0.841345, 0.975]
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Resampled:
    """A figure, and its value in each replica of the events; NaN where it has none."""

    value: float
    replicas: Floats

    def less(self, other: Resampled) -> Difference | None:
        """The difference with its percentile interval; None if too many replicas have no value."""
        value, replicas = self.value - other.value, self.replicas - other.replicas
        known = replicas[np.isfinite(replicas)]
        if not np.isfinite(value) or len(known) < (1 - _QUANTILES[0]) * len(replicas):
            return None
        if np.abs(known).max() <= _ROUNDING * abs(self.value):
            return Difference(0.0, 0.0, 0.0, 0.0)
        low, below, above, high = np.quantile(known, _QUANTILES).tolist()
        return Difference(value, (above - below) / 2, low, high)


class Bootstrap:
    """Replicas of a set of rows, the same for every figure that is computed from them.

    Events are dealt at random into `N_GROUPS` groups, and a replica takes each group a Poisson number
    of times. That has the variance of drawing single events, at a cost that does not grow with them.

    Parameters
    ----------
    events
        A hash of each row's event, so that candidates of one event are drawn together. None takes
        each row for an event.
    """

    def __init__(self, n_rows: int, events: Integers | None = None, *, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self._times = random.poisson(1.0, (N_REPLICAS, N_GROUPS)).astype(float)
        self._group = ((random.permutation(n_rows) if events is None else events) % N_GROUPS).astype(np.intp)

    def sums(self, values: Floats) -> Floats:
        """The sum of the rows' values in each replica."""
        # A matrix product would round differently with the number of threads.
        return np.asarray(np.einsum("rg,g->r", self._times, np.bincount(self._group, values, N_GROUPS)))

    def auc(self, score: Floats, is_signal: Mask, weight: Floats) -> Resampled:
        """The weighted AUC. Each row keeps its placement in the whole other class, so nothing is resorted."""
        placed = placements(score, is_signal, weight)
        auc = float(np.average(placed[is_signal], weights=weight[is_signal]))
        replicas = np.full(N_REPLICAS, auc)
        for own in (weight * is_signal, weight * ~is_signal):
            total = self.sums(own)
            replicas += self.sums(own * (placed - auc)) / np.where(total > 0, total, np.nan)
        return Resampled(auc, replicas)


def auc_difference(
    first: Floats,
    second: Floats,
    is_signal: Mask,
    weight: Floats,
    *,
    events: Integers | None = None,
    seed: int = 0,
) -> Difference | None:
    """The AUC of the scores `first` less that of `second`, on the same rows with signed weights.

    The interval covers the finite test sample, and not the randomness of the training. None if a class
    has so few events that replicas lack it.

    >>> random = np.random.default_rng(1)
    >>> is_signal = np.arange(2000) < 1000
    >>> good = random.normal(is_signal, 1.0)
    >>> auc_difference(good, good + random.normal(0, 1, 2000), is_signal, np.ones(2000)).sign
    1
    """
    bootstrap = Bootstrap(len(weight), events, seed=seed)
    return bootstrap.auc(first, is_signal, weight).less(bootstrap.auc(second, is_signal, weight))
