"""`report.html`: one page that needs no other file."""

from __future__ import annotations

import base64
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from evsel.config.analysis import Analysis
from evsel.records.result import Result
from evsel.report import rounding, wording
from evsel.report.catalogue import Plot
from evsel.report.outcome import outcome
from evsel.report.sections.model import Section
from evsel.report.slider import slider
from evsel.report.tables.contents import thresholds_name
from evsel.report.tables.model import Table
from evsel.report.tables.text import to_html


@dataclass(frozen=True)
class Picture:
    """A plot, ready to embed."""

    plot: Plot
    width: int
    height: int
    encoded: str

    @classmethod
    def read(cls, plot: Plot, png: Path) -> Picture:
        """Load the PNG file of a plot."""
        content = png.read_bytes()
        width, height = struct.unpack_from(">II", content, 16)
        return cls(plot, width, height, base64.b64encode(content).decode())


def render(
    result: Result,
    analysis: Analysis,
    tables: Mapping[str, Table],
    pictures: Sequence[Picture],
    sections: Sequence[Section],
) -> str:
    """Write the page: the answer first, then the evidence."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    environment.filters["picture"] = {picture.plot.path: picture for picture in pictures}.get
    in_sections = {plot.path for section in sections for plot in section.plots}

    def pictures_of(*kinds: str, subject: str | None = None) -> list[Picture]:
        return [
            picture
            for picture in pictures
            if picture.plot.kind.partition(".plot_")[2] in kinds
            and subject in (None, picture.plot.subject)
            and picture.plot.path not in in_sections
        ]

    regions = [*result.regions, *(picture.plot.subject for picture in pictures_of("distribution"))]
    return environment.get_template("report.html").render(
        result=result,
        analysis=analysis,
        tables=tables,
        slider=slider(result.classifiers[result.use], analysis) if result.use in result.classifiers else None,
        sections=[section for section in sections if section.blocks],
        kind_of=lambda block: type(block).__name__,
        regions=list(dict.fromkeys(regions)),
        merit=analysis.cut.merit,
        wording=wording,
        outcome=outcome(result),
        rounding=rounding,
        pictures_of=pictures_of,
        rows_of=_rows_of,
        thresholds_name=thresholds_name,
        to_html=to_html,
    )


def _rows_of(table: Table | None, group: str) -> Table | None:
    """One group of a grouped table, without the column that names it."""
    rows = [row[1:] for row in table.rows if row[0] == group] if table else []
    return replace(table, columns=table.columns[1:], rows=rows, is_grouped=False) if table and rows else None
