"""How each operation on lists is computed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evsel.arrays import Array, Integers
from evsel.expressions import integers, kernels
from evsel.expressions.graph import Node
from evsel.expressions.operations import as_kind, candidates
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Lists, either_gap, with_gaps

_ABSENT = {each.dtype: each for each in (np.full(1, np.nan, "f4"), np.full(1, np.nan), np.zeros(1, np.int64))}
"""What stands for an unknown value, in the types that are common enough to deserve a kernel."""


def take(column: Column, index: Column) -> Column:
    """The values at some positions; unknown where the position is."""
    if column.data.ndim == 0:
        return with_gaps(np.full(index.data.shape, column.data), either_gap(index.unknown, column.unknown))
    if not len(column.data):
        return with_gaps(np.zeros(index.data.shape, column.data.dtype), index.unknown)
    if index.unknown is not None and column.unknown is None and column.data.dtype in _ABSENT:
        data = kernels.take_known(column.data, index.data, index.unknown, _ABSENT[column.data.dtype])
        return Column(data, None if data.dtype.kind == "f" else index.unknown)
    unknown = None if column.unknown is None else column.unknown[index.data]
    return with_gaps(column.data.take(index.data, mode="clip"), either_gap(unknown, index.unknown))


def _lengths(lists: Lists) -> Integers:
    return lists.offsets[1:] - lists.offsets[:-1]


def _align(node: Node, column: Column, own: Lists, other: Lists) -> Column:
    if own.offsets is not other.offsets and not np.array_equal(own.offsets, other.offsets):
        first, second = (branch.name for branch in node.detail)
        raise ExpressionError(
            f"{first!r} and {second!r} hold lists of different lengths, so they cannot be combined"
        )
    return column


def _at(node: Node, lists: Lists, position: Column, owner: Column | None = None) -> Column:
    starts, stops = lists.offsets[:-1], lists.offsets[1:]
    if owner is not None:
        starts, stops = starts[owner.data], stops[owner.data]
    index = (stops if node.detail else starts) + position.integers().astype(np.int64, copy=False)
    return with_gaps(index, either_gap((index < starts) | (index >= stops), position.unknown))


def _merge(_: Node, *parts: Lists) -> Lists:
    offsets = np.sum([part.offsets for part in parts], axis=0)
    events = np.concatenate([part.owners for part in parts])
    return Lists(offsets, (np.argsort(events, kind="stable"),))


def _join(node: Node, order: Column, *columns: Column) -> Column:
    data = integers.fitted(np.concatenate(candidates(columns, node.kind)))
    gaps = [
        np.zeros(len(column.data), bool) if column.unknown is None else column.unknown for column in columns
    ]
    return take(with_gaps(data, np.concatenate(gaps)), order)


def _with_origins(offsets: Integers, *origins: Integers) -> Lists:
    return Lists(offsets, origins)


def _doubles(column: Column) -> Array:
    return column.floats().astype(np.float64, copy=False)


def _sort(_: Node, lists: Lists, key: Column) -> Lists:
    return _with_origins(lists.offsets, kernels.sort_items(lists.offsets, lists.owners, _doubles(key)))


def _sums(lists: Lists, values: Array) -> Array:
    if values.dtype.kind == "b":
        return kernels.count_items(lists.offsets, values)
    if values.dtype.kind != "f":
        running = np.zeros(len(values) + 1, np.int64)
        np.cumsum(values, dtype=np.int64, out=running[1:])
        return np.diff(running[lists.offsets])
    totals = np.zeros(len(lists.offsets) - 1)
    kernels.add_items(lists.owners, values, totals)
    return totals


def _count(_: Node, lists: Lists, column: Column) -> Column:
    gaps = column.gaps()
    return Column(_lengths(lists) if gaps is None else _sums(lists, ~gaps))


def _refuse_overflow(node: Node, lists: Lists, column: Column) -> None:
    if node.detail == "sum" and integers.magnitude(column.data) * len(column.data) < 2**63:
        return
    estimate = _reduce(replace(node, kind="float"), lists, Column(column.data.astype(np.float64)))
    if (np.abs(estimate.data) >= 2.0**63).any():
        raise ExpressionError(integers.TOO_LARGE)


def _reduce(node: Node, lists: Lists, column: Column) -> Column:
    if node.kind == "int" and node.detail in ("sum", "prod"):
        _refuse_overflow(node, lists, column)
    n_unknown = 0 if column.unknown is None else _sums(lists, column.unknown)
    unknown = np.asarray(n_unknown) > 0
    if node.detail in ("any", "all"):
        n_true = _sums(lists, column.data)
        if node.detail == "any":
            return with_gaps(n_true > 0, unknown & (n_true == 0))
        return with_gaps(n_true == _lengths(lists), unknown & (n_true + n_unknown == _lengths(lists)))
    if node.detail == "sum":
        return with_gaps(_sums(lists, column.data), unknown)
    filled = _lengths(lists) > 0
    if node.kind == "float" and node.detail != "prod":
        sign, least = 1 if node.detail == "min" else -1, np.full(len(filled), np.inf)
        kernels.least_items(lists.owners, np.multiply(column.data, sign, dtype=np.float64), least)
        return with_gaps((sign * least).astype(column.data.dtype, copy=False), ~filled)
    values = _doubles(column) if node.kind == "float" else as_kind(column, node.kind)
    result = np.ones(len(filled), values.dtype)
    function = {"prod": np.multiply, "min": np.minimum, "max": np.maximum}[node.detail]
    result[filled] = function.reduceat(values, lists.offsets[:-1][filled])
    return with_gaps(result, unknown if node.detail == "prod" else unknown | ~filled)


def _nearest(
    _: Node,
    eta: Column,
    phi: Column,
    lists: Lists,
    far_eta: Column,
    far_phi: Column,
    owner: Column | None = None,
) -> Column:
    events = np.arange(len(lists.offsets) - 1) if owner is None else owner.data
    ours = [np.ascontiguousarray(np.broadcast_to(angle.floats(), events.shape)) for angle in (eta, phi)]
    distances = kernels.nearest_distance(
        events, ours[0], ours[1], lists.offsets, _doubles(far_eta), _doubles(far_phi)
    )
    return with_gaps(distances, either_gap(eta.gaps(), phi.gaps()))


ON_LISTS: dict[str, Callable[..., Column | Lists]] = {
    "take": lambda _, column, index: take(column, index),
    "align": _align,
    "at": _at,
    "length": lambda _, lists: Column(_lengths(lists)),
    "parents": lambda _, lists: Column(lists.owners),
    "items": lambda _, lists: Column(np.arange(lists.offsets[-1])),
    "rank": lambda _, lists: Column(np.arange(lists.offsets[-1]) - lists.offsets[lists.owners]),
    "positions": lambda _, lists: Column(lists.origins[0]),
    "member": lambda node, lists: Column(lists.origins[node.detail]),
    "filter": lambda _, lists, mask: _with_origins(*kernels.keep_items(lists.offsets, mask.data)),
    "pairs": lambda _, lists: _with_origins(*kernels.pair_items(lists.offsets)),
    "sort": _sort,
    "merge": _merge,
    "join": _join,
    "reduce": _reduce,
    "count": _count,
    "nearest": _nearest,
}
