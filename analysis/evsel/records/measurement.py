"""Records of the likelihood and of what it gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from evsel.records.counts import Distribution

Workspace = dict[str, Any]
"""A HistFactory workspace, in pyhf's JSON format."""


@dataclass(frozen=True)
class Measurement:
    """The signal that the data hold, or that they are expected to. What could not be found is None."""

    signal_strength: float
    statistical: float
    systematic: float
    cross_section_pb: float | None
    statistical_pb: float | None
    systematic_pb: float | None
    interval: tuple[float, float] | None = None
    """Of the signal strength, at 68 %."""
    significance: float | None = None
    limit: float | None = None
    """On the signal strength, at 95 % by CLs. The expected one is the median if there is no signal."""
    limit_pb: float | None = None
    limit_band: list[float | None] | None = None
    """The expected limit at -2, -1, 1 and 2 standard deviations."""
    goodness_of_fit: float | None = None
    """The p-value against a model that fits every bin."""


@dataclass(frozen=True)
class Parameter:
    """A nuisance parameter after the fit, or all those of the prediction's statistics."""

    name: str
    kind: Literal["systematic", "normalisation", "statistics"]
    value: float | None
    """For a systematic, in units of its own size; for a normalisation, a factor."""
    error: float | None
    impact: float | None
    """How far the signal strength moves if the systematic's central value rises by its size."""


@dataclass(frozen=True)
class FittedChannel:
    """The bins of a category and score bin: after the fit to data if there is one, else as predicted."""

    name: str
    key: str
    """Its name in the workspace."""
    edges: list[float]
    processes: dict[str, list[float]]
    error: list[float]
    data: list[float] | None
    data_low: list[float] | None
    data_high: list[float] | None


@dataclass(frozen=True)
class Inference:
    """All that the likelihood gives."""

    workspace: Workspace
    channels: list[FittedChannel]
    expected: Measurement | None
    """From data equal to the prediction, with the signal at strength 1."""
    observed: Measurement | None
    parameters: list[Parameter]
    """By falling impact; of the observed fit if there is one."""
    notes: list[str]
    """What was merged or left out."""
    warnings: list[str]
    before_fit: dict[str, Distribution] = field(default_factory=dict)
    """The fitted variable in each category and score bin, blinded as any plot is."""
