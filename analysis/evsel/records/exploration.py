"""Records of projections, clusters and anomalies."""

from __future__ import annotations

from dataclasses import dataclass

from evsel.records.counts import Fraction


@dataclass(frozen=True)
class Map:
    """Some events in a plane."""

    titles: tuple[str, str]
    x: list[float]
    y: list[float]
    group: list[int]
    """The position of each event's process or cluster; -1 is noise."""
    score: list[float] | None = None


@dataclass(frozen=True)
class Projection:
    """A map, and how much it keeps."""

    map: Map
    accuracy: float | None
    """How often the nearest events on the map name the process. None with fewer than two processes."""
    full_accuracy: float | None
    """The same with all features."""
    chance: float | None
    """The same for always naming the largest process."""
    variance: list[float] | None
    """For PCA, the share of each component."""
    loadings: list[list[float]] | None
    """For a linear method, the weight of each column in each component."""


@dataclass(frozen=True)
class Cluster:
    """One cluster. `n_events` counts the subsample, and the rest follows the weights."""

    n_events: int
    share: float
    composition: dict[str, float]
    medians: list[float | None]
    """Of each feature, unscaled."""


@dataclass(frozen=True)
class Quality:
    """How good a partition is. None where it has too few clusters or processes to say."""

    silhouette: float | None
    within_sum: float
    """The squared distances to the clusters' means, at a mean weight of 1, without noise."""
    adjusted_rand: float | None
    """Against the process; noise counts as one cluster."""


@dataclass(frozen=True)
class Clusters:
    """A partition, with the largest cluster first."""

    map: Map
    clusters: list[Cluster]
    noise: Cluster | None
    quality: Quality


@dataclass(frozen=True)
class Tuning:
    """What helps to choose a method's parameters."""

    elbow: list[float] | None = None
    """The within-cluster sum of k-means for k = 1, 2, ..."""
    k_distances: list[float] | None = None
    """Evenly spaced quantiles of the radius that holds `min_samples` events."""
    suggested_eps: float | None = None
    dendrogram: list[tuple[list[float], list[float]]] | None = None
    """The positions and heights of the corners of the last merges."""
    linkages: dict[str, Quality] | None = None


@dataclass(frozen=True)
class Oddity:
    """A value, and its distance from the median in robust standard deviations. None is a missing value."""

    feature: str
    value: float | None
    deviation: float


@dataclass(frozen=True)
class Origin:
    """Where to find an event."""

    sample: str
    file: str
    entry: int | None
    """Only without an `event_id`, since it counts blinded events too."""
    id: dict[str, int | float]


@dataclass(frozen=True)
class Anomaly:
    """One odd event."""

    origin: Origin
    score: float
    oddities: list[Oddity]


@dataclass(frozen=True)
class RunRate:
    """The flagged data of one run."""

    run: int | float
    n_events: int
    n_flagged: int
    rate: Fraction | None
    p_value: float
    """The chance of so many if all runs were alike, times the number of runs."""


@dataclass(frozen=True)
class Anomalies:
    """The scores of all events, and the oddest ones."""

    threshold: float
    """An event is flagged above this score."""
    n_flagged: int
    ranked: list[Anomaly]
    edges: list[float]
    shapes: dict[str, list[float]]
    """For each process, the share in each bin of the score."""
    runs: list[RunRate]


@dataclass(frozen=True)
class Explored:
    """What one method found. Exactly one of `projection`, `clusters` and `anomalies` is set."""

    method: str
    region: str
    processes: list[str]
    features: list[str]
    columns: list[str]
    """What the method saw: the features, and flags for missing values and for categories."""
    n_events: int
    n_fitted: int
    params: dict[str, bool | int | float | str | None]
    tuning: Tuning
    notes: list[str]
    warnings: list[str]
    projection: Projection | None = None
    clusters: Clusters | None = None
    anomalies: Anomalies | None = None
