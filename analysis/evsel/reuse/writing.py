"""The files that `evsel apply` writes, a range of entries at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow.parquet
import uproot

from evsel.arrays import Array, Integers
from evsel.errors import EvselError, suggest
from evsel.events.columns import ENTRY
from evsel.events.formats.source import Source
from evsel.events.reading.checking import Opened
from evsel.events.reading.schedule import spans
from evsel.events.reading.segments import Segment, Segments
from evsel.expressions.frame import Frame
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Stored
from evsel.storage import atomically

TREE = "evsel"
ABOUT = "evsel_about"
FORMAT = "format: 1"
_CHUNK = 200_000
_UNSCORED = {"f": np.nan, "i": -1, "b": False}
"""By kind, the value for an entry that has no row: a ROOT tree has no nulls."""


def write_friend(
    opened: Opened, ids: Sequence[str], rows: Mapping[str, Array], path: Path, about: str
) -> None:
    """Write one row for each entry of a file. `rows` holds those that are preselected, by rising entry."""
    source, program, *_ = opened
    names = [text if text.isidentifier() and text not in rows else f"id_{i}" for i, text in enumerate(ids)]

    def chunk(start: int, stop: int) -> dict[str, Array]:
        found = {ENTRY: np.arange(start, stop)}
        if program and stop:
            read = Segments([Segment(source, 0, start, stop)], program.branches).read
            frame = Frame(program.graph, read, stop - start)
            found |= {
                name: frame.column(part.node).data for name, part in zip(names, program.ids, strict=True)
            }
        own = slice(*np.searchsorted(rows[ENTRY], [start, stop]))
        for name, values in rows.items():
            if name != ENTRY:
                # ROOT shows a single byte as a character.
                kind = np.int16 if values.dtype == np.int8 else values.dtype
                found[name] = np.full(stop - start, _UNSCORED[values.dtype.kind], kind)
                found[name][rows[ENTRY][own] - start] = values[own]
        return found

    _write_root((chunk(*span) for span in _spans(source, [])), TREE, {}, path, about)


def write_selected(
    source: Source, rows: Mapping[str, Array], patterns: Sequence[str], path: Path, about: str
) -> list[str]:
    """Write the selected entries with their own branches, and give the names of those that cannot be read."""
    branches, unreadable = _branches(source, patterns)
    kept = {f"{TREE}_{name}": values[rows["selected"]] for name, values in rows.items() if name != "selected"}
    entries = kept[f"{TREE}_{ENTRY}"]

    def chunks() -> Iterator[dict[str, Any]]:
        for start, stop in _spans(source, [branch.name for branch in branches]):
            own = slice(*np.searchsorted(entries, [start, stop]))
            if start == 0 or len(entries[own]):
                read = {b.name: _take(source.read(b, start, stop), entries[own] - start) for b in branches}
                yield read | {name: values[own] for name, values in kept.items()}

    if path.suffix == ".root":
        counters = {b.name: b.counter for b in branches if b.counter and _is_number(source, b.counter)}
        _write_root(map(_without_nulls, chunks()), source.tree_name or "Events", counters, path, about)
    else:
        _write_parquet(chunks(), path, about)
    return unreadable


def _spans(source: Source, names: Sequence[str]) -> list[tuple[int, int]]:
    """At least one, so that an empty file gives an empty tree."""
    return spans((0, source.n_entries), source.boundaries(names), _CHUNK) if source.n_entries else [(0, 0)]


def _branches(source: Source, patterns: Sequence[str]) -> tuple[list[Branch], list[str]]:
    names = source.distinct_names
    for pattern in patterns:
        if names and not any(fnmatchcase(name, pattern) for name in names):
            raise EvselError(f"--branches: {source.path} has no branch {pattern!r}{suggest(pattern, names)}")
    branches, unreadable = [], []
    for name in names:
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            try:
                branches.append(source.branch(name))
            except ExpressionError:
                unreadable.append(name)
    return branches, unreadable


def _is_number(source: Source, counter: str) -> bool:
    """The counter of a split collection is itself a list, and its members need not have its length."""
    with suppress(ExpressionError):
        return counter in source.names and not source.branch(counter).is_list
    return False


def _take(stored: Stored, rows: Integers) -> Any:
    (data, unknown), offsets = stored
    values = ak.from_numpy(data if unknown is None else np.ma.MaskedArray(data, unknown))
    return ak.to_packed((values if offsets is None else ak.unflatten(values, np.diff(offsets)))[rows])


def _without_nulls(chunk: dict[str, Any]) -> dict[str, Any]:
    for name, values in chunk.items():
        if isinstance(values, ak.Array) and "?" in str(values.type):
            if ak.any(ak.is_none(values, axis=-1)):
                raise EvselError(f"{name!r} has nulls, which a ROOT tree cannot hold; write Parquet instead")
            chunk[name] = ak.drop_none(values)
    return chunk


def _write_root(
    chunks: Iterator[dict[str, Any]], name: str, counters: Mapping[str, str], path: Path, about: str
) -> None:
    first = next(chunks)
    types = {key: v.type.content if isinstance(v, ak.Array) else v.dtype for key, v in first.items()}
    with atomically(path) as scratch, uproot.recreate(scratch) as file:
        file[ABOUT] = f"{FORMAT}; {about}"
        tree = file.mktree(name, types, counter_name=lambda counted: counters.get(counted, f"n{counted}"))
        for chunk in chain([first], chunks):
            if len(next(iter(chunk.values()))):
                tree.extend(chunk)


def _write_parquet(chunks: Iterable[dict[str, Any]], path: Path, about: str) -> None:
    tables = (ak.to_arrow_table(ak.Array(chunk), extensionarray=False) for chunk in chunks)
    first = next(tables)
    schema = pyarrow.schema(map(_nullable, first.schema), {ABOUT: f"{FORMAT}; {about}"})
    with atomically(path) as scratch, pyarrow.parquet.ParquetWriter(scratch, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _nullable(field: Any) -> Any:
    """A later range of entries may have nulls where the first has none."""
    is_list = pyarrow.types.is_large_list(field.type)
    return pyarrow.field(field.name, pyarrow.large_list(field.type.value_type) if is_list else field.type)
