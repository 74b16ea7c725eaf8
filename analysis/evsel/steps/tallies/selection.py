"""The signal region: what each classifier's cut selects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION
from evsel.events.derived import SIGNAL_INJECTED, has_leak
from evsel.events.normalisation import signal_totals
from evsel.events.variations import systematic_variance, uncertainties
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.selection import Channel, ClassifierResult, Cut, WorkingPoint
from evsel.records.training import Training
from evsel.stats.candidates import by_event
from evsel.stats.cut import Reference, plotting_thresholds, working_point, working_points
from evsel.stats.intervals import yield_of
from evsel.stats.merit import (
    Counts,
    dilution,
    figure_of_merit,
    figure_of_merit_error,
    in_quadrature,
    meets_floors,
    needs_systematics,
    sensitivity,
)
from evsel.stats.metrics import finite
from evsel.stats.roc import roc
from evsel.stats.scan import Scan, guard_of
from evsel.steps.tallies.region import Region

_TABLE_THRESHOLDS = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99]


def describe_classifier(
    events: Events, name: str, training: Training, scan: Scan, cut: Cut
) -> ClassifierResult:
    """The ROC of a classifier, and what its cut and other thresholds select."""
    rounded = [threshold for threshold in _TABLE_THRESHOLDS if threshold <= scan.thresholds[0]]
    fine = sorted({*plotting_thresholds(scan), cut.pooled_threshold})
    points = working_points(scan, [*rounded, *fine], reference(events), events.analysis.cut)
    table, curve = points[: len(rounded)], points[len(rounded) :]
    return ClassifierResult(
        training=training,
        roc=roc(scan.signal, scan.background),
        cut=cut,
        selected=selected(events, name),
        pooled=curve[fine.index(cut.pooled_threshold)],
        curve=curve,
        table=table,
    )


def selected(events: Events, classifier: str | None) -> WorkingPoint:
    """The signal region after a classifier's cut, or as it is. The figures of merit combine its channels."""
    region, settings = Region(events, SIGNAL_REGION, "after", classifier), events.analysis.cut
    whole, parts = _point(region), list(region.channels().values())
    if len(parts) == 1 or whole.signal.value is None:
        return whole
    counts = [counts_of(part, with_systematics=False) for part in parts]
    backgrounds = events.analysis.named("background")
    each_z = np.fmax([c.significance for c in counts], 0)
    z = float(np.sqrt(np.square(each_z).sum() / _overlap(region, region.view(backgrounds), each_z)))
    whole = replace(whole, asimov_z=z, meets_floors=all(meets_floors(c, settings) for c in counts))
    if not settings.merit.combines:
        return whole
    figures = np.array([figure_of_merit(c, settings) for c in counts])
    errors = np.array([figure_of_merit_error(c, settings) for c in counts])
    centre, step = in_quadrature(list(figures), settings), 1e-4
    moved = in_quadrature(list(figures[:, None] + step * np.diag(np.nan_to_num(errors))), settings)
    has_errors = needs_systematics(settings)
    varying = region.view(region.predicted if settings.merit.signal_fluctuates else backgrounds)
    overlap = _overlap(region, varying, np.fmax(sensitivity(figures, settings), 0), with_errors=has_errors)
    factor = float(sensitivity(overlap**-0.5, settings))
    factor *= dilution(counts, _covariance_rows(parts), settings, overlap) if has_errors else 1.0
    # The channels' errors are correlated as their counts are.
    error = float(np.linalg.norm(moved - centre)) / step * overlap**0.5
    return replace(
        whole, figure_of_merit=finite(factor * centre), figure_of_merit_error=finite(factor * error)
    )


