"""Counts and sums do not depend on the order of a list, so they need not pay for its sorting."""

from __future__ import annotations

import functools

from evsel.expressions.graph import ELEMENTWISE, Graph, Node


class _DependsOnOrderError(Exception):
    pass


def unsorted_space(space: Node) -> Node:
    """The space before any sorting. Its lists have the same lengths."""
    return unsorted_space(space.args[0]) if space.op == "sort" else space


def unsorted(graph: Graph, node: Node) -> Node:
    """The same values for each event, in the order before the sorting where they do not depend on it."""
    space = node.space
    if space is None or space.op != "sort":
        return node
    before = space.args[0]
    items = graph.add("items", [before], "int", before)

    @functools.cache
    def rebuilt(part: Node) -> Node:
        if part.is_constant:
            return part
        if part.op in ("positions", "parents"):
            return items if part.op == "positions" else graph.add("parents", [before], "int", before)
        if part.op == "take":
            source, index = part.args[0], rebuilt(part.args[1])
            result = source if index is items and source.space is before else graph.take(source, index)
        elif part.op in ELEMENTWISE:
            result = graph.add(part.op, map(rebuilt, part.args), part.kind, before, part.detail)
        else:
            raise _DependsOnOrderError
        if part in graph.spellings:
            graph.spellings.setdefault(result, graph.spellings[part])
        return result

    try:
        return unsorted(graph, rebuilt(node))
    except _DependsOnOrderError:
        return node
