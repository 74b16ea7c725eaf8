"""From rows of the event tables back to files, entries and ids."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from evsel.arrays import Array, Integers
from evsel.events import columns
from evsel.events.views import Events
from evsel.records.exploration import Origin


def id_values(column: Array) -> Array:
    """The numbers that a column of ids stands for.

    The tables hold all integers as int64, so an id far below zero is an unsigned one that has wrapped.

    >>> id_values(np.array([-1, 7])).tolist(), id_values(np.array([-(2**63), 7])).tolist()
    ([-1, 7], [9223372036854775808, 7])
    """
    has_wrapped = column.dtype == np.int64 and column.min(initial=0) < -(2**32)
    return column.view(np.uint64) if has_wrapped else column


def origins(events: Events, sample: str, rows: Integers) -> list[Origin]:
    """Where some rows of a sample's table came from."""
    table, tables = events.table(sample), events.catalogue.samples[sample]
    ids = {
        name: id_values(table.column(columns.identifier(number)))
        for number, name in enumerate(events.analysis.ids_of(sample))
    }
    names = _distinct_tails([file.path for file in tables.files])
    return [
        Origin(
            sample,
            names[file],
            None if ids else int(table.column(columns.ENTRY)[row]),
            {name: values[row].item() for name, values in ids.items()},
        )
        for row, file in zip(rows, tables.file_of(rows), strict=True)
    ]


def _distinct_tails(paths: list[str]) -> list[str]:
    """The file names, with as many folders as it takes to tell them apart."""
    parts = [Path(path).parts for path in paths]
    depths = range(1, max(map(len, parts)))
    depth = next((depth for depth in depths if len({each[-depth:] for each in parts}) == len(parts)), 0)
    return [str(Path(*each[-depth:])) for each in parts]
