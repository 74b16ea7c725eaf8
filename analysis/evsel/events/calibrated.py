"""The columns that depend on calibrations: their predictions, and the variables and regions that use them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evsel.arrays import Array, Integers
from evsel.errors import Problem, SettingsError, blaming
from evsel.events import columns
from evsel.events.recipe import Recipe, Variation
from evsel.events.scores import Scorer, scored_columns
from evsel.events.tables import Table
from evsel.expressions.definitions import Written
from evsel.expressions.frame import Frame
from evsel.expressions.graph import Graph, Node
from evsel.expressions.late import Lateness, LateScope
from evsel.expressions.syntax import ExpressionError
from evsel.expressions.values import Column, Stored


class LateProgram:
    """The late expressions of one sample. The `SettingsError` of its making holds all that is wrong."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.graph = recipe, Graph()
        self.values: dict[str, tuple[Written, Node]] = {}
        self.decisions: dict[str, tuple[Written, Node]] = {}
        scope, problems = (
            LateScope(self.graph, recipe.definitions, recipe.factors),
            list(_varied_late(recipe)),
        )
        cuts = {columns.region(name): written for name, written in recipe.late.regions.items()}
        cuts |= {columns.BLIND: recipe.late.blind} if recipe.late.blind else {}
        values = {columns.value(name): written for name, written in recipe.late.values.items()}
        for bound, bind, group in ((self.values, scope.value, values), (self.decisions, scope.cut, cuts)):
            for name, written in group.items():
                try:
                    bound[name] = written, bind(written)
                except SettingsError as error:
                    problems += error.problems
        if problems:
            raise SettingsError(problems)

    def columns(
        self, table: Table, fold: Integers, calibrations: Mapping[str, tuple[Sequence[str], Scorer]]
    ) -> dict[str, Array]:
        """The late columns of some rows, nominal and varied, from each calibration's features and scorer."""
        used = [columns.value(feature) for features, _ in calibrations.values() for feature in features]
        used += [columns.PRESELECTED, *map(columns.factor, self.recipe.factors)]
        predicted = {
            name: scored_columns(name, scorer, features, table, fold, list(self.recipe.variations))
            for name, (features, scorer) in calibrations.items()
        }
        rows: dict[str, Array] = {}
        for variation in [None, *self.recipe.variations]:
            if variation is None or any(table.is_changed(name, variation) for name in used):
                inputs = {text: table.column(columns.factor(text), variation) for text in self.recipe.factors}
                for name, scores in predicted.items():
                    inputs[name] = scores.get(columns.varied(name, variation), scores[name])
                rows |= self._evaluate(inputs, table.column(columns.PRESELECTED, variation), variation)
        return rows

    def _evaluate(
        self, inputs: dict[str, Array], codes: Array, variation: Variation | None
    ) -> dict[str, Array]:
        frame = Frame(self.graph, lambda name: Stored(Column(inputs[name])), len(codes))
        alive, rows = codes == columns.PASSES, {}
        for name, (written, node) in (self.values | self.decisions).items():
            with blaming(written.key, ExpressionError):
                column = frame.decide(node, alive) if name in self.decisions else frame.column(node)
            if name in self.decisions:
                rows[name] = columns.coded(column.data, column.unknown) * alive
            else:
                with np.errstate(over="ignore"):
                    values = column.floats().astype(np.float32)
                rows[name] = np.where(np.isinf(values), np.float32("nan"), values)
        return {columns.varied(name, variation): values for name, values in rows.items()}


def _varied_late(recipe: Recipe) -> Iterator[Problem]:
    late = Lateness(recipe.definitions).names
    for substitutes in recipe.variations.values():
        for name in late & substitutes.keys():
            yield Problem(substitutes[name].key, "depends on a calibration; vary what goes into that instead")
