"""One subject of the report, with all that it adds to the results folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evsel.report.catalogue import Plot
from evsel.report.tables.model import Table


@dataclass(frozen=True)
class Heading:
    """The title of a part of a section."""

    text: str


@dataclass(frozen=True)
class Listing:
    """Text whose lines and indents count."""

    text: str


Block = str | Heading | Listing | Table | list[Plot]
"""A plain string is a paragraph, in which `back quotes` mark code."""


@dataclass(frozen=True)
class Section:
    """A section of the page. Its tables and plots are also written as files."""

    title: str
    blocks: Sequence[Block]
    """With none, the section is not on the page."""
    summary: Mapping[str, Any] = field(default_factory=dict)
    """Its top-level keys of `summary.json`."""
    exports: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)
    """For each file or folder under `exports/`, the function that writes it there."""

    @property
    def tables(self) -> list[Table]:
        """The tables among the blocks."""
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def plots(self) -> list[Plot]:
        """The plots among the blocks."""
        return [plot for block in self.blocks if isinstance(block, list) for plot in block]
