"""Parquet and CSV files, through pyarrow."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa

from evsel.errors import listing
from evsel.events.formats.source import FileError, Source
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError


class _ArrowSource(Source):
    schema: Any

    @cached_property
    def _paths(self) -> dict[str, tuple[str, ...]]:
        """Each column, and each field of a column of records as `column.field`."""
        if repeated := {name for name in self.schema.names if self.schema.names.count(name) > 1}:
            raise FileError(f"has several columns called {listing(map(repr, repeated))}; rename them")
        return {
            ".".join(path).strip(): path
            for field in self.schema
            for path in _leaves(field.type, (field.name,))
        }

    @property
    def names(self) -> Collection[str]:
        return self._paths.keys()

    @abstractmethod
    def _slice(self, column: str, start: int, stop: int) -> Any: ...

    def _form(self, name: str) -> Any:
        return self._array(name, 0, 0).layout.form

    def _array(self, name: str, start: int, stop: int) -> Any:
        column, *fields = self._paths[name]
        values = self._slice(column, start, stop) if stop else pa.nulls(0, self.schema.field(column).type)
        array = ak.from_arrow(values)
        return array[tuple(fields)] if fields else array


def _leaves(kind: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        yield from _leaves(kind.value_type, path)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(field.type, (*path, field.name))
    else:
        yield path


class ParquetSource(_ArrowSource):
    """Read by row groups."""

    def __init__(self, path: Path) -> None:
        import pyarrow.parquet

        self.path, self.file = path, pyarrow.parquet.ParquetFile(path)
        self.schema, self.n_entries = self.file.schema_arrow, self.file.metadata.num_rows
        sizes = [self.file.metadata.row_group(i).num_rows for i in range(self.file.num_row_groups)]
        self.starts = [0, *accumulate(sizes)]

    def boundaries(self, names: Collection[str]) -> list[int]:
        return self.starts

    def _slice(self, column: str, start: int, stop: int) -> Any:
        groups = [
            i for i in range(len(self.starts) - 1) if self.starts[i] < stop and self.starts[i + 1] > start
        ]
        table = self.file.read_row_groups(groups, columns=[column], use_threads=False)
        return table[column].slice(start - self.starts[groups[0]], stop - start).combine_chunks()


class CsvSource(_ArrowSource):
    """Read whole."""

    def __init__(self, path: Path) -> None:
        from evsel.events.formats.spreadsheet import read_csv

        self.path, self.table = path, read_csv(path)
        self.schema, self.n_entries = self.table.schema, self.table.num_rows

    def branch(self, name: str) -> Branch:
        """One cell that is no number turns a whole column into text, so name that cell."""
        from evsel.events.formats.spreadsheet import misspelt_number

        if fault := misspelt_number(self.table[self._paths[name][0]]):
            raise ExpressionError(f"the column {name!r} {fault}")
        return super().branch(name)

    def boundaries(self, names: Collection[str]) -> list[int]:
        return []

    def _slice(self, column: str, start: int, stop: int) -> Any:
        return self.table[column].slice(start, stop - start).combine_chunks()
