"""Where objects come from: branches with one prefix, merged collections, or others with more fields."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from evsel.errors import listing
from evsel.expressions.algebra import Algebra
from evsel.expressions.graph import Node, may_match
from evsel.expressions.momenta import (
    CARTESIAN,
    PARTS,
    POLAR,
    fields_by_part,
    one_form,
    only_field,
    part_spelt,
)
from evsel.expressions.particles import Family, Particles
from evsel.expressions.syntax import ExpressionError


def stored_family(
    algebra: Algebra,
    prefix: str,
    branches: Mapping[str, str],
    read: Callable[[str], Node],
    read_nominal: Callable[[str], Node],
) -> Family:
    """The objects whose fields are these branches."""
    by_part = fields_by_part(branches)
    anchor = by_part.get("pt") or by_part.get("px")
    space = read_nominal(branches[anchor[0]]).space if anchor else _common_space(branches, read_nominal)

    def lookup(field: str) -> Node:
        return algebra.graph.place(read(branches[field]), space)

    def given(part: str) -> Node:
        return lookup(only_field(part, by_part[part]))

    basis = {part: functools.partial(given, part) for part in one_form(by_part)}
    stored_parts = {field: part for part, fields in by_part.items() for field in fields}
    return Family(prefix, space, branches, lookup, basis, stored_parts=stored_parts)


def _common_space(branches: Mapping[str, str], read: Callable[[str], Node]) -> Node | None:
    """The layout of objects without a momentum. `Hit_Sub_x` may be another collection's, so it comes last."""
    spaces: dict[bool, dict[str, Node]] = {False: {}, True: {}}
    for field, name in sorted(branches.items()):
        try:
            if space := read(name).space:
                spaces[bool(re.search("[_.:]", field))][name] = space
        except ExpressionError:
            continue  # an unreadable branch matters only to those who use it
    lists = spaces[False] or spaces[True]
    first = next(iter(lists.values()), None)
    if first and not all(may_match(first, other) for other in lists.values()):
        raise ExpressionError(f"{listing(lists)} are lists of different objects; use a longer prefix")
    return first


def space_of(particles: Particles) -> Node:
    """The layout of objects that must be a list."""
    if particles.space is None:
        raise ExpressionError(
            f"{particles.family.name} has one object per event, where a list of them is needed"
        )
    return particles.space


def merged(name: str, collections: Sequence[Particles]) -> Particles:
    """The objects of all collections, one collection after the other."""
    algebra = collections[0].algebra
    graph = algebra.graph
    space = graph.add("merge", map(space_of, collections), "space")
    shared = [n for n in collections[0].family.names if all(n in each.family.names for each in collections)]

    def join(get: Callable[[Particles, str], Node], field: str) -> Node:
        values = [graph.place(get(each, field), each.space) for each in collections]
        return graph.add("join", [graph.positions(space), *values], algebra.common_kind(values), space)

    family = Family(
        f"{name} (a field must be in every merged collection)",
        space,
        shared,
        functools.partial(join, Particles.field),
        {part: functools.partial(join, Particles.momentum, part) for part in PARTS},
        added=[field for field in shared if any(field in each.family.added for each in collections)],
        is_as_stored=False,
    )
    return Particles(algebra, family)


def with_fields(
    source: Particles, fields: Mapping[str, Callable[[Particles, str | None], Node]]
) -> Particles:
    """Add fields, in order.

    Each is a function of the objects so far and of the part of the momentum that it replaces, if any.
    It is called on first use, so that a field of simulation alone does not trouble data.
    """
    if not fields:
        return source
    old = source.family
    basis = {part: functools.partial(source.momentum, part) for part in PARTS}
    particles = Particles(
        source.algebra, replace(old, space=source.space, lookup=source.field, basis=basis, origin=source)
    )
    given: dict[str, Callable[[], Node]] = {}
    for name, build in fields.items():
        part = part_spelt(name) or old.stored_parts.get(name)
        value = functools.cache(functools.partial(_field_value, source, build, particles, part))
        family = _extended(particles.family, name, value)
        if part:
            given[part] = value
            family = replace(family, basis=_changed_basis(source, given), is_as_stored=False)
        particles = Particles(source.algebra, family)
    return particles


def _field_value(
    source: Particles, build: Callable[[Particles, str | None], Node], so_far: Particles, part: str | None
) -> Node:
    algebra, value = source.algebra, build(so_far, part)
    if source.is_single and source.index:
        # An object that is absent has no fields, not even constant ones.
        return algebra.where(algebra.compare(">=", source.index, algebra.graph.constant(0)), value, value)
    return value


def _extended(family: Family, name: str, value: Callable[[], Node]) -> Family:
    return replace(
        family,
        names=[*family.names, name],
        lookup=lambda field: value() if field == name else family.lookup(field),
        added=[*family.added, name],
    )


def _changed_basis(
    source: Particles, given: Mapping[str, Callable[[], Node]]
) -> dict[str, Callable[[], Node]]:
    """The given parts, and those of the source that they leave alone: the mass rather than the energy."""
    is_polar, is_cartesian = (bool(given.keys() & form) for form in (POLAR, CARTESIAN))
    if is_polar and is_cartesian:
        is_polar = given.keys() >= {"pt", "phi"} or "px" not in given
        is_cartesian = not is_polar
    kept = [*(() if is_cartesian else POLAR), *(() if is_polar else CARTESIAN)]
    if not given.keys() & {"mass", "energy"}:
        stored = source.original().family.basis.keys()
        has_direction = stored >= {"pt", "eta"} or stored >= set(CARTESIAN)
        kept.append("energy" if "energy" in stored and not has_direction else "mass")
    return {part: functools.partial(source.momentum, part) for part in kept} | dict(given)
