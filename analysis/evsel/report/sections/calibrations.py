"""What each calibration achieves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from evsel.config.analysis import Analysis, Variable
from evsel.records.calibration import CalibrationResult
from evsel.records.result import Result
from evsel.report.charts import Curves, Series, chart, name_label
from evsel.report.look import Look
from evsel.report.names import distinct_names
from evsel.report.rounding import significant
from evsel.report.sections import search
from evsel.report.sections.model import Block, Heading, Section
from evsel.report.tables.model import Cell, Column, Measured, Table


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """One table for all calibrations, then the details of each."""
    if not (found := result.survey.calibrations):
        return
    blocks: list[Block] = [
        "Each event's value comes from the model that did not train on its fold. A calibration is of use "
        "only if its errors are well below those of the target's mean alone.",
        _accuracies(found),
    ]
    for name, stem in distinct_names(found).items():
        blocks += _details(name, stem, found[name], analysis)
    yield Section(
        "Calibrations", blocks, {"calibrations": {name: asdict(each) for name, each in found.items()}}
    )


def _accuracies(found: Mapping[str, CalibrationResult]) -> Table:
    titles = {
        "mae": "MAE",
        "rmse": "RMSE",
        "r2": "R²",
        "mean_mae": "MAE of the mean",
        "mean_rmse": "RMSE of the mean",
    }
    columns = [Column("Calibration", "calibration"), Column("Model", "model"), Column("Events", "events")]
    rows: list[list[Cell]] = [
        [name, each.model, events, *(getattr(accuracy, key) for key in titles)]
        for name, each in found.items()
        for events, accuracy in (("out of fold", each.accuracy), ("holdout", each.holdout))
        if accuracy
    ]
    columns += [Column(title, key, "number") for key, title in titles.items()]
    return Table(
        "calibrations", "Weighted mean absolute and root mean square errors.", columns, rows, is_grouped=True
    )


def _details(name: str, stem: str, found: CalibrationResult, analysis: Analysis) -> Iterator[Block]:
    look, target = Look.of(analysis), analysis.calibrations[name].target
    yield Heading(name)
    yield " ".join([f"`{found.model}` predicts `{target}`, from {found.n_events:,} events.", *found.notes])
    axis = look.axis(name)
    unit = f" [{axis.unit}]" if axis.unit else ""
    truth = f"True {axis.label}" if analysis.variables.get(name, Variable()).label else name_label(target)
    profiles = [("response", "Mean of prediction − truth", found.response)]
    profiles += [("resolution", "Spread of prediction − truth", found.resolution)]
    yield [
        chart(
            Curves(truth + unit, title + unit, [Series("", p.x, p.y, "points", p.error)], y_marks=[0]),
            look,
            f"calibrations/{stem}_{kind}",
            f"{kind.capitalize()} of {name}",
        )
        for kind, title, p in profiles
    ]
    if parts := found.bias_variance:
        yield (
            f"Over {parts.n_replicas} models, each trained on {parts.n_events:,} redrawn events, the mean "
            f"squared error is {significant(parts.bias_squared_and_noise)} from bias and the target's own "
            f"noise, plus {significant(parts.variance)} from variance. More events or a stiffer model lower "
            "the variance; better features or a more flexible model lower the rest."
        )
    if found.coefficients:
        columns = [Column("Term", "term"), Column("Coefficient", "coefficient", "measured")]
        rows: list[list[Cell]] = [[term, Measured(*value)] for term, value in found.coefficients.items()]
        yield Table(f"coefficients_{stem}", "The mean and the spread over the folds.", columns, rows)
    shares = [f"{sample} {significant(100 * part, 2)} %" for sample, part in found.outside.items() if part]
    if shares:
        yield f"Values are guesses where a feature lies outside its training range: {', '.join(shares)}."
    if found.search:
        yield from search.blocks(name, f"calibration_{stem}", found.search)
