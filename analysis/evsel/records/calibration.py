"""Records of calibrations."""

from __future__ import annotations

from dataclasses import dataclass, field

from evsel.records.checks import Points
from evsel.records.training import SearchResult


@dataclass(frozen=True)
class Accuracy:
    """The weighted errors of out-of-fold predictions, beside those of the training events' mean alone."""

    mae: float | None
    rmse: float | None
    r2: float | None
    mean_mae: float | None
    mean_rmse: float | None


@dataclass(frozen=True)
class BiasVariance:
    """The mean squared error of models trained on resampled events, in its two parts."""

    n_replicas: int
    n_events: int
    bias_squared_and_noise: float
    """Of the replicas' mean prediction. Without the true function, the target's noise stays in it."""
    variance: float


@dataclass(frozen=True)
class CalibrationResult:
    """One calibration."""

    model: str
    n_events: int
    notes: list[str]
    accuracy: Accuracy
    holdout: Accuracy | None
    response: Points
    """The mean of prediction less truth, in bins of the truth."""
    resolution: Points
    """Its standard deviation."""
    coefficients: dict[str, tuple[float, float]]
    """Of a linear model: their mean and their spread over the folds."""
    collinear: list[str]
    """The columns of a linear model that the others nearly determine."""
    bias_variance: BiasVariance | None
    search: SearchResult | None
    ranges: dict[str, tuple[float, float]]
    outside: dict[str, float] = field(default_factory=dict)
    """For each sample, the share of its visible events that have a feature beyond its range in training."""
