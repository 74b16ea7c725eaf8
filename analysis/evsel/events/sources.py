"""Event files of each format, behind one way to list and read their branches."""

from __future__ import annotations

import hashlib
import mmap
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import uproot

from evsel.errors import EvselError, listing, suggest
from evsel.expressions.graph import Kind
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Stored, with_gaps

# libdeflate is about twice as fast as zlib. uproot has no public switch that affects reading.
uproot.compression._DecompressZLIB.library = "deflate"

_TREES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


class FileError(EvselError):
    """A file that cannot be read as asked. The caller adds the file's name."""


class TreeError(FileError):
    """The tree is absent, or the file has several and none was named."""


@contextmanager
def reading() -> Iterator[None]:
    """Report a failure inside a file format's library as a fault of the file."""
    try:
        yield
    except (EvselError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise FileError(
            f"cannot be read ({reason}); copy the file again, or remove it from the sample"
        ) from error


class Source(ABC):
    """One tree of one file."""

    path: Path
    tree_name = ""
    n_entries: int
    directory: Any = None
    """The ROOT file, for its bookkeeping trees and histograms."""

    @property
    @abstractmethod
    def names(self) -> Collection[str]:
        """The names of all branches."""

    @property
    def identity(self) -> str:
        """What tells this file from others, wherever it lies."""
        with self.path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:32]

    @abstractmethod
    def boundaries(self, names: Collection[str]) -> list[int]:
        """Entries at which reading can start without decompressing anything twice."""

    @abstractmethod
    def _form(self, name: str) -> Any: ...

    @abstractmethod
    def _array(self, name: str, start: int, stop: int) -> Any: ...

    def _counter(self, name: str) -> str | None:
        return None

    def release(self) -> None:  # noqa: B027 - most formats hold nothing
        """Give back the memory that reading has touched."""

    def branch(self, name: str) -> Branch:
        """Describe a branch."""
        try:
            content = self._form(name).type
        except Exception as error:
            raise ExpressionError(f"the branch {name!r} holds objects that cannot be read") from error
        content = _required(content)
        is_list = isinstance(content, ak.types.ListType | ak.types.RegularType) and not _is_text(content)
        item = _required(content.content) if is_list else content
        kinds: dict[str, Kind] = {"b": "bool", "i": "int", "u": "int", "f": "float"}
        if isinstance(item, ak.types.NumpyType) and np.dtype(item.primitive).kind in kinds:
            return Branch(name, kinds[np.dtype(item.primitive).kind], is_list, self._counter(name))
        if isinstance(item, ak.types.UnknownType):
            return Branch(name, "float", is_list)
        if _is_text(item) and not is_list:
            return Branch(name, "text", False)
        raise ExpressionError(f"the branch {name!r} holds {content!s:.60}, not numbers or lists of numbers")

    def read(self, branch: Branch, start: int, stop: int) -> Stored:
        """Read some entries of a branch."""
        with reading():
            array = self._array(branch.name, start, stop)
        if len(array) != stop - start:
            raise FileError(
                f"the branch {branch.name!r} has fewer entries than its tree; write the file again"
            )
        if branch.kind == "text":
            return Stored(
                with_gaps(np.asarray(ak.fill_none(array, "").to_list(), str), ak.is_none(array).to_numpy())
            )
        layout = array.layout
        if not branch.is_list:
            return Stored(_column(layout))
        if layout.is_option:
            layout = ak.fill_none(array, [], axis=0).layout
        layout = layout.to_ListOffsetArray64(True)
        offsets = np.require(layout.offsets.data, requirements=["C", "W"])
        return Stored(_column(layout.content[: offsets[-1]]), offsets)


def _required(content: Any) -> Any:
    return content.content if isinstance(content, ak.types.OptionType) else content


def _is_text(content: Any) -> bool:
    return bool(content.parameter("__array__") == "string")


def _column(layout: Any) -> Column:
    data = layout.data if layout.is_numpy else ak.to_numpy(layout)
    unknown = np.ma.getmaskarray(data) if np.ma.isMaskedArray(data) else None
    data = np.ma.getdata(data)
    return with_gaps(np.require(data, data.dtype.newbyteorder("="), ["C", "W"]), unknown)


class _RootSource(Source):
    def __init__(self, path: Path, directory: Any, tree_name: str) -> None:
        self.path, self.directory, self.tree_name = path, directory, tree_name
        self.tree = directory[tree_name]
        self.n_entries = int(self.tree.num_entries)

    @property
    def identity(self) -> str:
        uuid = self.directory.file.uuid
        return str(uuid.hex) if uuid.int else super().identity

    def release(self) -> None:
        if (mapped := self.directory.file.source.file) is not None:
            mapped.base.madvise(mmap.MADV_DONTNEED)


