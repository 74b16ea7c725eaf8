"""What the clusters of a partition hold, and how good it is."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score, silhouette_score

from evsel.arrays import Floats, Integers, Mask
from evsel.explore.cloud import JUDGED, Cloud, quantiles
from evsel.learn.preprocess import Components
from evsel.records.exploration import Cluster, Clusters, Quality

NOISE = -1


def cluster(model: Any, cloud: Cloud, **weights: Floats) -> Clusters:
    """Fit a clustering, and describe each cluster."""
    label = _by_size(model.fit(cloud.x, **weights).labels_, cloud.weight)
    if len(cloud.columns) == 2:
        plane, titles = cloud.x, (cloud.columns[0], cloud.columns[1])
    elif len(cloud.columns) == 1:
        plane, titles = np.column_stack([cloud.x, label + 1]), (cloud.columns[0], "Cluster")
    else:
        plane = Components(2).fit_transform(cloud.x, sample_weight=cloud.weight)
        titles = ("Principal component 1", "Principal component 2")
    return Clusters(
        replace(cloud.map(plane, titles, label), score=None),
        [_describe(cloud, label == number) for number in range(label.max() + 1)],
        _describe(cloud, label == NOISE) if NOISE in label else None,
        quality(cloud, label),
    )


def quality(cloud: Cloud, label: Integers) -> Quality:
    """The silhouette, the within-cluster sum and the adjusted Rand index."""
    few = cloud.unweighted(JUDGED)
    inside = few.rows[label[few.rows] != NOISE]
    has_silhouette = 1 < len(np.unique(label[inside])) < len(inside)
    within = 0.0
    for number in np.unique(label[label != NOISE]):
        x, weight = cloud.x[label == number], cloud.weight[label == number] / cloud.weight.mean()
        within += float(weight @ np.square(x - np.average(x, axis=0, weights=weight)).sum(axis=1))
    return Quality(
        float(silhouette_score(cloud.x[inside], label[inside])) if has_silhouette else None,
        within,
        float(adjusted_rand_score(few.process, label[few.rows])) if np.ptp(few.process) else None,
    )


def _by_size(label: Integers, weight: Floats) -> Integers:
    """Number the clusters from the largest down."""
    inside, result = label >= 0, np.full(len(label), NOISE)
    position = np.unique(label[inside], return_inverse=True)[1]
    result[inside] = np.argsort(np.argsort(-np.bincount(position, weight[inside]), kind="stable"))[position]
    return result


def _describe(cloud: Cloud, own: Mask) -> Cluster:
    weight = cloud.weight[own]
    shares = np.bincount(cloud.process[own], weight, len(cloud.processes)) / weight.sum()
    medians = [quantiles(column, weight, [0.5]) for column in cloud.raw[own].T]
    return Cluster(
        len(weight),
        float(weight.sum() / cloud.weight.sum()),
        dict(zip(cloud.processes, shares.tolist(), strict=True)),
        [median[0] if median else None for median in medians],
    )
