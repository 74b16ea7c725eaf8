"""Results in words, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evsel.config.cut import Criterion, CutSettings
from evsel.records.counts import Fraction, Yield
from evsel.records.selection import Cut, WorkingPoint
from evsel.records.validation import RegionResult
from evsel.report.rounding import significant, threshold, with_error, with_interval

ABSENT = "–"


@dataclass(frozen=True)
class Merit:
    """A figure of merit, as text and as a label."""

    name: str
    label: str
    is_minimised: bool = False


_S_OVER_SQRT_B = Merit("S/√B", r"$S/\sqrt{B}$")
MERITS: dict[Criterion, Merit] = {
    "s_over_sqrt_b": _S_OVER_SQRT_B,
    "cross_section": Merit("Δσ/σ", r"Expected $\Delta\sigma/\sigma$", is_minimised=True),
    "asimov": Merit("Expected significance", "Expected significance"),
    "punzi": Merit("Punzi figure", "Punzi figure"),
    "purity": _S_OVER_SQRT_B,
    "efficiency": _S_OVER_SQRT_B,
    "threshold": _S_OVER_SQRT_B,
}


def aim(cut: CutSettings) -> str:
    """What the criterion chooses."""
    uncertainty = "statistical" if cut.statistical_only else "relative"
    return {
        "s_over_sqrt_b": "the largest S/√B",
        "cross_section": f"the smallest {uncertainty} uncertainty of the cross section, Δσ/σ",
        "asimov": "the largest median discovery significance",
        "punzi": f"the largest Punzi figure, efficiency/({cut.sigma:g}/2 + √B)",
        "purity": f"the loosest cut with a purity of {cut.value}",
        "efficiency": f"the tightest cut with an efficiency of {cut.value}",
        "threshold": f"the fixed threshold {cut.value}",
    }[cut.criterion]


def percent(fraction: Fraction | None) -> str:
    """A fraction with its interval."""
    return f"{with_interval(fraction, 100)} %" if fraction else ABSENT


def amount(count: Yield) -> str:
    """A yield with its error."""
    return "unknown" if count.value is None else str(with_error(count.value, count.error))


def merit(point: WorkingPoint) -> str:
    """The figure of merit with its error."""
    value = point.figure_of_merit
    return ABSENT if value is None else str(with_error(value, point.figure_of_merit_error))


def asimov_z(point: WorkingPoint) -> str:
    """The Asimov significance."""
    return ABSENT if point.asimov_z is None else str(significant(point.asimov_z))


def thresholds(cut: Cut) -> str:
    """The threshold, or the range of those of the folds."""
    return score_range([fold[0] for category in cut.categories for fold in category.edges])


def score_range(scores: Sequence[float]) -> str:
    """The lowest and the highest of some thresholds."""
    return " to ".join(dict.fromkeys(str(threshold(value)) for value in (min(scores), max(scores))))


def limits(cut: Cut, settings: CutSettings) -> str | None:
    """Say if the cut is not simply what the criterion asks for."""
    if not cut.reached:
        goal = "the floors on the background" if settings.is_optimised else "what was asked for"
        return f"No threshold meets {goal}."
    if cut.floor is None:
        return None
    value = settings.min_background_events if cut.floor == "min_background_events" else settings.yield_floor
    return f"A floor decided the cut ({cut.floor}: {value:g}): a tighter one leaves too little background."


def evidence(region: RegionResult) -> str:
    """The p-value of a verdict, with the worst test and the size of its effect."""
    if region.p_value is None or not region.comparisons:
        return ""
    worst = region.comparisons[0]
    p_value = "p < 10⁻⁹" if region.p_value < 1e-9 else f"p = {significant(region.p_value, 2)}"
    return f"{p_value}; worst test: {worst.name}, {worst.effect}"
