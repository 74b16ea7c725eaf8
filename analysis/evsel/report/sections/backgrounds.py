"""The backgrounds that data correct or replace."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import pairwise

from evsel.config.analysis import Analysis
from evsel.config.backgrounds import Sidebands
from evsel.config.samples import Ratio
from evsel.records.backgrounds import Backgrounds, Closure, Fitted, Reweighted, ReweightedShape, SidebandFit
from evsel.records.result import Result
from evsel.report.catalogue import Plot
from evsel.report.charts import Curves, Series, chart, name_label
from evsel.report.look import RED, Look
from evsel.report.names import Names, distinct_names
from evsel.report.sections.model import Block, Heading, Section
from evsel.report.tables.model import Cell, Column, Measured, Table

_TOWERS = 5
"""A signal this many times the background would flatten the sidebands on a linear axis."""
_SYSTEMATIC = Column("Systematic error", "systematic", "number", 2)


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """Reweightings, normalisation factors, transfers, closure tests and sideband fits."""
    if backgrounds := result.backgrounds:
        blocks = [
            *_reweightings(backgrounds.reweightings, analysis),
            *_factors(backgrounds),
            *_transfers(backgrounds, analysis),
            *_closures(backgrounds.closures),
            *_sidebands(backgrounds.sidebands, analysis),
        ]
        if backgrounds.leak:
            blocks.append(Heading("Signal in the control regions"))
            blocks.append(
                f"At its nominal strength, signal in the control regions changes the selected background by "
                f"{backgrounds.leak:+.3g} events. The measurement corrects for that; the yields do not."
            )
        yield Section("Backgrounds from data", blocks, {"backgrounds": asdict(backgrounds)})


def _cells(fitted: Fitted) -> list[Cell]:
    return [Measured(fitted.value, fitted.statistical), fitted.systematic or None]


def _reweightings(reweightings: dict[str, Reweighted], analysis: Analysis) -> Iterator[Block]:
    if not reweightings:
        return
    yield Heading("Reweighting")
    yield (
        "Simulation gets the shape of the data minus the other backgrounds in a control region, at the same "
        "yield there, and each whole correction counts as an uncertainty. Only other regions can test it."
    )
    columns = [Column("Reweighting", "name"), Column("Region", "region"), Column("Samples", "samples")]
    columns += [Column("Factor, 1st percentile", "low", "number"), Column("99th", "high", "number")]
    rows: list[list[Cell]] = [
        [name, each.region, ", ".join(each.samples), each.low, each.high]
        for name, each in reweightings.items()
    ]
    yield Table("reweighting", "The factors of each reweighting in its region.", columns, rows)
    look = Look.of(analysis)
    for name, folder in distinct_names(reweightings).items():
        each, names = reweightings[name], Names()
        yield [
            chart(
                _reweighting_curves(shape, each.region, look),
                look,
                f"backgrounds/reweighting/{folder}/{names.claim(shape.variable)}",
                f"{shape.variable} with and without {name}",
            )
            for shape in each.shapes
        ]


def _reweighting_curves(shape: ReweightedShape, region: str, look: Look) -> Curves:
    centres = [(low + high) / 2 for low, high in pairwise(shape.edges)]
    series = [
        Series("As simulated", shape.edges, shape.before, "steps", dashed=True),
        Series("Reweighted", shape.edges, shape.after, "steps"),
        Series("Data − other processes", centres, shape.wanted, "points", shape.wanted_error, colour="black"),
    ]
    ends, notes = (shape.edges[0], shape.edges[-1]), [name_label(region), "at equal totals"]
    return Curves(look.axis(shape.variable).title, "Events", series, ends, notes=notes)


def _factors(backgrounds: Backgrounds) -> Iterator[Block]:
    if not backgrounds.factors:
        return
    yield Heading("Normalisation")
    yield (
        "These factors make the background equal the data in their regions, which then test shapes only. "
        "They are in every yield and plot but the cutflow, and are solved again under each systematic. "
        "A factor far from 1 points to a wrong cross section or a missing background."
    )
    columns = [Column("Region", "region"), Column("Processes", "processes")]
    columns += [Column("Factor", "factor", "measured"), _SYSTEMATIC, Column("Purity", "purity", "number", 2)]
    rows = [
        [region, ", ".join(each.processes), *_cells(each.factor), each.purity]
        for region, each in backgrounds.factors.items()
    ]
    caption = "Normalisation factors, with their statistical errors."
    yield Table("normalisation_factors", caption, columns, rows).without_empty_columns()


def _transfers(backgrounds: Backgrounds, analysis: Analysis) -> Iterator[Block]:
    if not backgrounds.transfers:
        return
    yield Heading("Transfers")
    columns = [Column("Sample", "sample"), Column("Region", "region"), Column("Source", "source")]
    columns += [Column("Data there", "data", "count"), Column("Subtracted", "subtracted", "number", 4)]
    columns += [Column("Signal there", "signal", "number"), Column("Estimate", "estimate", "measured")]
    rows: list[list[Cell]] = [
        [t.sample, t.region, t.source, t.data, t.subtracted, t.signal, Measured(t.estimate, t.error)]
        for t in backgrounds.transfers
    ]
    caption = "Backgrounds from data before the cut, with the statistical errors of their sources."
    yield Table("transfers", caption, columns, rows, is_grouped=True).without_empty_columns()
    rows = [
        [name, " / ".join(sample.factor.ratio), *_cells(backgrounds.ratios[name])]
        for name, sample in analysis.samples.items()
        if isinstance(sample.factor, Ratio)
    ]
    if rows:
        columns = [
            Column("Sample", "sample"),
            Column("Regions", "regions"),
            Column("Ratio", "ratio", "measured"),
        ]
        caption = "Measured ratios, with their statistical errors."
        yield Table("ratios", caption, [*columns, _SYSTEMATIC], rows).without_empty_columns()


def _closures(closures: list[Closure]) -> Iterator[Block]:
    if not closures:
        return
    yield Heading("Closure")
    yield (
        "Each estimate is made again, in a region where the data can test it. In the numerator of a ratio "
        "the yield agrees by construction; `closure` names a further pair of regions that tests it too. "
        "If one disagrees, choose a source closer to the target, or cover the gap with a systematic."
    )
    columns = [Column("Sample", "sample"), Column("Region", "region"), Column("Source", "source")]
    columns += [Column("Tests", "tests"), Column("Verdict", "verdict"), Column("p", "p_value", "chance")]
    rows: list[list[Cell]] = [
        [
            *(each.sample, each.region, each.source, "yield and shapes" if each.tests_yield else "score"),
            *(each.verdict, each.p_value),
            next((f"{test.name}: {test.effect}" for test in each.comparisons), None),
        ]
        for each in closures
    ]
    yield Table("closure", "Closure tests.", [*columns, Column("Worst test", "worst")], rows, is_grouped=True)


def _sidebands(fits: list[SidebandFit], analysis: Analysis) -> Iterator[Block]:
    if not fits:
        return
    yield Heading("Sidebands")
    yield (
        "The window's background comes from the sidebands, whose events keep their own mass. So the window "
        "has no plot of the mass but these, which show its data once unblinded. p tests the shape in the "
        "sidebands; if it is small, raise `degree` or narrow the sidebands."
    )
    names = Names()
    yield [_sideband_plot(fit, analysis, names) for fit in fits]


def _density(fit: SidebandFit, counts: Sequence[float | None]) -> list[float | None]:
    return [n and n / (high - low) for n, (low, high) in zip(counts, fit.bins, strict=True)]


def _sideband_series(fit: SidebandFit, window: Sequence[float], data_label: str) -> Iterator[Series]:
    centres, density = [(low + high) / 2 for low, high in fit.bins], partial(_density, fit)
    yield Series(name_label(fit.sample), centres, density(fit.fitted), errors=density(fit.fitted_error))
    if fit.signal:
        inside = [i for i, (low, _) in enumerate(fit.bins) if window[0] <= low < window[1]]
        edges = [*(fit.bins[i][0] for i in inside), window[1]]
        total = density([b + s for b, s in zip(fit.fitted, fit.signal, strict=True)])
        yield Series("With the signal", edges, [total[i] for i in inside], "steps", colour=RED)
    errors = density(fit.excess_error)
    yield Series(data_label, centres, density(fit.excess), "points", errors, colour="black")


def _sideband_plot(fit: SidebandFit, analysis: Analysis, names: Names) -> Plot:
    look, sample = Look.of(analysis), analysis.samples[fit.sample]
    assert isinstance(sample.factor, Sidebands)
    axis, window = look.axis(sample.factor.extrapolate), sample.factor.into
    data_label = "Data − simulation" if analysis.subtracted_from(sample) else "Data"
    notes = [name_label(f"{fit.region}, {fit.stage} the cut" if analysis.classifiers else fit.region)]
    notes += ["Window blinded"] * (None in fit.excess)
    notes += [] if fit.p_value is None else [f"p = {fit.p_value:.2g}"]
    peak, level = (
        max(filter(None, _density(fit, each)), default=0) if each else 0 for each in (fit.signal, fit.fitted)
    )
    curves = Curves(
        axis.title,
        f"Events / {axis.unit}" if axis.unit else "Events per unit",
        list(_sideband_series(fit, window, data_label)),
        (fit.bins[0][0], fit.bins[-1][1]),
        log_y=peak > _TOWERS * level > 0,
        x_marks=window,
        notes=notes,
    )
    is_after = fit.stage == "after"
    stem = names.claim(f"{fit.sample}_{fit.region}", "_after" * is_after)
    title = f"Sidebands of {fit.sample} for {fit.region}" + " after the cut" * is_after
    return chart(curves, look, f"backgrounds/sidebands/{stem}", title)
