"""From signed expected counts to the positive weights that a learner takes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.config.classifiers import NegativeWeights
from evsel.errors import EvselError
from evsel.learn.boosting import Boosting

SIGN_MODEL = {
    "n_estimators": 40,
    "max_depth": 3,
    "learning_rate": 0.2,
    "min_child_weight": 20,
    "subsample": 1,
}
"""Estimates the local mean sign. It is stiff, so that a small sample gets the same factor everywhere."""


def without_signs(
    x: Floats, weight: Floats, sample: Integers, rows: Mask, *, rule: NegativeWeights, seed: int
) -> tuple[Floats, list[int]]:
    """Give the `rows` weights that are not negative and that sum to each sample's signed yield in them.

    `drop` zeroes the negative weights and `absolute` flips them. `reweight` multiplies each absolute
    weight by the mean sign of its sample at that point of `x`, which keeps the signed distribution
    wherever that is positive (Nachman and Thaler, arXiv:2007.11586).

    Returns
    -------
    weight
        Zero outside `rows`.
    left_out
        The samples whose weights were all zeroed, as their signed yield is not positive.
    """
    result, left_out = np.zeros(len(weight)), []
    rows = rows & (weight != 0)
    for number in np.unique(sample[rows]):
        own = np.flatnonzero(rows & (sample == number))
        signed = weight[own]
        # A yield that only rounding has left would come and go with the scale of the weights.
        if signed.sum() <= 1e-12 * np.abs(signed).sum():
            left_out.append(int(number))
            continue
        if rule == "reweight" and signed.min() < 0:
            unsigned = _times_mean_sign(x.take(own, axis=1), signed, seed)
        else:
            unsigned = np.abs(signed) if rule == "absolute" else np.maximum(signed, 0)
        result[own] = unsigned * (signed.sum() / unsigned.sum())
    return result, left_out


def balanced(weight: Floats, label: Integers, names: Sequence[str], *, equal: bool = True) -> Floats:
    """Give all classes the same sum, at a mean of 1. Rounding to float32 removes all trace of the scale.

    >>> balanced(np.array([8.0, 1.0, 1.0, 2.0]), np.array([1, 0, 0, 0]), ["background", "signal"]).tolist()
    [2.0, 0.5, 0.5, 1.0]
    """
    totals = np.bincount(label, weight, len(names))
    if not totals.min() > 0:
        raise EvselError(f"no {names[int(totals.argmin())]} with a positive yield to train on")
    return np.asarray(
        weight / (totals[label] * len(names) if equal else totals.sum()) * len(weight), np.float32
    )


def _times_mean_sign(x: Floats, signed: Floats, seed: int) -> Floats:
    size = np.abs(signed)
    model = Boosting(SIGN_MODEL, random_state=seed).fit(x.T, signed > 0, size / size.mean())
    local = size * np.maximum(2 * model.score_columns(x).astype(np.float64) - 1, 0)
    return local if local.any() else size
