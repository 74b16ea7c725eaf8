"""The checks of the classifiers that need the regions or the cut."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import ndtri

from evsel.config.analysis import SIGNAL_REGION
from evsel.config.samples import Role
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.checks import Findings, Flatness, Mismodelling, Outside, Probes
from evsel.records.result import Survey
from evsel.records.training import Training
from evsel.stats.agreement import Binned, compare_yield
from evsel.stats.binning import thinned
from evsel.stats.flatness import flatness
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.validation import is_tested

SMALLEST_SHARE = 1e-3
"""Fewer events than this beyond the training range are not listed."""
_EXCESS_P_VALUE = 1e-3
_SMALLEST_P_VALUE = 1e-300


def findings(
    events: Events, survey: Survey, trainings: Mapping[str, Training], use: str | None, probes: Probes
) -> Findings:
    """Check the classifier in use, and those that `checks` names. The events have their thresholds."""
    if use is None:
        return Findings()
    shown = list(dict.fromkeys([use, *events.analysis.checks.classifiers]))
    ranges = {name: found.ranges for name in shown if (found := trainings[name].diagnosis)}
    return Findings(
        classifiers=shown,
        outside={name: beyond_ranges(events, each) for name, each in ranges.items()},
        mismodelled=_mismodelled(survey),
        flatness=list(_flatness(events)),
        probes=probes,
    )


def beyond_ranges(events: Events, ranges: Mapping[str, tuple[float, float]]) -> list[Outside]:
    """The events of the signal region and the tested ones that a model has to extrapolate to."""
    regions = [Region(events, name) for name in events.analysis.all_regions]
    found = [
        entry
        for region in regions
        if region.name == SIGNAL_REGION or is_tested(region)
        for entry in _outside(region, ranges)
    ]
    return sorted(found, key=lambda entry: -max(entry.data_share or 0, entry.prediction_share))


def _outside(region: Region, ranges: Mapping[str, tuple[float, float]]) -> Iterator[Outside]:
    data = region.data()
    region = region.masked() if data.is_partial and len(data) else region
    data, prediction = _few(data), _few(region.view(region.predicted))
    if not (total := prediction.weight.sum()) > 0:
        return
    unit, inflation = data.inflation, prediction.inflation
    for feature, (low, high) in ranges.items():
        observed, predicted = (
            view.weight[(values < low) | (values > high)]
            for view in (data, prediction)
            for values in [view.values(feature)]
        )
        data_share = len(observed) / len(data) if len(data) else None
        share = float(np.clip(predicted.sum() / total, 0, 1))
        if max(data_share or 0, share) >= SMALLEST_SHARE:
            # Beyond its last event, a sample may well hold one more.
            counts = np.append(predicted, np.abs(prediction.weight).max()) * len(data) / total
            variance = np.square(counts).sum() * inflation / unit
            sums = np.array([[len(observed)], [counts.sum()], [variance]]) / unit
            outcome = compare_yield(Binned(sums[0], sums[1], sums[2], np.zeros((0, 1))))
            is_excess = bool(outcome and outcome[0] < _EXCESS_P_VALUE and len(observed) > counts.sum())
            yield Outside(region.name, feature, data_share, share, is_excess)


def _few(view: View) -> View:
    return view.sliced(thinned(len(view)))


def _mismodelled(survey: Survey) -> list[Mismodelling]:
    tests = [(test, region) for region, own in survey.comparisons.items() for test in own]
    ranked = []
    for feature in dict.fromkeys(test.variable for test, _ in tests if test.variable):
        own = [(test, region) for test, region in tests if test.variable == feature]
        worst, region = min(own, key=lambda pair: pair[0].p_value)
        p_value = 1.0 if worst.p_value >= 1 else abs(math.expm1(len(own) * math.log1p(-worst.p_value)))
        significance = abs(float(ndtri(max(p_value, _SMALLEST_P_VALUE) / 2)))
        ranked.append(Mismodelling(feature, region, p_value, significance, worst.effect))
    return sorted(ranked, key=lambda entry: entry.p_value)


def _flatness(events: Events) -> Iterator[Flatness]:
    analysis = events.analysis
    roles: list[Role] = ["background", "signal"]
    for role in roles if analysis.spectator_keys else ():
        view = events.together(analysis.named(role), SIGNAL_REGION)
        for name in analysis.classifiers:
            passes = view.passes(name)
            inflation = view.where(passes).inflation
            for spectator in analysis.spectator_keys:
                if found := flatness(view.values(spectator), passes, view.weight, inflation):
                    yield Flatness(name, spectator, role, *found)
