"""Event tables on disk: uncompressed Arrow files, one per piece of an input file, and their sidecars."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evsel.arrays import Array
from evsel.events import columns
from evsel.events.recipe import Variation
from evsel.storage import atomically


@dataclass(frozen=True)
class Piece:
    """The rows from one range of entries."""

    name: str
    n_rows: int
    has_ledger: bool

    def path(self, folder: Path, *, ledger: bool = False) -> Path:
        """Where the rows, or the ledger of entries before the preselection, are stored."""
        return folder / f"{self.name}{'.ledger' if ledger else ''}.arrow"


@dataclass(frozen=True)
class Sidecar:
    """What one pass over a file found. The lists have one item for each row of the cutflow."""

    path: str
    identity: str
    tree: str
    n_entries: int
    pieces: list[Piece]
    n_events: list[int]
    n_unknown: list[int]
    sum_w: list[float]
    sum_w2: list[float]
    generated: float
    """The sum of generator weights over all entries, where the normalisation asks for it."""
    sum_of_weights: float | None
    cross_section_pb: float | None
    infinite: dict[str, int]
    scale: float = 1.0
    """In a trial, the file's entries over those read. The catalogue applies it."""
    member_totals: dict[str, float] = field(default_factory=dict)
    """Of the envelopes with `keep_total`, by `envelopes.total_of`. A trial's scale is not applied."""
    unchecked_friends: list[str] = field(default_factory=list)
    """The settings of the friends that have no id to show their order."""

    def ledger(self, folder: Path) -> Table:
        """The ledgers of its pieces."""
        return Table([piece.path(folder, ledger=True) for piece in self.pieces if piece.has_ledger])


def cutflow_counts(stages: Mapping[int, int], n_cuts: int) -> tuple[list[int], list[int]]:
    """The events left, and those that failed as unknown, at each row, from counts by `columns.STAGE`."""
    rows = range(n_cuts + 1)
    left = [int(sum(count for code, count in stages.items() if code >= 2 * row)) for row in rows]
    return left, [int(stages.get(2 * row - 1, 0)) for row in rows]


def write_table(chunks: Iterable[Mapping[str, Array]], path: Path) -> None:
    """Write chunks that have the same columns; at least one."""
    # Buffers are handed over directly, because pyarrow's converters import pandas.
    batches = (
        pa.RecordBatch.from_arrays([_to_arrow(a) for a in chunk.values()], list(chunk)) for chunk in chunks
    )
    first = next(batches)
    with (
        atomically(path) as scratch,
        pa.OSFile(str(scratch), "wb") as sink,
        pa.ipc.new_file(sink, first.schema) as writer,
    ):
        for batch in itertools.chain([first], batches):
            writer.write_batch(batch)


def _to_arrow(values: Array) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def _to_numpy(column: Any) -> Array:
    # Arrow's own allocator would fault in fresh pages for each column.
    array = (
        column.chunk(0)
        if column.num_chunks == 1
        else pa.concat_arrays(column.chunks, pa.system_memory_pool())
    )
    dtype = np.dtype({"float": "float32"}.get(str(array.type), str(array.type)))
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)


class Table:
    """The rows of some pieces, end to end. Columns are mapped from disk and joined on demand.

    The tables `beside` have further columns of the same rows.
    """

    def __init__(self, paths: Sequence[Path], beside: Sequence[Table] = ()) -> None:
        self._beside, tables = beside, []
        for path in paths:
            with pa.memory_map(str(path)) as source:
                tables.append(pa.ipc.open_file(source).read_all())
        # Files with different branches can differ in the columns that a variation changes.
        runs = [pa.concat_tables(run) for _, run in itertools.groupby(tables, lambda table: table.schema)]
        self._runs = [(run, set(run.schema.names)) for run in runs]
        self.n_rows = sum(run.num_rows for run in runs)
        self._joined = functools.lru_cache(maxsize=16)(functools.partial(_join, self._runs))

    def is_changed(self, name: str, variation: Variation | None) -> bool:
        """Whether a variation has its own values of a column."""
        return variation is not None and self.has(columns.varied(name, variation))

    def has(self, name: str) -> bool:
        """Whether any rows have a column."""
        return any(name in names for _, names in self._runs) or any(each.has(name) for each in self._beside)

    def changed(self, variation: Variation) -> set[str]:
        """The columns of which a variation has its own values."""
        prefix = columns.varied("", variation)
        return {
            name.removeprefix(prefix) for _, names in self._runs for name in names if name.startswith(prefix)
        }

    def column(self, name: str, variation: Variation | None = None) -> Array:
        """A read-only column."""
        for table in self._beside:
            if table.has(name):
                return table.column(name, variation)
        return self._joined(name, variation if self.is_changed(name, variation) else None)


def _join(runs: list[tuple[Any, set[str]]], name: str, variation: Variation | None) -> Array:
    varied = columns.varied(name, variation)
    parts = [_to_numpy(run.column(varied if varied in names else name)) for run, names in runs]
    return parts[0] if len(parts) == 1 else np.concatenate(parts) if parts else np.empty(0, np.uint8)