def _overlap(region: Region, view: View, z: Floats, *, with_errors: bool = False) -> float:
    """The factor by which events with rows in several channels raise the variance of the channels' sum.

    That is z'Rz / z'z, for channels with the sensitivities z and the correlation matrix R. R is that of
    the counts that `view` predicts, and `with_errors` of the prediction's statistics too.
    """
    if view.event is None:
        return 1.0
    channel = region.channel_of(view)

    def variance(weights: Floats) -> float:
        value = weights[channel]
        own = np.square(by_event(view.weight * value, view.event)).sum() if with_errors else 0.0
        return max(float(view.weight @ value**2), 0) + max(view.count_pairs(value), 0) + float(own)

    alone = np.array([variance(each) for each in np.eye(len(z))])
    z = np.where(alone > 0, z, 0)
    return max(variance(z / np.sqrt(np.where(alone, alone, 1))) / float(z @ z), 1.0) if z.any() else 1.0


def channels(after: Region) -> list[Channel]:
    """What each category and score bin holds, if there are several."""
    events, parts, found = after.events, after.channels(), []
    for label, part in parts.items() if len(parts) > 1 else ():
        folds = events.cuts[after.classifier].categories[part.category or 0].edges if after.classifier else []
        edges = [fold[part.score_bin or 0] for fold in folds]
        found.append(Channel(label, edges, _point(part), part.count(events.analysis.named("data"))))
    return found


def _point(region: Region) -> WorkingPoint:
    events, analysis = region.events, region.events.analysis
    categories = events.cuts[region.classifier].categories if region.classifier else []
    edges = {edge for category in categories for fold in category.edges for edge in fold}
    n_events = len(region.view(analysis.named("signal"))), len(region.view(analysis.named("background")))
    counts = counts_of(region, with_systematics=needs_systematics(analysis.cut))
    return working_point(
        edges.pop() if len(edges) == 1 else None, counts, n_events, reference(events), analysis.cut
    )


def counts_of(region: Region, *, with_systematics: bool) -> Counts:
    """What a region holds of signal and background."""
    events, analysis = region.events, region.events.analysis
    signals, backgrounds = analysis.named("signal"), analysis.named("background")
    signal, background = region.view(signals), region.view(backgrounds)
    counts = Counts(
        signal=float(signal.weight.sum()),
        signal_variance=signal.variance,
        background=float(background.weight.sum()),
        background_variance=background.variance,
        signal_before=float(events.together(signals, SIGNAL_REGION).weight.sum()),
        guard=guard_of(replace(region, classifier=None).view([name]).event_weight for name in backgrounds),
        signal_pairs=signal.count_pairs(),
        background_pairs=background.count_pairs(),
    )
    if not (with_systematics and events.variations):
        return counts
    d_signal, d_background = region.shifts(signals), region.shifts(backgrounds)
    variances = systematic_variance(events, lambda v: [d_background[v], d_signal[v] + d_background[v]])
    return replace(counts, systematic_variance=variances[0], total_systematic_variance=variances[1])


def _covariance_rows(parts: Sequence[Region]) -> Floats:
    """The systematics of the counts that the criterion compares the signal with."""
    events, analysis = parts[0].events, parts[0].events.analysis
    names = parts[0].predicted if analysis.cut.merit.signal_fluctuates else analysis.named("background")
    shifts = [part.shifts(names) for part in parts]
    rows = [each.rows(lambda v: [shift[v] for shift in shifts]) for each in uncertainties(events)]
    return np.concatenate([np.zeros((0, len(parts))), *rows])


def signal_in_sources(region: Region) -> float:
    """What signal in the control regions adds to the estimate of a region's background."""
    if not has_leak(region.events.analysis):
        return 0.0
    names = region.events.analysis.named("background")
    return float(region.view(names, SIGNAL_INJECTED).weight.sum() - region.view(names).weight.sum())


def reference(events: Events) -> Reference:
    """The signal region before the cut."""
    analysis, signals = events.analysis, events.analysis.named("signal")
    signal, background = (events.together(n, SIGNAL_REGION) for n in (signals, analysis.named("background")))
    return Reference(
        yield_of(signal.weight, signal.event),
        yield_of(background.weight, background.event),
        signal_totals(analysis, events.catalogue, events.normalisations)[1],
        not any(analysis.samples[name].has_unknown_yield for name in signals),
    )
