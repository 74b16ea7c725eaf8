"""Typed operations on columns, each built only once.

Equal operations on equal inputs are the same `Node`, so all that a systematic variation leaves
untouched is shared with the nominal analysis without any bookkeeping.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from evsel.expressions.syntax import ExpressionError

Kind = Literal["bool", "int", "float", "text", "space"]

MAX_CHAIN = 400
MAX_NODES = 500_000

ELEMENTWISE = frozenset(
    ["math", "arithmetic", "compare", "and", "or", "not", "flag", "where", "exists", "fill", "lookup"]
)


@dataclass(frozen=True, eq=False)
class Node:
    """One operation.

    A node of kind "space" lays out lists: how many items each event has. Any other node holds one
    value for each item of its `space`, or for each event if that is None. Constants fit any space.
    """

    op: str
    args: tuple[Node, ...]
    detail: Any
    kind: Kind
    space: Node | None
    depth: int

    @property
    def is_constant(self) -> bool:
        """Whether this is a literal."""
        return self.op == "constant"


class Graph:
    """All nodes for one layout of files."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}
        self.spellings: dict[Node, str] = {}
        """How the user wrote a node, for messages."""

    def add(
        self, op: str, args: Iterable[Node], kind: Kind, space: Node | None = None, detail: Any = None
    ) -> Node:
        """Find or make a node."""
        args = tuple(args)
        key = (op, args, kind, space, detail)
        if key not in self._nodes:
            depth = 1 + max((arg.depth for arg in args), default=0)
            if depth > MAX_CHAIN or len(self._nodes) > MAX_NODES:
                raise ExpressionError(
                    f"the expressions exceed a chain of {MAX_CHAIN} or a total of {MAX_NODES:,} operations"
                )
            self._nodes[key] = Node(op, args, detail, kind, space, depth)
        return self._nodes[key]

    def constant(self, value: bool | int | float | str) -> Node:
        """A literal."""
        kinds: dict[type, Kind] = {bool: "bool", int: "int", float: "float", str: "text"}
        return self.add("constant", (), kinds[type(value)], detail=value)

    def combine(self, op: str, args: Iterable[Node], kind: Kind, detail: Any = None) -> Node:
        """An operation item by item. Values of the event are repeated for each item of a list."""
        args = tuple(args)
        space = next((arg.space for arg in args if arg.space), None)
        return self.add(
            op, (arg if arg.is_constant else self.place(arg, space) for arg in args), kind, space, detail
        )

    def place(self, node: Node, space: Node | None) -> Node:
        """The same values, laid out in `space`."""
        if node.space is space:
            return node
        if space is None:
            raise ExpressionError("expected one value per event, but found a list")
        if node.space is None:
            return self.take(node, self.add("parents", [space], "int", space))
        if not may_match(node.space, space):
            raise ExpressionError(
                "lists of different objects cannot be combined item by item; pick one item with [0], "
                "reduce one list with sum, min or max, or use fields of the same object"
            )
        return self.add(
            "align", [node, node.space, space], node.kind, space, (node.space.detail, space.detail)
        )

    def take(self, node: Node, index: Node) -> Node:
        """The items of `node` at the positions in `index`."""
        return self.add("take", [node, index], node.kind, index.space)

    def positions(self, space: Node) -> Node:
        """For a space made from another, where each of its items came from."""
        return self.add("positions", [space], "int", space)

    def filtered(self, space: Node, mask: Node) -> Node:
        """The space of the items that meet a condition."""
        return self.add("filter", [space, self.place(mask, space)], "space")

    def at(self, space: Node, position: Node, *, from_end: bool = False) -> Node:
        """The index of the item at a position within each event's list; unknown if there is none."""
        owners = [self.add("parents", [position.space], "int", position.space)] if position.space else []
        return self.add("at", [space, position, *owners], "int", position.space, from_end)


def may_match(one: Node, other: Node) -> bool:
    """Only branches as they are in the file can be found to be of equal lengths when they are read."""
    if one.op != "lists" or other.op != "lists":
        return False
    counters = {one.detail.counter, other.detail.counter}
    return None in counters or len(counters) == 1


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    """Each node that the roots depend on, themselves included, once."""
    stack = list(roots)
    seen = set(stack)
    while stack:
        node = stack.pop()
        yield node
        for arg in node.args:
            if arg not in seen:
                seen.add(arg)
                stack.append(arg)


def branches_of(roots: Iterable[Node]) -> list[str]:
    """The names of the branches that the roots read."""
    return sorted({node.detail.name for node in walk(roots) if node.op in ("branch", "lists")})
