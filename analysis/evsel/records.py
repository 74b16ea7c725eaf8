"""The results of an analysis, as plain records that go to JSON and back.

A number that is blinded, or that needs an unknown cross section, is None. No record holds NaN.
Labels, units and colours are not here: they come from the settings when a record is drawn.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Stage = Literal["before", "after"]
"""Before or after the cut on the classifier's score."""

Verdict = Literal["agrees", "disagrees", "too few events", "defines a background"]


@dataclass(frozen=True)
class Yield:
    """A number of rows, the sum of their weights, and its statistical error, sqrt(sum w^2)."""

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


@dataclass(frozen=True)
class Roc:
    """The weighted ROC curve of out-of-fold scores, on a grid of signal efficiencies."""

    auc: float
    auc_error: float
    fold_aucs: list[float]
    signal_efficiency: list[float]
    background_efficiency: list[float]
    fold_low: list[float]
    fold_high: list[float]
    """The smallest and the largest background efficiency of any fold."""


@dataclass(frozen=True)
class WorkingPoint:
    """The signal region after a cut. Efficiencies are relative to the region before the cut."""

    threshold: float | None
    """None where each fold has its own, or there is no classifier."""
    signal: Yield
    background: Yield
    efficiency: Fraction | None
    background_efficiency: Fraction | None
    total_efficiency: Fraction | None
    """Relative to cross section x luminosity."""
    purity: Fraction | None
    figure_of_merit: float | None
    figure_of_merit_error: float | None
    asimov_z: float | None
    meets_floors: bool


@dataclass(frozen=True)
class Category:
    """Part of a selection: for each fold, rising score edges. An event passes at the lowest or above."""

    name: str
    edges: list[list[float]]


@dataclass(frozen=True)
class Cut:
    """The selection of one classifier."""

    categories: list[Category]
    pooled_threshold: float
    """The optimum on all folds at once. What it promises is optimistic."""
    floor: Literal["min_background_events", "min_background_yield"] | None
    """The floor that kept the cut from a better figure of merit, if one did."""
    reached: bool
    """Whether the floors, or the purity that was asked for, could be met at all."""

    @property
    def thresholds(self) -> list[float]:
        """The lowest score that passes, for each fold."""
        return [min(edges) for edges in zip(*([e[0] for e in c.edges] for c in self.categories), strict=True)]


@dataclass(frozen=True)
class Training:
    """How a classifier was trained."""

    model: str
    features: list[str]
    n_signal: int
    n_background: int
    notes: list[str]
    """Sentences on what was chosen automatically, such as row sampling."""


@dataclass(frozen=True)
class ClassifierResult:
    """One classifier, its cut and what the cut gives."""

    training: Training
    roc: Roc
    cut: Cut
    selected: WorkingPoint
    pooled: WorkingPoint
    curve: list[WorkingPoint]
    """At rising thresholds, finely spaced, for plots."""
    table: list[WorkingPoint]
    """At a few round thresholds."""


@dataclass(frozen=True)
class Comparison:
    """One test of data against the prediction."""

    kind: Literal["yield", "pass fraction", "shape"]
    stage: Stage
    variable: str | None
    is_score: bool
    p_value: float
    """Before the correction for the number of tests."""
    effect: str
    """The size of the difference in words, such as "data/prediction = 0.916 ± 0.024"."""

    @property
    def name(self) -> str:
        """The test in words."""
        subject = (
            f"shape of {'the score' if self.is_score else self.variable}" if self.variable else self.kind
        )
        return subject if self.kind == "pass fraction" else f"{subject} {self.stage} the cut"


@dataclass(frozen=True)
class RegionResult:
    """One region, for the classifier in use. The signal region has no verdict."""

    before: Yields
    after: Yields
    signal_share: float | None
    """Of the prediction, before the cut."""
    verdict: Verdict | None
    p_value: float | None
    """That of the worst test, corrected for the number of tests."""
    comparisons: list[Comparison]
    """Worst first."""


@dataclass(frozen=True)
class Shift:
    """The yield of each sample under a systematic, in the signal region after the cut."""

    up: dict[str, float | None]
    down: dict[str, float | None]


@dataclass(frozen=True)
class Measurement:
    """The signal that the data hold, from the count of events that pass."""

    signal_strength: float
    statistical: float
    systematic: float
    cross_section_pb: float | None
    statistical_pb: float | None
    systematic_pb: float | None


@dataclass(frozen=True)
class Survey:
    """What is known of the events before any classifier."""

    cutflow: dict[str, list[CutflowRow]]
    """For each sample that is read from files."""
    n_duplicates: int | None
    """Data events removed as copies, blinded ones not counted; None if there is no `event_id`."""
    negative_share: dict[str, float]
    """For each simulated sample, the share of preselected events with a negative weight."""
    distributions: list[Distribution]
    shapes: list[Shapes]
    correlations: list[Correlations]
    comparisons: dict[str, list[Comparison]]
    """The shape tests of the features in each control region; `RegionResult` includes them."""
    warnings: list[str]


@dataclass(frozen=True)
class Result:
    """A whole analysis."""

    survey: Survey
    blinded: bool
    """Whether there is data, and some of it is hidden."""
    use: str | None
    selected: WorkingPoint | None
    """Of the classifier in use, or of the signal region itself in a cut-based analysis."""
    classifiers: dict[str, ClassifierResult]
    regions: dict[str, RegionResult]
    distributions: list[Distribution]
    """Of the score, and of variables after the cut."""
    shapes: list[Shapes]
    """Of each classifier's score."""
    systematics: dict[str, Shift]
    measurement: Measurement | None
    warnings: list[str]
    """All of them, the survey's included."""
