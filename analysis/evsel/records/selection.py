"""Records of the cut and of what it selects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from evsel.records.counts import Fraction, Yield
from evsel.records.training import Training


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
    """The lower edge of each score bin. All folds have the same number."""


@dataclass(frozen=True)
class Cut:
    """The selection of one classifier."""

    categories: list[Category]
    pooled_threshold: float
    """The optimum on all folds and categories at once. What it promises is optimistic."""
    floor: Literal["min_background_events", "min_background_yield"] | None
    """The floor that kept the cut from a better figure of merit, if one did."""
    reached: bool
    """Whether the floors, or the purity that was asked for, could be met at all."""

    @property
    def thresholds(self) -> list[float]:
        """The lowest score that passes in any category, for each fold."""
        return [min(edges) for edges in zip(*([e[0] for e in c.edges] for c in self.categories), strict=True)]


@dataclass(frozen=True)
class Channel:
    """One score bin of one category. Efficiencies refer to the whole signal region."""

    name: str
    edges: list[float]
    """For each fold, the lowest score of the bin; empty in a cut-based analysis."""
    point: WorkingPoint
    data: Yield | None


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
