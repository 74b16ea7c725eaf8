"""The typing rules of operators, maths and reductions."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from evsel.expressions.graph import Graph, Kind, Node
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.unsorting import unsorted, unsorted_space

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
            if args[0].kind == "int" and args[0].detail > 2**63:
                raise ExpressionError(f"the integer -{args[0].detail} needs more than 64 bits")
            return self.graph.constant(-args[0].detail)
        if name in ("floor", "ceil", "round") and args[0].kind == "int":
            return args[0]
        return self.graph.combine("math", args, self._result_kind(name, args), name)

    def arithmetic(self, sign: str, left: Node, right: Node) -> Node:
        """An operator between numbers. `&` and `|` between conditions are logic."""
        if sign == "^" and "float" not in (left.kind, right.kind) and not right.is_constant:
            raise ExpressionError(
                "^ is ambiguous between integers or conditions; write ** for a power, or != for xor"
            )
        sign = sign.replace("^", "**")
        if sign == "**" and (power := _whole_power(left, right)) is not None:
            return self.graph.constant(power)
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
        if node.kind == "text" or (node.kind == "float" and node.op in ("math", "reduce")):
            raise ExpressionError(not_a_condition(spelling))
        if is_bit_test(node):
            condition = self.compare("!=", node, self.graph.constant(0))
        else:
            condition = self.graph.combine("flag", [node], "bool", spelling)
        self.graph.spellings.setdefault(condition, spelling)
        return condition

    def where(self, condition: Node, yes: Node, no: Node) -> Node:
        """A choice; unknown where the condition is."""
        return self.graph.combine("where", [self.condition(condition), yes, no], self.common_kind([yes, no]))

    def logic(self, word: str, args: Sequence[Node]) -> Node:
        """`and` or `or` of any number of conditions, or `not` of one."""
        return self.graph.combine(word, [self.condition(arg) for arg in args], "bool")

    def reduce(self, name: str, node: Node) -> Node:
        """One value per event from a list: sum, prod, min, max, any or all."""
        if name in ("any", "all") and node.space:
            node = self.condition(node)
        node = unsorted(self.graph, node)
        if node.space is None:
            raise ExpressionError(f"{name}() needs a list per event, but found one value")
        if name in ("any", "all"):
            return self.graph.add("reduce", [node.space, node], "bool", detail=name)
        kind: Kind = "float" if self.common_kind([node]) == "float" else "int"
        return self.graph.add("reduce", [node.space, node], kind, detail=name)

    def length(self, space: Node) -> Node:
        """The number of items in each event."""
        return self.graph.add("length", [unsorted_space(space)], "int")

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


def _whole_power(base: Node, exponent: Node) -> int | None:
    """A power of integer literals that fits in 64 bits, so that `run * 10**12 + event` stays exact."""
    if not all(node.is_constant and node.kind == "int" for node in (base, exponent)):
        return None
    if 0 <= exponent.detail < 64 and -(2**63) <= (power := base.detail**exponent.detail) < 2**64:
        return int(power)
    return None


def is_bit_test(node: Node) -> bool:
    """Whether this is `flags & bits`, which counts as true unless it is zero."""
    return node.op == "arithmetic" and node.detail == "&"


def not_a_condition(spelling: str) -> str:
    """The message for a number where true or false is needed."""
    return f"{spelling!r} is a number, not true or false; compare it, as in '{spelling} > 0'"
