"""Integer arithmetic that is exact or fails: NumPy alone would wrap around, or round through floats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evsel.arrays import Array, Integers
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column

TOO_LARGE = "an integer result needs more than 64 bits; multiply by 1.0 first to compute with floats"

_LARGEST_RESULT: dict[str, Callable[..., int]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a + b,
    "*": lambda a, b: a * b,
    "<<": lambda a, b: a << min(b, 64),
    "neg": lambda a: a,
    "abs": lambda a: a,
}


def magnitude(data: Array) -> int:
    """A bound on the absolute values. For narrow types it takes no pass over the data."""
    if data.ndim and data.dtype.itemsize < 8:
        return 1 << (8 * data.dtype.itemsize - (data.dtype.kind == "i"))
    return max(int(data.max(initial=0)), -int(data.min(initial=0)))


def alike(columns: Sequence[Column]) -> list[Array]:
    """The columns in one type that holds them all: int64, else uint64, else Python's integers."""
    arrays = [column.integers() for column in columns]
    if all(array.dtype == np.int64 for array in arrays):
        return list(arrays)
    has_negative = any(array.dtype == np.int64 and array.min(initial=0) < 0 for array in arrays)
    return [array.astype(object if has_negative else np.uint64, copy=False) for array in arrays]


def fitted(values: Array) -> Integers:
    """Python's integers as 64-bit ones again."""
    if values.dtype != object:
        return values
    low, high = values.min(initial=0), values.max(initial=0)
    if low < -(2**63) or high >= (2**63 if low < 0 else 2**64):
        raise ExpressionError(TOO_LARGE)
    return values.astype(np.int64 if high < 2**63 else np.uint64)


def compute(function: Callable[..., Any], name: str, columns: Sequence[Column]) -> Integers:
    """Apply the function called `name`. The result is arbitrary for a zero divisor or a negative shift."""
    operands = alike(columns)
    bound = _LARGEST_RESULT.get(name)
    may_overflow = bound is not None and bound(*(magnitude(column.data) for column in columns)) >= 2**63
    if may_overflow and operands[0].dtype == np.int64 and name != "<<":
        # Floats tell quickly that the bound was too cautious.
        estimate = function(*(operand.astype(np.float64) for operand in operands))
        may_overflow = np.abs(estimate).max(initial=0) >= 2.0**62
    elif may_overflow and name == "<<":
        may_overflow = magnitude(operands[0]) << min(magnitude(operands[1]), 64) >= 2**63
    if not may_overflow and operands[0].dtype != object:
        return np.asarray(function(*operands))
    operands = [operand.astype(object) for operand in operands]
    if name in ("//", "%"):
        operands[1] = np.where(operands[1] == 0, 1, operands[1])
    elif name in ("<<", ">>"):
        operands[1] = np.asarray(np.clip(operands[1], 0, 64), object)
    return fitted(np.asarray(function(*operands), object))
