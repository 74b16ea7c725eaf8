"""Write the results folder."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from pydantic_core import to_json

from evsel.config.analysis import Analysis
from evsel.parallel import beside
from evsel.records.provenance import CALIBRATIONS
from evsel.records.result import Result
from evsel.report import gallery, page
from evsel.report.catalogue import Plot, catalogue
from evsel.report.look import Look
from evsel.report.names import distinct_names
from evsel.report.numbers.contents import numbers_of
from evsel.report.sections.contents import sections_of
from evsel.report.sections.model import Section
from evsel.report.summary import summary
from evsel.report.tables.contents import tables_of
from evsel.report.tables.latex import to_latex
from evsel.report.tables.model import Table
from evsel.report.tables.text import to_csv, to_markdown
from evsel.storage import atomically, remove_scratch

_WRITERS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}


def publish(
    result: Result,
    analysis: Analysis,
    folder: Path,
    *,
    plot_cache: Path,
    models: dict[str, Path],
    cores: int,
    calibrations: dict[str, Path] | None = None,
    more: Sequence[Section] = (),
) -> None:
    """Write `report.html`, `summary.json`, and the tables, plots, models and exports into `folder`.

    Their folders are replaced whole, and nothing else in `folder` is touched.

    Parameters
    ----------
    plot_cache
        Where drawn plots are kept between runs. Those that it lacks are drawn.
    models, calibrations
        The folder of each one's stored models.
    more
        Sections to follow those of the result.
    """
    plots, tables = catalogue(result, Look.of(analysis)), tables_of(result, analysis)
    sections = [*sections_of(result, analysis), *more]
    plots += [plot for section in sections for plot in section.plots]
    tables |= {table.name: table for section in sections for table in section.tables}
    numbers = summary(result, analysis) | {k: v for section in sections for k, v in section.summary.items()}
    if "hepdata" in analysis.export:
        from evsel.report import hepdata

        sections.append(hepdata.section(analysis, list(tables.values()), plots))
    remove_scratch(folder)
    # The fit's exports take as long to import uproot as matplotlib takes to start. Others use threads.
    may_fork = set(analysis.export) <= {"hepdata"}
    with beside(partial(_write_exports, sections, folder / "exports"), cores=cores if may_fork else 1):
        gallery.fill(plots, analysis, plot_cache, cores=cores)
    pictures = [page.Picture.read(plot, gallery.files_of(plot, analysis, plot_cache)[0]) for plot in plots]
    texts = {
        "summary.json": json.dumps(numbers, indent=2, ensure_ascii=False, allow_nan=False),
        "report.html": page.render(result, analysis, tables, pictures, sections),
    }
    _write_tables(tables.values(), folder / "tables")
    _copy_plots(plots, analysis, plot_cache, folder / "plots")
    _copy_models(models, folder / "models")
    _copy_models(calibrations or {}, folder / CALIBRATIONS)
    for name, text in texts.items():
        with atomically(folder / name) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")


def _write_tables(tables: Iterable[Table], folder: Path) -> None:
    with atomically(folder) as scratch:
        scratch.mkdir()
        for table in tables:
            for suffix, write in _WRITERS.items():
                (scratch / f"{table.name}.{suffix}").write_text(write(table), encoding="utf-8")


def _copy_plots(plots: Sequence[Plot], analysis: Analysis, cache: Path, folder: Path) -> None:
    with atomically(folder) as scratch:
        scratch.mkdir()
        for plot in plots:
            (scratch / plot.path).parent.mkdir(parents=True, exist_ok=True)
            numbers = to_json(numbers_of(plot), inf_nan_mode="null")
            (scratch / f"{plot.path}.json").write_bytes(numbers + b"\n")
            for source in gallery.files_of(plot, analysis, cache):
                shutil.copyfile(source, scratch / f"{plot.path}{source.suffix}")


def _write_exports(sections: Sequence[Section], folder: Path) -> None:
    exports = {name: write for section in sections for name, write in section.exports.items()}
    with atomically(folder) as scratch:
        scratch.mkdir()
        for name, write in exports.items():
            write(scratch / name)
    if not exports:
        folder.rmdir()


def _copy_models(models: dict[str, Path], folder: Path) -> None:
    with atomically(folder) as scratch:
        scratch.mkdir()
        for name, stem in distinct_names(models).items():
            shutil.copytree(models[name], scratch / stem)
    if not models:
        folder.rmdir()
