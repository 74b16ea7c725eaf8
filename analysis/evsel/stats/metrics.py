"""How well predictions match the truth, by signed weight. NaN stands for a metric that has no value."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import kolmogorov

from evsel.arrays import Floats, Integers


def effective_size(weight: Floats) -> float:
    """The number of unweighted events whose sum has the same relative error."""
    return float(weight.sum() ** 2 / np.square(weight).sum()) if weight.any() else 0.0


def equalised(label: Integers, weight: Floats) -> Floats:
    """The weights, with each class brought to a sum of 1; to 0 if its yield is not positive."""
    totals = np.bincount(label, weight)
    return np.asarray(weight / np.where(totals > 0, totals, np.inf)[label])


def mean(values: Floats, weight: Floats) -> float:
    """The weighted mean."""
    return float((values * weight).sum() / weight.sum()) if weight.sum() > 0 else math.nan


def log_loss(chance_of_truth: Floats, weight: Floats) -> float:
    """The mean of -log p, with p no less than single precision resolves."""
    return mean(-np.log(np.maximum(chance_of_truth, 1e-7, dtype=np.float64)), weight)


def confusion(probabilities: Floats, label: Integers, weight: Floats) -> Floats:
    """The weight of each true class, by the class that is most probable."""
    size = probabilities.shape[1]
    cells = label.astype(np.intp) * size + probabilities.argmax(axis=1)
    return np.bincount(cells, weight, size**2).astype(float).reshape(size, size)


def accuracy(matrix: Floats) -> float:
    """The share of a confusion matrix that lies on its diagonal."""
    return float(np.trace(matrix) / matrix.sum()) if matrix.sum() > 0 else math.nan


def f1(matrix: Floats) -> float:
    """The harmonic mean of efficiency and purity, averaged over the classes that occur.

    >>> round(f1(np.array([[8.0, 2.0], [0.0, 10.0]])), 4)
    0.899
    """
    sizes = matrix.sum(axis=0) + matrix.sum(axis=1)
    return (
        float(np.mean(2 * np.diag(matrix)[sizes > 0] / sizes[sizes > 0])) if (sizes > 0).any() else math.nan
    )


def kolmogorov_smirnov(
    first: Floats, first_weight: Floats, second: Floats, second_weight: Floats
) -> tuple[float, float]:
    """The largest distance between two weighted distribution functions, and its p-value.

    The p-value is asymptotic, at the samples' effective sizes, with Stephens's correction for small ones.
    It assumes independent samples whose weights do not depend much on the value.
    """
    values = np.concatenate([first, second])
    order = np.argsort(values, kind="stable")
    steps = np.concatenate([first_weight / first_weight.sum(), -second_weight / second_weight.sum()])
    distance = float(np.abs(np.cumsum(steps[order])[np.diff(values[order], append=np.inf) > 0]).max())
    root = (1 / effective_size(first_weight) + 1 / effective_size(second_weight)) ** -0.5
    return distance, float(kolmogorov((root + 0.12 + 0.11 / root) * distance))


def finite(value: float) -> float | None:
    """A number as a record holds it."""
    return float(value) if math.isfinite(value) else None
