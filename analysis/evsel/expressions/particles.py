"""Objects and their momenta, as recipes for nodes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from evsel.errors import listing, suggest
from evsel.expressions.algebra import Algebra
from evsel.expressions.graph import Node
from evsel.expressions.syntax import ExpressionError

_SPELLINGS = {
    "pt": ("pt", "fpt", "et", "met"),
    "eta": ("eta", "feta"),
    "phi": ("phi", "fphi"),
    "mass": ("mass", "m", "fm"),
    "px": ("px", "fx"),
    "py": ("py", "fy"),
    "pz": ("pz", "fz"),
    "energy": ("energy", "e", "fe", "pe"),
}
_MOMENTUM = {part: part for part in _SPELLINGS} | {"E": "energy"}


@dataclass(frozen=True)
class Family:
    """All objects of one origin, before any is chosen. `space` is None if each event has just one."""

    name: str
    space: Node | None
    names: Collection[str]
    lookup: Callable[[str], Node]
    added: Sequence[str] = ()
    """The fields that the settings define. They win over other spellings of a momentum's part."""
    parts: tuple[Particles, ...] = ()
    """The collections that were merged into this one."""


@dataclass(frozen=True)
class Particles:
    """Chosen objects: a list of them per event or, after indexing, one."""

    algebra: Algebra
    family: Family
    index: Node | None = None
    """The chosen objects' positions in the family; None for all."""

    @property
    def space(self) -> Node | None:
        """The layout of the objects; None for one per event."""
        return self.index.space if self.index else self.family.space

    def select(self, index: Node) -> Particles:
        """The objects at these positions among the present ones."""
        composed = self.algebra.graph.take(self.index, index) if self.index else index
        return Particles(self.algebra, self.family, composed)

    def chosen(self, node: Node) -> Node:
        """Values of the whole family, for the chosen objects alone."""
        graph = self.algebra.graph
        return graph.take(graph.place(node, self.family.space), self.index) if self.index else node

    @property
    def everyone(self) -> Particles:
        """The whole family."""
        return Particles(self.algebra, self.family)

    def has(self, name: str) -> bool:
        """Whether `field` knows this name."""
        return name in self.family.names or name in _MOMENTUM

    def field(self, name: str) -> Node:
        """A stored or defined field, or a part of the momentum."""
        if name in _MOMENTUM and (name not in self.family.names or self.family.parts):
            return self.momentum(_MOMENTUM[name])
        if name not in self.family.names:
            raise ExpressionError(
                f"no field {name!r} in {self.family.name}{suggest(name, self.family.names)}"
            )
        return self.chosen(self.family.lookup(name))

    def momentum(self, part: str) -> Node:
        """One of pt, eta, phi, mass, px, py, pz and energy, from whichever of them are stored."""
        if self.family.parts and not any(self.stored_name(other, added=True) for other in _SPELLINGS):
            return self.chosen(merge_values(self.family, [each.momentum(part) for each in self.family.parts]))
        polar = self._is_polar()
        if (name := self.stored_name(part)) and part not in self._outdated(polar):
            return self.chosen(self.family.lookup(name))
        return self._derive_polar(part) if polar else self._derive_cartesian(part)

    def stored_name(self, part: str, *, added: bool = False) -> str | None:
        """The field that holds a part of the momentum, under any usual spelling."""
        for names in [self.family.added] if added else [self.family.added, self.family.names]:
            by_spelling = {
                name.rpartition(".")[2].lower(): name for name in sorted(names, key=len, reverse=True)
            }
            for spelling in _SPELLINGS[part]:
                if spelling in by_spelling:
                    return by_spelling[spelling]
        return None

    def _is_polar(self) -> bool:
        if self.stored_name("px", added=True) and not self.stored_name("pt", added=True):
            return False
        return bool(self.stored_name("pt") and self.stored_name("phi")) or not self.stored_name("px")

    def _outdated(self, polar: bool) -> tuple[str, ...]:
        """Where a file stores both forms, one is used, so that a change to it reaches every part."""
        if not polar:
            return ("pt", "eta", "phi", "mass") if self.stored_name("energy") else ("pt", "eta", "phi")
        uses_mass = self.stored_name("mass") and not self.stored_name("energy", added=True)
        return ("px", "py", "pz", "energy") if uses_mass else ("px", "py", "pz")

    def _derive_polar(self, part: str) -> Node:
        if part not in ("px", "py", "pz"):
            return self._derive_from_shell(part)
        function, angle = {"px": ("cos", "phi"), "py": ("sin", "phi"), "pz": ("sinh", "eta")}[part]
        # Taken on the whole family, the trigonometry survives variations that reorder the objects.
        direction = self.chosen(self.algebra.math(function, self.everyone.momentum(angle)))
        return self.algebra.arithmetic("*", self.momentum("pt"), direction)

    def _derive_cartesian(self, part: str) -> Node:
        if part in ("pt", "eta", "phi"):
            return polar_part(self.algebra, part, self.momentum)
        return self._derive_from_shell(part)

    def _squared_momentum(self) -> Node:
        across = ["pt"] if self._is_polar() else ["px", "py"]
        return self.algebra.sum_of_squares(*map(self.momentum, [*across, "pz"]))

    def _derive_from_shell(self, part: str) -> Node:
        algebra = self.algebra
        if part == "energy" and self.stored_name("mass"):
            squared_mass = algebra.sum_of_squares(self.momentum("mass"))
            return algebra.math("sqrt", algebra.arithmetic("+", self._squared_momentum(), squared_mass))
        if part == "mass" and self.stored_name("energy"):
            return _mass(algebra, self.momentum("energy"), self._squared_momentum())
        wanted = "mass" if part == "energy" else part
        raise ExpressionError(
            f"{self.family.name} has no {wanted} among its fields ({listing(self.family.names, 8)}); "
            f"define it under the object's 'fields', as in '{wanted}: 0'"
        )


