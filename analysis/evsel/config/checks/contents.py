"""All checks of one setting against another. A new one is a function in `_CHECKS`."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from evsel.config.analysis import Analysis
from evsel.config.checks import backgrounds, consistency, explore, measuring, names, slips, training
from evsel.errors import Problem

_CHECKS: list[Callable[[Analysis], Iterable[Problem]]] = [
    training.check_training,
    measuring.check_yields,
    measuring.check_cut,
    names.check_names,
    slips.find_slips,
    training.check_calibrations,
    consistency.check_consistency,
    explore.check_explore,
    backgrounds.check_estimates,
    measuring.check_fit,
]


def check_references(analysis: Analysis) -> list[Problem]:
    """Find names that nothing defines, and settings that need or contradict another."""
    return [problem for check in _CHECKS for problem in check(analysis)]
