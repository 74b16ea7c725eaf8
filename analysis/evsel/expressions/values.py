"""The values of nodes for one chunk of events."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evsel.arrays import Array, Floats, Integers, Mask


class Column(NamedTuple):
    """Values, flat or for the items of a space. A constant has no dimensions.

    Unknown floats are NaN. Other kinds mark them in `unknown`, so that integers stay exact, and hold
    zero or false there.
    """

    data: Array
    unknown: Mask | None = None

    def gaps(self) -> Mask | None:
        """Which values are unknown; None if all are known."""
        if self.data.dtype.kind != "f":
            return self.unknown
        gaps: Mask = np.isnan(self.data)
        return gaps if gaps.any() else None

    def floats(self) -> Floats:
        """The values as floats, with NaN for the unknown. Single precision stays single."""
        if self.data.dtype.kind == "f":
            return self.data
        return (
            self.data.astype(np.float64)
            if self.unknown is None
            else np.where(self.unknown, np.nan, self.data)
        )

    def integers(self) -> Integers:
        """The values as 64-bit integers; unsigned only where they would not fit otherwise."""
        if self.data.dtype == np.uint64:
            return self.data if self.data.size and self.data.max() >= 2**63 else self.data.view(np.int64)
        return self.data.astype(np.int64, copy=False)


def with_gaps(data: Array, unknown: Mask | None) -> Column:
    """Make a column in which some values are unknown."""
    data = np.asarray(data)
    if unknown is None or not unknown.any():
        return Column(data)
    if data.dtype.kind == "f":
        return Column(np.where(unknown, data.dtype.type("nan"), data))
    data = data & ~unknown if data.dtype.kind == "b" else np.where(unknown, np.zeros((), data.dtype), data)
    return Column(data, unknown if unknown.shape == data.shape else np.broadcast_to(unknown, data.shape))


def either_gap(*gaps: Mask | None) -> Mask | None:
    """Where any of several columns is unknown."""
    combined = None
    for gap in gaps:
        if gap is not None:
            combined = gap if combined is None else combined | gap
    return combined


@dataclass(frozen=True)
class Lists:
    """A space: event i has the items from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Integers
    origins: tuple[Integers, ...] = ()
    """For a space made from others, where each item came from; pairs have two such arrays."""

    @functools.cached_property
    def owners(self) -> Integers:
        """The event of each item."""
        from evsel.expressions import kernels  # Numba, which those who only pass columns on can do without

        return kernels.owners(self.offsets)


class Stored(NamedTuple):
    """A branch as it was read: its values end to end, and the offsets if it holds lists."""

    column: Column
    offsets: Integers | None = None