@dataclass(frozen=True)
class Pair:
    """Two objects that stand for their sum."""

    a: Particles
    b: Particles

    def momentum(self, part: str) -> Node:
        """A part of the summed momentum."""
        return total_momentum([self], part)

    def field(self, name: str) -> Node | Particles:
        """A member, or a part of the summed momentum, or the summed charge."""
        if name in ("a", "b"):
            return self.a if name == "a" else self.b
        if name == "charge":
            return self.a.algebra.arithmetic("+", self.a.field(name), self.b.field(name))
        if name not in _MOMENTUM:
            raise ExpressionError(
                f"no field {name!r} in a pair{suggest(name, ['a', 'b', 'charge', *_MOMENTUM])}"
            )
        return self.momentum(_MOMENTUM[name])


Physical = Particles | Pair
Term = Node | Particles | Pair


def members(objects: Sequence[Physical]) -> list[Particles]:
    """The objects, with each pair replaced by its two members."""
    return [each for one in objects for each in ([one.a, one.b] if isinstance(one, Pair) else [one])]


def total_momentum(objects: Sequence[Physical], part: str) -> Node:
    """A part of the summed momentum of single objects, pairs and whole collections."""
    particles = members(objects)
    algebra = particles[0].algebra

    def summed(component: str) -> Node:
        terms = [each.momentum(component) for each in particles]
        # Within `keep` or `best` a list stands for its current item, and is not summed.
        terms = [
            algebra.reduce("sum", t) if t.space and t.space not in algebra.graph.current else t for t in terms
        ]
        return algebra.total(terms)

    return summed(part) if part in ("px", "py", "pz", "energy") else polar_part(algebra, part, summed)


def polar_part(algebra: Algebra, part: str, component: Callable[[str], Node]) -> Node:
    """pt, eta, phi or mass from px, py, pz and energy."""
    px, py = component("px"), component("py")
    if part == "phi":
        return algebra.math("atan2", py, px)
    if part == "mass":
        return _mass(algebra, component("energy"), algebra.sum_of_squares(px, py, component("pz")))
    pt = algebra.math("sqrt", algebra.sum_of_squares(px, py))
    return pt if part == "pt" else algebra.math("asinh", algebra.arithmetic("/", component("pz"), pt))


def _mass(algebra: Algebra, energy: Node, squared_momentum: Node) -> Node:
    return algebra.clipped_root(algebra.arithmetic("-", algebra.sum_of_squares(energy), squared_momentum))


def merge_values(family: Family, values: Sequence[Node]) -> Node:
    """Join one node for each merged collection into one for the merged family."""
    algebra = family.parts[0].algebra
    graph = algebra.graph
    assert family.space is not None
    placed = [graph.place(value, part.space) for value, part in zip(values, family.parts, strict=True)]
    kind = algebra.common_kind(placed)
    return graph.add("join", [graph.positions(family.space), *placed], kind, family.space)
