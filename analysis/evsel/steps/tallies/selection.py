"""The signal region: each classifier's cut, what it selects, and what the data say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from evsel.arrays import Integers
from evsel.config.analysis import SIGNAL_REGION
from evsel.errors import SettingsError
from evsel.events import columns
from evsel.events.derived import transferred
from evsel.events.recipe import Variation
from evsel.events.views import Events
from evsel.records.selection import ClassifierResult, Cut, Measurement, WorkingPoint
from evsel.records.training import Training
from evsel.stats.cut import Reference, choose_cut, plotting_thresholds, working_point, working_points
from evsel.stats.intervals import yield_of
from evsel.stats.measurement import measure
from evsel.stats.merit import Counts, needs_systematics
from evsel.stats.roc import roc
from evsel.stats.scan import Scan, Scored, Varied, guard_of
from evsel.steps.tallies.region import Region

_TABLE_THRESHOLDS = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99]


def set_cuts(events: Events) -> dict[str, tuple[Scan, Cut]]:
    """Choose the cut of each classifier, and give the events its thresholds."""
    analysis, cuts = events.analysis, {}
    for name in analysis.classifiers:
        assert events.fold_rule is not None
        scan = Scan(*_classes(events, name), events.fold_rule.n_folds, events.fold_rule.holdout)
        if needs_systematics(analysis.cut) and events.variations:
            scan.add_systematics(
                Varied(*_classes(events, name, v), share) for v, share in events.variations.items()
            )
        cuts[name] = scan, choose_cut(scan, analysis.cut)
        if (
            name == (analysis.use or next(iter(analysis.classifiers)))
            and analysis.cut.criterion == "purity"
            and not cuts[name][1].reached
        ):
            (best,) = working_points(scan, [cuts[name][1].pooled_threshold], _reference(events), analysis.cut)
            reached = f"; within the floors, {best.purity.value:.3g} is the most" if best.purity else ""
            raise SettingsError.at(("cut", "value"), f"no cut on {name!r} has this purity{reached}")
    events.thresholds = {name: cut.thresholds for name, (_, cut) in cuts.items()}
    return cuts


def describe_classifier(
    events: Events, name: str, training: Training, scan: Scan, cut: Cut
) -> ClassifierResult:
    """The ROC of a classifier, and what its cut and other thresholds select."""
    rounded = [threshold for threshold in _TABLE_THRESHOLDS if threshold <= scan.thresholds[0]]
    fine = sorted({*plotting_thresholds(scan), cut.pooled_threshold})
    points = working_points(scan, [*rounded, *fine], _reference(events), events.analysis.cut)
    table, curve = points[: len(rounded)], points[len(rounded) :]
    return ClassifierResult(
        training=training,
        roc=roc(scan.signal, scan.background, _candidates(events)),
        cut=cut,
        selected=selected(events, name),
        pooled=curve[fine.index(cut.pooled_threshold)],
        curve=curve,
        table=table,
    )


def selected(events: Events, classifier: str | None) -> WorkingPoint:
    """The signal region after a classifier's cut, or as it is."""
    analysis, region = events.analysis, Region(events, SIGNAL_REGION, "after", classifier)
    shifts = list(_shifts(region)) if needs_systematics(analysis.cut) else []
    counts = _counts(region, shifts)
    thresholds = set(events.thresholds[classifier]) if classifier else set()
    n_events = len(region.view(analysis.named("signal"))), len(region.view(analysis.named("background")))
    threshold = thresholds.pop() if len(thresholds) == 1 else None
    return working_point(threshold, counts, n_events, _reference(events), analysis.cut)


