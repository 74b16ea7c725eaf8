"""A table that knows its numbers in full, and how to round them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evsel.records.counts import Fraction
from evsel.report.labels import spans
from evsel.report.rounding import Rounded, p_value, significant, threshold, with_error, with_interval
from evsel.report.wording import ABSENT

Kind = Literal["text", "count", "number", "threshold", "chance", "measured", "fraction"]
Field = str | float | None


@dataclass(frozen=True)
class Named:
    """A name, and the label that stands for it where a format can show that."""

    name: str
    label: str

    def __str__(self) -> str:
        parts = spans(self.label)
        return self.name if any(part.is_maths for part in parts) else "".join(part.text for part in parts)


@dataclass(frozen=True)
class Measured:
    """A value and its error. A count of data has none."""

    value: float
    error: float | None


@dataclass(frozen=True)
class Central:
    """A value that is rounded to an error which stands in another row."""

    value: float
    error: float | None


@dataclass(frozen=True)
class Blinded:
    """A number that is hidden."""


Cell = str | Named | float | Measured | Central | Fraction | Blinded | None
Shown = str | Named | Rounded


@dataclass(frozen=True)
class Column:
    """A column's title for readers, its key for programs, and the kind of its cells."""

    title: str | Named
    key: str
    kind: Kind = "text"
    digits: int = 3
    """Of a number that has no error."""

    @property
    def keys(self) -> list[str]:
        """The names of its fields in a CSV file."""
        suffixes = {"measured": ["_error"], "fraction": ["_low", "_high"]}.get(self.kind, [])
        return [self.key + suffix for suffix in ["", *suffixes]]

    def fields(self, cell: Cell) -> Sequence[Field]:
        """A cell at full precision, one value for each of `keys`."""
        match cell:
            case Measured(value, error):
                return [value, error]
            case Fraction(value, low, high):
                return [value, low, high]
            case Named(name):
                return [name]
            case Central(value):
                return [value]
            case Blinded():
                return [None] * len(self.keys)
        return [cell, None, None][: len(self.keys)]

    def show(self, cell: Cell) -> Shown:
        """A cell for reading."""
        match cell:
            case Measured(int(count), None):
                return Rounded(str(count))
            case Measured(value, error):
                return with_error(value, error)
            case Central(value, error):
                return replace(with_error(value, error), up="", down="")
            case Fraction():
                return with_interval(cell)
            case Blinded():
                return "blinded"
            case None:
                return ABSENT
            case str() | Named():
                return cell
        if self.kind == "count":
            return Rounded(f"{cell:.0f}")
        if self.kind == "chance":
            return p_value(cell)
        return threshold(cell) if self.kind == "threshold" else significant(cell, self.digits)


@dataclass(frozen=True)
class Table:
    """Rows of cells. With `is_grouped`, runs of rows share their first cell, which is shown once."""

    name: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    is_grouped: bool = False

    def without_empty_columns(self) -> Table:
        """Drop the columns that have nothing to show."""
        return self._only([i for i in range(len(self.columns)) if any(r[i] is not None for r in self.rows)])

    def folded(self, most: int) -> list[Table]:
        """Part a wide table evenly into some that have its first column and at most so many others."""
        others = range(1, len(self.columns))
        size = math.ceil(len(others) / math.ceil(len(others) / most))
        return [self._only([0, *others[first : first + size]]) for first in range(0, len(others), size)]

    def _only(self, kept: Sequence[int]) -> Table:
        rows = [[row[i] for i in kept] for row in self.rows]
        return replace(self, columns=[self.columns[i] for i in kept], rows=rows)

    def groups(self) -> list[list[list[Shown]]]:
        """The rows for reading, in their groups."""
        groups: list[list[list[Shown]]] = []
        for index, row in enumerate(self.rows):
            shown = [column.show(cell) for column, cell in zip(self.columns, row, strict=True)]
            if not groups or (self.is_grouped and row[0] != self.rows[index - 1][0]):
                groups.append([])
            elif self.is_grouped:
                shown[0] = ""
            groups[-1].append(shown)
        return groups
