"""The fit of the signal strength, and its exports."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.records.counts import Distribution
from evsel.records.measurement import FittedChannel, Inference, Measurement
from evsel.records.result import Result
from evsel.report import combine
from evsel.report.catalogue import Plot
from evsel.report.charts import Bars, BarSeries, chart, name_label
from evsel.report.look import Look
from evsel.report.names import Names
from evsel.report.sections.model import Block, Heading, Section
from evsel.report.tables.model import Blinded, Cell, Central, Column, Measured, Table

_MOST_ROWS = 20
_GOODNESS = (
    "A goodness of fit below 0.01 means that no signal strength describes the data: before you quote one, "
    "look in the bins and the pulls for a missing background or systematic."
)
_PULLS = (
    "An impact is how far the signal strength moves if the source is one standard deviation higher. "
    "A pull is how many standard deviations the fit moves the source, and an error below 1 means "
    "that the fit constrains it. "
    "A pull beyond 2 means that the data contradict the prediction or its error; check that source."
)


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """What is expected and observed, the bins, and the nuisance parameters."""
    inference = result.inference
    if inference is None or not inference.channels:
        yield Section("Fit", [], {"expected": None, "fit": None})
        return
    summary = {
        "expected": inference.expected and asdict(inference.expected),
        "fit": {
            "variable": analysis.fit and analysis.fit.variable,
            "to_data": inference.observed is not None,
            "parameters": [asdict(parameter) for parameter in inference.parameters],
            "channels": [asdict(channel) for channel in inference.channels],
            "notes": inference.notes,
        },
    }
    yield Section("Fit", list(_blocks(inference, analysis, result.blinded)), summary, _exports(inference))


def _blocks(inference: Inference, analysis: Analysis, is_blinded: bool) -> Iterator[Block]:
    look, observed = Look.of(analysis), inference.observed
    what = f"the distribution of `{analysis.fit.variable}`" if analysis.fit else "the count of events"
    yield (
        f"A likelihood fit to {what} after the selection. The expected numbers come from data that equal the "
        "prediction: with the signal at strength 1, and for the limit with none. The limit is by CLs."
    )
    if inference.expected or observed:
        yield _numbers(inference, is_blinded)
    if observed and observed.goodness_of_fit is not None:
        yield _GOODNESS
    yield from (*inference.warnings, *inference.notes)
    yield _yields(inference, analysis, is_blinded)
    yield list(_spectra(inference, analysis, look))
    if inference.parameters:
        yield Heading("Pulls and impacts" if observed else "Pulls and impacts, expected")
        yield from (_PULLS, _parameters(inference), list(_parameter_plots(inference, look)))
    yield (
        "`exports/` has the likelihood as `workspace.json` for pyhf, and as `datacard.txt` with "
        f"`{combine.HISTOGRAMS}` for Combine."
        + ("" if _has_data(inference) else " In place of data they hold the predicted background.")
    )


def _has_data(inference: Inference) -> bool:
    return inference.channels[0].data is not None


def _exports(inference: Inference) -> dict[str, Callable[[Path], None]]:
    def text(content: str, path: Path) -> None:
        path.write_text(content, encoding="utf-8")

    edges = {channel.key: channel.edges for channel in inference.channels}
    return {
        "workspace.json": partial(text, json.dumps(inference.workspace, indent=1, allow_nan=False) + "\n"),
        "datacard.txt": partial(text, combine.datacard(inference.workspace, has_data=_has_data(inference))),
        combine.HISTOGRAMS: partial(combine.write_histograms, inference.workspace, edges),
    }


def _quantities(found: Measurement) -> dict[str, Cell]:
    """The rows that a fit fills."""

    def central(value: float | None, error: float | None) -> Central | None:
        return None if value is None else Central(value, error)

    low, high = found.interval or (None, None)
    band = zip(("−2", "−1", "+1", "+2"), found.limit_band or (), strict=False)
    cells: dict[str, Cell] = {
        "Signal strength": central(found.signal_strength, found.statistical),
        "Statistical error": found.statistical,
        "Systematic error": found.systematic,
        "68 % interval, from": central(low, found.statistical),
        "68 % interval, to": central(high, found.statistical),
        "Cross section [pb]": central(found.cross_section_pb, found.statistical_pb),
        "Statistical error [pb]": found.statistical_pb,
        "Systematic error [pb]": found.systematic_pb,
        "Significance": found.significance,
        "95 % limit on the signal strength": found.limit,
        "95 % limit on the cross section [pb]": found.limit_pb,
        "Goodness of fit, p": found.goodness_of_fit,
        **{f"Limit on the signal strength at {side}σ": limit for side, limit in band},
    }
    return {title: cell for title, cell in cells.items() if cell is not None}


def _numbers(inference: Inference, is_blinded: bool) -> Table:
    expected, observed = (_quantities(fit) if fit else {} for fit in (inference.expected, inference.observed))
    rows = [
        [title, expected.get(title), Blinded() if is_blinded else observed.get(title)]
        for title in observed | expected
    ]
    columns = [
        Column("Quantity", "quantity"),
        *(Column(c, c.lower(), "number") for c in ("Expected", "Observed")),
    ]
    return Table("measurement", "The signal, expected and observed.", columns, rows).without_empty_columns()


def _yields(inference: Inference, analysis: Analysis, is_blinded: bool) -> Table:
    names = list(inference.channels[0].processes)
    rows: list[list[Cell]] = []
    for channel in inference.channels:
        for number, error in enumerate(channel.error):
            sums = [channel.processes[name][number] for name in names]
            span = "{:g} to {:g}".format(*channel.edges[number : number + 2]) if analysis.fit else None
            data = channel.data[number] if channel.data else Blinded() if is_blinded else None
            rows.append([channel.name, span, *sums, Measured(sum(sums), error), data])
    columns = [
        Column("Channel", "channel"),
        Column("Bin", "bin"),
        *(Column(name, f"yield {name}", "number") for name in names),
        Column("Total", "total", "measured"),
        Column("Data", "data", "count"),
    ]
    caption = f"The bins of the likelihood, {'after' if inference.observed else 'before'} the fit."
    return Table("fit_yields", caption, columns, rows, is_grouped=True).without_empty_columns()


def _parameters(inference: Inference) -> Table:
    rows: list[list[Cell]] = []
    for each in inference.parameters:
        value = None if each.value is None else Measured(each.value, each.error)
        pull, factor = (None, value) if each.kind == "normalisation" else (value, None)
        rows.append([each.name, each.impact, pull, factor])
    columns = [
        Column("Source", "source"),
        Column("Impact", "impact", "number", digits=2),
        Column("Pull", "pull", "measured"),
        Column("Free factor", "factor", "measured"),
    ]
    return Table(
        "fit_parameters", "The nuisance parameters, by impact.", columns, rows
    ).without_empty_columns()


def _parameter_plots(inference: Inference, look: Look) -> Iterator[Plot]:
    """Only after a fit to data; the expected numbers are in the table."""
    ranked = [each for each in inference.parameters if each.impact is not None][:_MOST_ROWS]
    pulled = [each for each in ranked if each.kind == "systematic"]
    if inference.observed is None or not pulled:
        return
    impacts = BarSeries("", [each.impact for each in ranked])
    bars = Bars("Impact on the signal strength", [name_label(p.name) for p in ranked], [impacts], x_marks=[0])
    yield chart(bars, look, "fit/impacts", "Impacts")
    pulls = BarSeries("", [each.value for each in pulled], [each.error for each in pulled])
    rows = [name_label(each.name) for each in pulled]
    points = Bars("Pull [standard deviations]", rows, [pulls], x_marks=[-1, 0, 1], as_points=True)
    yield chart(points, look, "fit/pulls", "Pulls")


def _spectra(inference: Inference, analysis: Analysis, look: Look) -> Iterator[Plot]:
    if analysis.fit is None:
        return
    variable, names = analysis.fit.variable, Names()
    after = {c.name: _after_fit(c, variable) for c in inference.channels if inference.observed}
    for stage, records in (("before", inference.before_fit), ("after", after)):
        for name, record in records.items():
            notes = [name] * (len(inference.before_fit) > 1) + [f"{stage.capitalize()} the fit"]
            narrowed = look.only(variables=[variable], processes=[*record.processes, "data"])
            path, title = f"fit/{names.claim(name, f'_{stage}_fit')}", f"{variable} {stage} the fit: {name}"
            yield Plot("stack.plot_distribution", (record, narrowed, notes), path, title)


def _after_fit(channel: FittedChannel, variable: str) -> Distribution:
    data, low, high = (
        list[float | None](each or ()) for each in (channel.data, channel.data_low, channel.data_high)
    )
    return Distribution(
        variable=variable,
        is_score=False,
        region=SIGNAL_REGION,
        stage="after",
        edges=channel.edges,
        processes=channel.processes,
        prediction=[sum(sums) for sums in zip(*channel.processes.values(), strict=True)],
        prediction_error=channel.error,
        data=data,
        data_low=low,
        data_high=high,
        blinding="none",
        absent_share=0.0,
    )
