"""Results in words, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Sequence

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.cut import CutSettings
from evsel.records.counts import Fraction, Yield
from evsel.records.result import Result
from evsel.records.selection import Cut, WorkingPoint
from evsel.records.validation import RegionResult
from evsel.report.rounding import p_value, significant, threshold, with_error, with_interval

ABSENT = "–"


def aim(cut: CutSettings) -> str:
    """What the criterion chooses."""
    uncertainty = "statistical" if cut.statistical_only else "relative"
    return cut.kind.aim.format(cut=cut, uncertainty=uncertainty)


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


def variety(cut: Cut) -> str:
    """Why a cut has several thresholds; nothing if it has one."""
    lowest = [[edges[0] for edges in category.edges] for category in cut.categories]
    differ = {
        "fold": any(len(set(folds)) > 1 for folds in lowest),
        "category": any(folds != lowest[0] for folds in lowest),
    }
    causes = " and ".join(cause for cause, does in differ.items() if does)
    return causes and f"one threshold for each {causes}"


def places(cut: Cut) -> str:
    """The thresholds of the folds, in a sentence for each category."""
    sentences = []
    for category in cut.categories:
        shown = [str(threshold(edges[0])) for edges in category.edges]
        where = f"In the category {category.name}, the" if len(cut.categories) > 1 else "The"
        listed = f"all cut at {shown[0]}" if len(set(shown)) == 1 else f"cut at {', '.join(shown)}"
        sentences.append(f"{where} folds {listed}.")
    return " ".join(sentences)


def scarce(result: Result, analysis: Analysis) -> list[str]:
    """The backgrounds of which the selection leaves under three events."""
    left = result.regions[SIGNAL_REGION].after.samples if SIGNAL_REGION in result.regions else {}
    return [name for name in analysis.named("background") if (count := left.get(name)) and count.n_events < 3]


def limits(cut: Cut, settings: CutSettings) -> str | None:
    """Say if the cut is not simply what the criterion asks for."""
    if not cut.reached:
        goal = "the floors on the background" if settings.is_optimised else "what was asked for"
        return f"No threshold meets {goal}."
    if cut.floor is None:
        return None
    value = settings.min_background_events if cut.floor == "min_background_events" else settings.yield_floor
    return f"A floor decided the cut ({cut.floor}: {value:g}): a tighter one leaves too little background."


def chance(region: RegionResult) -> str:
    """The p-value of a verdict."""
    if region.p_value is None or not region.comparisons:
        return ""
    shown = p_value(region.p_value)
    return f"p {shown}" if isinstance(shown, str) else f"p = {shown}"


def evidence(region: RegionResult) -> str:
    """The p-value of a verdict, with the worst test and the size of its effect."""
    if not (shown := chance(region)):
        return ""
    worst = region.comparisons[0]
    return f"{shown}; worst test: {worst.name}, {worst.effect}"
