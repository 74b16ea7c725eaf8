"""The measurement in words, for the terminal and the page alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from evsel.config.analysis import SIGNAL_REGION
from evsel.records.measurement import Measurement
from evsel.records.result import Result
from evsel.report.rounding import significant, with_error


@dataclass(frozen=True)
class Outcome:
    """What the data give and what was expected, each number after its name."""

    blinding: Literal["blinded", "unblinded"] | None
    """None if the signal region has no data to hide or to show."""
    measured: dict[str, str]
    observed: dict[str, str]
    """The tests of the measurement."""
    expected: dict[str, str]


def outcome(result: Result) -> Outcome:
    """Round the numbers of a result's measurement."""
    observed, expected = result.measurement, result.inference.expected if result.inference else None
    region = result.regions.get(SIGNAL_REGION)
    shows_data = observed or (result.selected and region and region.after.data)
    return Outcome(
        "blinded" if result.blinded else "unblinded" if shows_data else None,
        _strength(observed) | _cross_section(observed) if observed else {},
        _tests(observed) if observed else {},
        _strength(expected) | _tests(expected) if expected else {},
    )


def _strength(found: Measurement) -> dict[str, str]:
    return {"signal strength": _two_errors(found.signal_strength, found.statistical, found.systematic)}


def _cross_section(found: Measurement) -> dict[str, str]:
    if found.cross_section_pb is None:
        return {}
    errors = found.statistical_pb or 0, found.systematic_pb or 0
    return {"cross section": f"{_two_errors(found.cross_section_pb, *errors)} pb"}


def _tests(found: Measurement) -> dict[str, str]:
    numbers = {"significance": found.significance, "95 % limit": found.limit}
    return {name: str(significant(number)) for name, number in numbers.items() if number is not None}


def _two_errors(value: float, statistical: float, systematic: float) -> str:
    rounded = with_error(value, statistical, systematic, keeps_both=True)
    errors = " ± {up} (stat) ± {down} (syst)"
    return rounded.spell(symmetric=errors, asymmetric=errors)
