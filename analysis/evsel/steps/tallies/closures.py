"""Backgrounds from data where the data can test them, and the uncertainty that a failed test adds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION
from evsel.config.samples import Ratio
from evsel.events.view import PerRow, View
from evsel.events.views import Events
from evsel.records.backgrounds import Closure
from evsel.records.validation import RegionResult
from evsel.stats.agreement import is_thin
from evsel.stats.scan import guard_of
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.validation import close


def closures(
    events: Events, classifier: str | None, validated: Callable[[str], RegionResult]
) -> list[Closure]:
    """All closure tests. `validated` tests a control region."""
    found = []
    for name, sample in events.analysis.samples.items():
        if isinstance(sample.factor, Ratio) and classifier:
            region = Region(_with_ratios_as_sources(events), sample.factor.ratio[0])
            source = region.events.analysis.samples[name].from_regions[region.name]
            found.append(Closure(name, region.name, source, False, *close(region, classifier)))
        if sample.closure:
            tested = validated(sample.closure[0])
            found.append(
                Closure(name, *sample.closure, True, tested.verdict, tested.p_value, tested.comparisons)
            )
    return found


def covering(events: Events, classifier: str | None, tests: Sequence[Closure]) -> Events:
    """The events, with an uncertainty for each background that fails. Of two failures, the larger counts."""
    after = Region(events, SIGNAL_REGION, "after", classifier)
    failed: dict[str, list[PerRow]] = {}
    for test in tests:
        if _is_covered(events, test):
            tested = events if test.tests_yield else _with_ratios_as_sources(events)
            region = replace(after, events=tested, name=test.region)
            failed.setdefault(test.sample, []).append(_misses(region, test.sample))
    if not failed:
        return events

    def largest(name: str) -> PerRow:
        view = after.view([name])
        return max(failed[name], key=lambda misses: view.weight @ np.abs(misses(view)))

    return events.with_misclosures({name: largest(name) for name in failed})


def about_closures(events: Events, tests: Sequence[Closure]) -> Iterator[str]:
    """A warning for each test that fails."""
    for test in tests:
        if test.verdict == "disagrees":
            worst = test.comparisons[0]
            covered = " What it misses there after the cut is one more uncertainty of the measurement."
            yield (
                f"{test.sample!r} does not close: estimated in {test.region!r} from {test.source!r}, it "
                f"fails in the {worst.name}, {worst.effect}.{covered * _is_covered(events, test)} "
                "Choose regions whose cuts do not depend on each other or on the features."
            )


def _is_covered(events: Events, test: Closure) -> bool:
    sample = events.analysis.samples[test.sample]
    return test.verdict == "disagrees" and sample.is_counted and SIGNAL_REGION in sample.from_regions


def _misses(region: Region, sample: str) -> PerRow:
    """Data less the prediction over a sample's estimate, for each row's channel; at least -1.

    A thin channel takes that of all channels where that is larger, and those together that before the cut.
    """
    before = replace(region, classifier=None)
    guard = guard_of([before.view([sample]).event_weight])

    def miss(part: Region, wider: float) -> float:
        own = part.view([sample])
        estimate = float(own.weight.sum())
        missed = float(part.data().weight.sum() - part.view(part.predicted).weight.sum())
        # An estimate can vanish by chance, so it counts as at least its error, with one more event.
        size = max(estimate, math.sqrt(own.variance + guard))
        share = max(missed / size, -1.0) if size else wider
        return max(wider, share, key=abs) if is_thin(estimate, own.variance) else share

    whole = miss(region, miss(before, 1.0))
    # The last is for the rows that fail the cut.
    misses = np.array([*(miss(part, whole) for part in region.channels().values()), 0.0])

    def of(view: View) -> Floats:
        return np.asarray(misses[region.channel_of(view)])

    return of


def _with_ratios_as_sources(events: Events) -> Events:
    """The events as if each measured ratio also predicted its numerator from its denominator."""
    samples = {
        name: sample.model_copy(update={"from_regions": dict([sample.factor.ratio]) | sample.from_regions})
        for name, sample in events.analysis.samples.items()
        if isinstance(sample.factor, Ratio)
    }
    return events.with_samples(samples)
