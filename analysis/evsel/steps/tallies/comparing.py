"""One classifier against another, on the same events."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from evsel.arrays import Mask
from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.comparison import Pair
from evsel.records.selection import ClassifierResult
from evsel.stats.comparison import Bootstrap, Resampled
from evsel.stats.merit import figure_of_merit, in_quadrature, needs_systematics, sensitivity
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.selection import counts_of


def classifier_in_use(analysis: Analysis, classifiers: Mapping[str, ClassifierResult]) -> str | None:
    """The one whose cut the result uses; None in a cut-based analysis."""
    if not analysis.uses_best:
        return next(iter(analysis.usable), None)

    def rank(name: str) -> tuple[bool, float]:
        figure = classifiers[name].selected.figure_of_merit
        return classifiers[name].cut.reached, float(sensitivity(figure, analysis.cut)) if figure else 0.0

    return max(classifiers, key=rank)


def compare(events: Events, classifiers: Mapping[str, ClassifierResult]) -> list[Pair]:
    """The differences in AUC and figure of merit of each two, with the models and cuts as they are."""
    if len(classifiers) < 2:
        return []
    analysis, signals = events.analysis, events.analysis.named("signal")
    view = events.together([*signals, *analysis.named("background")], SIGNAL_REGION)
    is_signal = np.arange(len(view)) < len(events.together(signals, SIGNAL_REGION))
    bootstrap = Bootstrap(len(view), view.ids(), seed=analysis.seed)
    aucs = {name: bootstrap.auc(view.score(name), is_signal, view.weight) for name in classifiers}
    merits = {
        name: _merit(view, is_signal, name, result.selected.figure_of_merit, bootstrap)
        for name, result in classifiers.items()
    }
    return [
        Pair(a, b, aucs[a].less(aucs[b]), merits[a].less(merits[b])) for a, b in combinations(classifiers, 2)
    ]


def _merit(view: View, is_signal: Mask, name: str, value: float | None, bootstrap: Bootstrap) -> Resampled:
    """Variances keep their relative size in each replica, and systematics their share of a combination."""
    settings, whole = view.events.analysis.cut, Region(view.events, SIGNAL_REGION, "after", name)
    parts = list(whole.channels().values()) if settings.merit.combines else [whole]
    category, score_bin, nominal, figures = view.category(), view.score_bin(name), [], []
    for part in parts:
        inside = score_bin >= 0 if part.score_bin is None else score_bin == part.score_bin
        weight = view.weight * (inside if part.category is None else inside & (category == part.category))
        counts = counts_of(part, with_systematics=needs_systematics(settings) and len(parts) == 1)
        signal, background = bootstrap.sums(weight * is_signal), bootstrap.sums(weight * ~is_signal)
        growth = np.maximum(background / counts.background, 0) if counts.background > 0 else 1.0
        total = (signal + background) / ((counts.signal + counts.background) or 1)
        replicas = replace(
            counts,
            signal=signal,
            background=background,
            signal_before=bootstrap.sums(view.weight * is_signal),
            background_variance=counts.background_variance * growth,
            systematic_variance=counts.systematic_variance * growth**2,
            total_systematic_variance=counts.total_systematic_variance * total**2,
            signal_pairs=counts.signal_pairs and counts.signal_pairs * signal / (counts.signal or 1),
            background_pairs=counts.background_pairs * growth,
        )
        nominal.append(figure_of_merit(counts, settings))
        figures.append(figure_of_merit(replicas, settings))
    factor = (value or np.nan) / (float(in_quadrature(nominal, settings)) or np.nan)
    return Resampled(value or np.nan, factor * in_quadrature(figures, settings))
