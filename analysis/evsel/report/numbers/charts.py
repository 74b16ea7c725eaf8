"""Grids of the general charts. Each function takes the arguments of its plot."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.records.numbers import Coordinate, Error, Grid, Series
from evsel.report.charts import Bars, Curves, Matrix, Scatter
from evsel.report.look import Look
from evsel.report.numbers.parts import cells, points, with_errors

_ERROR = "uncertainty"


def plot_curves(record: Curves, look: Look) -> Iterator[Grid]:
    """A grid for each curve, since each has its own points."""
    for each in record.series:
        up = each.errors if each.errors_up is None else each.errors_up
        errors = [] if each.errors is None or up is None else [Error(_ERROR, list(each.errors), list(up))]
        rows = points(record.x_title, each.x)
        if each.kind == "steps":
            rows = [Coordinate(record.x_title, edges=[x for x in each.x if x is not None])]
        yield Grid(each.label, rows, [Series(record.y_title, list(each.y), errors)])


def plot_bars(record: Bars, look: Look) -> Iterator[Grid]:
    """A row for each bar."""
    series = [with_errors(s.label or record.x_title, s.values, s.errors, _ERROR) for s in record.series]
    yield Grid("", points("Row", record.rows), series, {"quantity": record.x_title})


def plot_matrix(record: Matrix, look: Look) -> Iterator[Grid]:
    """A row for each cell."""
    where = cells(record.row_title or "Row", record.rows, record.column_title or "Column", record.columns)
    yield Grid("", where, [Series(record.scale_title, [value for row in record.values for value in row])])


def plot_scatter(record: Scatter, look: Look) -> Iterator[Grid]:
    """A grid for each group, with a row for each point."""
    for group in record.groups:
        series = [Series(record.y_title, list(group.y))]
        if group.values is not None:
            series.append(Series(record.scale_title, list(group.values)))
        yield Grid(group.label, points(record.x_title, group.x), series)
