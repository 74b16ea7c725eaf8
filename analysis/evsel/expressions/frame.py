"""The evaluator: the values of nodes for a set of events, each computed once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from evsel.arrays import Integers, Mask
from evsel.expressions import kernels
from evsel.expressions.graph import Graph, Node
from evsel.expressions.lists import ON_LISTS, take
from evsel.expressions.operations import ON_VALUES
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.usercode import run_python
from evsel.expressions.values import Column, Lists, Stored

_OPERATIONS = ON_VALUES | ON_LISTS


class Frame:
    """Some events of a chunk. Branches are read, and cut down to these events, only when needed."""

    def __init__(
        self, graph: Graph, read: Callable[[str], Stored], size: int, rows: Integers | None = None
    ) -> None:
        self.graph = graph
        self.size = size
        self.rows = np.arange(size) if rows is None else rows
        """The positions of the events in the chunk."""
        self._is_whole = rows is None
        self._read = read
        self._values: dict[Node, Any] = {}
        self._narrowed: dict[int, tuple[Integers, Lists]] = {}

    def narrowed(self, keep: Mask) -> Frame:
        """The frame of the events that pass."""
        if keep.all():
            return self
        kept = np.flatnonzero(keep)
        rows = kept if self._is_whole else self.rows[kept]
        return Frame(self.graph, self._read, len(rows), rows)

    def column(self, node: Node) -> Column:
        """The value of a flat node, for each event."""
        data, unknown = self.value(node)
        if data.ndim:
            return Column(data, unknown)
        return Column(np.full(self.size, data), None if unknown is None else np.full(self.size, unknown))

    def decide(self, cut: Node, among: Mask | None = None) -> Column:
        """The value of a cut. It is an error if a veto leaves it unknown for an event `among` these."""
        decision = self.column(cut)
        if decision.unknown is not None:
            self._refuse_blind_vetoes(cut, decision.unknown if among is None else decision.unknown & among)
        return decision

    def value(self, node: Node) -> Any:
        """The `Column` or the `Lists` of any node."""
        if node not in self._values:
            with np.errstate(all="ignore"):
                self._compute(node)
        return self._values[node]

    def known(self) -> set[Node]:
        """The nodes that have been computed."""
        return set(self._values)

    def forget(self, nodes: Iterable[Node]) -> None:
        """Free the memory of some values."""
        for node in nodes:
            del self._values[node]

    def _compute(self, node: Node) -> None:
        values = self._values
        for arg in node.args:
            if arg not in values:
                self._compute(arg)
        args = [values[arg] for arg in node.args]
        if node.op == "filter" and args[1].unknown is not None:
            self._refuse_blind_vetoes(node.args[1], args[1].unknown)
        if node.op in ("branch", "lists"):
            values[node] = self._stored(node)
        elif node.op == "python":
            values[node] = run_python(node, self.size, *args)
        elif node.op == "lookup":
            values[node] = node.detail.evaluate(*args)
        else:
            values[node] = _OPERATIONS[node.op](node, *args)

    def _stored(self, node: Node) -> Column | Lists:
        column, offsets = self._read(node.detail.name)
        if offsets is None:
            return column if self._is_whole else take(column, Column(self.rows))
        if self._is_whole:
            return Lists(offsets) if node.op == "lists" else column
        # The reader gives branches of equal lengths the same offsets, so they share this work.
        if id(offsets) not in self._narrowed:
            narrowed, items = kernels.keep_events(offsets, self.rows)
            self._narrowed[id(offsets)] = offsets, Lists(narrowed, (items,))
        lists = self._narrowed[id(offsets)][1]
        return lists if node.op == "lists" else take(column, Column(lists.origins[0]))

    def _refuse_blind_vetoes(self, node: Node, undecided: Mask) -> None:
        """Follow unknown decisions back through the conditions that they come from, in search of a `not`."""
        if node.kind != "bool" or (unknown := self._values[node].unknown) is None:
            return
        if not (undecided := undecided & unknown).any():
            return
        if node.op == "not":
            vetoed = self.graph.spellings.get(node.args[0], "x")
            raise ExpressionError(
                f"the veto 'not {vetoed}' is ambiguous where a value is absent; write 'not fill({vetoed}, "
                f"false)' to keep those events, or 'not fill({vetoed}, true)' to drop them"
            )
        if node.op == "reduce":
            items = undecided[self._values[node.args[0]].owners]
            self._refuse_blind_vetoes(node.args[1], items)
        elif node.op == "take":
            source, index = (self._values[arg] for arg in node.args)
            taken = np.zeros(source.data.shape or self.size, bool)
            taken[index.data[undecided if index.unknown is None else undecided & ~index.unknown]] = True
            self._refuse_blind_vetoes(node.args[0], taken)
        elif node.op == "where":
            choice = self._values[node.args[0]]
            self._refuse_blind_vetoes(node.args[0], undecided)
            self._refuse_blind_vetoes(node.args[1], undecided & choice.data)
            self._refuse_blind_vetoes(node.args[2], undecided & ~choice.data)
        elif node.op in ("and", "or", "align"):
            for arg in dict.fromkeys(node.args):
                self._refuse_blind_vetoes(arg, undecided)
