"""One fast scorer for every sum of trees that XGBoost has grown.

Rows are scored in blocks that fit the cache. A block holds each feature twice, with missing values
at minus infinity and at plus infinity, and each cut reads the copy that sends them its way. The top
six levels of a tree are evaluated whole, four at a time, as comparisons and selections without a branch,
which the compiler turns into vector instructions. Rows walk any deeper levels node by node, so memory
grows with the number of nodes and not with the depth.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evsel.arrays import Array, Floats
from evsel.jit import inner_kernel, kernel

Tree = dict[str, Any]
"""One tree of an XGBoost model document."""

BLOCK = 256
CACHE_BYTES = 600_000
"""Large trees see all rows a few trees at a time, so that their nodes stay in the processor's cache."""
TOP_LEVELS = 6
ALL_WALK = 10
"""Down to this level all rows walk on; below it, those that have reached a leaf are set aside."""
STRIDE = 3
"""The steps between two searches for the rows that have reached a leaf."""

Fork = tuple[tuple[np.uint32, np.uint32, np.uint32], tuple[np.float32, np.float32, np.float32]]
"""The starts and the thresholds of a cut and of its two children."""
Four = tuple[np.float32, np.float32, np.float32, np.float32]

NODE = np.dtype([("start", np.uint32), ("threshold", np.float32), ("left", np.uint32), ("value", np.float32)])
"""`start` locates the feature in a block. The right child follows the left one. A leaf is its own left
child, and its threshold is NaN, which no value reaches."""


class UnsupportedTreeError(ValueError):
    """A tree that only XGBoost itself can score."""


