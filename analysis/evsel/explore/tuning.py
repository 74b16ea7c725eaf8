"""Choose the parameters that a user has left open. Each function gives its choice and what shows why."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

from evsel.explore.cloud import JUDGED, Cloud
from evsel.explore.clusters import quality
from evsel.records.exploration import Tuning

MOST_CLUSTERS = 12
N_LEAVES = 30
LINKAGES = ("ward", "complete", "average", "single")

Choice = tuple[dict[str, Any], Tuning]


def elbow(cloud: Cloud, params: Mapping[str, Any], seed: int) -> Choice:
    """The k at which the within-cluster sum falls most, compared with its next fall."""
    few = cloud.thinned(JUDGED)
    most = min(MOST_CLUSTERS + 1, len(np.unique(few.x, axis=0)))
    models = [KMeans(k, n_init=4, random_state=seed) for k in range(1, most + 1)]
    sums = np.array([model.fit(few.x, sample_weight=few.weight).inertia_ for model in models])
    sums *= len(cloud) / few.weight.sum()
    bend = np.diff(np.log(np.maximum(sums, 1e-12 * sums[0])), 2)
    k = most if sums[-1] <= 1e-12 * sums[0] and most < len(few) / 2 else 2 + int(bend.argmax())
    return {"n_clusters": k}, Tuning(elbow=sums.tolist())


def dendrogram(cloud: Cloud, params: Mapping[str, Any], seed: int) -> Choice:
    """The number of clusters that lasts over the widest range of heights; and what each linkage gives."""
    trees = {name: hierarchy.linkage(cloud.x, name) for name in LINKAGES}
    tree = trees[params["linkage"]]
    k = params.get("n_clusters") or 2 + int(np.diff(tree[:, 2])[::-1][: MOST_CLUSTERS - 1].argmax())
    drawn = hierarchy.dendrogram(tree, N_LEAVES, "lastp", no_plot=True)
    links = [
        ([x / 10 + 0.5 for x in across], list(map(float, up)))
        for across, up in zip(drawn["icoord"], drawn["dcoord"], strict=True)
    ]
    linkages = {name: quality(cloud, hierarchy.fcluster(each, k, "maxclust")) for name, each in trees.items()}
    return {"n_clusters": k}, Tuning(dendrogram=links, linkages=linkages)


def k_distance(cloud: Cloud, params: Mapping[str, Any], seed: int) -> Choice:
    """The knee of the sorted radii that hold `min_samples` events: the point farthest below their chord."""
    distances = NearestNeighbors(n_neighbors=params["min_samples"]).fit(cloud.x).kneighbors(cloud.x)[0]
    radius = np.sort(distances[:, -1])
    # One wild event would tilt the chord, and with it the knee, until only that event were noise.
    bulk = radius[: len(radius) - len(radius) // 200]
    knee = bulk[np.argmax(np.linspace(bulk[0], bulk[-1], len(bulk)) - bulk)]
    eps = float(f"{max(knee, 1e-6 * cloud.x.std(axis=0).max()):.3g}")
    return {"eps": eps}, Tuning(
        k_distances=np.quantile(radius, np.linspace(0, 1, 201)).tolist(), suggested_eps=eps
    )


def smallest_cluster(cloud: Cloud, params: Mapping[str, Any], seed: int) -> Choice:
    """A cluster needs 5 % of the events; scikit-learn's 5 events shatter a large sample."""
    return {
        "min_cluster_size": max(5, len(cloud) // 20),
        "min_samples": min(20, max(5, len(cloud) // 25)),
    }, Tuning()


def tree_size(cloud: Cloud, params: Mapping[str, Any], seed: int) -> Choice:
    """A tree cannot rank what lies beyond its own events, and the usual 256 do not reach the tails."""
    return {"max_samples": min(2048, len(cloud))}, Tuning()
