"""Records of the checks of classifiers."""

from __future__ import annotations

from dataclasses import dataclass, field

from evsel.records.comparison import Difference


@dataclass(frozen=True)
class Points:
    """A curve with errors; None where it has no value."""

    x: list[float]
    y: list[float | None]
    error: list[float | None]


@dataclass(frozen=True)
class Overlay:
    """One class's scores from models that trained on the events, and from models that did not."""

    train: list[float]
    test: list[float]
    test_error: list[float]
    """All as fractions, in equal bins from 0 to 1."""
    distance: float
    p_value: float
    """Of the Kolmogorov-Smirnov test."""


@dataclass(frozen=True)
class Losses:
    """The weighted log loss as the training goes on."""

    unit: str
    steps: list[int]
    train: list[float]
    test: list[float]
    """Empty if no events were held back."""


@dataclass(frozen=True)
class Diagnosis:
    """The quick checks of one classifier."""

    train_auc: float
    test_auc: float
    overlays: dict[str, Overlay]
    losses: Losses | None
    calibration: Points | None
    """The share of signal against the mean score, with classes weighted as in training."""
    ranges: dict[str, tuple[float, float]]
    """The lowest and the highest value of each feature in training."""


@dataclass(frozen=True)
class Importance:
    """What each feature does for a classifier."""

    auc_loss: dict[str, tuple[float, float]]
    """By how much the AUC falls when the feature is shuffled, and the error."""
    shap: dict[str, float]
    """The mean size of each feature's TreeSHAP value; empty unless the model is a sum of trees."""
    droppable: list[str]
    without_them: Difference | None
    """The AUC of a model trained without those, less that of one trained with them."""


@dataclass(frozen=True)
class Separation:
    """How well a classifier tells data from the prediction in a control region; 0.5 is not at all."""

    auc: float
    auc_error: float
    auc_loss: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class LearningCurve:
    """The AUC against the number of training events."""

    train: Points
    test: Points
    last_gain: Difference | None
    """From the last doubling."""
    is_subsample: bool = False
    """Whether the curve stops short of the number of events that the classifier was trained on."""


@dataclass(frozen=True)
class Probes:
    """The costly checks, by classifier; `separations` by region."""

    importances: dict[str, Importance] = field(default_factory=dict)
    learning_curves: dict[str, LearningCurve] = field(default_factory=dict)
    separations: dict[str, Separation] = field(default_factory=dict)


@dataclass(frozen=True)
class Outside:
    """The events of a region with a feature beyond its range in training."""

    region: str
    feature: str
    data_share: float | None
    """None where no data may be seen."""
    prediction_share: float
    is_excess: bool
    """Whether more data lie there than the prediction can account for."""


@dataclass(frozen=True)
class Mismodelling:
    """A feature's worst shape test before the cut, over the control regions."""

    feature: str
    region: str
    p_value: float
    """Corrected for the number of regions."""
    significance: float
    """The same in standard deviations, two-sided."""
    effect: str


@dataclass(frozen=True)
class Flatness:
    """The efficiency of a classifier's cut against a spectator, for signal or for background."""

    classifier: str
    spectator: str
    role: str
    edges: list[float]
    efficiency: Points
    """In units of the mean efficiency."""
    spread: float
    """The root mean square of its departures from 1, with that of the statistics taken out."""
    p_value: float


@dataclass(frozen=True)
class Findings:
    """The checks that go beyond one classifier's training."""

    classifiers: list[str] = field(default_factory=list)
    """Those whose checks are shown."""
    outside: dict[str, list[Outside]] = field(default_factory=dict)
    """By classifier, the largest share first."""
    mismodelled: list[Mismodelling] = field(default_factory=list)
    """The worst first."""
    flatness: list[Flatness] = field(default_factory=list)
    probes: Probes = field(default_factory=Probes)
