"""The sections that follow the regions, in order."""

from __future__ import annotations

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.report.sections import (
    backgrounds,
    calibrations,
    channels,
    checks,
    comparison,
    explore,
    measurement,
    systematics,
    training,
)
from evsel.report.sections.model import Section

_SUBJECTS = [
    calibrations.sections,
    channels.sections,
    comparison.sections,
    training.sections,
    checks.sections,
    backgrounds.sections,
    systematics.sections,
    measurement.sections,
    explore.sections,
]


def sections_of(result: Result, analysis: Analysis) -> list[Section]:
    """Each section that a result has."""
    return [section for sections in _SUBJECTS for section in sections(result, analysis)]
