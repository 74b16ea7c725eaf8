"""Variances of sums over rows, where several rows can be candidates of one event.

Events are independent, and their candidates are not. `event` numbers the event of each row from 0, and is
None where each row is an event of its own. A row can occur twice, as where two backgrounds share a source,
or have no weight; `is_candidate` marks each of the others, and one occurrence of a repeated row.
"""

from __future__ import annotations

import numpy as np

from evsel.arrays import Floats, Integers, Mask


def has_repeats(keys: Integers) -> bool:
    """Whether any key occurs twice."""
    keys = np.sort(keys)
    return bool((keys[1:] == keys[:-1]).any())


def by_event(weight: Floats, event: Integers | None) -> Floats:
    """The sum of each event's weights."""
    if event is None:
        return weight
    return np.bincount(np.unique(event, return_inverse=True)[1], weight).astype(float)


def inflation(weight: Floats, event: Integers | None) -> float:
    """The variance of the sum of the weights, over what it would be if all rows were independent."""
    squares = 0.0 if event is None else float(np.square(weight).sum())
    return float(np.square(by_event(weight, event)).sum()) / squares if squares else 1.0


def pairs_in_cutflow(weight: Floats, event: Integers, n_passed: Integers, n_cuts: int) -> Floats:
    """What candidates add to the sum of the squared weights, before any cut and after each.

    Here `event` is any number that the rows of an event share.

    >>> pairs_in_cutflow(np.ones(4), np.array([7, 7, 7, 9]), np.array([2, 1, 0, 2]), 2).tolist()
    [6.0, 2.0, 0.0]
    """
    if not has_repeats(event):
        return np.zeros(n_cuts + 1)
    _, event, sizes = np.unique(event, return_inverse=True, return_counts=True)
    shared = sizes[event] > 1
    weight, event, n_passed = weight[shared], event[shared], n_passed[shared]
    lefts = (weight * (n_passed >= row) for row in range(n_cuts + 1))
    return np.array([(left * (np.bincount(event, left)[event] - left)).sum() for left in lefts])


def count_pairs(weight: Floats, event: Integers, is_candidate: Mask, value: Floats | float = 1.0) -> float:
    """What candidates add to the variance of the data's count, which these rows predict.

    With `value`, that of the sum of these values over the data. Two events are expected, each with three
    candidates, so the variance is 2 x 3^2 = 6 + 12:

    >>> count_pairs(np.full(3, 2.0), np.zeros(3, int), np.ones(3, bool))
    12.0
    """
    return float((weight * value * (np.bincount(event, value * is_candidate)[event] - value)).sum())


def covariance_of_bins(weight: Floats, event: Integers, bins: Integers, n_bins: int) -> Floats:
    """The covariance of a histogram of the rows.

    >>> covariance_of_bins(np.ones(3), np.zeros(3, int), np.array([0, 0, 1]), 2).tolist()
    [[4.0, 2.0], [2.0, 1.0]]
    """
    from scipy.sparse import csr_array

    sums = csr_array((weight, (event, bins)), shape=(int(event.max()) + 1, n_bins))
    return np.asarray((sums.T @ sums).toarray())


def earlier_in_event(values: Floats, event: Integers) -> Floats:
    """For each row, the sum of the values of the rows of its event that come before it.

    The last axis of `values` runs over the rows.

    >>> earlier_in_event(np.array([1.0, 2, 4, 8]), np.array([5, 3, 5, 5])).tolist()
    [0.0, 0.0, 1.0, 5.0]
    """
    order = np.argsort(event, kind="stable")
    first = np.searchsorted(event[order], event[order])
    sums, earlier = np.zeros(values.shape), np.empty(values.shape)
    np.cumsum(values[..., order[:-1]], axis=-1, out=sums[..., 1:])
    earlier[..., order] = sums - sums[..., first]
    return earlier
