"""Categories and bins of the score."""

from __future__ import annotations

from collections.abc import Iterator

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.records.result import Result
from evsel.report import summary, wording
from evsel.report.sections.model import Section
from evsel.report.tables.contents import observed, point_cells, point_columns
from evsel.report.tables.model import Cell, Column, Table


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """What each channel holds, and all of them together."""
    if not (result.channels and result.selected):
        return
    has_data = bool(analysis.named("data"))
    rows: list[list[Cell]] = [
        [
            channel.name,
            wording.score_range(channel.edges) if channel.edges else None,
            *point_cells(channel.point),
            observed(channel.data) if has_data else None,
        ]
        for channel in result.channels
    ]
    data = observed(result.regions[SIGNAL_REGION].after.data) if has_data else None
    rows.append(["Combined", None, *point_cells(result.selected), data])
    columns = [Column("Channel", "channel"), Column("Lowest score", "lowest_score"), *point_columns(analysis)]
    caption = "Each category and score bin. Efficiency is relative to the whole signal region."
    text = (
        "Keeping purer events apart from the rest gains sensitivity, but not against a systematic that all "
        "channels share. Each fold has its own edges; their range is shown. If it is wide, the simulation is "
        "too small for so many channels, and fewer may do better."
    )
    numbers = {
        c.name: {"thresholds": c.edges, **summary.point(c.point), "data": summary.count(c.data)}
        for c in result.channels
    }
    table = Table("channels", caption, [*columns, Column("Data", "data", "measured")], rows)
    yield Section("Channels", [text, table], {"channels": numbers})
