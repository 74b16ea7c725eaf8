"""The methods of exploration. A new one needs a row in `METHODS`, and nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Method:
    """One value of an exploration's `method`."""

    task: Literal["projection", "clusters", "anomalies"]
    title: str
    estimator: str
    """A class with scikit-learn's interface, as `module:Class`."""
    max_events: int
    """The size of the subsample that it is fitted to."""
    params: tuple[str, ...]
    """The parameters that a user may set."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    takes_weights: bool = False
    tuner: str | None = None
    """The function of `evsel.explore.tuning` that chooses what the user has left open."""


_MAP = {"n_components": 2}
_OWN = "evsel.explore.estimators"

METHODS = {
    "pca": Method(
        "projection", "PCA", "evsel.learn.preprocess:Components", 1_000_000,
        (), {"n_components": 1000}, True,
    ),
    "kernel_pca": Method(
        "projection", "Kernel PCA", "sklearn.decomposition:KernelPCA", 4000,
        ("kernel", "gamma", "degree", "coef0"), _MAP | {"kernel": "rbf"},
    ),
    "ica": Method(
        "projection", "ICA", "sklearn.decomposition:FastICA", 100_000,
        ("n_components", "fun", "max_iter", "tol"), _MAP,
    ),
    "nmf": Method(
        "projection", "NMF", f"{_OWN}:ShiftedNMF", 20_000,
        ("n_components", "max_iter", "tol"), _MAP | {"max_iter": 1000},
    ),
    "random_projection": Method(
        "projection", "Random projection", "sklearn.random_projection:GaussianRandomProjection", 100_000,
        ("n_components",), _MAP,
    ),
    "tsne": Method(
        "projection", "t-SNE", "sklearn.manifold:TSNE", 2000,
        ("perplexity", "early_exaggeration", "learning_rate", "max_iter", "init", "angle"),
    ),
    "umap": Method(
        "projection", "UMAP", "umap:UMAP", 4000,
        ("n_neighbors", "min_dist", "spread"), {"n_jobs": 1, "compatibility_layout": True},
    ),
    "kmeans": Method(
        "clusters", "k-means", "sklearn.cluster:KMeans", 100_000,
        ("n_clusters", "init", "n_init", "max_iter"), {"n_init": 4}, True, "elbow",
    ),
    "fuzzy_cmeans": Method(
        "clusters", "Fuzzy c-means", f"{_OWN}:FuzzyCMeans", 50_000,
        ("n_clusters", "m", "max_iter"), {}, True, "elbow",
    ),
    "agglomerative": Method(
        "clusters", "Agglomerative clustering", "sklearn.cluster:AgglomerativeClustering", 3000,
        ("n_clusters", "linkage"), {"linkage": "ward"}, tuner="dendrogram",
    ),
    "dbscan": Method(
        "clusters", "DBSCAN", "sklearn.cluster:DBSCAN", 5000,
        ("eps", "min_samples"), {"min_samples": 5}, tuner="k_distance",
    ),
    "hdbscan": Method(
        "clusters", "HDBSCAN", "sklearn.cluster:HDBSCAN", 8000,
        ("min_cluster_size", "min_samples", "cluster_selection_method", "allow_single_cluster"),
        {"copy": True}, tuner="smallest_cluster",
    ),
    "optics": Method(
        "clusters", "OPTICS", "sklearn.cluster:OPTICS", 2000,
        ("min_cluster_size", "min_samples", "xi", "max_eps"), tuner="smallest_cluster",
    ),
    "isolation_forest": Method(
        "anomalies", "Isolation forest", "evsel.learn.anomaly:Isolation", 50_000,
        ("n_estimators", "max_samples"), tuner="tree_size",
    ),
    "lof": Method(
        "anomalies", "Local outlier factor", "evsel.learn.anomaly:LocalOutliers", 2000,
        ("n_neighbors",),
    ),
    "dbscan_noise": Method(
        "anomalies", "DBSCAN noise", f"{_OWN}:Noise", 2000,
        ("eps", "min_samples"), {"min_samples": 5}, tuner="k_distance",
    ),
}  # fmt: skip
