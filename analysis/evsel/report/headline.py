"""The result in a few lines, for the terminal."""

from __future__ import annotations

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.records.selection import WorkingPoint
from evsel.report import wording
from evsel.report.outcome import Outcome, outcome
from evsel.report.rounding import with_error


def headline(result: Result, analysis: Analysis) -> str:
    """Give the classifiers' figures, the verdicts, the measurement and the warnings as plain text."""
    verdicts = [
        f"Region {name}: {region.verdict}" + (f" ({chance})" if (chance := wording.chance(region)) else "")
        for name, region in result.regions.items()
        if region.verdict
    ]
    blocks = [
        [analysis.name],
        _classifiers(result, analysis),
        _selection(result, analysis),
        verdicts,
        _measurement(outcome(result)),
        [f"Warning: {warning}" for warning in result.warnings],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _classifiers(result: Result, analysis: Analysis) -> list[str]:
    """One column for each classifier, which stays narrower than one row for each."""
    columns = [
        {
            "": name + " (in use)" * (name == result.use and len(result.classifiers) > 1),
            "AUC": str(with_error(classifier.roc.auc, classifier.roc.auc_error)),
            "Cut, score ≥": wording.thresholds(classifier.cut),
            **_figures(classifier.selected, analysis),
        }
        for name, classifier in result.classifiers.items()
    ]
    if not columns and result.selected:
        columns = [_figures(result.selected, analysis)]
    rows = [[key, *(column[key] for column in columns)] for key in (columns[0] if columns else ())]
    return _aligned([row for row in rows if set(row[1:]) != {wording.ABSENT}])


def _figures(point: WorkingPoint, analysis: Analysis) -> dict[str, str]:
    return {
        "Signal": wording.amount(point.signal),
        "Background": wording.amount(point.background),
        "Efficiency": wording.percent(point.efficiency),
        "Total efficiency": wording.percent(point.total_efficiency),
        "Purity": wording.percent(point.purity),
        analysis.cut.merit.name: wording.merit(point),
        "Asimov Z": wording.asimov_z(point),
    }


def _selection(result: Result, analysis: Analysis) -> list[str]:
    if result.selected or result.classifiers:
        return []
    rows = [["", "data", "prediction"]]
    for name, region in result.regions.items():
        data, prediction = region.after.data, region.after.prediction
        seen = f"{data.value:.0f}" if data else "blinded" if analysis.named("data") else wording.ABSENT
        rows.append([name, seen, wording.amount(prediction) if prediction else wording.ABSENT])
    return _aligned(rows)


def _measurement(found: Outcome) -> list[str]:
    lines: list[str] = [found.blinding] if found.blinding else []
    lines += [f"{name} = {value}" for name, value in found.measured.items()]
    for title, numbers in (("observed", found.observed), ("expected", found.expected)):
        if numbers:
            lines.append(f"{title} {', '.join(f'{name} {value}' for name, value in numbers.items())}")
    return [f"{'  ' if number else 'Measurement: '}{line}" for number, line in enumerate(lines)]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
