"""The checks of what goes into a classifier and beside it: ranges, mismodelling and spectators."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from evsel.config.analysis import Analysis
from evsel.records.checks import Findings, Flatness, Outside
from evsel.report.charts import Bars, BarSeries, Curves, Series, chart, name_label
from evsel.report.look import BLUE, RED, Look
from evsel.report.names import distinct_names
from evsel.report.rounding import with_error
from evsel.report.sections.model import Block, Heading
from evsel.report.tables.model import Cell, Column, Table

MOST_BARS = 25
COLOURS = {"signal": RED, "background": BLUE}


def blocks(found: Findings, analysis: Analysis, look: Look, stems: Mapping[str, str]) -> Iterator[Block]:
    """Each of these checks that has something to show. `stems` are the classifiers' file names."""
    for name, entries in found.outside.items():
        first = next(other for other in found.outside if found.outside[other] == entries)
        if name == first:
            yield from _outside(name, stems[name], entries, look)
    yield from _mismodelling(found, look)
    if analysis.spectator_keys:
        yield from _spectators(found, list(analysis.spectator_keys), look, stems)


def shuffling(losses: Mapping[str, tuple[float, float]], look: Look) -> Bars:
    """The features by how much AUC is lost when each is shuffled."""
    names = list(losses)[:MOST_BARS]
    series = BarSeries("", [losses[name][0] for name in names], [losses[name][1] for name in names])
    return Bars("AUC lost if shuffled", [look.axis(name).label for name in names], [series])


def _outside(name: str, stem: str, entries: Sequence[Outside], look: Look) -> Iterator[Block]:
    yield Heading(f"Beyond the training range of {name}")
    if not entries:
        yield "In every region, under 0.1 % of the events lie beyond the training range of each feature."
        return
    yield (
        "These events have values that no training event had, so their scores are guesses. That is expected "
        "of a feature that defines a control region, which then cannot test it. In the signal region, add "
        "the missing simulation or cut such events away in the preselection."
    )
    first = entries[:MOST_BARS]
    series = [
        BarSeries("Data", [entry.data_share for entry in first], colour="0.25"),
        BarSeries("Prediction", [entry.prediction_share for entry in first]),
    ]
    labels = [f"{look.axis(entry.feature).label}, {name_label(entry.region)}" for entry in first]
    record = Bars("Share beyond the training range", labels, series)
    yield [chart(record, look, f"checks/{stem}/outside", f"Beyond the training range of {name}", name)]
    columns = [Column("Feature", "feature"), Column("Region", "region")]
    columns += [
        Column("Data", "data_share", "number", 2),
        Column("Prediction", "prediction_share", "number", 2),
    ]
    rows: list[list[Cell]] = [[e.feature, e.region, e.data_share, e.prediction_share] for e in entries]
    yield Table(f"outside_{stem}", "The share of a region's events beyond the training range.", columns, rows)


def _mismodelling(found: Findings, look: Look) -> Iterator[Block]:
    if found.mismodelled or found.probes.separations:
        yield Heading("Mismodelled features")
        yield (
            "A feature that data and prediction disagree on can bias the efficiency of the cut. Beyond three "
            "standard deviations, drop it, correct it with `reweight`, or cover it with a systematic."
        )
    if first := found.mismodelled[:MOST_BARS]:
        series = BarSeries("", [entry.significance for entry in first])
        labels = [look.axis(entry.feature).label for entry in first]
        record = Bars("Disagreement in standard deviations", labels, [series], x_marks=[3])
        yield [chart(record, look, "checks/mismodelled", "Features, by their disagreement with data")]
        columns = [Column("Feature", "feature"), Column("Worst region", "region")]
        columns += [Column("p-value", "p_value", "chance"), Column("Finding", "finding")]
        rows: list[list[Cell]] = [[e.feature, e.region, e.p_value, e.effect] for e in found.mismodelled]
        caption = (
            "Each feature's worst shape test before the cut, corrected for the number of control regions."
        )
        yield Table("mismodelled", caption, columns, rows)
    stems = distinct_names(found.probes.separations)
    for region, apart in found.probes.separations.items():
        yield (
            f"In {region}, a classifier tells data from the prediction with an AUC of "
            f"{with_error(apart.auc, apart.auc_error)}, where 0.5 means that it cannot. It sees correlations "
            "too, but no systematics. If the AUC is well above 0.5, look at the leading features below."
        )
        title = f"What tells data from the prediction in {region}"
        yield [chart(shuffling(apart.auc_loss, look), look, f"checks/data_in_{stems[region]}", title, region)]


def _spectators(
    found: Findings, spectators: Sequence[str], look: Look, stems: Mapping[str, str]
) -> Iterator[Block]:
    yield Heading("Efficiency against spectators")
    yield (
        "If the background's efficiency varies with a mass, the cut sculpts it and can make a peak; "
        "drop the features that follow the mass, or set `decorrelate`. "
        "A class with fewer than 30 effective events on either side of the cut is not shown."
    )
    files = distinct_names(spectators)
    yield [
        chart(
            _efficiencies(entries, look),
            look,
            f"checks/{stems[name]}/efficiency_{files[spectator]}",
            f"Efficiency of {name} against {spectator}",
            name,
        )
        for name in found.classifiers
        for spectator in spectators
        if (entries := [e for e in found.flatness if (e.classifier, e.spectator) == (name, spectator)])
    ]
    columns = [Column("Classifier", "classifier"), Column("Spectator", "spectator"), Column("Class", "role")]
    columns += [Column("Spread", "spread", "number", 2), Column("p-value", "p_value", "chance")]
    entries = sorted(found.flatness, key=lambda entry: entry.classifier)
    rows: list[list[Cell]] = [[e.classifier, e.spectator, e.role, e.spread, e.p_value] for e in entries]
    caption = (
        "The relative spread of each cut's efficiency, less its statistics, and the p-value of a flat one."
    )
    if rows:
        yield Table("spectators", caption, columns, rows, is_grouped=True)


def _efficiencies(entries: Sequence[Flatness], look: Look) -> Curves:
    series = [
        Series(
            e.role.capitalize(), e.edges, e.efficiency.y, "steps", e.efficiency.error, colour=COLOURS[e.role]
        )
        for e in entries
    ]
    title = look.axis(entries[0].spectator).title
    return Curves(title, "Efficiency / its mean", series, y_marks=[1], notes=["Signal region"])
