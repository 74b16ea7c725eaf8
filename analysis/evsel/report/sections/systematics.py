"""What the systematics do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.records.systematics import Effect
from evsel.report.catalogue import Plot
from evsel.report.charts import Bars, BarSeries, chart, name_label
from evsel.report.look import Look
from evsel.report.sections.model import Block, Section
from evsel.report.tables.contents import systematics
from evsel.report.tables.model import Cell, Column, Table

_MOST_PLOTTED = 15
_TITLES = {
    "signal_up": "S up",
    "signal_down": "S down",
    "background_up": "B up",
    "background_down": "B down",
    "on_signal_strength": "Δ(S + B)/S",
}


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """The ranking, and the yields under each variation."""
    blocks: list[Block] = []
    if result.ranking:
        blocks += ["The first rows limit the measurement most, so study and reduce those first."]
        blocks += [_ranking_table(result.ranking), _ranking_plots(result.ranking, Look.of(analysis))]
    if result.systematics:
        blocks += ["Each variation redoes the selection with the nominal models and thresholds."]
        blocks += [systematics(result)]
    if blocks:
        yield Section("Systematics", blocks, {"systematics_ranking": list(map(asdict, result.ranking))})


def _ranking_table(ranking: list[Effect]) -> Table:
    """The effects in per cent."""
    columns = [Column(f"{title} (%)", f"{key}_percent", "number") for key, title in _TITLES.items()]
    rows: list[list[Cell]] = [
        [effect.name, *(_per_cent(getattr(effect, key)) for key in _TITLES)] for effect in ranking
    ]
    caption = (
        "The change of signal and background in the signal region after the cut, the largest first. The last "
        "column is the uncertainty that each source alone gives the signal strength of a simple count."
    )
    return Table("systematics_ranking", caption, [Column("Systematic", "systematic"), *columns], rows)


def _ranking_plots(ranking: list[Effect], look: Look) -> list[Plot]:
    """The leading effects on the signal, and on the background."""
    shown, plots = ranking[:_MOST_PLOTTED], []
    notes = [f"The leading {len(shown)} of {len(ranking)}"] if len(shown) < len(ranking) else []
    for role in ("signal", "background"):
        sides = {side: [getattr(effect, f"{role}_{side}") for effect in shown] for side in ("up", "down")}
        if None not in sides["up"]:
            series = [BarSeries(side.title(), [100 * v for v in values]) for side, values in sides.items()]
            rows = [name_label(effect.name) for effect in shown]
            bars = Bars(f"Change of the {role} [%]", rows, series, x_marks=[0], notes=notes)
            plots.append(chart(bars, look, f"systematics/{role}", f"Systematics of the {role}"))
    return plots


def _per_cent(share: float | None) -> float | None:
    # Adding zero turns the mirror image of no change, -0, into 0.
    return None if share is None else 100 * share + 0.0
