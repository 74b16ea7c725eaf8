"""What the systematics do."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.report.sections.model import Section
from evsel.report.tables.contents import systematics


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """The yields under each variation."""
    if result.systematics:
        text = "Each variation redoes the selection with the nominal models and thresholds."
        yield Section("Systematics", [text, systematics(result)])
