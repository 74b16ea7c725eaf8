"""Sums without rounding, so that no yield depends on how the events were cut into chunks."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.jit import kernel

_HALF = 26
_SMALLEST = 1075
"""A double is its 53-bit mantissa times 2^(exponent - 1075)."""


@kernel
def _accumulate(bits: Integers, group: Integers, totals: Integers) -> None:
    for i in range(len(bits)):
        exponent = (bits[i] >> 52) & 0x7FF
        mantissa = (bits[i] & (2**52 - 1)) | (np.int64(exponent > 0) << 52)
        sign = 1 | (bits[i] >> 63)
        totals[group[i], max(exponent, 1), 0] += sign * (mantissa >> _HALF)
        totals[group[i], max(exponent, 1), 1] += sign * (mantissa & (2**_HALF - 1))


@dataclass
class ExactSums:
    """The sum of finite doubles in each of some groups, kept as whole multiples of 2^-1075.

    >>> sums = ExactSums()
    >>> sums.add(np.array([1e16, 1.0, -1e16]), np.zeros(3, np.uint8))
    >>> sums.total(0)
    1.0
    """

    multiples: Counter[int] = field(default_factory=Counter)

    def add(self, values: Floats, group: Integers) -> None:
        """Add doubles, each to its group, which is a `uint8`."""
        totals = np.zeros((int(group.max(initial=0)) + 1, 2048, 2), np.int64)
        _accumulate(values.view(np.int64), group, totals)
        flat = np.flatnonzero(totals)
        for place, total in zip(flat.tolist(), totals.ravel()[flat].tolist(), strict=True):
            number, rest = divmod(place, 4096)
            self.multiples[number] += total << (rest // 2 + (0 if rest % 2 else _HALF))

    def __iadd__(self, other: Self) -> Self:
        self.multiples.update(other.multiples)
        return self

    def total(self, first: int) -> float:
        """The sum of the groups from `first` on, rounded once."""
        return sum(value for number, value in self.multiples.items() if number >= first) / (1 << _SMALLEST)
