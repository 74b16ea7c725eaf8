"""The names and codes of an event table's columns."""

from evsel.arrays import Array
from evsel.events.recipe import Variation

ENTRY = "entry"
KEY = "key"
"""A 64-bit hash of the event's id."""
FOLD = "fold"
WEIGHT = "weight"
"""The product of all weights, before normalisation."""
MEMBER = "member"
"""Only under a member of an envelope: its factor on the weight."""
PRESELECTED = "preselected"
BLIND = "blind"
STAGE = "stage"
"""In a file's ledger: twice the number of cuts passed, plus one if the next was unknown."""
FOLLOWS = "follows"
"""In a ledger of simulation: no other row lies between this one and the one that is listed before it."""

PRESELECTION = ""
"""Stands for a region that holds all preselected events. Nothing blinds it, so it is for simulation alone."""

FAILS, PASSES, UNKNOWN = 0, 1, 2


def coded(passes: Array, unknown: Array | None) -> Array:
    """A decision as `FAILS`, `PASSES` or `UNKNOWN`."""
    return passes.view("u1") if unknown is None else passes + unknown.view("u1") * UNKNOWN


def identifier(number: int) -> str:
    """One part of the id, as float64 or as the bits of an int64."""
    return f"id {number}"


def region(name: str) -> str:
    """Whether an event passes the preselection and lies in a region."""
    return PRESELECTED if name == PRESELECTION else f"region {name}"


def category(name: str) -> str:
    """A category is stored as a region, under a name that none of the user's can have."""
    return region(f" category {name}")


def value(expression: str) -> str:
    """A feature or a plotted variable, in single precision."""
    return f"value {expression}"


def factor(expression: str) -> str:
    """In double precision: a transfer factor, a calibration's target, or part of a late expression."""
    return f"factor {expression}"


def varied(column: str, variation: Variation | None) -> str:
    """A column under a variation. It is stored only where it differs from the nominal one."""
    return column if variation is None else f"{variation}\n{column}"
