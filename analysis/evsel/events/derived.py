"""Backgrounds that are built from data, and the signal that gets into them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.backgrounds import Sidebands
from evsel.config.samples import Ratio
from evsel.errors import SettingsError
from evsel.events import columns
from evsel.events.recipe import Variation
from evsel.events.variations import scale_of
from evsel.events.view import Part, View

if TYPE_CHECKING:
    from evsel.events.views import Events

# No systematic of the user's has a name with a leading space, since names are stripped.
SIGNAL_INJECTED = Variation(" signal in control regions")
"""Shifts each estimate from data by what one unit of signal strength in the control regions adds to it.

The shift is the derivative, so it is proportional to the signal's cross section even for a ratio. It
is no uncertainty, and so not in `Events.variations`.
"""
TRACE = Variation(" trace of signal")
"""Adds `TRACE_STRENGTH` times the signal to the data of the control regions."""
TRACE_STRENGTH = 1e-6


def has_leak(analysis: Analysis) -> bool:
    """Whether any background depends on the data of a control region, and so on signal there."""
    return bool(analysis.reweight) or any(s.from_regions or s.normalise_in for s in analysis.counted.values())


def with_leak(events: Events, sample: str, region: str) -> View:
    """A sample under `SIGNAL_INJECTED`."""
    nominal = events.view(sample, region)
    if events.analysis.samples[sample].role != "background":
        return nominal
    # Injected signal comes after the parts that both views have.
    before = [part.weight for part in nominal.parts]
    parts = []
    for number, part in enumerate(events.view(sample, region, TRACE).parts):
        weight = before[number] if number < len(before) else 0.0
        parts.append(replace(part, weight=weight + (part.weight - weight) / TRACE_STRENGTH))
    return View(events, tuple(parts))


def excess(
    events: Events, region: str, subtracted: Sequence[str], variation: Variation | None = None
) -> View:
    """The data of a control region, and some samples at negative weight."""
    analysis = events.analysis
    parts = events.together(analysis.named("data"), region).parts
    parts += events.together(subtracted, region, variation).scaled(-1.0).parts
    if variation == TRACE:
        signals = [name for name in analysis.known_signals if name not in subtracted]
        parts += events.together(signals, region).scaled(TRACE_STRENGTH).parts
    return View(events, parts)


def derive(events: Events, sample: str, region: str, variation: Variation | None) -> View:
    """The excess in the source of a background from data, weighted by its factor."""
    settings = events.analysis.samples[sample]
    if (source := settings.from_regions.get(region)) is None:
        return View(events, ())
    view = excess(events, source, events.analysis.subtracted_from(settings), variation)
    view = view.scaled(scale_of(events.analysis, sample, variation))
    if variation == misclosure_variation(sample) and region == SIGNAL_REGION:
        miss = events.misclosures[sample]
        view = View(
            events, tuple(replace(p, weight=p.weight * (1 + miss(View(events, (p,))))) for p in view.parts)
        )
    if isinstance(settings.factor, Ratio):
        value, error = ratio(events, sample, variation)
        return view.scaled(value + error if variation == ratio_variation(sample) else value)
    if not isinstance(settings.factor, str | Sidebands):
        return view.scaled(settings.factor or 1.0)
    return View(
        events, tuple(replace(p, weight=p.weight * _factors(events, sample, region, p)) for p in view.parts)
    )


def _factors(events: Events, sample: str, region: str, part: Part) -> Floats:
    factor, view = events.analysis.samples[sample].factor, View(events, (part,))
    if isinstance(factor, Sidebands):
        values = events.extrapolation(sample, region).weights(view.values(factor.extrapolate))
    else:
        values = view.column(columns.factor(str(factor)), np.float64)
    if np.isnan(values).any():
        message = (
            f"is absent or infinite for events of {part.sample!r} in the source region; use fill(x, value)"
        )
        raise SettingsError.at(("samples", sample, "factor"), message)
    return values


def ratio(events: Events, sample: str, variation: Variation | None = None) -> tuple[float, float]:
    """A `factor: {ratio: ...}` and its statistical error."""
    settings = events.analysis.samples[sample]
    assert isinstance(settings.factor, Ratio)
    totals, relative = [], []
    for region in settings.factor.ratio:
        view = excess(events, region, events.analysis.subtracted_from(settings), variation)
        totals.append(float(view.weight.sum()))
        if totals[-1] <= 0:
            under = f" under {variation.systematic.strip()!r}" if variation else ""
            message = (
                f"data less simulation is {totals[-1]:.4g} in {region!r}{under}, "
                "so there is no ratio; check the region"
            )
            raise SettingsError.at(("samples", sample, "factor"), message)
        relative.append(math.sqrt(view.variance) / totals[-1])
    return totals[0] / totals[1], totals[0] / totals[1] * math.hypot(*relative)


def ratio_shares(analysis: Analysis) -> dict[Variation, float]:
    """The statistical error of each measured ratio, as one more variation."""
    samples = analysis.samples.items()
    return {ratio_variation(name): 1.0 for name, sample in samples if isinstance(sample.factor, Ratio)}


def ratio_variation(sample: str) -> Variation:
    """Raises a measured ratio by its statistical error."""
    return Variation(f" ratio of {sample}")


def misclosure_variation(sample: str) -> Variation:
    """Moves a background from data by what it misses in a closure test that fails."""
    return Variation(f" non-closure of {sample}")
