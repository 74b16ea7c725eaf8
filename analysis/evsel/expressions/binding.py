"""Syntax to nodes: what each name means for one sample, one file and one variation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from evsel.config.selection import PythonDefine
from evsel.errors import Key, SettingsError, nearest, suggest
from evsel.expressions import functions
from evsel.expressions.algebra import Algebra
from evsel.expressions.definitions import Definitions, Written
from evsel.expressions.functions import number
from evsel.expressions.graph import Graph, Node
from evsel.expressions.objects import Locals, build_object, family_of_branches
from evsel.expressions.particles import Pair, Particles, Term
from evsel.expressions.schema import Schema
from evsel.expressions.syntax import ExpressionError, Syntax, parse
from evsel.expressions.usercode import bind_python

_CONSTANTS: dict[str, bool | float] = {"pi": math.pi} | {
    spelling: value
    for value in (True, False)
    for spelling in (str(value), str(value).lower(), f"k{str(value).upper()}")
}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Scope:
    """Resolves names: a variation's substitute, then a define or an object, then a branch.

    Inside its own definition a name means the next of these, so `Jet_pt: Jet_pt * 1.03` works.
    A substitute is written in nominal terms: it sees no other substitute.
    """

    def __init__(
        self,
        graph: Graph,
        schema: Schema,
        definitions: Definitions,
        substitutes: Mapping[str, Written] | None = None,
        nominal: Scope | None = None,
    ) -> None:
        self.graph = graph
        self.algebra = Algebra(graph)
        self.schema = schema
        self.definitions = definitions
        self.substitutes = substitutes or {}
        self.nominal: Scope = nominal or self
        self._owner_of_objects = self
        self._named: dict[str, Term] = {}
        self._open: list[str] = []

    def varied(self, substitutes: Mapping[str, Written]) -> Scope:
        """The scope of a variation."""
        return Scope(self.graph, self.schema, self.definitions, substitutes, self)

    def literal(self) -> Scope:
        """The same scope without `missing`, for ids and weights. Its objects are still this scope's."""
        nominal = None if self.nominal is self else self.nominal.literal()
        scope = Scope(
            self.graph, self.schema, replace(self.definitions, missing=[]), self.substitutes, nominal
        )
        scope._owner_of_objects = self
        return scope

    def term(self, written: Written, local: Locals | None = None) -> Term:
        """Bind an expression. Errors name the innermost setting at fault."""
        with self.blame(written.key):
            return self._bind(parse(written.text), local or (lambda _: None))

    def value(self, written: Written, local: Locals | None = None) -> Node:
        """Bind an expression that must give one number per event."""
        term = self.term(written, local)
        with self.blame(written.key):
            node = number(term)
            self.algebra.common_kind([node])
            if node.space:
                text = written.text
                raise ExpressionError(
                    f"{text!r} gives a list per event; pick an item with [0], or use sum, min or max"
                )
            return node

    def cut(self, written: Written) -> Node:
        """Bind an expression that must be true or false for each event."""
        term = self.term(written)
        with self.blame(written.key):
            node = number(term)
            if node.space:
                text = written.text
                raise ExpressionError(f"{text!r} gives a list per event; write any({text}) or all({text})")
            return self.algebra.condition(node)

    def bind_at(self, key: Key, text: str, local: Locals | None = None) -> Term:
        """`term`, for a key and a text."""
        return self.term(Written(key, text), local)

    @contextmanager
    def blame(self, key: Key) -> Iterator[None]:
        """Give errors that have no key yet this one."""
        try:
            yield
        except ExpressionError as error:
            raise SettingsError.at(key, str(error)) from None
        except RecursionError:
            raise SettingsError.at(key, "the definitions that this uses are nested too deeply") from None

    @property
    def branch_names(self) -> list[str]:
        """The file's branches, and those that `defaults` stands in for."""
        return [*self.schema.names, *self.definitions.defaults]

    def is_defined(self, name: str) -> bool:
        """Whether the settings define a name, and we are not inside that definition."""
        known = name in self.definitions.defines or name in self.definitions.objects
        return known and self._open[-1:] != [name]

    def is_branch(self, name: str) -> bool:
        """Whether a branch, or its default, exists."""
        return name in self.schema.names or name in self.definitions.defaults

    def lookup(self, name: str) -> Term:
        """What a name means."""
        if self.is_defined(name):
            return self._substitute(name) if name in self.substitutes else self._defined(name)
        if self.is_branch(name):
            return self.branch(name)
        if name in _CONSTANTS:
            return self.graph.constant(_CONSTANTS[name])
        if family := family_of_branches(self, name):
            return Particles(self.algebra, family)
        raise self._unknown(name)

    def branch(self, name: str) -> Node:
        """A branch, as this variation sees it."""
        if name in self.substitutes and name not in self.definitions.defines:
            return number(self._substitute(name))
        if name not in self.schema.names:
            if name not in self.definitions.defaults or name in self._open:
                raise self._unknown(name)
            with self._inside(name):
                return number(self.bind_at(("defaults", name), self.definitions.defaults[name]))
        branch = self.schema.branch(name)
        space = self.graph.add("lists", [], "space", detail=branch) if branch.is_list else None
        node = self.graph.add("branch", [], branch.kind, space, branch)
        missing = self.definitions.missing
        absent = tuple(missing.get(name, []) if isinstance(missing, dict) else missing)
        if absent and branch.kind in ("int", "float"):
            return self.graph.add("absent", [node], node.kind, space, absent)
        return node

    def _unknown(self, name: str) -> ExpressionError:
        names = [*self.definitions.defines, *self.definitions.objects, *self.schema.names]
        names = [other for other in names if other != name]
        return ExpressionError(f"no branch or definition {name!r}{suggest(name, names)}")

    def _substitute(self, name: str) -> Term:
        written = self.substitutes[name]
        original, substitute = self.nominal.lookup(name), self.nominal.term(written)
        with self.blame(written.key):
            return self.graph.place(number(substitute), number(original).space)

    @contextmanager
    def _inside(self, name: str) -> Iterator[None]:
        outer, self.graph.current = self.graph.current, []
        self._open.append(name)
        try:
            yield
        finally:
            self._open.pop()
            self.graph.current = outer

    def _defined(self, name: str) -> Term:
        if name not in self._named:
            if name in self._open:
                circle = " -> ".join([*self._open[self._open.index(name) :], name])
                raise ExpressionError(f"these definitions refer to each other in a circle: {circle}")
            with self._inside(name):
                self._named[name] = self._define(name)
        return self._named[name]

    def _define(self, name: str) -> Term:
        if name not in self.definitions.defines:
            if self._owner_of_objects is not self:
                return self._owner_of_objects.lookup(name)
            with self.blame(("objects", name)):
                return build_object(self, name, self.definitions.objects[name])
        key, define = self.definitions.defines[name]
        if not isinstance(define, PythonDefine):
            return self.bind_at(key, define)
        needs = [self.bind_at((*key, "needs", i), text) for i, text in enumerate(define.needs)]
        per = self.bind_at((*key, "per"), define.per) if define.per else None
        with self.blame((*key, "python")):
            return bind_python(
                self.graph, (*key, "python"), define.python, self.definitions.folders, needs, per
            )

    def _bind(self, syntax: Syntax, local: Locals) -> Term:
        term = self._build(syntax, local, lambda part: self._bind(part, local))
        if isinstance(term, Node):
            self.graph.spellings.setdefault(term, syntax.text)
        return term

    def _build(self, syntax: Syntax, local: Locals, bind: Callable[[Syntax], Term]) -> Term:
        match syntax.kind:
            case "number" | "string":
                return self.graph.constant(syntax.value)
            case "name":
                return local(syntax.value) or self.lookup(syntax.value)
            case "quoted":
                name = syntax.value
                return local(name) or (self.branch(name) if self.is_branch(name) else self.lookup(name))
            case "call":
                return functions.call(self.algebra, syntax.value, [bind(part) for part in syntax.parts])
            case "field":
                return self._field(syntax, local, bind)
            case "index":
                return self._index(bind(syntax.parts[0]), number(bind(syntax.parts[1])), syntax.parts[0].text)
            case "slice":
                return self._slice(bind(syntax.parts[0]), syntax)
        return self._operator(syntax.value, [number(bind(part)) for part in syntax.parts])

    def _field(self, syntax: Syntax, local: Locals, bind: Callable[[Syntax], Term]) -> Term:
        head = syntax.text.partition(".")[0]
        is_free = not (self.is_defined(head) or local(head))
        if is_free and self.is_branch(syntax.text):
            return self.branch(syntax.text)
        if is_free and "." in (nearest(syntax.text, self.schema.names) or "") and "[" not in syntax.text:
            raise self._unknown(syntax.text)
        owner = bind(syntax.parts[0])
        if isinstance(owner, Node):
            raise ExpressionError(
                f"{syntax.parts[0].text!r} is a number, so it has no field {syntax.value!r}"
            )
        return owner.field(syntax.value)

    def _operator(self, sign: str, args: list[Node]) -> Node:
        algebra = self.algebra
        if sign in ("and", "or", "not") or (sign == "~" and args[0].kind != "int"):
            return algebra.logic(sign.replace("~", "not"), args)
        if sign == "~":
            raise ExpressionError(
                "~ on an integer is ambiguous; write 'not x' for a flag, or (x & 4) == 0 for a bit"
            )
        if sign in ("neg", "pos"):
            return algebra.math(sign, *args) if sign == "neg" else args[0]
        return algebra.compare(sign, *args) if sign in _COMPARISONS else algebra.arithmetic(sign, *args)

    def _index(self, owner: Term, index: Node, text: str) -> Term:
        if isinstance(owner, Pair) and index.is_constant and index.detail in (0, 1):
            return owner.b if index.detail else owner.a
        if isinstance(owner, Pair) or owner.space is None:
            raise ExpressionError(f"{text!r} is not a list, so it cannot be indexed")
        if index.kind not in ("bool", "int") or (index.kind == "bool" and index.space is None):
            raise ExpressionError(
                f"{text!r} can be indexed by a whole number, or by a condition on each item"
            )
        graph = self.graph
        if index.kind == "int":
            positions = graph.at(owner.space, index)
        else:
            assert index.space is not None
            graph.place(index, owner.space)
            positions = graph.positions(graph.filtered(index.space, index))
            if index.space is not owner.space:
                items = (
                    owner
                    if isinstance(owner, Node)
                    else graph.add("items", [owner.space], "int", owner.space)
                )
                aligned = graph.take(graph.place(items, index.space), positions)
                return aligned if isinstance(owner, Node) else owner.select(aligned)
        return graph.take(owner, positions) if isinstance(owner, Node) else owner.select(positions)

    def _slice(self, owner: Term, syntax: Syntax) -> Term:
        if isinstance(owner, Pair) or owner.space is None:
            raise ExpressionError(f"{syntax.parts[0].text!r} is not a list, so it cannot be sliced")
        start, stop = syntax.value
        rank = self.graph.add("rank", [owner.space], "int", owner.space)
        ends = [(">=", start or 0), *([] if stop is None else [("<", stop)])]
        inside = [self.algebra.compare(sign, rank, self.graph.constant(end)) for sign, end in ends]
        return self._index(owner, self.algebra.logic("and", inside), syntax.text)
