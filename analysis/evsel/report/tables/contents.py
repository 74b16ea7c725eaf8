"""The tables of a result."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.records.counts import CutflowRow, Fraction, Yield, Yields
from evsel.records.result import Result
from evsel.records.selection import WorkingPoint
from evsel.report.labels import literal
from evsel.report.look import Look
from evsel.report.names import distinct_names
from evsel.report.tables.model import Blinded, Cell, Column, Measured, Named, Table
from evsel.report.tlatex import from_root


def tables_of(result: Result, analysis: Analysis) -> dict[str, Table]:
    """Make each table that has rows, by its file name."""
    tables = [
        cutflow(result, analysis),
        cutflow_yields(result, analysis),
        yields(result, analysis),
        classifiers(result, analysis),
        *(thresholds(name, result, analysis) for name in result.classifiers),
        control_regions(result),
    ]
    return {table.name: table for table in tables if table.rows}


def cutflow(result: Result, analysis: Analysis) -> Table:
    """All that is known of each sample after each cut."""
    columns = [
        Column("Sample", "sample"),
        Column("Cut", "cut"),
        Column("Entries", "n_events", "count"),
        Column("Yield", "yield", "measured"),
        Column("Efficiency", "efficiency", "fraction"),
        Column("Unknown", "n_unknown", "count"),
    ]
    flows = result.survey.cutflow
    has_unknown = any(row.n_unknown for rows in flows.values() for row in rows)
    rows: list[list[Cell]] = [
        [
            *(name, _cut(row.cut), row.count.n_events if row.count else Blinded()),
            _left(name, row, analysis),
            Fraction(1.0, 1.0, 1.0) if row.efficiency and row is flow[0] else row.efficiency,
            row.n_unknown if has_unknown else None,
        ]
        for name, flow in flows.items()
        for row in flow
    ]
    caption = "Entries and weighted yields after each cut, and the efficiency relative to the first row."
    if has_unknown:
        caption += " Unknown: entries that failed because they lack what the cut asks about."
    return Table("cutflow", caption, columns, rows, is_grouped=True)


def cutflow_yields(result: Result, analysis: Analysis) -> Table:
    """The yields alone, with the samples side by side."""
    flows = {name: {row.cut: row for row in rows} for name, rows in result.survey.cutflow.items()}
    rows: list[list[Cell]] = [
        [_cut(cut), *(_left(n, flow[cut], analysis) if cut in flow else None for n, flow in flows.items())]
        for cut in dict.fromkeys(cut for flow in flows.values() for cut in flow)
    ]
    columns = [Column("Cut", "cut"), *(Column(_sample(name, analysis), name, "measured") for name in flows)]
    return Table("cutflow_yields", "Yields after each cut, with statistical errors.", columns, rows)


def yields(result: Result, analysis: Analysis) -> Table:
    """Each process in each region, before and after the cut."""
    columns = [Column("Region", "region"), Column("Process", "process")]
    columns += [Column("Before the cut" if result.classifiers else "Yield", "before", "measured", digits=2)]
    columns += [Column("After the cut", "after", "measured", digits=2)]
    look = Look.of(analysis)
    rows: list[list[Cell]] = [
        [name, process, before, after if result.classifiers else None]
        for name, region in result.regions.items()
        for (process, before), (_, after) in zip(
            _composition(region.before, region.before, look),
            _composition(region.after, region.before, look),
            strict=True,
        )
    ]
    return Table(
        "yields", "Yields by region and process, with statistical errors.", columns, rows, is_grouped=True
    )


def classifiers(result: Result, analysis: Analysis) -> Table:
    """Each classifier at its cut and, if the folds choose their own, at the pooled choice."""
    columns = [Column("Classifier", "classifier"), Column("AUC", "auc", "measured"), Column("Cut", "cut")]
    columns += [Column("Threshold", "threshold", "threshold"), *point_columns(analysis)]
    is_optimised = analysis.cut.is_optimised
    kind = "per fold" if is_optimised else "fixed" if analysis.cut.criterion == "threshold" else "all folds"
    rows: list[list[Cell]] = []
    for name, classifier in result.classifiers.items():
        auc = Measured(classifier.roc.auc, classifier.roc.auc_error)
        shared = {edges[0] for category in classifier.cut.categories for edges in category.edges}
        threshold = shared.pop() if len(shared) == 1 else None
        rows.append([name, auc, kind, threshold, *point_cells(classifier.selected)])
        if is_optimised:
            pooled = classifier.cut.pooled_threshold
            rows.append([name, auc, "pooled (optimistic)", pooled, *point_cells(classifier.pooled)])
    caption = "The signal region after each classifier's cut. Efficiency is relative to the region before it."
    return Table("classifiers", caption, columns, rows, is_grouped=True)


def thresholds(name: str, result: Result, analysis: Analysis) -> Table:
    """One classifier against the threshold."""
    columns = [Column("Threshold", "threshold", "threshold"), *point_columns(analysis)]
    rows: list[list[Cell]] = [
        [point.threshold, *point_cells(point), "met" if point.meets_floors else "not met"]
        for point in result.classifiers[name].table
    ]
    caption = f"The signal region after a cut on the score of {name}, at one threshold for all folds."
    caption += " Where the floors (the least background that the settings allow) are not met, do not trust B."
    return Table(thresholds_name(name, result), caption, [*columns, Column("Floors", "floors")], rows)


def thresholds_name(classifier: str, result: Result) -> str:
    """The name of a classifier's table against the threshold."""
    return f"thresholds_{distinct_names(result.classifiers)[classifier]}"


