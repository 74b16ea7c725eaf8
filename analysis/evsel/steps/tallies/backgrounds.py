"""The estimates from data: their factors and their warnings."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from evsel.config.analysis import SIGNAL_REGION
from evsel.config.estimates import normalised_in, normalising_regions
from evsel.config.samples import Ratio
from evsel.events.derived import has_leak, ratio, ratio_variation
from evsel.events.recipe import Variation
from evsel.events.variations import uncertainties
from evsel.events.views import Events
from evsel.records.backgrounds import Backgrounds, Closure, Fitted, NormalisationFactor, Reweighted, Transfer
from evsel.stats.agreement import SIGNIFICANCE
from evsel.steps.tallies.closures import about_closures
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.reweighting import describe_reweighting
from evsel.steps.tallies.selection import signal_in_sources
from evsel.steps.tallies.sidebands import sideband_fits

_POORLY_KNOWN, _NOTICEABLE, _ROUNDING = 0.5, 0.02, 1e-9


def describe_backgrounds(
    events: Events, classifier: str | None, closures: list[Closure]
) -> Backgrounds | None:
    """None if simulation alone gives the background."""
    analysis = events.analysis
    if not has_leak(analysis):
        return None
    ratios = [name for name, sample in analysis.samples.items() if isinstance(sample.factor, Ratio)]
    after = Region(events, SIGNAL_REGION, "after", classifier)
    return Backgrounds(
        factors={region: _factor(events, region) for region in normalising_regions(analysis)},
        ratios={name: _ratio(events, name) for name in ratios},
        transfers=list(_transfers(events)),
        closures=closures,
        sidebands=list(sideband_fits(events, classifier)),
        reweightings={name: describe_reweighting(events, name) for name in analysis.reweight},
        leak=signal_in_sources(after) if analysis.known_signals else None,
    )


def about_backgrounds(events: Events, backgrounds: Backgrounds | None) -> Iterator[str]:
    """Warnings."""
    if backgrounds is None:
        return
    for name, reweighted in backgrounds.reweightings.items():
        yield from _about_reweighting(name, reweighted)
    for region, each in backgrounds.factors.items():
        if each.factor.statistical > _POORLY_KNOWN * each.factor.value:
            yield (
                f"The factor from {region!r} is {each.factor.value:.2g} ± {each.factor.statistical:.2g}, too "
                "poorly known for a Gaussian error; choose a larger or a purer region."
            )
    yield from about_closures(events, backgrounds.closures)
    for fit in backgrounds.sidebands:
        if fit.p_value is not None and fit.p_value < SIGNIFICANCE / len(backgrounds.sidebands):
            yield (
                f"The shape of {fit.sample!r} does not fit the sidebands of {fit.region!r} {fit.stage} "
                f"the cut (p = {fit.p_value:.2g}); raise 'degree', or narrow the sidebands."
            )


def _about_reweighting(name: str, reweighted: Reweighted) -> Iterator[str]:
    for shape in reweighted.shapes:
        if shape.unseen_share > _NOTICEABLE:
            yield (
                f"The reweighting {name!r} cannot know {shape.unseen_share:.0%} of its events in the signal "
                f"region: their {shape.variable!r} lies beyond all values in {reweighted.region!r}. They get "
                "the factor of the nearest ones."
            )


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
    analysis, signals = events.analysis, events.analysis.known_signals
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
