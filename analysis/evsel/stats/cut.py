"""The choice of the threshold, and what a threshold gives."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np

from evsel.arrays import Floats
from evsel.config.cut import CutSettings
from evsel.records.counts import Yield
from evsel.records.selection import Category, Cut, WorkingPoint
from evsel.stats.intervals import efficiency, fraction
from evsel.stats.merit import Counts, figure_of_merit, figure_of_merit_error, meets_floors
from evsel.stats.metrics import finite
from evsel.stats.scan import Scan, Scored
from evsel.stats.score_bins import choose_edges

Floor = Literal["min_background_events", "min_background_yield"]

_NEAR_FLOOR = 3.0


@dataclass(frozen=True)
class _Choice:
    threshold: float
    floor: Floor | None = None
    reached: bool = True


def choose_cut(scan: Scan, settings: CutSettings, categories: Mapping[str, Scan] | None = None) -> Cut:
    """Choose each fold's threshold on the other folds, or one for all where a value is to be met.

    `scan` is of the whole signal region. With `categories`, each of those has its own thresholds.
    """
    pooled, chosen, choices = _choose(scan.thresholds, scan.counts(), settings), [], []
    for name, own in (categories or {"selected": scan}).items():
        if settings.bins > 1 and (edges := choose_edges(own, settings)):
            chosen.append(Category(name, edges))
            continue
        if settings.is_optimised:
            folds = [_choose(own.thresholds, own.counts(fold), settings) for fold in range(own.n_folds)]
            folds = [replace(c, threshold=own.below_ties(c.threshold, fold)) for fold, c in enumerate(folds)]
        else:
            folds = [_choose(own.thresholds, own.counts(), settings)] * own.n_folds
        chosen.append(Category(name, [[choice.threshold] for choice in folds]))
        choices += folds
    floors = [choice.floor for choice in choices if choice.floor]
    floor = max(floors, key=floors.count, default=None)
    return Cut(chosen, pooled.threshold, floor, all(choice.reached for choice in choices))


def best_merit(signal: Sequence[Scored], background: Sequence[Scored], settings: CutSettings) -> float:
    """The figure of merit of the cut that the criterion chooses on these very events, without systematics."""
    scan = Scan(signal, background, 1)
    counts = scan.counts()
    n_above = np.count_nonzero(scan.thresholds >= _choose(scan.thresholds, counts, settings).threshold)
    return float(figure_of_merit(counts, settings)[n_above - 1]) if n_above else math.nan


def _choose(thresholds: Floats, counts: Counts, settings: CutSettings) -> _Choice:
    def at(index: int | np.integer, floor: Floor | None = None, *, reached: bool = True) -> _Choice:
        # At the lowest score nothing is cut, not even an event that scores lower still.
        passes_all = (
            counts.signal[index] == counts.signal[-1] and counts.background[index] == counts.background[-1]
        )
        return _Choice(
            min(0.0, float(thresholds[-1])) if passes_all else float(thresholds[index]), floor, reached
        )

    if settings.value is not None:
        if settings.criterion == "threshold":
            return _Choice(settings.value)
        if settings.criterion == "efficiency":
            return at(np.argmax(counts.signal >= (settings.value - 1e-12) * counts.signal[-1]))
        total = counts.signal + np.maximum(counts.background, 0)
        purity = np.divide(counts.signal, total, out=np.zeros(len(total)), where=total > 0)
        if (pure := np.flatnonzero(purity >= settings.value)).size:
            return at(pure[-1])
        return at(np.argmax(purity * meets_floors(counts, settings)), reached=False)
    merit = figure_of_merit(counts, settings) * (-1 if settings.merit.is_minimised else 1)
    merit[np.isnan(merit)] = -np.inf
    allowed, free = meets_floors(counts, settings), np.argmax(merit)
    if not allowed.any():
        return at(-1, _failed_floor(counts, settings, -1), reached=False)
    best = np.argmax(np.where(allowed, merit, -np.inf))
    tightest = int(np.argmax(allowed))
    # A fluctuation far out in the tail is what the floors are for. They decide only a cut near them.
    is_held_back = free < tightest and counts.background[best] <= _NEAR_FLOOR * counts.background[tightest]
    return at(best, _failed_floor(counts, settings, tightest - 1) if is_held_back else None)


def _failed_floor(counts: Counts, settings: CutSettings, index: int) -> Floor:
    too_few = counts.effective_background[index] < settings.min_background_events
    return "min_background_events" if too_few else "min_background_yield"


@dataclass(frozen=True)
class Reference:
    """The signal region before the cut, which efficiencies refer to."""

    signal: Yield
    background: Yield
    produced: float | None
    """Cross section x luminosity, if every signal has one."""
    is_yield_known: bool = True


def working_point(
    threshold: float | None,
    counts: Counts,
    n_events: tuple[int, int],
    before: Reference,
    settings: CutSettings,
) -> WorkingPoint:
    """Describe one cut. `counts` holds plain numbers, and `n_events` is for signal and background."""
    s, s2, b, b2 = map(
        float, (counts.signal, counts.signal_variance, counts.background, counts.background_variance)
    )
    known = before.is_yield_known
    has_merit = known or not settings.merit.needs_yield
    total = None
    if before.produced and s > 0:
        rejected = max(before.produced - s, 0.0)
        total = fraction(s, s2, rejected, rejected * s2 / s)
    return WorkingPoint(
        threshold=threshold,
        signal=Yield(n_events[0], s if known else None, math.sqrt(s2) if known else None),
        background=Yield(n_events[1], b, math.sqrt(b2)),
        efficiency=efficiency(s, s2, *_sums(before.signal)),
        background_efficiency=efficiency(b, b2, *_sums(before.background)),
        total_efficiency=total,
        purity=fraction(s, s2, b, b2 if b > 0 else b2 + counts.guard) if known else None,
        figure_of_merit=finite(figure_of_merit(counts, settings)) if has_merit else None,
        figure_of_merit_error=finite(figure_of_merit_error(counts, settings)) if has_merit else None,
        asimov_z=finite(counts.significance) if known else None,
        meets_floors=bool(meets_floors(counts, settings)),
    )


def working_points(
    scan: Scan, thresholds: list[float], before: Reference, settings: CutSettings
) -> list[WorkingPoint]:
    """Describe cuts that are the same in every fold."""
    counts, points = scan.counts(), []
    arrays = {f.name: value for f in fields(counts) if np.ndim(value := getattr(counts, f.name))}
    n_above = np.searchsorted(-scan.thresholds.astype(float), -np.asarray(thresholds), side="right")
    for threshold, count in zip(thresholds, n_above, strict=True):
        here = replace(
            counts, **{name: float(values[count - 1]) if count else 0.0 for name, values in arrays.items()}
        )
        n_events = (int(scan.n_signal[count - 1]), int(scan.n_background[count - 1])) if count else (0, 0)
        points.append(working_point(threshold, here, n_events, before, settings))
    return points


def plotting_thresholds(scan: Scan) -> list[float]:
    """Rising thresholds that follow both the score's axis and the signal, which crowds near 1."""
    scores = scan.signal.score
    quantiles = scores[(np.linspace(0.0, 1.0, 61)[1:] ** 2 * (len(scores) - 1)).astype(int)]
    even = np.linspace(0, 1, 51)
    return [float(value) for value in np.unique([*quantiles, *even[even <= scan.thresholds[0]]])]


def _sums(count: Yield) -> tuple[float, float]:
    return count.value or 0.0, (count.error or 0.0) ** 2
