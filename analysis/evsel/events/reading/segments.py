"""Ranges of entries of one or more files, read as one chunk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evsel.arrays import Integers
from evsel.events.formats.source import FileError, Source
from evsel.expressions.schema import Branch
from evsel.expressions.values import Stored, with_gaps


class Segment(NamedTuple):
    """Consecutive entries of a file, and a 64-bit number that stands for the file."""

    source: Source
    identity: int
    start: int
    stop: int


class Segments:
    """Segments end to end. Each branch is read once, when it is first asked for."""

    def __init__(self, segments: Sequence[Segment], branches: Mapping[str, Branch]) -> None:
        self.segments, self.branches = segments, branches
        self.bounds = np.cumsum([0, *(segment.stop - segment.start for segment in segments)])
        self._stored: dict[str, Stored] = {}
        self._offsets: list[Integers] = []

    def read(self, name: str) -> Stored:
        """A branch. Lists of equal lengths get the very same offsets."""
        if name not in self._stored:
            parts = [each.source.read(self.branches[name], each.start, each.stop) for each in self.segments]
            column, offsets = _joined(parts) if parts[1:] else parts[0]
            if offsets is not None:
                twins = (o for o in self._offsets if o[-1] == offsets[-1] and np.array_equal(o, offsets))
                offsets = next(twins, offsets)
                self._offsets.append(offsets)
            self._stored[name] = Stored(column, offsets)
        return self._stored[name]

    def slices(self, rows: Integers) -> list[slice]:
        """Which of some rising rows lie in each segment."""
        ends = np.searchsorted(rows, self.bounds).tolist()
        return [slice(ends[number], ends[number + 1]) for number in range(len(self.segments))]

    def entries(self, rows: Integers) -> Integers:
        """The entry of each row in its file."""
        return rows + self._for_each(
            rows, np.array([each.start for each in self.segments]) - self.bounds[:-1]
        )

    def identities(self, rows: Integers) -> Integers:
        """The file of each row."""
        return self._for_each(rows, np.array([each.identity for each in self.segments], np.uint64))

    def _for_each(self, rows: Integers, values: Integers) -> Integers:
        return np.repeat(values, np.diff(np.searchsorted(rows, self.bounds)))


def _joined(parts: list[Stored]) -> Stored:
    columns = [part.column for part in parts]
    if len({column.data.dtype for column in columns}) > 1:
        raise FileError("the files hold a branch in different types, so they cannot be read as one")
    gaps = [
        np.zeros(len(column.data), bool) if column.unknown is None else column.unknown for column in columns
    ]
    column = with_gaps(np.concatenate([column.data for column in columns]), np.concatenate(gaps))
    lengths = [np.diff(part.offsets) for part in parts if part.offsets is not None]
    return Stored(column, np.cumsum(np.concatenate([[0], *lengths])) if lengths else None)
