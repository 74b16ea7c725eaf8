"""A cache of drawn plots, in which each is named by its content."""

from __future__ import annotations

import pkgutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evsel.collector import collecting_rarely
from evsel.config.analysis import Analysis
from evsel.errors import SettingsError
from evsel.parallel import in_processes
from evsel.records.result import Result, Survey
from evsel.report.catalogue import Plot, catalogue
from evsel.report.look import Look, check_look

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(record: Survey | Result, analysis: Analysis, cache: Path, *, cores: int) -> None:
    """Draw each plot of a record that is not yet in `cache`.

    Raises
    ------
    SettingsError
        If a colour, or the maths in a label, is invalid.
    """
    fill(catalogue(record, Look.of(analysis)), analysis, cache, cores=cores)


def fill(plots: Sequence[Plot], analysis: Analysis, cache: Path, *, cores: int) -> None:
    """Draw those of `plots` that `cache` lacks. If it lacks none, matplotlib is not imported."""
    tasks = [
        (plot, missing)
        for plot in {plot.key: plot for plot in plots}.values()
        if (missing := [path for path in files_of(plot, analysis, cache) if not path.exists()])
    ]
    if not tasks:
        return
    with collecting_rarely():
        if problems := check_look(analysis):
            raise SettingsError(problems)
        _draw_all(tasks, cores)


def warm_up(survey: Survey, analysis: Analysis) -> None:
    """Load matplotlib, its backends and the fonts, by drawing one plot that is thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        fill(catalogue(survey, Look.of(analysis))[:1], analysis, Path(folder), cores=1)


def files_of(plot: Plot, analysis: Analysis, cache: Path) -> list[Path]:
    """Where a plot is cached, in each format. The PNG comes first."""
    return [cache / f"{plot.key}.{suffix}" for suffix in dict.fromkeys(["png", *analysis.plots.formats])]


def _draw_all(tasks: Sequence[tuple[Plot, list[Path]]], cores: int) -> None:
    import matplotlib

    work = partial(_draw_one, {plot.kind: _function(plot.kind) for plot, _ in tasks})
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # A user's matplotlibrc is no part of the key.
        # The first plot loads the backends, fonts and common words, which the workers then inherit.
        work(tasks[0])
        in_processes(work, tasks[1:], cores=cores, title="Drawing")


def _function(kind: str) -> Callable[..., Figure]:
    function: Callable[..., Figure] = pkgutil.resolve_name(f"evsel.report.plots.{kind.replace('.', ':')}")
    return function


def _draw_one(functions: dict[str, Callable[..., Figure]], task: tuple[Plot, list[Path]]) -> None:
    from evsel.report.plots.files import save

    plot, paths = task
    figure = functions[plot.kind](*plot.arguments)
    for path in paths:
        save(figure, path)
