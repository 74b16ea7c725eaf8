"""Stored numbers as pandas frames and `hist` histograms."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from evsel.records.numbers import POISSON, PlotNumbers, Series
from evsel.report.tables.text import as_written

_NAMES = ("sample", "process", "region", "cut", "classifier", "systematic")
"""Columns of text, whose names may look like numbers."""


def read_table(path: Path) -> pd.DataFrame:
    """A CSV file of `tables/`."""
    # Unlike that of older pandas, Arrow's parser gives every number back exactly.
    types = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(_NAMES, pa.string()), null_values=[""])
    table = pyarrow.csv.read_csv(path, None, pyarrow.csv.ParseOptions(newlines_in_values=True), types)
    frame = table.to_pandas().rename(columns=as_written)
    return frame.map(
        lambda cell: as_written(cell) if isinstance(cell, str) else np.nan if cell is None else cell
    )


def to_frame(table: Any) -> pd.DataFrame:
    """An Arrow table. Ids that some samples lack stay exact integers."""
    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and pa.types.is_integer(column.type):
            frame[name] = pd.arrays.ArrowExtensionArray(column)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame


def histograms_of(numbers: PlotNumbers) -> dict[str, Any]:
    """A histogram of each binned series of a plot. Bins that are blinded hold NaN."""
    import hist

    found = {}
    for grid in numbers.tables:
        if (edges := (rows := grid.coordinates[0]).edges) is None:
            continue
        label = f"{rows.name} [{rows.unit}]" if rows.unit else rows.name
        axis = hist.axis.Variable(edges, name="x", label=label, flow=False)
        for series in grid.series:
            name = grid.name or series.name
            found[name] = hist.Hist(axis, storage=hist.storage.Weight(), label=name)
            found[name][...] = np.column_stack([np.array(series.values, float), _variances(series)])
    return found


def _variances(series: Series) -> Any:
    if not series.errors:
        return np.full(len(series.values), np.nan)
    error = series.errors[0]
    if error.label == POISSON:
        return np.array(series.values, float)
    return np.square(np.mean(np.array([error.minus, error.plus], float), axis=0))
