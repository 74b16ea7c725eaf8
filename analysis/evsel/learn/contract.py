"""What evsel's scikit-learn estimators ask of their input."""

from __future__ import annotations

import numpy as np

from evsel.arrays import Floats


def checked_weights(sample_weight: Floats | None, n_rows: int) -> Floats:
    """The `sample_weight` of a `fit` as float64; None gives each row a weight of 1."""
    weight = np.asarray(np.ones(n_rows) if sample_weight is None else sample_weight, np.float64)
    if weight.shape != (n_rows,) or not np.all(weight >= 0) or not weight.any():
        raise ValueError("each row needs one weight that is not negative, and not all can be zero")
    return weight
