"""Variances of sums over rows, where several rows can be candidates of one event.

Events are independent, and their candidates are not. `event` numbers the event of each row from 0, and is
None where each row is an event of its own.
"""

from __future__ import annotations

import numpy as np

from evsel.arrays import Floats, Integers


def has_repeats(keys: Integers) -> bool:
    """Whether any key occurs twice."""
    keys = np.sort(keys)
    return bool((keys[1:] == keys[:-1]).any())


def by_event(weight: Floats, event: Integers | None) -> Floats:
    """The sum of each event's weights."""
    if event is None:
        return weight
    return np.bincount(np.unique(event, return_inverse=True)[1], weight).astype(float)


def count_pairs(weight: Floats, event: Integers | None, value: Floats | None = None) -> float:
    """What candidates add to the variance of the data's count, which these rows predict.

    With `value`, that of the sum of these values over the data. Two events are expected, each with three
    candidates, so the variance is 2 x 3^2 = 6 + 12:

    >>> count_pairs(np.full(3, 2.0), np.zeros(3, int))
    12.0
    """
    if event is None:
        return 0.0
    value = np.ones(len(weight)) if value is None else value
    return float((weight * value * (np.bincount(event, value)[event] - value)).sum())


def pairs_in_bins(weight: Floats, event: Integers | None, bins: Integers, n_bins: int) -> Floats | None:
    """What candidates add to the covariance of a histogram, beyond each bin's sum of squared weights.

    >>> pairs_in_bins(np.ones(3), np.zeros(3, int), np.array([0, 0, 1]), 2).tolist()
    [[2.0, 2.0], [2.0, 0.0]]
    """
    if event is None:
        return None
    from scipy.sparse import csr_array

    sums = csr_array((weight, (event, bins)), shape=(int(event.max()) + 1, n_bins))
    return np.asarray((sums.T @ sums).toarray() - np.diag(np.bincount(bins, weight * weight, n_bins)))


def earlier_in_event(weight: Floats, event: Integers) -> tuple[Floats, Integers]:
    """For each row, the weight and the number of the rows of its event that come before it.

    >>> [each.tolist() for each in earlier_in_event(np.array([1.0, 2, 4, 8]), np.array([5, 3, 5, 5]))]
    [[0.0, 0.0, 1.0, 5.0], [0, 0, 1, 2]]
    """
    order = np.argsort(event, kind="stable")
    first = np.searchsorted(event[order], event[order])
    sums = np.concatenate([[0], np.cumsum(weight[order])[:-1]])
    earlier, number = np.empty(len(order)), np.empty(len(order), np.intp)
    earlier[order], number[order] = sums - sums[first], np.arange(len(order)) - first
    return earlier, number
