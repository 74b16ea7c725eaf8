"""Expressions that use a calibration, and so cannot be evaluated while the files are read.

Their largest parts that use none are stored in the event tables. The rest is evaluated on those columns.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from evsel.expressions.binding import Scope
from evsel.expressions.definitions import Definitions, Written
from evsel.expressions.graph import Graph, Node
from evsel.expressions.objects import Locals
from evsel.expressions.particles import Term
from evsel.expressions.schema import Branch
from evsel.expressions.syntax import ExpressionError, Syntax, parse


class Lateness:
    """Tells which expressions use a calibration, directly or through `define`."""

    def __init__(self, definitions: Definitions) -> None:
        self.names = set(definitions.calibrations)
        self.defines = {
            n: Written(key, text) for n, (key, text) in definitions.defines.items() if isinstance(text, str)
        }
        while found := {name for name, each in self.defines.items() if self.is_late(each)} - self.names:
            self.names |= found

    def is_late(self, written: Written) -> bool:
        """False also for text that cannot be parsed, whose error shows when the files are checked."""
        try:
            return self.uses_calibration(parse(written.text))
        except ExpressionError:
            return False

    def uses_calibration(self, syntax: Syntax) -> bool:
        """Whether any name in a parsed expression is late."""
        pending, seen = [syntax], set[int]()
        while pending:
            part = pending.pop()
            if part.kind in ("name", "quoted") and part.value in self.names:
                return True
            pending += [each for each in part.parts if id(each) not in seen]
            seen.update(map(id, part.parts))
        return False

    def inputs(self, written: Written) -> Iterator[Written]:
        """The parts of a late expression that the tables must hold."""
        pending, seen = [(written.key, parse(written.text))], set()
        while pending:
            key, syntax = pending.pop()
            parts = [(key, part) for part in syntax.parts]
            if syntax.kind in ("name", "quoted") and syntax.value in self.defines:
                parts = [(self.defines[syntax.value].key, parse(self.defines[syntax.value].text))]
            for own, part in parts:
                if (mark := (part.text, part.kind, str(part.value), *(p.text for p in part.parts))) in seen:
                    continue
                seen.add(mark)
                # A link of `a < b < c` has no text of its own.
                if part.text == syntax.text or self.uses_calibration(part):
                    pending.append((own, part))
                elif part.kind not in ("number", "string"):
                    yield Written(own, part.text)


@dataclass(frozen=True)
class _Columns:
    names: Collection[str]

    def branch(self, name: str) -> Branch:
        return Branch(name, "float", False)


class LateScope(Scope):
    """Binds late expressions. Its branches are the calibrations, and the stored parts under their text."""

    def __init__(self, graph: Graph, definitions: Definitions, stored: Collection[str]) -> None:
        late = Lateness(definitions).names
        defines = {name: define for name, define in definitions.defines.items() if name in late}
        own = Definitions(defines=defines, lookups=definitions.lookups)
        super().__init__(graph, _Columns([*definitions.calibrations, *stored]), own)
        self.stored = stored

    def _build(self, syntax: Syntax, local: Locals, bind: Callable[[Syntax], Term]) -> Term:
        return self.branch(syntax.text) if syntax.text in self.stored else super()._build(syntax, local, bind)

    def _operator(self, sign: str, args: list[Node]) -> Node:
        """Stored conditions are numbers, and no calibration has bits."""
        return super()._operator({"&": "and", "|": "or", "~": "not"}.get(sign, sign), args)
