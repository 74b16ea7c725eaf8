"""Which function gives the numbers of which plot."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from evsel.records.numbers import Grid, PlotNumbers
from evsel.report.catalogue import Plot
from evsel.report.numbers import charts, selection

_GRIDS: dict[str, Callable[..., Iterator[Grid]]] = {
    "stack.plot_distribution": selection.plot_distribution,
    "shapes.plot_shapes": selection.plot_shapes,
    "correlations.plot_correlations": selection.plot_correlations,
    "performance.plot_roc": selection.plot_roc,
    "performance.plot_figure_of_merit": selection.plot_figure_of_merit,
    "performance.plot_efficiency": selection.plot_efficiency,
    "charts.plot_curves": charts.plot_curves,
    "charts.plot_bars": charts.plot_bars,
    "charts.plot_matrix": charts.plot_matrix,
    "charts.plot_scatter": charts.plot_scatter,
}


def numbers_of(plot: Plot) -> PlotNumbers:
    """The content of the JSON file beside a plot."""
    return PlotNumbers(1, plot.title, list(_GRIDS[plot.kind](*plot.arguments)))
