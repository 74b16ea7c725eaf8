"""Which fields of an object hold its momentum."""

from __future__ import annotations

from collections.abc import Collection

from evsel.errors import listing
from evsel.expressions.syntax import ExpressionError

POLAR = ("pt", "eta", "phi")
CARTESIAN = ("px", "py", "pz")
PARTS = (*POLAR, "mass", *CARTESIAN, "energy")
PART_NAMED = {part: part for part in PARTS} | {"E": "energy"}
"""The names that every object answers to, whatever form the file stores."""

_SPELLINGS = {part: (part,) for part in PARTS} | {"mass": ("mass", "m"), "energy": ("energy", "e", "pe")}
_MEMBERS = {
    **{"fPt": "pt", "fEta": "eta", "fPhi": "phi", "fM": "mass"},
    **{"fX": "px", "fY": "py", "fZ": "pz", "fE": "energy", "fT": "energy"},
}
"""The members of ROOT's vector classes."""


def part_spelt(name: str) -> str | None:
    """The part of a momentum that a field's name usually stands for.

    >>> [part_spelt(name) for name in ("PT", "m", "fCoordinates.fEta", "btag")]
    ['pt', 'mass', 'eta', None]
    """
    usual = (part for part, spellings in _SPELLINGS.items() if name.lower() in spellings)
    return next(usual, _MEMBERS.get(name.rpartition(".")[2]))


def fields_by_part(names: Collection[str]) -> dict[str, list[str]]:
    """The fields that may hold each part: the best spelt one, or several where none is better."""
    found: dict[str, list[str]] = {}
    for name in sorted(names):
        if part := part_spelt(name):
            found.setdefault(part, []).append(name)
    for part, fields in found.items():
        plain = ([name for name in fields if name.lower() == spelling] for spelling in _SPELLINGS[part])
        found[part] = [part] if part in fields else next(filter(None, plain), fields)
    # A transverse energy is the pt of a massless object only, so it is the last resort.
    transverse = [name for name in sorted(names) if name.lower() in ("et", "met")]
    if transverse and not found.keys() & {"pt", "px"}:
        found["pt"] = transverse
    return found


def one_form(parts: Collection[str]) -> list[str]:
    """Where a file stores several forms, one is used, so that a change to it reaches every part."""
    has_polar = "pt" in parts and "phi" in parts and ("eta" in parts or "pz" not in parts)
    direction, fourth = (
        (POLAR, ("mass", "energy")) if has_polar or "px" not in parts else (CARTESIAN, ("energy", "mass"))
    )
    return [part for part in direction if part in parts] + [part for part in fourth if part in parts][:1]


def only_field(part: str, fields: list[str]) -> str:
    """The field that holds a part, if there is no doubt."""
    if fields[1:]:
        raise ExpressionError(
            f"{part} could be any of {listing(fields)}; choose under the object's 'fields', "
            f"as in '{part}: this.`{fields[0]}`'"
        )
    return fields[0]
