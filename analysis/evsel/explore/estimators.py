"""The methods that scikit-learn lacks, or has in another form."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import NMF
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.utils._param_validation import Interval

from evsel.arrays import Floats
from evsel.learn.contract import checked_weights


class ShiftedNMF(NMF):  # type: ignore[misc]
    """Non-negative factors of features that are each first raised until none is negative."""

    def fit_transform(self, X: Floats) -> Floats:
        """The share of each part in each event."""
        return np.asarray(super().fit_transform(X - np.minimum(X.min(axis=0), 0)))


class FuzzyCMeans(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of which an event is a member by degrees (Bezdek, 1981), started from k-means.

    A membership is proportional to distance^(-2 / (m - 1)), and a centre is the mean by membership^m.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "m": [Interval(Real, 1, None, closed="neither")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self, n_clusters: int = 2, *, m: float = 2, max_iter: int = 300, random_state: int = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Floats, y: None = None, sample_weight: Floats | None = None) -> Self:
        """Move centres and memberships in turn until they settle."""
        weight, settled = checked_weights(sample_weight, len(X)), 1e-6 * X.std(axis=0).max()
        start = KMeans(self.n_clusters, n_init=4, random_state=self.random_state)
        centres = start.fit(X, sample_weight=weight).cluster_centers_
        for _ in range(self.max_iter):
            squares = np.maximum(cdist(centres, X, "sqeuclidean"), 1e-300)
            membership = softmax(np.log(squares) / (1 - self.m), axis=0)
            pull = membership**self.m * weight
            previous, centres = centres, pull @ X / pull.sum(axis=1, keepdims=True)
            if np.abs(centres - previous).max() <= settled:
                break
        self.cluster_centers_, self.labels_ = centres, membership.argmax(axis=0)
        sharpness = np.average(np.square(membership).sum(axis=0), weights=weight)
        self.notes_ = [
            f"The partition coefficient is {sharpness:.3f}: 1 for sharp clusters, and "
            f"{1 / self.n_clusters:.3f} for none. Each event is listed under its largest membership."
        ]
        return self


class Noise(DBSCAN):  # type: ignore[misc]
    """How far an event lies outside DBSCAN's clusters."""

    threshold = 1.0

    def oddness(self, X: Floats) -> Floats:
        """The distance to the nearest core event over `eps`; above 1 is noise."""
        if not len(self.components_):
            raise ValueError(f"no event has {self.min_samples} within eps = {self.eps:.3g}; raise eps")
        return np.asarray(pairwise_distances_argmin_min(X, self.components_)[1] / self.eps)
