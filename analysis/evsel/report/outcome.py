"""The measurement in words, for the terminal and the page alike."""

from __future__ import annotations

from evsel.config.analysis import SIGNAL_REGION
from evsel.records.measurement import Measurement
from evsel.records.result import Result
from evsel.report.rounding import significant, with_error


def outcome(result: Result) -> list[str]:
    """Whether the data are blinded, what they give and what was expected."""
    observed, expected = result.measurement, result.inference.expected if result.inference else None
    region = result.regions.get(SIGNAL_REGION)
    shows_data = observed or (result.selected and region and region.after.data)
    lines = ["blinded"] if result.blinded else ["unblinded"] if shows_data else []
    if observed:
        lines.append(f"signal strength = {_strength(observed)}")
        if observed.cross_section_pb is not None:
            errors = observed.statistical_pb or 0, observed.systematic_pb or 0
            lines.append(f"cross section = {_two_errors(observed.cross_section_pb, *errors)} pb")
        if tests := _tests(observed):
            lines.append(f"observed {', '.join(tests)}")
    if expected:
        lines.append(f"expected {', '.join([f'strength {_strength(expected)}', *_tests(expected)])}")
    return lines


def _strength(found: Measurement) -> str:
    return _two_errors(found.signal_strength, found.statistical, found.systematic)


def _tests(found: Measurement) -> list[str]:
    numbers = {"significance": found.significance, "95 % limit": found.limit}
    return [f"{name} {significant(number)}" for name, number in numbers.items() if number is not None]


def _two_errors(value: float, statistical: float, systematic: float) -> str:
    rounded = with_error(value, statistical, systematic)
    errors = " ± {up} (stat) ± {down} (syst)"
    return rounded.spell(symmetric=errors, asymmetric=errors, power="×10^{}")
