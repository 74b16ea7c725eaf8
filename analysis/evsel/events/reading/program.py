"""A sample's recipe, bound to the branches of a file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from evsel.config.samples import PerFile
from evsel.errors import Key, Problem, SettingsError, suggest
from evsel.events import columns
from evsel.events.recipe import Envelope, Recipe, Variation
from evsel.expressions.binding import Scope
from evsel.expressions.definitions import Written
from evsel.expressions.graph import Graph, Node, branches_of
from evsel.expressions.schema import Branch, Schema


@dataclass(frozen=True)
class Bound:
    """A node, and the setting to blame if it fails."""

    node: Node
    key: Key = field(compare=False)


@dataclass(frozen=True)
class Variant:
    """The selection and the table's columns, nominal or under one variation."""

    preselection: list[Bound]
    weights: dict[str, Bound]
    decisions: dict[str, Bound]
    values: dict[str, Bound]

    def __iter__(self) -> Iterator[Bound]:
        for group in (
            self.preselection,
            self.weights.values(),
            self.decisions.values(),
            self.values.values(),
        ):
            yield from group


@dataclass(frozen=True)
class Program:
    """All that is computed from the events of one layout of files."""

    graph: Graph
    where: Bound | None
    ids: list[Bound]
    fold: Bound | None
    nominal: Variant
    variants: dict[Variation, Variant]
    branches: dict[str, Branch]
    sums_generated: bool
    """Whether the normalisation needs the sum of the generator weights of all entries."""
    envelopes: dict[str, tuple[Envelope, Bound]]

    def fits(self, schema: Schema) -> bool:
        """Whether a file with the same branch names also has the same types."""
        return all(schema.branch(name) == branch for name, branch in self.branches.items())


def bind_program(recipe: Recipe, schema: Schema) -> Program:
    """Bind every expression. The `SettingsError` holds all that is wrong, not only the first."""
    graph, binder = Graph(), _Binder(recipe)
    scope = Scope(graph, schema, recipe.definitions)
    literal = scope.literal()
    where = binder.attempt(scope.cut, recipe.where) if recipe.where else None
    ids = [binder.attempt(literal.value, written) for written in recipe.ids]
    fold = binder.attempt(literal.value, recipe.fold) if recipe.fold else None
    nominal = binder.variant(scope)
    variants = {
        variation: binder.varied(scope, substitutes) for variation, substitutes in recipe.variations.items()
    }
    envelopes = {
        name: (envelope, binder.attempt(literal.listed, envelope.factors))
        for name, envelope in recipe.envelopes.items()
    }
    if binder.problems:
        raise SettingsError(binder.problems)
    everything = [
        *filter(None, [where, fold]),
        *ids,
        *nominal,
        *(bound for _, bound in envelopes.values()),
        *(b for each in variants.values() for b in each),
    ]
    branches = {name: schema.branch(name) for name in branches_of(bound.node for bound in everything)}
    sums_generated = recipe.sum_of_weights == "all_entries" or isinstance(recipe.sum_of_weights, PerFile)
    return Program(graph, where, ids, fold, nominal, variants, branches, sums_generated, envelopes)


def _other_names(name: str, scope: Scope) -> list[str]:
    """A branch inside another goes by its path too, as `Jet/Jet.PT` does by `Jet.PT`."""
    return [other for other in scope.schema.names if other.endswith(f"/{name}") or name.endswith(f"/{other}")]


class _Binder:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.problems: list[Problem] = []

    def attempt(self, bind: Callable[[Written], Node], written: Written) -> Bound:
        try:
            return Bound(bind(written), written.key)
        except SettingsError as error:
            self.problems += error.problems
            return Bound(Graph().constant(0), written.key)

    def variant(self, scope: Scope, weights: dict[str, Bound] | None = None) -> Variant:
        recipe, literal = self.recipe, scope.literal()
        decisions = {columns.region(name): written for name, written in recipe.regions.items()}
        values = {columns.value(name): written for name, written in recipe.values.items()}
        values |= {columns.factor(name): written for name, written in recipe.factors.items()}
        if recipe.blind:
            decisions[columns.BLIND] = recipe.blind
        return Variant(
            [self.attempt(scope.cut, written) for written in recipe.preselection.values()],
            {name: self.attempt(literal.value, written) for name, written in recipe.weights.items()}
            | (weights or {}),
            {name: self.attempt(scope.cut, written) for name, written in decisions.items()},
            {name: self.attempt(scope.value, written) for name, written in values.items()},
        )

    def varied(self, nominal: Scope, substitutes: dict[str, Written]) -> Variant:
        weights = {}
        others: dict[str, Written] = {}
        known = [*self.recipe.weights, *self.recipe.definitions.defines, *nominal.branch_names]
        for name, written in substitutes.items():
            if name in self.recipe.weights:
                weights[name] = self._varied_weight(nominal.literal(), name, written)
            if name in self.recipe.definitions.defines or nominal.is_branch(name):
                others |= dict.fromkeys([name, *_other_names(name, nominal)], written)
            elif name not in weights:
                message = f"no branch, define or weight {name!r}{suggest(name, known)}"
                self.problems.append(Problem(written.key, message))
        return self.variant(nominal.varied(others), weights)

    def _varied_weight(self, scope: Scope, name: str, written: Written) -> Bound:
        def own_name(asked: str) -> Node | None:
            return (
                scope.value(self.recipe.weights[name])
                if asked == name and not scope.is_branch(name)
                else None
            )

        return self.attempt(lambda text: scope.value(text, own_name), written)
