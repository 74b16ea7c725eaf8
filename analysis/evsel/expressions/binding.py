"""Syntax to nodes: what each name means for one sample, one file and one variation."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from evsel.config.selection import PythonDefine
from evsel.errors import Key, SettingsError, nearest, suggest
from evsel.expressions import functions, indexing
from evsel.expressions.algebra import Algebra
from evsel.expressions.definitions import Definitions, Written
from evsel.expressions.functions import number
from evsel.expressions.graph import Graph, Node
from evsel.expressions.objects import Locals, build_object, family_of_branches
from evsel.expressions.particles import Particles, Term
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
            return self._bind(parse(written.text), local or (lambda _: None), {})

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

    def listed(self, written: Written) -> Node:
        """Bind an expression that must give a list of numbers per event."""
        term = self.term(written)
        with self.blame(written.key):
            node = number(term)
            self.algebra.common_kind([node])
            if node.space is None:
                raise ExpressionError(f"{written.text!r} gives one value per event, but a list is needed")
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
        if name in self.definitions.calibrations:
            raise ExpressionError(
                f"the calibration {name!r} is trained after the preselection, so only features, regions, "
                "categories, 'blind' and variables can use it; if you mean a branch, rename the calibration"
            )
        if self.is_defined(name):
            return self._substitute(name) if name in self.substitutes else self._defined(name)
        if self.is_branch(name):
            return self.branch(name)
        if name in _CONSTANTS:
            return self.graph.constant(_CONSTANTS[name])
        if family := family_of_branches(self, name):
            return Particles(self.algebra, family)
        raise self._unknown(name)

    def redefined_branch(self, name: str) -> Node:
        """A branch, or the define that takes its name."""
        is_redefined = name in self.definitions.defines and self.is_defined(name)
        return number(self.lookup(name)) if is_redefined else self.branch(name)

    def branch(self, name: str) -> Node:
        """A branch, as this variation sees it."""
        if name in self.substitutes and name not in self.definitions.defines:
            node = number(self._substitute(name))
            # A stored variation marks absent values as its nominal branch does.
            return self._without_missing(name, node) if node.op in ("branch", "align") else node
        if name not in self.schema.names:
            if name not in self.definitions.defaults or name in self._open:
                raise self._unknown(name)
            with self.inside(name):
                node = number(self.bind_at(("defaults", name), self.definitions.defaults[name]))
            return self._without_missing(name, node)
        branch = self.schema.branch(name)
        space = self.graph.add("lists", [], "space", detail=branch) if branch.is_list else None
        return self._without_missing(name, self.graph.add("branch", [], branch.kind, space, branch))

    def _without_missing(self, name: str, node: Node) -> Node:
        missing = self.definitions.missing
        if isinstance(missing, dict) and name not in missing and name in self._misspelt_missing:
            listed = self._misspelt_missing[name]
            raise SettingsError.at(
                ("missing", listed), f"no branch {listed!r}; did you mean {name!r}? If not, add '{name}: []'"
            )
        absent = tuple(missing.get(name, []) if isinstance(missing, dict) else missing)
        if absent and node.kind in ("int", "float"):
            return self.graph.add("absent", [node], node.kind, node.space, absent)
        return node

    @functools.cached_property
    def _misspelt_missing(self) -> dict[str | None, str]:
        """The keys of `missing` that this file lacks, by their nearest branch. Other files may have them."""
        if self.nominal is not self:
            return self.nominal._misspelt_missing
        keys = [key for key in self.definitions.missing if isinstance(key, str) and not self.is_branch(key)]
        return {nearest(key, self.schema.names): key for key in keys}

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
    def inside(self, name: str) -> Iterator[None]:
        """Bind as part of a name's own definition."""
        self._open.append(name)
        try:
            yield
        finally:
            self._open.pop()

    def _defined(self, name: str) -> Term:
        if name not in self._named:
            if name in self._open:
                circle = " -> ".join([*self._open[self._open.index(name) :], name])
                raise ExpressionError(f"these definitions refer to each other in a circle: {circle}")
            with self.inside(name):
                self._named[name] = self._define(name)
        return self._named[name]

    def _define(self, name: str) -> Term:
        for listed in self.definitions.missing:
            if isinstance(listed, str) and listed.partition(".")[0] == name and not self.is_branch(listed):
                raise SettingsError.at(("missing", listed), "is no branch; name the branch as the file does")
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

    def _bind(self, syntax: Syntax, local: Locals, done: dict[int, Term]) -> Term:
        # The middle of `a < b < c` occurs twice, which would double the work at each level of nesting.
        if id(syntax) in done:
            return done[id(syntax)]
        term = done[id(syntax)] = self._build(syntax, local, lambda part: self._bind(part, local, done))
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
                is_outer = self.is_defined(name) or self.is_branch(name)
                return self.lookup(name) if is_outer else local(name) or self.lookup(name)
            case "call":
                return self._call(syntax.value, [bind(part) for part in syntax.parts])
            case "field":
                return self._field(syntax, local, bind)
            case "index":
                return indexing.subscript(
                    self.algebra, bind(syntax.parts[0]), number(bind(syntax.parts[1])), syntax
                )
            case "slice":
                return indexing.sliced(self.algebra, bind(syntax.parts[0]), syntax)
        return self._operator(syntax.value, [number(bind(part)) for part in syntax.parts])

    def _call(self, name: str, args: list[Term]) -> Term:
        lookups = self.definitions.lookups
        if name not in lookups:
            return functions.call(self.algebra, name, args, also_known=lookups)
        if functions.is_function(name):
            raise SettingsError.at(lookups[name].key, "is the name of a built-in function; rename it")
        return lookups[name].bind(self.graph, [number(arg) for arg in args])

    def _field(self, syntax: Syntax, local: Locals, bind: Callable[[Syntax], Term]) -> Term:
        path = _dotted(syntax)
        head = (path or "").partition(".")[0]
        if path and not self.is_defined(head):
            if (own := local(path)) or self.is_branch(path):
                if own or not local(head):
                    return own or self.lookup(path)
            elif not local(head) and (self.is_branch(head) or not family_of_branches(self, head)):
                return self._field_of_prefix(path, head, syntax.value)
        owner = bind(syntax.parts[0])
        if isinstance(owner, Node):
            raise ExpressionError(
                f"{syntax.parts[0].text!r} is a number, so it has no field {syntax.value!r}"
            )
        return owner.field(syntax.value)

    def _field_of_prefix(self, path: str, head: str, field: str) -> Node:
        """`Jet.pt` where `Jet` is itself a branch, as in Delphes, or is nothing at all."""
        family = family_of_branches(self, head) if path == f"{head}.{field}" else None
        if family:
            return Particles(self.algebra, family).field(field)
        if self.is_branch(head) and not any(name.startswith(f"{head}.") for name in self.schema.names):
            raise ExpressionError(f"{head!r} is a number, so it has no field {field!r}")
        raise self._unknown(head if nearest(head, self.definitions.objects) else path)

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


def _dotted(syntax: Syntax) -> str | None:
    """The name that `a.b.c` spells, if it is made of names alone."""
    if syntax.kind == "name":
        return str(syntax.value)
    owner = _dotted(syntax.parts[0]) if syntax.kind == "field" else None
    return owner and f"{owner}.{syntax.value}"
