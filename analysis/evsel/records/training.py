"""Records of how classifiers were trained."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from evsel.records.checks import Diagnosis


@dataclass(frozen=True)
class Trial:
    """How one candidate did in the cross-validation inside a model's training folds."""

    candidate: int
    mean: float | None
    spread: float | None
    """The standard deviation over the inner folds. None, like `mean`, where the metric has no value."""
    share: float
    """Of the training events. It is below 1 for a candidate that successive halving dropped."""


@dataclass(frozen=True)
class Choice:
    """The search for the model of one fold."""

    best: int
    ties: list[int]
    """The other candidates whose mean is within the spread of the best."""
    trials: list[Trial]


@dataclass(frozen=True)
class SearchResult:
    """The search of one classifier. Candidates are referred to by their place in `candidates`."""

    metric: str
    candidates: list[dict[str, Any]]
    choices: list[Choice]
    """For each fold."""
    is_loss: bool
    """Whether less of the metric is better."""


@dataclass(frozen=True)
class Classification:
    """How often the most probable class is the true one, out of fold and by signed weight."""

    classes: list[str]
    confusion: list[list[float | None]]
    """For each true class, the share that goes to each class."""
    fold_accuracy: list[float | None]
    fold_f1: list[float | None]
    """The mean of the classes' F1. In both lists, classes weigh as they do in training."""


@dataclass(frozen=True)
class HoldoutResult:
    """The events that no model was trained or searched on, beside the other folds."""

    fold: int
    n_events: int
    auc: float
    auc_error: float
    others_auc: float
    others_auc_error: float


@dataclass(frozen=True)
class Bound:
    """One of a model's rectangular cuts. It applies at every threshold above `score`."""

    score: float
    feature: str
    test: Literal[">=", "<", "exists"]
    value: float | None
    """With `>=`, None lets only missing values pass."""


@dataclass(frozen=True)
class Training:
    """How a classifier was trained."""

    model: str
    features: list[str]
    n_signal: int
    n_background: int
    notes: list[str]
    """Sentences on what was chosen automatically, such as row sampling."""
    search: SearchResult | None = None
    classification: Classification | None = None
    holdout: HoldoutResult | None = None
    diagnosis: Diagnosis | None = None
    rules: list[str] = field(default_factory=list)
    """For a decision tree, that of each fold as text."""
    bounds: list[list[Bound]] = field(default_factory=list)
    """For rectangular cuts, those of each fold, by rising score."""
