"""How each operation on values is computed. Logic has three values: true, false and unknown."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evsel.arrays import Array, Floats
from evsel.expressions import integers
from evsel.expressions.algebra import not_a_condition
from evsel.expressions.graph import Kind, Node
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, either_gap, with_gaps


def _wrap(angle: Floats, dtype: type) -> Floats:
    turns = np.rint(np.multiply(angle, 0.5 / np.pi, dtype=dtype))
    return np.asarray(angle - turns * (2 * np.pi))


MATHS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sqrt", "exp", "log", "log10", "log2", "log1p", "hypot", "sign")},
    **{name: getattr(np, name) for name in ("abs", "floor", "ceil", "minimum", "maximum")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh")},
    "round": np.rint,
    "neg": np.negative,
    "wrap": _wrap,
}
_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.true_divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def as_kind(column: Column, kind: Kind) -> Array:
    """The data of a column, fit to be mixed with others of this kind."""
    return column.floats() if kind == "float" else column.integers() if kind == "int" else column.data


def candidates(columns: Sequence[Column], kind: Kind) -> list[Array]:
    """The data of columns to choose among, in the narrowest type that changes no value.

    Single precision survives `fill(x, 0)`, so the result compares with a literal just as `x` does.
    """
    if kind == "int":
        return integers.alike(columns)
    arrays = [as_kind(column, kind) for column in columns]
    if any(array.dtype == np.float32 for array in arrays):
        return [a.astype(np.float32) if not a.ndim and a.astype(np.float32) == a else a for a in arrays]
    return arrays


def _apply(function: Callable[..., Any], node: Node, *columns: Column) -> Column:
    if node.kind == "float":
        # What cannot round keeps the precision of the branch; all else is done in double precision.
        if node.detail in ("abs", "neg", "minimum", "maximum"):
            return Column(np.asarray(function(*candidates(columns, "float"))))
        return Column(np.asarray(function(*(column.floats() for column in columns), dtype=np.float64)))
    undefined = None
    if node.detail in ("//", "%", "<<", ">>"):
        undefined = np.asarray(columns[1].data == 0 if node.detail in ("//", "%") else columns[1].data < 0)
    return with_gaps(
        integers.compute(function, node.detail, columns),
        either_gap(undefined, *(column.unknown for column in columns)),
    )


def _compare(node: Node, left: Column, right: Column) -> Column:
    # A literal is compared at the branch's own precision, so that `x >= 0.7` holds for a stored 0.7.
    operands = [
        column.data.item() if arg.is_constant else column.data
        for arg, column in zip(node.args, (left, right), strict=True)
    ]
    if node.args[0].kind == "bool" or node.args[1].kind == "bool":
        operands = [as_kind(column, arg.kind) for arg, column in zip(node.args, (left, right), strict=True)]
    return with_gaps(_OPERATORS[node.detail](*operands), either_gap(left.gaps(), right.gaps()))


def _and(_: Node, *columns: Column) -> Column:
    true = np.asarray(functools.reduce(np.logical_and, (column.data for column in columns)))
    if all(column.unknown is None for column in columns):
        return Column(true)
    possible = (c.data if c.unknown is None else c.data | c.unknown for c in columns)
    return with_gaps(true, functools.reduce(np.logical_and, possible) & ~true)


def _or(_: Node, *columns: Column) -> Column:
    true = np.asarray(functools.reduce(np.logical_or, (column.data for column in columns)))
    unknown = either_gap(*(column.unknown for column in columns))
    return with_gaps(true, None if unknown is None else unknown & ~true)


def _flag(node: Node, column: Column) -> Column:
    true, unknown = np.asarray(column.data == 1), column.gaps()
    valid = true | (column.data == 0)
    if not (valid if unknown is None else valid | unknown).all():
        raise ExpressionError(not_a_condition(node.detail))
    return with_gaps(true, unknown)


def _where(node: Node, condition: Column, yes: Column, no: Column) -> Column:
    data = integers.fitted(np.where(condition.data, *candidates([yes, no], node.kind)))
    gaps = [
        None if c.unknown is None else c.unknown & (condition.data == side) for c, side in ((yes, 1), (no, 0))
    ]
    return with_gaps(data, either_gap(condition.unknown, *gaps))


def _exists(_: Node, column: Column) -> Column:
    gaps = column.gaps()
    return Column(np.ones(column.data.shape, bool) if gaps is None else np.asarray(~gaps))


def _fill(node: Node, column: Column, value: Column) -> Column:
    if node.kind == "bool" and column.data.ndim and column.unknown is None:
        return column
    return _where(node, _exists(node, column), column, value)


def _absent(node: Node, column: Column) -> Column:
    # Python floats take the precision of the branch, so -999.9 finds its single-precision copy.
    return with_gaps(
        column.data, either_gap(column.unknown, *(column.data == value for value in node.detail))
    )


ON_VALUES: dict[str, Callable[..., Column]] = {
    "constant": lambda node: Column(np.asarray(node.detail)),
    "math": lambda node, *columns: _apply(MATHS[node.detail], node, *columns),
    "arithmetic": lambda node, *columns: _apply(_OPERATORS[node.detail], node, *columns),
    "compare": _compare,
    "and": _and,
    "or": _or,
    "not": lambda _, column: with_gaps(~column.data, column.unknown),
    "flag": _flag,
    "where": _where,
    "exists": _exists,
    "fill": _fill,
    "absent": _absent,
}