class TreeSum(NamedTuple):
    """Trees in the layout that the kernels read."""

    nodes: Array
    tops: Array
    """For each tree, the nodes of a full tree of `TOP_LEVELS`, level by level; early leaves repeat."""
    ends: Floats
    """The value of each node in `tops` or, if the tree goes deeper, its place there to walk on from."""
    depths: Array
    n_features: int

    @classmethod
    def of(cls, trees: Sequence[Tree], n_features: int) -> TreeSum:
        """Lay out trees. Raises `UnsupportedTreeError` for anything but plain cuts on `n_features`."""

        def joined(key: str, dtype: type) -> Array:
            return np.concatenate([tree[key] for tree in trees], dtype=dtype)

        left, feature = joined("left_children", np.int64), joined("split_indices", np.int64)
        sizes = np.array([len(tree["left_children"]) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        root, index, is_leaf = np.repeat(roots, sizes), np.arange(len(left)), left < 0
        # The kernels check no bounds, and rely on children that come after their parent.
        is_plain = (joined("right_children", np.int64) == left + 1) & (joined("split_type", np.int8) == 0)
        is_plain &= (root + left > index) & (left + 1 < np.repeat(sizes, sizes))
        is_plain &= (feature >= 0) & (feature < n_features)
        if not np.all(is_leaf | is_plain):
            raise UnsupportedTreeError("a tree has categorical cuts, or nodes out of order")

        nodes = np.empty(len(left), NODE)
        nodes["value"] = joined("split_conditions", np.float32)
        nodes["threshold"] = np.where(is_leaf, np.nan, np.maximum(nodes["value"], np.finfo(np.float32).min))
        nodes["start"] = np.where(is_leaf, 0, BLOCK * (2 * feature + (joined("default_left", np.int8) == 0)))
        nodes["left"] = np.where(is_leaf, index, root + left)
        tops, depths = _tops(nodes, roots), _depths(nodes, roots)
        places = np.arange(tops.shape[1], dtype=np.float32)
        ends = np.where(depths[:, None] > TOP_LEVELS, places, tops["value"])
        return cls(nodes, tops, np.ascontiguousarray(ends), depths, n_features)

    def part(self, first: int, stop: int) -> TreeSum:
        """Some consecutive trees."""
        return self._replace(
            tops=self.tops[first:stop], ends=self.ends[first:stop], depths=self.depths[first:stop]
        )

    def add_to(self, total: Floats, x: Floats) -> None:
        """Add each row's leaves to the float32 `total`. `x` has the shape (n_features, n_rows)."""
        if x.shape != (self.n_features, len(total)):
            raise ValueError(f"expected the shape {(self.n_features, len(total))}, but found {x.shape}")
        x, step = np.require(x, np.float32, ["C", "W"]), len(self.tops) * CACHE_BYTES // self.nodes.nbytes + 1
        room = _aligned(2 * len(x)).ravel(), _aligned(6), np.zeros((2, BLOCK), np.uint32)
        for first in range(0, len(self.tops), step):
            group = self.part(first, first + step)
            _add_trees(total, x, self.nodes, group.tops, group.ends, group.depths, room)


def _tops(nodes: Array, roots: Array) -> Array:
    levels = [roots[:, None]]
    for _ in range(TOP_LEVELS):
        left = nodes["left"][levels[-1]]
        levels.append(np.stack([left, left + (left != levels[-1])], axis=2).reshape(len(roots), -1))
    return np.ascontiguousarray(nodes[np.hstack(levels)])


def _aligned(n_rows: int) -> Floats:
    """Rows of zeros that each start a cache line, so that no vector load straddles two."""
    spare = np.zeros(n_rows * BLOCK + 16, np.float32)
    first = -spare.ctypes.data % 64 // 4
    return spare[first : first + n_rows * BLOCK].reshape(n_rows, BLOCK)


@kernel
def _depths(nodes: Array, roots: Array) -> Array:
    """The most cuts between each tree's root and a leaf."""
    below = np.zeros(len(nodes), np.int64)
    for index in range(len(nodes) - 1, -1, -1):
        left = nodes[index].left
        if left != index:
            below[index] = 1 + max(below[left], below[left + 1])
    return below[roots]


@inner_kernel
def _add_trees(
    total: Floats, x: Floats, nodes: Array, tops: Array, ends: Floats, depths: Array, room: tuple[Array, ...]
) -> None:
    block, spare, places = room
    sums, found, parts = spare[0], spare[1], spare[2:]
    for first in range(0, len(total), BLOCK):
        n = min(BLOCK, len(total) - first)
        _fill(block, x, first, n)
        for row in range(n):
            sums[row] = total[first + row]
        for tree in range(len(tops)):
            if depths[tree] <= 4:
                _select(found, block, tops[tree], ends[tree], 0)
            else:
                _select_in_parts(found, block, tops[tree], ends[tree], 2 if depths[tree] == 5 else 4, parts)
            if depths[tree] > TOP_LEVELS:
                _walk(found, block, tops[tree], depths[tree], nodes, places[0], places[1])
            for row in range(BLOCK):
                sums[row] += found[row]
        for row in range(n):
            total[first + row] = sums[row]


@inner_kernel
def _fill(block: Floats, x: Floats, first: int, n: int) -> None:
    for feature in range(len(x)):
        values = x[feature, first : first + n]
        low, high = block[2 * feature * BLOCK :], block[(2 * feature + 1) * BLOCK :]
        for row in range(n):
            value = values[row]
            low[row] = np.float32(-np.inf) if np.isnan(value) else value
            high[row] = np.float32(np.inf) if np.isnan(value) else value


@inner_kernel
def _select(found: Floats, block: Floats, top: Array, ends: Floats, index: int) -> None:
    """Find which of the sixteen ends four levels below a node each row reaches, as a fork of four forks."""
    # Copied out of the arrays first: the loop is vectorised only if it reads nothing but the block.
    root, fork, end = _fork(top, index), 4 * index + 3, 16 * index + 15
    f0, f1, f2, f3 = _fork(top, fork), _fork(top, fork + 1), _fork(top, fork + 2), _fork(top, fork + 3)
    e0, e1, e2, e3 = _four(ends, end), _four(ends, end + 4), _four(ends, end + 8), _four(ends, end + 12)
    for i in range(BLOCK):
        row = np.uint64(i)
        a, b = _pick(block, row, f0, e0), _pick(block, row, f1, e1)
        c, d = _pick(block, row, f2, e2), _pick(block, row, f3, e3)
        found[row] = _pick(block, row, root, (a, b, c, d))


@inner_kernel
def _select_in_parts(
    found: Floats, block: Floats, top: Array, ends: Floats, n_parts: int, parts: Floats
) -> None:
    """Five levels as two parts of four levels, or six as four such parts."""
    for part in range(n_parts):
        _select(parts[part], block, top, ends, n_parts - 1 + part)
    root = _fork(top, 0)
    a, b, c, d = parts[0], parts[n_parts // 4], parts[n_parts // 2], parts[n_parts - 1]
    for i in range(BLOCK):
        row = np.uint64(i)
        found[row] = _pick(block, row, root, (a[row], b[row], c[row], d[row]))


@inner_kernel
def _fork(top: Array, index: int) -> Fork:
    above, left, right = top[index], top[2 * index + 1], top[2 * index + 2]
    return (above.start, left.start, right.start), (above.threshold, left.threshold, right.threshold)


@inner_kernel
def _four(ends: Floats, first: int) -> Four:
    return ends[first], ends[first + 1], ends[first + 2], ends[first + 3]


@inner_kernel
def _pick(block: Floats, row: np.uint64, fork: Fork, ends: Four) -> np.float32:
    starts, thresholds = fork
    left = ends[1] if block[starts[1] + row] >= thresholds[1] else ends[0]
    right = ends[3] if block[starts[2] + row] >= thresholds[2] else ends[2]
    return right if block[starts[0] + row] >= thresholds[0] else left


@inner_kernel
def _walk(found: Floats, block: Floats, top: Array, depth: int, nodes: Array, at: Array, rows: Array) -> None:
    """Replace the place in `top` that each row has reached by the value of its leaf.

    All rows take a step before any takes the next, so that the processor waits for no load and
    guesses no branch.
    """
    for i in range(BLOCK):
        at[i] = _child(top[np.uint32(found[i])], block, np.uint32(i))
    for _ in range(TOP_LEVELS + 1, min(depth, ALL_WALK)):
        for i in range(BLOCK):
            at[i] = _child(nodes[at[i]], block, np.uint32(i))
    if depth > ALL_WALK:
        _walk_to_the_end(found, block, nodes, at, rows)
    else:
        for i in range(BLOCK):
            found[i] = nodes[at[i]].value


@inner_kernel
def _walk_to_the_end(found: Floats, block: Floats, nodes: Array, at: Array, rows: Array) -> None:
    """Walk on from the nodes `at`. `rows` is room for the list of the rows that have not yet arrived."""
    for i in range(BLOCK):
        rows[i] = i
    n_walking = BLOCK
    while n_walking:
        n_before, n_walking = n_walking, 0
        for i in range(n_before):
            row, node = rows[i], nodes[at[i]]
            found[row] = node.value
            at[np.uint64(n_walking)], rows[np.uint64(n_walking)] = _child(node, block, row), row
            n_walking += not np.isnan(node.threshold)
        for _ in range(STRIDE):
            for i in range(n_walking):
                at[i] = _child(nodes[at[i]], block, rows[i])


@inner_kernel
def _child(node: Any, block: Floats, row: np.uint32) -> Any:
    return node.left + np.uint32(block[node.start + row] >= node.threshold)
