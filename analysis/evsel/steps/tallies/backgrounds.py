"""The estimates from data: their factors, their closure tests and their warnings."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.estimates import defined_by, normalised_in, normalising_regions
from evsel.config.samples import Ratio
from evsel.events import columns
from evsel.events.derived import has_leak, ratio, ratio_variation
from evsel.events.recipe import Variation
from evsel.events.variations import uncertainties
from evsel.events.views import Events
from evsel.records.backgrounds import Backgrounds, Closure, Fitted, NormalisationFactor, Reweighted, Transfer
from evsel.records.validation import RegionResult
from evsel.stats.agreement import SIGNIFICANCE
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.reweighting import describe_reweighting
from evsel.steps.tallies.selection import signal_in_sources
from evsel.steps.tallies.sidebands import sideband_fits
from evsel.steps.tallies.validation import close

_POORLY_KNOWN, _NOTICEABLE, _ROUNDING = 0.5, 0.02, 1e-9


def describe_backgrounds(
    events: Events, classifier: str | None, regions: Mapping[str, RegionResult]
) -> Backgrounds | None:
    """None if simulation alone gives the background."""
    analysis = events.analysis
    if not (has_leak(analysis) or analysis.reweight):
        return None
    ratios = [name for name, sample in analysis.samples.items() if isinstance(sample.factor, Ratio)]
    after = Region(events, SIGNAL_REGION, "after", classifier)
    return Backgrounds(
        factors={region: _factor(events, region) for region in normalising_regions(analysis)},
        ratios={name: _ratio(events, name) for name in ratios},
        transfers=list(_transfers(events)),
        closures=list(_closures(events, classifier, regions)),
        sidebands=list(sideband_fits(events, classifier)),
        reweightings={name: describe_reweighting(events, name) for name in analysis.reweight},
        leak=signal_in_sources(after) if _known_signals(analysis) else None,
    )


def about_backgrounds(events: Events, backgrounds: Backgrounds | None) -> Iterator[str]:
    """Warnings. A closure in a control region of its own has that region's warning."""
    if backgrounds is None:
        return
    analysis = events.analysis
    yield from _used_twice(events)
    for name, reweighted in backgrounds.reweightings.items():
        yield from _about_reweighting(events, name, reweighted)
    for region, each in backgrounds.factors.items():
        if each.factor.statistical > _POORLY_KNOWN * each.factor.value:
            yield (
                f"The factor from {region!r} is {each.factor.value:.2g} ± {each.factor.statistical:.2g}, too "
                "poorly known for a Gaussian error; choose a larger or a purer region."
            )
    for closure in backgrounds.closures:
        if closure.verdict == "disagrees" and not closure.tests_yield:
            worst = closure.comparisons[0]
            yield (
                f"{closure.sample!r} does not close: estimated in {closure.region!r} from {closure.source!r},"
                f" it fails in the {worst.name}, {worst.effect}. Its features depend on the variable "
                "that tells these regions apart."
            )
    for fit in backgrounds.sidebands:
        if fit.p_value is not None and fit.p_value < SIGNIFICANCE / len(backgrounds.sidebands):
            yield (
                f"The shape of {fit.sample!r} does not fit the sidebands of {fit.region!r} {fit.stage} "
                f"the cut (p = {fit.p_value:.2g}); raise 'degree', or narrow the sidebands."
            )
    for name, sample in analysis.samples.items():
        if sample.from_regions and set(analysis.subtracted_from(sample)) & set(analysis.named("signal")):
            yield (
                f"{name!r} subtracts signal at its nominal strength, which the measurement does not vary; "
                "leave the signal out of 'subtract', and the measurement corrects for it."
            )


def _used_twice(events: Events) -> Iterator[str]:
    """Regions may overlap the signal region where nothing of it is blinded."""
    analysis = events.analysis
    if SIGNAL_REGION not in analysis.all_regions:
        return
    data = events.together(analysis.named("data"), SIGNAL_REGION)
    matched = [*normalising_regions(analysis), *(each.region for each in analysis.reweight.values())]
    for region in analysis.all_regions:
        is_used = region in matched or defined_by(analysis, region)
        if is_used and (data.column(columns.region(region), np.uint8) == columns.PASSES).any():
            yield (
                f"{region!r} shares data with 'signal' and also fixes its background, which pulls the "
                "prediction towards the data and makes the errors wrong; make the regions exclusive."
            )


