"""The benchmark's results as a Markdown table."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass
from importlib.metadata import version

LIBRARIES = ("evsel", "uproot", "awkward", "xgboost", "numba", "snakemake")


@dataclass(frozen=True)
class Row:
    """One measure of evsel, beside that of a peer or of another run."""

    measure: str
    evsel: float
    reference: float | None
    note: str = ""
    unit: str = "s"

    def markdown(self) -> str:
        """The row's line. A ratio above 1 is in evsel's favour."""
        values = ["" if x is None else f"{_figure(x)} {self.unit}" for x in (self.evsel, self.reference)]
        ratio = "" if self.reference is None else _figure(self.reference / self.evsel)
        return f"| {' | '.join([self.measure, *values, ratio, self.note])} |"


def heading(scale: float) -> str:
    """What the table was measured on, and its header."""
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return (
        f"Scale {scale:g} on {len(os.sched_getaffinity(0))} {platform.machine()} cores; "
        f"Python {platform.python_version()}, {libraries}.\n\n"
        "| measure | evsel | reference | reference / evsel | note |\n| --- | ---: | ---: | ---: | --- |"
    )


def _figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"
