"""The one way to list and read the branches of a file."""

from __future__ import annotations

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from evsel.errors import EvselError
from evsel.events.formats.remote import RemoteError
from evsel.expressions.graph import Kind
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Stored, with_gaps
from evsel.storage import file_digest


class FileError(EvselError):
    """A file that cannot be read as asked. The caller adds the file's name."""


class TreeError(FileError):
    """The tree is absent, or the file has several and none was named."""

    def __init__(self, message: str, trees: Collection[str] = ()) -> None:
        super().__init__(message)
        self.trees = list(trees)


@contextmanager
def reading() -> Iterator[None]:
    """Report a failure inside a file format's library as a fault of the file."""
    try:
        yield
    except RemoteError as error:
        raise FileError(str(error)) from error
    except (EvselError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise FileError(f"cannot be read ({reason}); copy the file again, or leave it out") from error


class Source(ABC):
    """One tree of one file."""

    path: Path
    tree_name = ""
    n_entries: int
    directory: Any = None
    """The ROOT file, for its bookkeeping trees and histograms."""
    scale = 1.0
    """How many entries of the file each of `n_entries` stands for."""

    @property
    @abstractmethod
    def names(self) -> Collection[str]:
        """The names of all branches."""

    @property
    def distinct_names(self) -> list[str]:
        """Each branch once: `Jet.PT`, but not `Jet/Jet.PT`, nor the hidden original in an RNTuple."""
        names = self.names
        shown = (name for name in names if not re.match(r"_collection\d", name))
        return [name for name in shown if "/" not in name or name.rpartition("/")[2] not in names]

    @cached_property
    def identity(self) -> str:
        """What tells this file from others, wherever it lies."""
        return file_digest(self.path)[:32]

    @abstractmethod
    def boundaries(self, names: Collection[str]) -> list[int]:
        """Entries at which reading can start without decompressing anything twice."""

    @abstractmethod
    def _form(self, name: str) -> Any: ...

    @abstractmethod
    def _array(self, name: str, start: int, stop: int) -> Any: ...

    def _counter(self, name: str) -> str | None:
        return None

    def head(self, n_entries: int | None) -> Source:
        """The first entries, which stand for all."""
        if n_entries is None or n_entries >= self.n_entries:
            return self
        head = copy.copy(self)
        head.n_entries, head.scale = n_entries, self.n_entries / n_entries
        return head

    def branch(self, name: str) -> Branch:
        """Describe a branch."""
        try:
            content = self._form(name).type
        except RemoteError as error:
            raise FileError(str(error)) from error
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
