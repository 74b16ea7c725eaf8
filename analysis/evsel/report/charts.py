"""General charts, as records that need no matplotlib. `chart` makes a plot of one.

All text is a label: pass a user's name through `name_label`. None and NaN are gaps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evsel.report.catalogue import Plot
from evsel.report.labels import literal, shortened
from evsel.report.look import Look

Values = Sequence[float | None]
"""A list, not an array: a plot is named by the digest of its JSON."""
Range = tuple[float, float]


@dataclass(frozen=True)
class Series:
    """One curve. With an empty label it is not in the legend."""

    label: str
    x: Values
    """For `steps`, the bin edges: one more than `y`."""
    y: Values
    kind: Literal["line", "points", "steps"] = "line"
    errors: Values | None = None
    """A band around a line, else bars."""
    errors_up: Values | None = None
    """If given, `errors` reach downwards only."""
    colour: str | None = None
    """None takes the next free colour."""
    dashed: bool = False


@dataclass(frozen=True)
class Curves:
    """Series on one pair of axes. A range that is None fits the data."""

    x_title: str
    y_title: str
    series: Sequence[Series]
    x_range: Range | None = None
    y_range: Range | None = None
    log_x: bool = False
    log_y: bool = False
    x_marks: Sequence[float] = ()
    """Where to draw vertical guides."""
    y_marks: Sequence[float] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class BarSeries:
    """One value for each row. With an empty label it is not in the legend."""

    label: str
    values: Values
    errors: Values | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Bars:
    """Horizontal bars, the first row on top."""

    x_title: str
    rows: Sequence[str]
    series: Sequence[BarSeries]
    x_range: Range | None = None
    x_marks: Sequence[float] = ()
    as_points: bool = False
    """Draw markers in place of bars, as for pulls."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Matrix:
    """Coloured cells, the first row on top, with their numbers where those fit."""

    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Values]
    scale_title: str
    row_title: str = ""
    column_title: str = ""
    limits: Range | None = None
    """Of the colour scale, which diverges from zero if it reaches below."""
    number_format: str = ".2f"


@dataclass(frozen=True)
class Points:
    """One group of a scatter plot."""

    label: str
    x: Values
    y: Values
    values: Values | None = None
    """If given, these colour the points, on a scale that all groups share."""
    colour: str | None = None


@dataclass(frozen=True)
class Scatter:
    """Points coloured by group or by value. Groups are interleaved, so that none hides another."""

    x_title: str
    y_title: str
    groups: Sequence[Points]
    scale_title: str = ""
    x_range: Range | None = None
    y_range: Range | None = None
    notes: Sequence[str] = ()


Chart = Curves | Bars | Matrix | Scatter


def chart(record: Chart, look: Look, path: str, title: str, subject: str = "") -> Plot:
    """Make the plot of a chart. `path` lies under `plots/` and has no suffix; `title` is plain text.

    >>> chart(Bars("Gain", ["pt"], [BarSeries("", [0.5])]), Look(), "checks/gain", "Gain").kind
    'charts.plot_bars'
    """
    return Plot(f"charts.plot_{type(record).__name__.lower()}", (record, look.only()), path, title, subject)


def name_label(name: str) -> str:
    """The label that shows a user's name as it is."""
    return literal(shortened(name))
