"""Weighted linear correlations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evsel.arrays import Floats


def correlation_matrix(features: Sequence[Floats], weights: Floats) -> list[list[float | None]]:
    """Pearson's coefficient of each two features, over the events that have both; None for a constant."""
    values = np.array(features, float).reshape(len(features), len(weights))
    known = ~np.isnan(values)
    values[~known] = 0.0
    values -= values.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    values *= known
    present, weighted = known.astype(float), values * weights
    with np.errstate(all="ignore"):
        total = (present * weights) @ present.T
        mean = weighted @ present.T / total
        variance = (weighted * values) @ present.T / total - mean**2
        matrix = (weighted @ values.T / total - mean * mean.T) / np.sqrt(variance * variance.T)
        is_defined = np.isfinite(matrix) & (variance > 1e-12 * mean**2) & (variance.T > 1e-12 * mean.T**2)
    # Rounded, because the last digits of a matrix product depend on the number of threads.
    return [
        [round(float(value), 6) if defined else None for value, defined in zip(row, flags, strict=True)]
        for row, flags in zip(matrix.clip(-1, 1), is_defined, strict=True)
    ]
