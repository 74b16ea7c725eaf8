"""Positions, masks and slices of lists and of collections."""

from __future__ import annotations

import re

from evsel.expressions.algebra import Algebra
from evsel.expressions.graph import Node, may_match
from evsel.expressions.particles import Pair, Particles, Term
from evsel.expressions.syntax import ExpressionError, Syntax


def subscript(algebra: Algebra, owner: Term, index: Node, syntax: Syntax) -> Term:
    """`owner[index]`."""
    listed, inside = syntax.parts
    if isinstance(owner, Pair) and index.is_constant and index.detail in (0, 1):
        return owner.b if index.detail else owner.a
    owner, space = _list(owner, listed.text)
    if index.kind == "bool" and index.space is not None:
        return _masked(algebra, owner, space, index)
    if index.kind != "int":
        raise ExpressionError(
            f"{listed.text!r} can be indexed by a whole number, or by a condition on each item"
        )
    could_be_flags = index.space and (index.space is space or may_match(index.space, space))
    if could_be_flags and not re.search("idx|index", inside.text, re.IGNORECASE):
        raise ExpressionError(
            f"{inside.text!r} holds integers, which may be flags or positions; write "
            f"{listed.text}[({inside.text}) != 0] for flags, "
            f"or at({listed.text}, {inside.text}) for positions"
        )
    # Only a minus that is written out counts from the end: in a branch or its default, -1 is "no match".
    is_written = inside.kind == "operator" and inside.value == "neg" and index.is_constant
    return at(algebra, owner, index, from_end=is_written and index.detail < 0)


def at(algebra: Algebra, owner: Term, position: Node, *, from_end: bool = False) -> Node | Particles:
    """The item at each position; absent where there is none."""
    owner, space = _list(owner, "the first argument")
    if position.kind != "int":
        raise ExpressionError("a position must be an integer")
    index = algebra.graph.at(space, position, from_end=from_end)
    return algebra.graph.take(owner, index) if isinstance(owner, Node) else owner.select(index, single=True)


def sliced(algebra: Algebra, owner: Term, syntax: Syntax) -> Term:
    """`owner[start:stop]`."""
    owner, space = _list(owner, syntax.parts[0].text)
    start, stop = syntax.value
    rank = algebra.graph.add("rank", [space], "int", space)
    ends = [(">=", start or 0), *([] if stop is None else [("<", stop)])]
    inside = [algebra.compare(sign, rank, algebra.graph.constant(end)) for sign, end in ends]
    return _masked(algebra, owner, space, algebra.logic("and", inside))


def _list(owner: Term, text: str) -> tuple[Node | Particles, Node]:
    if isinstance(owner, Pair) or owner.space is None:
        raise ExpressionError(f"{text!r} is not a list, so it cannot be indexed")
    return owner, owner.space


def _masked(algebra: Algebra, owner: Node | Particles, space: Node, mask: Node) -> Node | Particles:
    graph = algebra.graph
    assert mask.space is not None
    # The mask's own space, so that `Jet_pt[good]` and `Jet_eta[good]` can be combined.
    positions = graph.positions(graph.filtered(mask.space, mask))
    if isinstance(owner, Node):
        return graph.take(graph.place(owner, mask.space), positions)
    if mask.space is not space:
        positions = graph.take(graph.place(graph.add("items", [space], "int", space), mask.space), positions)
    return owner.select(positions, single=owner.is_single)
