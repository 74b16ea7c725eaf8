"""The `objects` of the settings, as recipes for nodes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Protocol

from evsel.config.selection import Object
from evsel.errors import Key, SettingsError, nearest, suggest
from evsel.expressions.algebra import Algebra
from evsel.expressions.families import merged, space_of, stored_family, with_fields
from evsel.expressions.functions import min_delta_r, number, physical
from evsel.expressions.graph import Node
from evsel.expressions.momenta import PART_NAMED
from evsel.expressions.particles import Family, Pair, Particles, Term, members
from evsel.expressions.syntax import ExpressionError

Locals = Callable[[str], Term | None]
"""Names that hold inside one expression, such as the fields in `keep`."""


class Names(Protocol):
    """What building an object needs of a scope."""

    algebra: Algebra

    @property
    def branch_names(self) -> Collection[str]: ...
    @property
    def nominal(self) -> Names: ...
    def is_defined(self, name: str) -> bool: ...
    def lookup(self, name: str) -> Term: ...
    def is_branch(self, name: str) -> bool: ...
    def branch(self, name: str) -> Node: ...
    def redefined_branch(self, name: str) -> Node: ...
    def inside(self, name: str) -> AbstractContextManager[None]: ...
    def bind_at(self, key: Key, text: str, local: Locals | None = None) -> Term: ...
    def blame(self, key: Key) -> AbstractContextManager[None]: ...


def build_object(scope: Names, name: str, settings: Object) -> Particles | Pair:
    """Apply the settings of an object in their order: source, fields, keep, away_from, sort, pairing."""
    key: Key = ("objects", name)
    with scope.blame((*key, "merge" if settings.merge else "pair" if settings.pair else "from")):
        if settings.merge:
            particles = merged(name, [_source(scope, part) for part in settings.merge])
        else:
            particles = _source(scope, settings.source or settings.pair or "")
    fields = {
        field: functools.partial(_field, scope, name, field, text) for field, text in settings.fields.items()
    }
    particles = with_fields(particles, fields)
    if conditions := _conditions(scope, key, particles, settings):
        particles = _keep(
            particles, scope.algebra.logic("and", conditions) if conditions[1:] else conditions[0]
        )
    if settings.sort:
        with scope.blame((*key, "sort")):
            order = _about(scope, particles, (*key, "sort"), settings.sort)
            particles = particles.select(_sorted(scope.algebra, space_of(particles), order))
    return _choose_pair(scope, key, particles, settings) if settings.pair else particles


def family_of_branches(scope: Names, prefix: str) -> Family | None:
    """The branches `prefix_*`, `prefix.*` or `prefix:*`, if there are any."""
    branches = {
        name[len(prefix) + 1 :]: name
        for name in scope.branch_names
        if name.startswith((f"{prefix}_", f"{prefix}.", f"{prefix}:")) and "/" not in name[len(prefix) :]
    }
    if not branches:
        return None
    return stored_family(scope.algebra, prefix, branches, scope.redefined_branch, scope.nominal.branch)


def _source(scope: Names, name: str) -> Particles:
    defined = scope.lookup(name) if scope.is_defined(name) else None
    if isinstance(defined, Particles):
        return defined
    if family := family_of_branches(scope, name):
        return Particles(scope.algebra, family)
    if defined is not None:
        raise ExpressionError(f"{name!r} is not a collection; name an object, or the prefix of some branches")
    prefixes = {match[1] for branch in scope.branch_names if (match := re.match(r"([^_.:/]+)[_.:]", branch))}
    raise ExpressionError(f"no object or branch prefix {name!r}{suggest(name, sorted(prefixes))}")


def _field(scope: Names, owner: str, name: str, text: str, particles: Particles, part: str | None) -> Node:
    with scope.inside(owner):
        return _about(scope, particles, ("objects", owner, "fields", name), text, part)


def _about(scope: Names, particles: Particles, key: Key, text: str, replaced: str | None = None) -> Node:
    """Bind an expression in which bare names are the fields of each object, and `this` is the object.

    The part of the momentum that is being `replaced` means the source's, untouched by other new fields.
    """

    def local(name: str) -> Term | None:
        if name == "this":
            return particles.one_by_one()
        if not particles.has(name):
            return None
        if scope.is_defined(name) or scope.is_branch(name):
            other = "definition" if scope.is_defined(name) else "branch"
            raise ExpressionError(
                f"{name!r} is both a field of the object and a {other}; "
                f"write this.{name} for the field, or `{name}` for the {other}"
            )
        if replaced and PART_NAMED.get(name) == replaced and particles.family.origin:
            return particles.family.origin.field(name)
        return particles.field(name)

    try:
        return _item_by_item(scope, particles.space, key, text, local)
    except SettingsError as error:
        unknown = re.match(r"no branch or definition '(.+?)'", error.problems[0].message)
        if not unknown or error.problems[0].key != key or not nearest(unknown[1], particles.family.names):
            raise
        message = (
            f"no field {unknown[1]!r} in {particles.family.name}{suggest(unknown[1], particles.family.names)}"
        )
        raise SettingsError.at(key, message) from None


def _item_by_item(scope: Names, space: Node | None, key: Key, text: str, local: Locals) -> Node:
    with scope.blame(key):
        return scope.algebra.graph.place(number(scope.bind_at(key, text, local)), space)


def _conditions(scope: Names, key: Key, particles: Particles, settings: Object) -> list[Node]:
    algebra, graph = scope.algebra, scope.algebra.graph
    conditions = []
    if settings.keep:
        with scope.blame((*key, "keep")):
            conditions.append(algebra.condition(_about(scope, particles, (*key, "keep"), settings.keep)))
    for other, distance in settings.away_from.items():
        with scope.blame((*key, "away_from", other)):
            far = physical(scope.bind_at((*key, "away_from", other), other))
            gap = particles.chosen(min_delta_r(algebra, [particles.everyone, far]))
            conditions.append(algebra.compare(">=", gap, graph.constant(distance)))
    for other in settings.without:
        with scope.blame((*key, "without")):
            conditions += [_differs(particles, used) for used in members([physical(scope.lookup(other))])]
    return conditions


def _differs(particles: Particles, used: Particles) -> Node:
    algebra, space = particles.algebra, space_of(particles)
    particles, used = particles.original(), used.original()
    if used.family.space is not particles.family.space or used.index is None or used.space is not None:
        raise ExpressionError("'without' needs a pair, or one object, from this same collection")
    ours = particles.index or algebra.graph.add("items", [space], "int", space)
    return algebra.compare("!=", ours, algebra.fill(used.index, algebra.graph.constant(-1)))


def _keep(particles: Particles, condition: Node) -> Particles:
    graph = particles.algebra.graph
    return particles.select(graph.positions(graph.filtered(space_of(particles), condition)))


def _sorted(algebra: Algebra, space: Node, order: Node) -> Node:
    algebra.common_kind([order])
    return algebra.graph.positions(algebra.graph.add("sort", [space, order], "space"))


def _choose_pair(scope: Names, key: Key, particles: Particles, settings: Object) -> Pair:
    algebra, graph = scope.algebra, scope.algebra.graph
    space = graph.add("pairs", [space_of(particles)], "space")
    sides = [particles.select(graph.add("member", [space], "int", space, side)) for side in (0, 1)]
    if settings.require:
        local = {"a": sides[0].one_by_one(), "b": sides[1].one_by_one()}.get
        with scope.blame((*key, "require")):
            allowed = algebra.condition(
                _item_by_item(scope, space, (*key, "require"), settings.require, local)
            )
        space = graph.filtered(space, allowed)
        sides = [side.select(graph.positions(space)) for side in sides]
    if settings.best:
        local = {"a": sides[0].one_by_one(), "b": sides[1].one_by_one()}.get
        ranked = _sorted(algebra, space, _item_by_item(scope, space, (*key, "best"), settings.best, local))
        sides = [side.select(ranked) for side in sides]
    first = graph.at(space_of(sides[0]), graph.constant(0))
    return Pair(*(side.select(first, single=True) for side in sides))
