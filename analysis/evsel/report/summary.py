"""The content of `summary.json`: every number of the report, for scripts. What is blinded is null."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from evsel.config.analysis import Analysis
from evsel.records.counts import CutflowRow, Fraction, Yield, Yields
from evsel.records.result import Result
from evsel.records.selection import ClassifierResult, WorkingPoint
from evsel.records.validation import RegionResult

FORMAT = 1
Json = dict[str, Any]


def summary(result: Result, analysis: Analysis) -> Json:
    """Lay a result out as plain values."""
    survey = result.survey
    return {
        "format": FORMAT,
        "name": analysis.name,
        "luminosity_inv_fb": analysis.luminosity_inv_fb,
        "blinded": result.blinded,
        "use": result.use,
        "criterion": analysis.cut.criterion,
        "selection": result.selected and point(result.selected),
        "cutflow": {name: [_cutflow_row(row) for row in rows] for name, rows in survey.cutflow.items()},
        "n_duplicates": survey.n_duplicates,
        "negative_share": survey.negative_share,
        "candidates": survey.candidates,
        "regions": {name: _region(region) for name, region in result.regions.items()},
        "classifiers": {name: _classifier(classifier) for name, classifier in result.classifiers.items()},
        "systematics": {name: asdict(shift) for name, shift in result.systematics.items()},
        "measurement": result.measurement and asdict(result.measurement),
        "warnings": result.warnings,
    }


def count(count: Yield | None) -> Json | None:
    """The keys of a yield."""
    return {"n_events": count.n_events, "yield": count.value, "error": count.error} if count else None


def _fraction(key: str, fraction: Fraction | None) -> Json:
    return {key: fraction and fraction.value, f"{key}_interval": fraction and [fraction.low, fraction.high]}


def _cutflow_row(row: CutflowRow) -> Json:
    left = count(row.count) or dict.fromkeys(("n_events", "yield", "error"))
    return {"cut": row.cut, **left, "n_unknown": row.n_unknown, **_fraction("efficiency", row.efficiency)}


def _region(region: RegionResult) -> Json:
    stages = {"before": region.before, "after": region.after}
    return {
        **{stage: _yields(yields.samples) for stage, yields in stages.items()},
        "verdict": region.verdict,
        "p_value": region.p_value,
        "processes": {stage: _yields(yields.processes) for stage, yields in stages.items()},
        "totals": {stage: _totals(yields) for stage, yields in stages.items()},
        "signal_share": region.signal_share,
        "comparisons": [{"name": test.name, **asdict(test)} for test in region.comparisons],
    }


def _yields(counts: dict[str, Yield | None]) -> Json:
    return {name: count(each) for name, each in counts.items()}


def _totals(yields: Yields) -> Json:
    totals = {key: count(getattr(yields, key)) for key in ("signal", "background", "prediction", "data")}
    return {**totals, "prediction_systematic": yields.prediction_systematic}


def point(point: WorkingPoint) -> Json:
    """The keys of a working point."""
    return {
        "signal": count(point.signal),
        "background": count(point.background),
        **_fraction("efficiency", point.efficiency),
        **_fraction("background_efficiency", point.background_efficiency),
        **_fraction("total_efficiency", point.total_efficiency),
        **_fraction("purity", point.purity),
        "figure_of_merit": point.figure_of_merit,
        "figure_of_merit_error": point.figure_of_merit_error,
        "asimov_z": point.asimov_z,
        "meets_floors": point.meets_floors,
    }


def _classifier(classifier: ClassifierResult) -> Json:
    roc, cut = classifier.roc, classifier.cut
    return {
        "auc": roc.auc,
        "auc_error": roc.auc_error,
        "fold_aucs": roc.fold_aucs,
        "thresholds": cut.thresholds,
        "edges": {category.name: category.edges for category in cut.categories},
        **point(classifier.selected),
        "floor": cut.floor,
        "reached": cut.reached,
        "pooled": {"threshold": cut.pooled_threshold, **point(classifier.pooled)},
        "scan": [{"threshold": each.threshold, **point(each)} for each in classifier.table],
        "training": asdict(classifier.training),
    }