def measurement(region: Region) -> Measurement | None:
    """The signal strength, unless the data are blinded or the signal has no yield."""
    events, analysis = region.events, region.events.analysis
    data, signals = region.count(analysis.named("data")), analysis.named("signal")
    if data is None or not set(signals) & set(region.predicted) or not analysis.named("background"):
        return None
    counts = _counts(region, [])
    # Signal in a source region was taken for background, so an excess shows only the rest of it.
    visible = counts.signal - signal_in_sources(region)
    cross_sections = [events.normalisations[name].cross_section_pb for name in signals]
    return measure(
        data.n_events,
        Counts(
            visible, counts.signal_variance, counts.background, counts.background_variance, 0.0, counts.guard
        ),
        _shifts(region),
        sum(filter(None, cross_sections)) if all(cross_sections) else None,
    )


def signal_in_sources(region: Region) -> float:
    """The signal that backgrounds from data carry into a region."""
    events, analysis = region.events, region.events.analysis
    total = 0.0
    for name, sample in analysis.samples.items():
        if sample.from_regions:
            left = [
                signal
                for signal in analysis.named("signal")
                if signal not in analysis.subtracted_from(sample)
            ]
            total += float(
                transferred(events, name, region.name, left).after_cut(region.classifier).weight.sum()
            )
    return total


def _classes(
    events: Events, classifier: str, variation: Variation | None = None
) -> tuple[list[Scored], list[Scored]]:
    def scored(names: Sequence[str]) -> list[Scored]:
        views = [events.view(name, SIGNAL_REGION, variation) for name in names]
        return [Scored(view.score(classifier), view.weight, view.fold()) for view in views]

    return scored(events.analysis.named("signal")), scored(events.analysis.named("background"))


def _candidates(events: Events) -> tuple[Integers, Integers] | None:
    """The event of each row, if some rows are candidates of the same one."""
    keys, has_candidates = [], False
    for role in ("signal", "background"):
        parts = [
            events.view(name, SIGNAL_REGION).column(columns.KEY, np.uint64)
            for name in events.analysis.named(role)
        ]
        # Samples may number their events alike; keys are hashes, so a small offset tells them apart.
        keys.append(np.concatenate([part + np.uint64(number) for number, part in enumerate(parts)]))
        has_candidates |= has_repeats(keys[-1])
    return (keys[0], keys[1]) if has_candidates else None


def has_repeats(keys: Integers) -> bool:
    """Whether any key occurs twice."""
    keys = np.sort(keys)
    return bool((keys[1:] == keys[:-1]).any())


def _reference(events: Events) -> Reference:
    analysis, signals = events.analysis, events.analysis.named("signal")
    produced = [events.normalisations[name].produced for name in signals]
    return Reference(
        yield_of(events.together(signals, SIGNAL_REGION).weight),
        yield_of(events.together(analysis.named("background"), SIGNAL_REGION).weight),
        sum(filter(None, produced)) if all(produced) else None,
        not any(analysis.samples[name].has_unknown_yield for name in signals),
    )


def _shifts(region: Region) -> Iterator[tuple[float, float, float]]:
    analysis = region.events.analysis
    signal, background = region.shifts(analysis.named("signal")), region.shifts(analysis.named("background"))
    return ((share, signal[v], background[v]) for v, share in region.events.variations.items())


def _counts(region: Region, shifts: list[tuple[float, float, float]]) -> Counts:
    events, analysis = region.events, region.events.analysis
    signal, background = (region.view(analysis.named(role)).weight for role in ("signal", "background"))
    return Counts(
        signal=float(signal.sum()),
        signal_variance=float(np.square(signal).sum()),
        background=float(background.sum()),
        background_variance=float(np.square(background).sum()),
        signal_before=float(events.together(analysis.named("signal"), SIGNAL_REGION).weight.sum()),
        guard=guard_of(events.view(name, SIGNAL_REGION).weight for name in analysis.named("background")),
        systematic_variance=sum(share * d_background**2 for share, _, d_background in shifts),
        total_systematic_variance=sum(
            share * (d_signal + d_background) ** 2 for share, d_signal, d_background in shifts
        ),
    )