def _about_reweighting(events: Events, name: str, reweighted: Reweighted) -> Iterator[str]:
    for shape in reweighted.shapes:
        if shape.unseen_share > _NOTICEABLE:
            yield (
                f"The reweighting {name!r} cannot know {shape.unseen_share:.0%} of its events in the signal "
                f"region: their {shape.variable!r} lies beyond all values in {reweighted.region!r}. They get "
                "the factor of the nearest ones."
            )
    signals = [signal for signal in _known_signals(events.analysis) if signal not in reweighted.samples]
    signal, own = (events.together(n, reweighted.region).weight.sum() for n in (signals, reweighted.samples))
    if signal > _NOTICEABLE * own > 0:
        yield (
            f"The signal in {reweighted.region!r} is {signal / own:.0%} of the samples that {name!r} "
            "reweights there. They would take on its shape, and the measurement does not correct for that."
        )


def _known_signals(analysis: Analysis) -> list[str]:
    return [name for name in analysis.named("signal") if not analysis.samples[name].has_unknown_yield]


def _fitted(events: Events, value_under: Callable[[Variation | None], float]) -> Fitted:
    value, variances = value_under(None), [0.0, 0.0]
    for each in uncertainties(events):
        is_statistical = each.name.startswith((" ratio of ", " normalisation in "))
        variances[not is_statistical] += float(each.variance(lambda v: value_under(v) - value))
    errors = [math.sqrt(variance) for variance in variances]
    return Fitted(value, *(error if error > _ROUNDING * value else 0.0 for error in errors))


def _factor(events: Events, region: str) -> NormalisationFactor:
    analysis = events.analysis
    names = [name for name, where in normalised_in(analysis).items() if where == region]
    own, total = (events.together(n, region).weight.sum() for n in (names, analysis.named("background")))
    return NormalisationFactor(
        list(dict.fromkeys(map(analysis.process_of, names))),
        _fitted(events, lambda variation: events.factors(variation)[region]),
        float(own / total),
    )


def _ratio(events: Events, sample: str) -> Fitted:
    def value_under(variation: Variation | None) -> float:
        value, error = ratio(events, sample, variation)
        return value + error if variation == ratio_variation(sample) else value

    return _fitted(events, value_under)


def _transfers(events: Events) -> Iterator[Transfer]:
    analysis, signals = events.analysis, _known_signals(events.analysis)
    for name, sample in analysis.samples.items():
        for region, source in sample.from_regions.items():
            data, subtracted, signal = (
                float(events.together(names, source).weight.sum())
                for names in (analysis.named("data"), analysis.subtracted_from(sample), signals)
            )
            view = events.view(name, region)
            estimate, error = float(view.weight.sum()), math.sqrt(view.variance)
            yield Transfer(
                name, region, source, data, subtracted, signal if signals else None, estimate, error
            )


def _closures(
    events: Events, classifier: str | None, regions: Mapping[str, RegionResult]
) -> Iterator[Closure]:
    for name, sample in events.analysis.samples.items():
        if isinstance(sample.factor, Ratio) and classifier:
            region = Region(_with_ratios_as_sources(events), sample.factor.ratio[0])
            source = region.events.analysis.samples[name].from_regions[region.name]
            yield Closure(name, region.name, source, False, *close(region, classifier))
        if sample.closure:
            tested = regions[sample.closure[0]]
            yield Closure(name, *sample.closure, True, tested.verdict, tested.p_value, tested.comparisons)


def _with_ratios_as_sources(events: Events) -> Events:
    """The events as if each measured ratio also predicted its numerator from its denominator."""
    samples = {
        name: sample.model_copy(update={"from_regions": dict([sample.factor.ratio]) | sample.from_regions})
        if isinstance(sample.factor, Ratio)
        else sample
        for name, sample in events.analysis.samples.items()
    }
    extended = copy.copy(events)
    extended.analysis = events.analysis.model_copy(update={"samples": samples})
    return extended
