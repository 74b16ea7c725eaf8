"""What the page's threshold slider shows at each of its places."""

from __future__ import annotations

from dataclasses import dataclass

from evsel.config.analysis import Analysis
from evsel.records.selection import ClassifierResult
from evsel.report import wording
from evsel.report.rounding import threshold


@dataclass(frozen=True)
class Slider:
    """Rounded figures, so that the page's script computes nothing."""

    titles: list[str]
    rows: list[list[str]]
    """For each threshold, one text for each title, and a remark."""
    start: int


def slider(classifier: ClassifierResult, analysis: Analysis) -> Slider:
    """The curve of one classifier, starting at its pooled threshold."""
    merit, pooled = analysis.cut.merit.name, classifier.cut.pooled_threshold
    rows = [
        [
            str(threshold(point.threshold or 0)),
            wording.percent(point.efficiency),
            wording.percent(point.purity),
            wording.amount(point.signal),
            wording.amount(point.background),
            wording.merit(point),
            "" if point.meets_floors else "Too little simulated background is left here to trust B.",
        ]
        for point in classifier.curve
    ]
    start = sum((point.threshold or 0) < pooled for point in classifier.curve)
    titles = ["Threshold", "Efficiency", "Purity", "S", "B", merit]
    kept = [n for n in range(len(titles)) if any(row[n] not in (wording.ABSENT, "unknown") for row in rows)]
    rows = [[row[n] for n in [*kept, -1]] for row in rows]
    return Slider([titles[n] for n in kept], rows, min(start, len(rows) - 1))
