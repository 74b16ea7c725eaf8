"""Records of yields and histograms."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Stage = Literal["before", "after"]
"""Before or after the cut on the classifier's score."""


@dataclass(frozen=True)
class Yield:
    """A number of rows, the sum of their weights, and its error, sqrt(sum w^2) over the events."""

    n_events: int
    value: float | None
    error: float | None


@dataclass(frozen=True)
class Fraction:
    """An efficiency or a purity with its 68 % interval, which lies inside [0, 1]."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class CutflowRow:
    """What is left after a cut. The first row is called "all"."""

    cut: str
    count: Yield | None
    n_unknown: int | None
    """Events that failed because the cut asked for something that they lack."""
    efficiency: Fraction | None
    """Relative to the first row."""


@dataclass(frozen=True)
class Yields:
    """The content of one region at one stage. A total is None if it is blinded or has no sample."""

    samples: dict[str, Yield | None]
    processes: dict[str, Yield | None]
    signal: Yield | None
    background: Yield | None
    prediction: Yield | None
    """Background, plus signal where its yield is known."""
    prediction_systematic: float
    data: Yield | None


@dataclass(frozen=True)
class Distribution:
    """Data and prediction in one variable. Underflow and overflow are folded into the outer bins."""

    variable: str
    """A feature, a key of `variables`, or the name of the classifier if `is_score`."""
    is_score: bool
    region: str
    stage: Stage
    edges: list[float]
    processes: dict[str, list[float]]
    """Each simulated or derived process; bins may be negative. A signal of unknown yield sums to 1."""
    prediction: list[float] | None
    """The sum of the processes of known yield; None in an analysis of data alone."""
    prediction_error: list[float] | None
    """Statistical and systematic, in quadrature."""
    data: list[float | None] | None
    """None if there is no data or all of it is blinded; a single None is a blinded bin."""
    data_low: list[float | None] | None
    data_high: list[float | None] | None
    """The ends of the 68 % Poisson interval."""
    blinding: Literal["none", "all", "bins", "events"]
    """With "events", the blinded events are left out of data and prediction alike."""
    absent_share: float
    """The share of events that have no value of this variable and so are in no bin."""
    process_errors: dict[str, list[float]] = field(default_factory=dict)
    """The statistical error of each bin of `processes`."""


@dataclass(frozen=True)
class Shapes:
    """Signal against background in the signal region, each as fractions per bin that sum to 1."""

    variable: str
    is_score: bool
    edges: list[float]
    signal: list[float]
    signal_error: list[float]
    background: list[float]
    background_error: list[float]


@dataclass(frozen=True)
class Correlations:
    """Weighted linear correlations of the features in the signal region; None for a constant."""

    role: Literal["signal", "background"]
    features: list[str]
    matrix: list[list[float | None]]
