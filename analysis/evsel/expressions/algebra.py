"""The typing rules of operators, maths and reductions."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from evsel.expressions.graph import Graph, Kind, Node
from evsel.expressions.syntax import ExpressionError

_KEEP_INTEGERS = frozenset(["+", "-", "*", "//", "%", "abs", "neg", "sign", "minimum", "maximum"])


class Algebra:
    """Builds checked nodes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def common_kind(self, nodes: Sequence[Node]) -> Kind:
        """The kind that can hold all these numbers."""
        kinds = {node.kind for node in nodes}
        if "text" in kinds:
            raise ExpressionError("text can only be compared with other text, by == or !=")
        return "float" if "float" in kinds else "int" if "int" in kinds else "bool"

    def _result_kind(self, name: str, nodes: Sequence[Node]) -> Kind:
        return "int" if self.common_kind(nodes) != "float" and name in _KEEP_INTEGERS else "float"

    def math(self, name: str, *args: Node) -> Node:
        """A function of numbers."""
        if name == "neg" and args[0].is_constant and args[0].kind in ("int", "float"):
            return self.graph.constant(-args[0].detail)
        return self.graph.combine("math", args, self._result_kind(name, args), name)

    def arithmetic(self, sign: str, left: Node, right: Node) -> Node:
        """An operator between numbers. `&` and `|` between conditions are logic."""
        if sign not in ("&", "|", "<<", ">>"):
            return self.graph.combine(
                "arithmetic", [left, right], self._result_kind(sign, [left, right]), sign
            )
        if sign in "&|" and "bool" in (left.kind, right.kind):
            return self.logic("and" if sign == "&" else "or", [left, right])
        if self.common_kind([left, right]) == "float":
            raise ExpressionError(f"{sign} needs integers; join conditions with 'and' or 'or'")
        return self.graph.combine("arithmetic", [left, right], "int", sign)

    def compare(self, sign: str, left: Node, right: Node) -> Node:
        """A comparison."""
        if not (left.kind == right.kind == "text" and sign in ("==", "!=")):
            self.common_kind([left, right])
        return self.graph.combine("compare", [left, right], "bool", sign)

    def condition(self, node: Node) -> Node:
        """Read a value as true or false. A number must prove to be a flag, 0 or 1."""
        if node.kind == "bool":
            return node
        spelling = self.graph.spellings.get(node, "x")
        if node.op == "arithmetic" and node.detail == "&":
            return self.compare("!=", node, self.graph.constant(0))
        if node.kind == "text" or (node.kind == "float" and node.op in ("math", "reduce")):
            raise ExpressionError(not_a_condition(spelling))
        return self.graph.combine("flag", [node], "bool", spelling)

    def logic(self, word: str, args: Sequence[Node]) -> Node:
        """`and` or `or` of any number of conditions, or `not` of one."""
        return self.graph.combine(word, [self.condition(arg) for arg in args], "bool")

    def reduce(self, name: str, node: Node) -> Node:
        """One value per event from a list: sum, prod, min, max, any or all."""
        if node.space is None:
            raise ExpressionError(f"{name}() needs a list per event, but found one value")
        if name in ("any", "all"):
            return self.graph.add("reduce", [node.space, self.condition(node)], "bool", detail=name)
        kind: Kind = "float" if self.common_kind([node]) == "float" else "int"
        return self.graph.add("reduce", [node.space, node], kind, detail=name)

    def length(self, space: Node) -> Node:
        """The number of items in each event."""
        return self.graph.add("length", [space], "int")

    def exists(self, node: Node) -> Node:
        """Whether a value is known."""
        return self.graph.combine("exists", [node], "bool")

    def fill(self, node: Node, value: Node) -> Node:
        """Replace unknown values."""
        return self.graph.combine("fill", [node, value], self.common_kind([node, value]))

    def total(self, terms: Sequence[Node]) -> Node:
        """The sum of terms."""
        return functools.reduce(functools.partial(self.arithmetic, "+"), terms)

    def sum_of_squares(self, *terms: Node) -> Node:
        """The sum of the terms' squares."""
        return self.total([self.arithmetic("*", term, term) for term in terms])

    def clipped_root(self, node: Node) -> Node:
        """The square root of what is negative only through rounding."""
        return self.math("sqrt", self.math("maximum", node, self.graph.constant(0.0)))


def not_a_condition(spelling: str) -> str:
    """The message for a number where true or false is needed."""
    return f"{spelling!r} is a number, not true or false; compare it, as in '{spelling} > 0'"
