"""Maps of the events in two dimensions."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from evsel.arrays import Floats
from evsel.explore.cloud import JUDGED, Cloud
from evsel.records.exploration import Projection

N_NEIGHBOURS = N_FOLDS = 5


def project(model: Any, cloud: Cloud, **weights: Floats) -> Projection:
    """Fit a projection, and find how well its first two components keep the processes apart."""
    plane = model.fit_transform(cloud.x, **weights)[:, :2]
    if plane.shape[1] < 2:
        raise ValueError("a map needs two components")
    few = cloud.unweighted(JUDGED)
    rows = few.rows[np.bincount(few.process)[few.process] >= N_FOLDS]
    process = cloud.process[rows]
    accuracy = full_accuracy = chance = None
    if len(np.unique(process)) > 1:
        accuracy, full_accuracy = (
            float(cross_val_score(KNeighborsClassifier(N_NEIGHBOURS), x[rows], process, cv=N_FOLDS).mean())
            for x in (plane, cloud.x)
        )
        chance = float(np.bincount(process).max() / len(rows))
    variance, loadings = (getattr(model, name, None) for name in ("explained_variance_ratio_", "components_"))
    return Projection(
        cloud.map(plane, ("Component 1", "Component 2"), cloud.process),
        accuracy,
        full_accuracy,
        chance,
        variance=None if variance is None else variance.tolist(),
        loadings=None if loadings is None else loadings.tolist(),
    )
