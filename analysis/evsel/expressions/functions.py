"""The functions of the language. A new one is a row in `FUNCTIONS`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from evsel.errors import suggest
from evsel.expressions.algebra import Algebra, is_bit_test
from evsel.expressions.graph import Node
from evsel.expressions.indexing import at
from evsel.expressions.operations import MATHS
from evsel.expressions.particles import Pair, Physical, Term, members, total_momentum
from evsel.expressions.syntax import ExpressionError

Terms = Sequence[Term]


@dataclass(frozen=True)
class Function:
    """How many arguments a function takes (None: any number from one), and how to build its node."""

    arity: tuple[int, ...] | None
    build: Callable[[Algebra, Terms], Term]


def is_function(name: str) -> bool:
    """Whether the language has a function of this plain name."""
    return _OTHER_NAMES.get(name, name) in FUNCTIONS


def call(algebra: Algebra, written: str, args: Terms, also_known: Iterable[str] = ()) -> Term:
    """Apply a function, under Python's or ROOT's name for it."""
    name = written.rpartition("::")[2].lower() if "::" in written or written.endswith("$") else written
    name = _OTHER_NAMES.get(name, name)
    if name not in FUNCTIONS:
        raise ExpressionError(f"no function {written!r}{suggest(name, [*FUNCTIONS, *also_known])}")
    arity = FUNCTIONS[name].arity
    if len(args) not in (arity or range(1, 100)):
        expected = " or ".join(map(str, arity)) if arity else "1 to 99"
        raise ExpressionError(f"{written}() takes {expected} argument(s), but has {len(args)}")
    return FUNCTIONS[name].build(algebra, args)


def number(term: Term) -> Node:
    """A term that must not be an object."""
    if not isinstance(term, Node):
        raise ExpressionError(
            "an object stands where a number is needed; pick a field, as in .pt, or count() it; "
            "mass(a, b) adds momenta"
        )
    return term


def physical(term: Term) -> Physical:
    """A term that must be an object."""
    if isinstance(term, Node):
        raise ExpressionError("a number stands where an object is needed, such as jets[0]; see 'objects'")
    return term


def _maths(name: str, algebra: Algebra, args: Terms) -> Node:
    return algebra.math(name, *map(number, args))


def _reduction(name: str, algebra: Algebra, args: Terms) -> Node:
    return algebra.reduce(name, number(args[0]))


def _extreme(name: str, algebra: Algebra, args: Terms) -> Node:
    if len(args) == 1:
        return algebra.reduce(name, number(args[0]))
    return functools.reduce(functools.partial(algebra.math, f"{name}imum"), map(number, args))


def _root_extreme(name: str, algebra: Algebra, args: Terms) -> Node:
    """TTree::Draw gives 0 for an empty list."""
    extreme, zero = algebra.reduce(name, number(args[0])), algebra.graph.constant(0)
    return algebra.where(algebra.compare(">", _length(algebra, args), zero), extreme, zero)


def _length(algebra: Algebra, args: Terms) -> Node:
    space = None if isinstance(args[0], Pair) else args[0].space
    if space is None:
        raise ExpressionError("only a list has a length; use exists() for a single value")
    return algebra.length(space)


def _may_point_nowhere(index: Node) -> bool:
    return index.op == "at" or (index.op == "take" and any(map(_may_point_nowhere, index.args)))


def _count(algebra: Algebra, args: Terms) -> Node:
    term, graph = args[0], algebra.graph
    if not isinstance(term, Node):
        if isinstance(term, Pair) or term.space is None:
            return algebra.arithmetic("*", _exists(algebra, args), graph.constant(1))
        if (index := term.original().index) and _may_point_nowhere(index):
            return graph.add("count", [term.space, index], "int")
        return algebra.length(term.space)
    if term.space is None:
        raise ExpressionError("count() needs a list per event; use exists() for a single value")
    if term.kind == "bool" or is_bit_test(term):
        return algebra.reduce("sum", algebra.fill(algebra.condition(term), graph.constant(False)))
    if term.kind == "int":
        spelling = graph.spellings.get(term, "x")
        raise ExpressionError(
            f"counting integers is ambiguous; write count({spelling} != 0) for flags, "
            f"or len({spelling}) for all items"
        )
    return graph.add("count", [term.space, term], "int")


def _mean(algebra: Algebra, args: Terms) -> Node:
    return algebra.arithmetic("/", algebra.reduce("sum", number(args[0])), _length(algebra, args))


def _exists(algebra: Algebra, args: Terms) -> Node:
    if isinstance(args[0], Node):
        return algebra.exists(args[0])
    first = members([args[0]])[0]
    if first.is_collection:
        return algebra.compare(">", _count(algebra, [first]), algebra.graph.constant(0))
    return algebra.exists(first.original().index or first.momentum("pt"))


def _clip(algebra: Algebra, args: Terms) -> Node:
    value, low, high = map(number, args)
    return algebra.math("minimum", algebra.math("maximum", value, low), high)


def _summed(part: str, algebra: Algebra, args: Terms) -> Node:
    return total_momentum([physical(arg) for arg in args], part)


def _part(term: Term, part: str) -> Node:
    return term if isinstance(term, Node) else term.momentum(part)


def _delta_phi(algebra: Algebra, args: Terms) -> Node:
    return algebra.math("wrap", algebra.arithmetic("-", *(_part(arg, "phi") for arg in args)))


def _delta_eta(algebra: Algebra, args: Terms) -> Node:
    return algebra.arithmetic("-", *(_part(arg, "eta") for arg in args))


def _in_twos(args: Terms) -> tuple[Terms, Terms]:
    """Two objects, or the four numbers x1, phi1, x2, phi2, as (x1, x2) and (phi1, phi2)."""
    if len(args) == 2:
        return ([physical(arg) for arg in args],) * 2
    numbers = [number(arg) for arg in args]
    return numbers[0::2], numbers[1::2]


def _delta_r(algebra: Algebra, args: Terms) -> Node:
    etas, phis = _in_twos(args)
    return algebra.math("sqrt", algebra.sum_of_squares(_delta_eta(algebra, etas), _delta_phi(algebra, phis)))


def _mt(algebra: Algebra, args: Terms) -> Node:
    """sqrt(2 pt1 pt2 (1 - cos(dphi))), for massless objects."""
    pts, phis = _in_twos(args)
    cosine = algebra.math("cos", algebra.arithmetic("-", *(_part(arg, "phi") for arg in phis)))
    opening = algebra.arithmetic("-", algebra.graph.constant(1.0), cosine)
    scale = algebra.arithmetic("*", opening, algebra.graph.constant(2.0))
    product = algebra.arithmetic("*", *(_part(arg, "pt") for arg in pts))
    return algebra.math("sqrt", algebra.arithmetic("*", product, scale))


def min_delta_r(algebra: Algebra, args: Terms) -> Node:
    """For each of the first objects, the distance to the nearest of the second; infinite if there is none."""
    graph, near = algebra.graph, physical(args[0])
    angles = [near.momentum("eta"), near.momentum("phi")]
    space = angles[0].space
    distances = []
    for far in members([physical(args[1])]):
        if far.space is None or (far.is_single and far.space is space):
            # Infinite where the second object is absent, but still unknown where the first is.
            endless = algebra.arithmetic("+", angles[0], graph.constant(math.inf))
            distances.append(algebra.fill(_delta_r(algebra, [near, far]), endless))
            continue
        owners = [graph.add("parents", [space], "int", space)] if space else []
        theirs = [graph.place(far.momentum(part), far.space) for part in ("eta", "phi")]
        ours = [graph.place(angle, space) for angle in angles]
        distances.append(graph.add("nearest", [*ours, far.space, *theirs, *owners], "float", space))
    return functools.reduce(functools.partial(algebra.math, "minimum"), distances)


FUNCTIONS: dict[str, Function] = {
    **{
        name: Function((2,) if name in ("atan2", "hypot") else (1,), functools.partial(_maths, name))
        for name in MATHS.keys() - {"neg", "wrap", "minimum", "maximum"}
    },
    **{name: Function((1,), functools.partial(_reduction, name)) for name in ("sum", "prod", "any", "all")},
    **{name: Function(None, functools.partial(_extreme, name)) for name in ("min", "max")},
    **{f"{name}$": Function((1,), functools.partial(_root_extreme, name)) for name in ("min", "max")},
    **{
        name: Function(None, functools.partial(_summed, name))
        for name in ("mass", "pt", "eta", "phi", "energy")
    },
    "count": Function((1,), _count),
    "len": Function((1,), _length),
    "mean": Function((1,), _mean),
    "exists": Function((1,), _exists),
    "fill": Function((2,), lambda algebra, args: algebra.fill(*map(number, args))),
    "where": Function((3,), lambda algebra, args: algebra.where(*map(number, args))),
    "at": Function((2,), lambda algebra, args: at(algebra, args[0], number(args[1]))),
    "clip": Function((3,), _clip),
    "pow": Function((2,), lambda algebra, args: algebra.arithmetic("**", *map(number, args))),
    "pi": Function((0,), lambda algebra, _: algebra.graph.constant(math.pi)),
    "delta_phi": Function((2,), _delta_phi),
    "delta_eta": Function((2,), _delta_eta),
    "delta_r": Function((2, 4), _delta_r),
    "min_delta_r": Function((2,), min_delta_r),
    "mt": Function((2, 4), _mt),
}
_OTHER_NAMES = {
    "fabs": "abs",
    "power": "pow",
    "sum$": "sum",
    "length$": "len",
    "alt$": "fill",
    "minimum": "min",
    "maximum": "max",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}
