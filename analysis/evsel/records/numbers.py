"""The numbers of a plot, in one layout for every kind of plot."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Value = float | str | None

POISSON = "68 % Poisson interval"
"""The label of the error of a count of data."""


@dataclass(frozen=True)
class Coordinate:
    """What the rows of a grid stand for: bins, or points."""

    name: str
    unit: str = ""
    edges: list[float] | None = None
    values: list[Value] | None = None


@dataclass(frozen=True)
class Error:
    """How far an interval reaches below and above each value."""

    label: str
    minus: list[float | None]
    plus: list[float | None]


@dataclass(frozen=True)
class Series:
    """One value for each row; None where it is blinded or unknown."""

    name: str
    values: list[Value]
    errors: list[Error] = field(default_factory=list)


@dataclass(frozen=True)
class Grid:
    """Series over the same rows. `about` holds what is true of all rows, such as the region."""

    name: str
    coordinates: list[Coordinate]
    series: list[Series]
    about: dict[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True)
class PlotNumbers:
    """The content of the JSON file beside a plot."""

    format: Literal[1]
    title: str
    tables: list[Grid]
