"""A table as a grid."""

from __future__ import annotations

from itertools import takewhile

from evsel.records.counts import Fraction
from evsel.records.numbers import Grid, Series, Value
from evsel.report.numbers.parts import fractions, points, with_errors
from evsel.report.tables.model import Cell, Column, Measured, Table


def grid_of(table: Table) -> Grid:
    """The columns of text that lead the table, or else its first column, are the coordinates."""
    n_leading = len(list(takewhile(lambda column: column.kind == "text", table.columns[:-1]))) or 1
    series = [_series(column, [row[i] for row in table.rows]) for i, column in enumerate(table.columns)]
    leading = [coordinate for each in series[:n_leading] for coordinate in points(each.name, each.values)]
    return Grid("", leading, [each for each in series[n_leading:] if set(each.values) != {None}])


def _series(column: Column, cells: list[Cell]) -> Series:
    name = str(column.title)
    values: list[Value] = [column.fields(cell)[0] for cell in cells]
    errors = []
    if column.kind == "fraction":
        errors = fractions(name, [cell if isinstance(cell, Fraction) else None for cell in cells]).errors
    if column.kind == "measured":
        sizes = [cell.error if isinstance(cell, Measured) else None for cell in cells]
        errors = with_errors(name, [], sizes, "uncertainty").errors
    return Series(name, values, errors)
