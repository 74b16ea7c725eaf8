"""The records that steps hand on."""

from __future__ import annotations

from dataclasses import dataclass, field

from evsel.records.backgrounds import Backgrounds
from evsel.records.calibration import CalibrationResult
from evsel.records.checks import Findings
from evsel.records.comparison import Pair
from evsel.records.counts import Correlations, CutflowRow, Distribution, Shapes
from evsel.records.exploration import Explored
from evsel.records.measurement import Inference, Measurement
from evsel.records.selection import Channel, ClassifierResult, WorkingPoint
from evsel.records.systematics import Effect, Shift
from evsel.records.validation import Comparison, RegionResult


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
    calibrations: dict[str, CalibrationResult] = field(default_factory=dict)
    candidates: dict[str, float] = field(default_factory=dict)
    """For each sample in which rows share an id, their mean number an event, blinded ones not counted."""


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
    ranking: list[Effect] = field(default_factory=list)
    """The systematics, the largest first."""
    inference: Inference | None = None
    """The likelihood behind `measurement`, and what it expects."""
    channels: list[Channel] = field(default_factory=list)
    """Of the classifier in use, if there are categories or score bins."""
    pairs: list[Pair] = field(default_factory=list)
    """Each two classifiers."""
    checks: Findings = field(default_factory=Findings)
    backgrounds: Backgrounds | None = None
    explorations: dict[str, Explored] = field(default_factory=dict)