class _TreeSource(_RootSource):
    @cached_property
    def _branches(self) -> dict[str, tuple[Any, str | None]]:
        """Each branch under its path and its own name, and each leaf of a leaf list as `branch.leaf`."""
        by_path = dict(self.tree.iteritems(recursive=True))
        by_name = {branch.name: branch for branch in reversed(by_path.values())}
        found: dict[str, tuple[Any, str | None]] = {}
        for name, branch in (by_name | by_path).items():
            leaves = branch.member("fLeaves")
            if len(leaves) > 1:
                found |= {f"{name}.{leaf.member('fName')}": (branch, leaf.member("fName")) for leaf in leaves}
            else:
                found[name] = branch, None
        return found

    @property
    def names(self) -> Collection[str]:
        return self._branches.keys()

    def boundaries(self, names: Collection[str]) -> list[int]:
        offsets = [self._branches[name][0].entry_offsets for name in names]
        return [int(entry) for entry in min(offsets, key=len, default=[])]

    def _form(self, name: str) -> Any:
        branch, leaf = self._branches[name]
        form = branch.interpretation.awkward_form(branch.file)
        return form.content(leaf) if leaf else form

    def _counter(self, name: str) -> str | None:
        counter = self._branches[name][0].count_branch
        # uproot gives each list that it writes a counter of its own, which says nothing about the others.
        return None if counter is None or counter.name == f"n{name}" else str(counter.name)

    def _array(self, name: str, start: int, stop: int) -> Any:
        branch, leaf = self._branches[name]
        array = branch.array(entry_start=start, entry_stop=stop, array_cache=None)
        return array[leaf] if leaf else array


class _NtupleSource(_RootSource):
    @cached_property
    def _fields(self) -> dict[str, Any]:
        """Each field under its dotted path. The ntuple's own `keys()` takes seconds on a wide one."""
        records = self.tree.field_records
        paths: list[str] = []
        for number, record in enumerate(records):
            parent = "" if record.parent_field_id == number else paths[record.parent_field_id]
            is_anonymous = parent and record.field_name == "_0"
            paths.append(parent if is_anonymous else f"{parent}.{record.field_name}".removeprefix("."))
        return dict(reversed(list(zip(paths, self.tree.all_fields, strict=True))))

    @property
    def names(self) -> Collection[str]:
        return self._fields.keys()

    def boundaries(self, names: Collection[str]) -> list[int]:
        return [int(cluster.num_first_entry) for cluster in self.tree.cluster_summaries]

    def _form(self, name: str) -> Any:
        return self._array(name, 0, 0).layout.form

    def _array(self, name: str, start: int, stop: int) -> Any:
        return self._fields[name].array(entry_start=start, entry_stop=stop, array_cache=None)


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


class _ParquetSource(_ArrowSource):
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


class _CsvSource(_ArrowSource):
    def __init__(self, path: Path) -> None:
        import pyarrow.csv

        self.path = path
        self.table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))
        self.schema, self.n_entries = self.table.schema, self.table.num_rows
        if len(self.schema) == 1 and set(self.schema.names[0]) & set(";\t|"):
            raise FileError("is not separated by commas; save it with commas, and points for decimals")

    def boundaries(self, names: Collection[str]) -> list[int]:
        return []

    def _slice(self, column: str, start: int, stop: int) -> Any:
        return self.table[column].slice(start, stop - start).combine_chunks()


def open_source(path: Path, tree: str | None) -> Source:
    """Open a file: Parquet or CSV by its ending, otherwise ROOT."""
    name = path.name.lower()
    with reading():
        if name.endswith((".parquet", ".parq", ".pq")):
            return _ParquetSource(path)
        if name.endswith((".csv", ".csv.gz", ".csv.bz2")):
            return _CsvSource(path)
        directory = uproot.open({path: None}, handler=uproot.MemmapSource, array_cache=None)
        if (size := path.stat().st_size) < directory.file.fEND:
            raise FileError(
                f"is cut short, at {size:,} of {directory.file.fEND:,} bytes; copy the file again"
            )
        return open_tree(path, directory, tree)


def open_tree(path: Path, directory: Any, tree: str | None) -> Source:
    """One tree of an open ROOT file; its highest cycle."""
    tree = tree and tree.strip("/")
    if tree is None or tree not in directory or directory.classname_of(tree) not in _TREES:
        trees = directory.keys(filter_classname=_TREES, cycle=False)
        if tree is not None:
            raise TreeError(
                f"no tree {tree!r}{suggest(tree, trees)} (the trees are: {listing(trees, 12) or 'none'})"
            )
        if len(trees) != 1:
            raise TreeError(f"name one with 'tree:'; the trees are: {listing(trees, 12) or 'none'}")
        tree = trees[0]
    kind = _NtupleSource if directory.classname_of(tree) == "ROOT::RNTuple" else _TreeSource
    return kind(path, directory, tree)
