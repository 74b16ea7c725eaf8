"""The scored events of every sample and region, as Arrow tables."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from evsel.events import columns
from evsel.events.view import Part, View
from evsel.events.views import Events
from evsel.report.names import safe_name
from evsel.steps.exports.decided import decisions
from evsel.steps.provenance import shown_path

FORMAT = {b"evsel format": b"1"}


def write_events(events: Events, use: str | None, folder: Path) -> None:
    """Write a Parquet file for each sample."""
    folder.mkdir()
    for number, sample in enumerate(events.analysis.counted):
        if tables := list(tables_of(events, use, sample)):
            table = joined(tables).replace_schema_metadata(FORMAT)
            labels = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
            path = folder / f"{number:04}_{safe_name(sample)}.parquet"
            pyarrow.parquet.write_table(table, path, use_dictionary=labels)


def tables_of(events: Events, use: str | None, sample: str) -> Iterator[Any]:
    """The rows of a sample, region by region. Their weights add up to its yields."""
    for region in events.analysis.all_regions:
        for part in events.view(sample, region).parts:
            if len(part.rows):
                yield _table(events, use, sample, region, part)


def joined(tables: list[Any]) -> Any:
    """Tables end to end; samples can differ in their ids."""
    return pa.concat_tables(tables, promote_options="permissive") if tables else pa.table({})


def _table(events: Events, use: str | None, sample: str, region: str, part: Part) -> Any:
    analysis, view = events.analysis, View(events, (part,))
    labels = {
        "sample": sample,
        "process": analysis.process_of(sample),
        "role": analysis.samples[sample].role,
        "region": region,
        "source": part.sample,
    }
    found = {key: _labels([text], np.zeros(len(view))) for key, text in labels.items()}
    tables = events.catalogue.samples[part.sample]
    found["file"] = _labels([shown_path(file.path) for file in tables.files], tables.file_of(part.rows))
    found |= {"entry": view.column(columns.ENTRY), "weight": view.weight, **decisions(view, use)}
    ids = analysis.ids_of(part.sample)
    named = {text: view.column(columns.identifier(number)) for number, text in enumerate(ids)}
    named |= {text: view.values(text) for text in analysis.plotted if text not in named}
    for text, values in named.items():
        name = text
        while name in found or (name != text and name in named):
            name += "_"
        found[name] = values
    return pa.table(found)


def _labels(texts: list[str], codes: Any) -> Any:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), texts)
