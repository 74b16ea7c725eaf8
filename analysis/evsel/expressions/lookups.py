"""Functions that look their values up in a file: corrections, and lists of good luminosity."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evsel.arrays import Array, Floats, Integers
from evsel.errors import Key, SettingsError, listing, suggest
from evsel.expressions.graph import Graph, Node
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, either_gap, with_gaps

_KINDS = {"real": ("float", "int", "bool"), "int": ("int", "bool"), "string": ("text",)}
_WANTED = {"real": "a number", "int": "an integer", "string": 'text, such as "central"'}
_BLOCKS = 2**32


@dataclass(frozen=True)
class CorrectionFile:
    """One correction of a correctionlib file."""

    key: Key
    path: str
    """Empty if the file is absent. That has been reported, so calls are bound but never evaluated."""
    content: str
    """The digest of the file."""
    name: str | None

    @property
    def identity(self) -> list[str | None]:
        """What decides the values, wherever the file lies."""
        return [self.content, self.name]

    def bind(self, graph: Graph, args: Sequence[Node]) -> Node:
        """The node of a call. It has a value for each object if any argument has."""
        if not self.path:
            return graph.combine("lookup", args, "float", self)
        inputs = self._load().inputs
        call = f"{self.key[-1]}({', '.join(each.name for each in inputs)})"
        if len(args) != len(inputs):
            raise ExpressionError(f"{call} takes {len(inputs)} argument(s), but has {len(args)}")
        for each, arg in zip(inputs, args, strict=True):
            if arg.kind not in _KINDS[each.type]:
                found = graph.spellings.get(arg, "another kind")
                raise ExpressionError(f"in {call}, {each.name} must be {_WANTED[each.type]}, but is {found}")
        return graph.combine("lookup", args, "float", self)

    def evaluate(self, *args: Column) -> Column:
        """Absent where any argument is."""
        correction = self._load()
        shape = np.broadcast_shapes(*(arg.data.shape for arg in args))
        gaps = either_gap(*(arg.gaps() for arg in args))
        left = np.ones(shape, bool).ravel() if gaps is None else ~np.broadcast_to(gaps, shape).ravel()
        inputs = [_as_input(arg, each.type) for arg, each in zip(args, correction.inputs, strict=True)]
        texts = [values for values in inputs if values.dtype.kind == "U" and values.ndim]
        result = np.full(len(left), np.nan)
        # correctionlib takes one text at a time.
        while left.any():
            first = int(left.argmax())
            rows = functools.reduce(np.logical_and, (text == text[first] for text in texts), left)
            chosen = [
                values[first if values.dtype.kind == "U" else rows] if values.ndim else values
                for values in inputs
            ]
            result[rows] = self._call(correction, chosen)
            left = left & ~rows
        return Column(result.reshape(shape))

    def _call(self, correction: Any, inputs: list[Array]) -> Floats:
        try:
            return np.asarray(correction.evaluate(*(v if v.ndim else v.item() for v in inputs)))
        except (RuntimeError, IndexError, ValueError) as error:
            reason = " ".join(str(error).split())[:200]
        if (size := max(values.size for values in inputs)) > 1:
            for half in (slice(size // 2), slice(size // 2, None)):
                self._call(correction, [values[half] if values.ndim else values for values in inputs])
        found = ", ".join(
            f"{each.name} = {values.flat[0]}" for each, values in zip(correction.inputs, inputs, strict=True)
        )
        raise SettingsError.at(
            self.key,
            f"has no value for {found} ({reason}); it is also called before the preselection, so pass it "
            "only the objects that it covers, or use clip(x, low, high)",
        )

    def _load(self) -> Any:
        found = _corrections(self.key, self.path, self.content)
        if self.name is None and len(found) == 1:
            return next(iter(found.values()))
        if self.name is None:
            raise SettingsError.at(
                self.key, f"name one with 'key'; the file has {listing(found, 12) or 'none'}"
            )
        if self.name not in found:
            raise SettingsError.at(
                (*self.key, "key"), f"the file has no {self.name!r}{suggest(self.name, found)}"
            )
        return found[self.name]


def _as_input(column: Column, kind: str) -> Array:
    if kind == "int":
        return column.integers()
    return column.data if kind == "string" else column.data.astype(np.float64, copy=False)


def _corrections(key: Key, path: str, content: str) -> dict[str, Any]:
    try:
        return _read_corrections(path, content)
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise SettingsError.at(key, f"correctionlib cannot read {path} ({reason}); check the file") from error


@functools.lru_cache(maxsize=32)
def _read_corrections(path: str, content: str) -> dict[str, Any]:
    import correctionlib

    corrections = correctionlib.CorrectionSet.from_file(path)
    return {**corrections.compound, **corrections}


@dataclass(frozen=True)
class LuminosityList:
    """The certified blocks of each run, as a function of run and block."""

    key: Key
    path: str
    content: str
    """The digest of the file."""

    @property
    def identity(self) -> list[str | None]:
        """What decides the values, wherever the file lies."""
        return [self.content]

    def bind(self, graph: Graph, args: Sequence[Node]) -> Node:
        """The node of the cut."""
        if self.path:
            self._edges  # noqa: B018 - a faulty file shows before any event is read
        if len(args) != 2 or any(arg.kind != "int" or arg.space for arg in args):
            raise ExpressionError("'run' and 'block' must each be one integer per event")
        return graph.combine("lookup", args, "bool", self)

    def evaluate(self, run: Column, block: Column) -> Column:
        """Whether each block lies in a range of its run; both ends count."""
        runs, blocks = run.integers().astype(np.int64), block.integers().astype(np.int64)
        is_valid = (runs >= 0) & (runs < _BLOCKS // 2) & (blocks >= 0) & (blocks < _BLOCKS)
        firsts, lasts = self._edges
        place = runs * _BLOCKS + blocks
        is_inside = np.searchsorted(firsts, place, "right") > np.searchsorted(lasts, place, "left")
        return with_gaps(is_valid & is_inside, either_gap(run.unknown, block.unknown))

    @functools.cached_property
    def _edges(self) -> tuple[Integers, Integers]:
        try:
            ranges = [
                _range(int(run), *ends)
                for run, blocks in json.loads(Path(self.path).read_bytes()).items()
                for ends in blocks
            ]
        except (OSError, ValueError, TypeError, AttributeError) as error:
            message = f'{self.path} is not JSON of the form {{"RUN": [[FIRST, LAST], ...]}}; check the file'
            raise SettingsError.at(self.key, message) from error
        firsts, lasts = np.sort(np.array(ranges, np.int64).reshape(-1, 2).T)
        return firsts, lasts


def _range(run: int, first: int, last: int) -> tuple[int, int]:
    if not (type(first) is type(last) is int and 0 <= run < _BLOCKS // 2 and 0 <= first <= last < _BLOCKS):
        raise ValueError
    return run * _BLOCKS + first, run * _BLOCKS + last


Lookup = CorrectionFile | LuminosityList