def control_regions(result: Result) -> Table:
    """Each test of data against the prediction, after the verdict of its region."""
    columns = [
        Column("Region", "region"),
        Column("Test", "test"),
        Column("p-value", "p_value", "chance"),
    ]
    rows: list[list[Cell]] = []
    for name, region in result.regions.items():
        if region.verdict:
            rows.append([name, "all tests", region.p_value, region.verdict])
            rows += [[name, test.name, test.p_value, test.effect] for test in region.comparisons]
    caption = (
        "Data against prediction, worst first. Among many tests one small p-value is normal: only that of "
        "all tests allows for their number."
    )
    return Table("control_regions", caption, [*columns, Column("Finding", "finding")], rows, is_grouped=True)


def systematics(result: Result) -> Table:
    """The yields that each systematic changes."""
    columns = [Column("Systematic", "systematic"), Column("Sample", "sample")]
    columns += [Column("Nominal", "nominal", "measured"), Column("Up", "up", "number", digits=4)]
    signal_region = result.regions.get(SIGNAL_REGION)
    nominal = signal_region.after.samples if signal_region else {}
    rows: list[list[Cell]] = [
        [name, sample, _measured(nominal.get(sample)), up, shift.down.get(sample)]
        for name, shift in result.systematics.items()
        for sample, up in shift.up.items()
    ]
    caption = "Yields in the signal region after the cut, under each systematic."
    return Table(
        "systematics", caption, [*columns, Column("Down", "down", "number", digits=4)], rows, is_grouped=True
    )


def _sample(name: str, analysis: Analysis) -> str | Named:
    """A label is that of the process, so it stands only for a sample that is all of one."""
    label = analysis.samples[name].label
    return Named(name, from_root(label)) if label and [name] in analysis.processes.values() else name


def _cut(name: str) -> Cell:
    """A cut has no label of its own, so its name may hold ROOT's maths."""
    label = from_root(literal(name))
    return name if label == literal(name) else Named(name, label)


def _measured(count: Yield | None) -> Measured | None:
    return None if count is None or count.value is None else Measured(count.value, count.error)


def observed(count: Yield | None) -> Cell:
    """A count of data."""
    if count and count.value != count.n_events:
        return _measured(count)  # A trial's estimate.
    return Measured(count.n_events, None) if count else Blinded()


def _left(sample: str, row: CutflowRow, analysis: Analysis) -> Cell:
    return observed(row.count) if analysis.samples[sample].role == "data" else _measured(row.count)


def _composition(stage: Yields, before: Yields, look: Look) -> Iterator[tuple[Cell, Cell]]:
    """The rows of one region. Which there are follows from `before`, so that both stages agree."""
    for role in ("background", "signal"):
        names = [name for name, p in look.processes.items() if p.role == role and before.processes.get(name)]
        for name in names:
            yield Named(name, look.processes[name].label), _measured(stage.processes.get(name))
        if len(names) > 1:
            yield f"Total {role}", _measured(getattr(stage, role))
    if before.prediction:
        yield "Prediction", _measured(stage.prediction)
        if before.prediction_systematic:
            yield "Systematic error", stage.prediction_systematic
    if "data" in look.processes:
        yield Named("data", look.processes["data"].label), observed(stage.data)


def point_columns(analysis: Analysis) -> list[Column]:
    """The columns of a working point."""
    merit = analysis.cut.merit
    return [
        Column("Signal", "signal", "measured"),
        Column("Background", "background", "measured"),
        Column("Efficiency", "efficiency", "fraction"),
        Column("Purity", "purity", "fraction"),
        Column(Named(merit.name, merit.label), "figure_of_merit", "measured"),
        Column("Asimov Z", "asimov_z", "number"),
    ]


def point_cells(point: WorkingPoint) -> list[Cell]:
    """The cells of a working point."""
    value = point.figure_of_merit
    merit = None if value is None else Measured(value, point.figure_of_merit_error or 0)
    counts = _measured(point.signal), _measured(point.background)
    return [*counts, point.efficiency, point.purity, merit, point.asimov_z]
