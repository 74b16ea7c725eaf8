"""From rows of the event tables back to files, entries and ids."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from evsel.arrays import Array, Integers
from evsel.config.explore import ids_of
from evsel.events import columns
from evsel.events.views import Events
from evsel.records.exploration import Origin


def id_values(bits: Integers) -> Array:
    """The numbers that one part of the id holds in a sample. The tables keep their bits, but no type.

    Read as floats, the bits of integers are of absurd size, unless all lie between 4.2e18 and 5.1e18.

    >>> id_values(np.array([0.0, 2.5]).view(np.uint64)), id_values(np.array([-1, 7]).view(np.uint64))
    (array([0. , 2.5]), array([-1,  7]))
    """
    size = np.abs(bits.view(np.float64))
    if bits.any() and np.all((bits == 0) | ((size > 1e-30) & (size < 1e30))):
        return bits.view(np.float64)
    return bits.view(np.int64) if bits.view(np.int64).min(initial=0) >= -(2**32) else bits


def origins(events: Events, sample: str, rows: Integers) -> list[Origin]:
    """Where some rows of a sample's table came from."""
    table, files = events.table(sample), events.catalogue.samples[sample].files
    ends = np.cumsum([sum(piece.n_rows for piece in file.pieces) for file in files])
    ids = {
        name: id_values(table.column(columns.identifier(number)))
        for number, name in enumerate(ids_of(events.analysis, sample))
    }
    names = _distinct_tails([file.path for file in files])
    return [
        Origin(
            sample,
            names[np.searchsorted(ends, row, side="right")],
            None if ids else int(table.column(columns.ENTRY)[row]),
            {name: values[row].item() for name, values in ids.items()},
        )
        for row in rows
    ]


def _distinct_tails(paths: list[str]) -> list[str]:
    """The file names, with as many folders as it takes to tell them apart."""
    parts = [Path(path).parts for path in paths]
    depths = range(1, max(map(len, parts)))
    depth = next((depth for depth in depths if len({each[-depth:] for each in parts}) == len(parts)), 0)
    return [str(Path(*each[-depth:])) for each in parts]
