"""Objects and their momenta, as recipes for nodes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evsel.errors import listing, suggest
from evsel.expressions.algebra import Algebra
from evsel.expressions.graph import Node
from evsel.expressions.momenta import CARTESIAN, PART_NAMED, POLAR
from evsel.expressions.syntax import ExpressionError


@dataclass(frozen=True)
class Family:
    """All objects of one origin, before any is chosen. `space` is None if each event has just one."""

    name: str
    space: Node | None
    names: Collection[str]
    lookup: Callable[[str], Node]
    basis: Mapping[str, Callable[[], Node]]
    """The parts of the momentum that are given. The others are derived from them."""
    added: Sequence[str] = ()
    """The fields that the settings define."""
    stored_parts: Mapping[str, str] = field(default_factory=dict)
    """The part of the momentum that a field holds, by the field's name."""
    is_as_stored: bool = True
    """False once collections are merged or the momentum is redefined: fields like `px` are then stale."""
    origin: Particles | None = None
    """The objects that these are, with more fields."""


@dataclass(frozen=True)
class Particles:
    """Chosen objects: a list of them per event or, after indexing, one."""

    algebra: Algebra
    family: Family
    index: Node | None = None
    """The chosen objects' positions in the family; None for all."""
    is_single: bool = False
    """Whether each entry of `space` stands for itself, as `this` and `GenJet[jets.genJetIdx]` do.

    Otherwise the objects of an event form a collection, which `mass` sums and `exists` takes as a whole.
    """

    @property
    def space(self) -> Node | None:
        """The layout of the objects; None for one per event."""
        return self.index.space if self.index else self.family.space

    def select(self, index: Node, *, single: bool = False) -> Particles:
        """The objects at these positions among the present ones."""
        composed = self.algebra.graph.take(self.index, index) if self.index else index
        return Particles(self.algebra, self.family, composed, single)

    def one_by_one(self) -> Particles:
        """The same objects, each standing for itself."""
        return replace(self, is_single=True)

    @property
    def is_collection(self) -> bool:
        """Whether these are a list of objects, taken as a whole."""
        return self.space is not None and not self.is_single

    def original(self) -> Particles:
        """The same objects in the family that they first came from."""
        if (origin := self.family.origin) is None:
            return self
        return (origin.select(self.index) if self.index else origin).original()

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
        return name in self.family.names or name in PART_NAMED

    def field(self, name: str) -> Node:
        """A stored or defined field, or a part of the momentum."""
        if name in PART_NAMED and not (name in self.family.names and self.family.is_as_stored):
            return self.momentum(PART_NAMED[name])
        if name not in self.family.names:
            raise ExpressionError(
                f"no field {name!r} in {self.family.name}{suggest(name, self.family.names)}"
            )
        return self.chosen(self.family.lookup(name))

    def momentum(self, part: str) -> Node:
        """One of pt, eta, phi, mass, px, py, pz and energy, from whichever of them are stored."""
        if part in self.family.basis:
            return self.chosen(self.family.basis[part]())
        return self._derive_polar(part) if self._is_polar() else self._derive_cartesian(part)

    def _is_polar(self) -> bool:
        return "pt" in self.family.basis or "px" not in self.family.basis

    def _derive_polar(self, part: str) -> Node:
        if part not in CARTESIAN:
            return self._derive_from_shell(part)
        function, angle = {"px": ("cos", "phi"), "py": ("sin", "phi"), "pz": ("sinh", "eta")}[part]
        # Taken on the whole family, the trigonometry survives variations that reorder the objects.
        direction = self.chosen(self.algebra.math(function, self.everyone.momentum(angle)))
        return self.algebra.arithmetic("*", self.momentum("pt"), direction)

    def _derive_cartesian(self, part: str) -> Node:
        if part in POLAR:
            return polar_part(self.algebra, part, self.momentum)
        return self._derive_from_shell(part)

    def _squared_momentum(self) -> Node:
        across = ["pt"] if self._is_polar() else ["px", "py"]
        return self.algebra.sum_of_squares(*map(self.momentum, [*across, "pz"]))

    def _derive_from_shell(self, part: str) -> Node:
        algebra = self.algebra
        if part == "energy" and "mass" in self.family.basis:
            squared_mass = algebra.sum_of_squares(self.momentum("mass"))
            return algebra.math("sqrt", algebra.arithmetic("+", self._squared_momentum(), squared_mass))
        if part == "mass" and "energy" in self.family.basis:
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
        if name not in PART_NAMED:
            raise ExpressionError(
                f"no field {name!r} in a pair{suggest(name, ['a', 'b', 'charge', *PART_NAMED])}"
            )
        return self.momentum(PART_NAMED[name])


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
        terms = [
            algebra.reduce("sum", each.momentum(component))
            if each.is_collection
            else each.momentum(component)
            for each in particles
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
