"""Show XGBoost missing values as the lowest of all values, and get trees that do the same with NaN.

A matrix without gaps has a more compact form, and each cut is tried once instead of with the missing
values on either side. A tree can still set them apart, with a cut of their own.
"""

from __future__ import annotations

import numpy as np
import xgboost

from evsel.arrays import Floats, Integers
from evsel.learn.ensemble import Document, document_of, trees_of

LOWEST = np.float32(-1e38)


def dense_rows(x: Floats, rows: Integers) -> Floats:
    """The `rows` of the feature-major `x`, in the shape (n_rows, n_features) and without NaN."""
    values = x.take(rows, axis=1)
    return np.asarray(np.fmax(values, LOWEST, out=values).T)


def with_missing_lowest(booster: xgboost.Booster) -> Document:
    """The model of a booster that was grown on `dense_rows`, for input that holds NaN."""
    document = document_of(booster)
    for tree in trees_of(document):
        tree["default_left"] = np.ones_like(tree["default_left"])
    return document
