"""Every table, and the numbers of every plot, as a HEPData submission."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import chdir
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import hepdata_lib

from evsel.config.analysis import Analysis
from evsel.records.numbers import Coordinate, Grid, Series, Value
from evsel.report.catalogue import Plot
from evsel.report.names import Names
from evsel.report.numbers.contents import numbers_of
from evsel.report.numbers.tables import grid_of
from evsel.report.sections.model import Section
from evsel.report.tables.model import Table

_DIGITS = 8
_ABSENT = "-"
"""HEPData's spelling of a value that is blinded or unknown."""


class _Table(hepdata_lib.Table):  # type: ignore[misc]
    """Written by libyaml. hepdata_lib prepares that dumper, but uses the one in Python, which is slow."""

    def write_yaml(self, outdir: str = ".") -> str:
        variables: list[Any] = self.variables
        self.variables: list[Any] = []
        name: str = super().write_yaml(outdir)
        content = {
            key: [each.make_dict() for each in variables if each.is_independent == is_independent]
            for key, is_independent in (("independent_variables", True), ("dependent_variables", False))
        }
        Path(outdir, name).write_text(hepdata_lib.yaml.dump(content, Dumper=hepdata_lib.Dumper), "utf-8")
        return name


def section(analysis: Analysis, tables: Sequence[Table], plots: Sequence[Plot]) -> Section:
    """The part of the results that is `exports/hepdata/`."""
    return Section("HEPData", [], exports={"hepdata": partial(_write, analysis, tables, plots)})


def _write(analysis: Analysis, tables: Sequence[Table], plots: Sequence[Plot], folder: Path) -> None:
    submission, names = hepdata_lib.Submission(), Names(["submission"])
    submission.comment = f"Tables and plots of the analysis {analysis.name}."
    for location, description, grid in _grids(tables, plots):
        if grid.series and grid.series[0].values:
            table = _Table(names.claim(f"{location.partition('/')[2]} {grid.name}"))
            table.description, table.location = description, location
            if analysis.plots.energy_tev:
                table.keywords["cmenergies"] = [1000 * analysis.plots.energy_tev]
            for variable in [*map(_independent, grid.coordinates), *_dependent(grid, analysis)]:
                variable.digits = _DIGITS
                table.add_variable(variable)
            submission.add_table(table)
    folder.mkdir()
    with chdir(folder):  # hepdata_lib always writes its archive into the working folder.
        submission.create_files(validate=False)


def _grids(tables: Sequence[Table], plots: Sequence[Plot]) -> Iterator[tuple[str, str, Grid]]:
    for table in tables:
        yield f"tables/{table.name}", table.caption, grid_of(table)
    for plot in plots:
        for grid in numbers_of(plot).tables:
            yield f"plots/{plot.path}", ": ".join(filter(None, [plot.title, grid.name])), grid


def _independent(coordinate: Coordinate) -> Any:
    values = list(pairwise(coordinate.edges) if coordinate.edges else map(_shown, coordinate.values or []))
    return hepdata_lib.Variable(
        coordinate.name, is_binned=bool(coordinate.edges), units=coordinate.unit, values=values
    )


def _dependent(grid: Grid, analysis: Analysis) -> Iterator[Any]:
    for series in grid.series:
        variable = hepdata_lib.Variable(
            series.name,
            is_independent=False,
            is_binned=False,
            values=list(map(_shown, series.values)),
            zero_uncertainties_warning=False,
        )
        for name, value in grid.about.items():
            variable.add_qualifier(name, _shown(value))
        if analysis.luminosity_inv_fb:
            variable.add_qualifier("LUMINOSITY", analysis.luminosity_inv_fb, "fb$^{-1}$")
        for uncertainty in _uncertainties(series):
            variable.add_uncertainty(uncertainty)
        yield variable


def _uncertainties(series: Series) -> Iterator[Any]:
    """hepdata_lib leaves out an uncertainty of zero, which stands for an unknown one here."""
    for error in series.errors:
        uncertainty = hepdata_lib.Uncertainty(error.label, is_symmetric=False)
        uncertainty.values = [
            (0, 0) if _ABSENT in map(_shown, row) else (-(row[1] or 0), row[2])
            for row in zip(series.values, error.minus, error.plus, strict=True)
        ]
        yield uncertainty


def _shown(value: Value) -> float | str:
    is_number = isinstance(value, int | float)
    return (
        _ABSENT if value is None or value == "" or (is_number and not math.isfinite(float(value))) else value
    )
