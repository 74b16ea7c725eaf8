"""Pieces of grids that several plots share."""

from __future__ import annotations

from collections.abc import Sequence

from evsel.records.counts import Fraction
from evsel.records.numbers import Coordinate, Error, Series, Value
from evsel.report.look import Axis

Numbers = Sequence[float | None]


def bins(axis: Axis, edges: Sequence[float]) -> list[Coordinate]:
    """The coordinates of a histogram."""
    return [Coordinate(axis.label, axis.unit, edges=list(edges))]


def points(name: str, values: Sequence[Value], unit: str = "") -> list[Coordinate]:
    """The coordinates of a curve or of a list."""
    return [Coordinate(name, unit, values=list(values))]


def cells(first: str, rows: Sequence[str], second: str, columns: Sequence[str]) -> list[Coordinate]:
    """The coordinates of a matrix, row by row."""
    return [*points(first, [row for row in rows for _ in columns]), *points(second, [*columns] * len(rows))]


def with_errors(name: str, values: Numbers, errors: Numbers | None, label: str = "stat") -> Series:
    """A series with symmetric errors."""
    return Series(name, list(values), [] if errors is None else [Error(label, list(errors), list(errors))])


def within(name: str, values: Numbers, low: Numbers, high: Numbers, label: str) -> Series:
    """A series with the ends of an interval around each value."""
    return Series(name, list(values), [Error(label, _less(values, low), _less(high, values))])


def fractions(name: str, values: Sequence[Fraction | None]) -> Series:
    """Efficiencies or purities."""
    value, low, high = ([getattr(each, end, None) for each in values] for end in ("value", "low", "high"))
    return within(name, value, low, high, "68 % interval")


def _less(first: Numbers, second: Numbers) -> list[float | None]:
    return [None if a is None or b is None else a - b for a, b in zip(first, second, strict=True)]
