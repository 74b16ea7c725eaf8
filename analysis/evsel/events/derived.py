"""Backgrounds that are built from data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import Analysis
from evsel.config.samples import Ratio
from evsel.errors import SettingsError
from evsel.events import columns
from evsel.events.recipe import Variation
from evsel.events.variations import scale_of
from evsel.events.view import Part, View

if TYPE_CHECKING:
    from evsel.events.views import Events


def derive(events: Events, sample: str, region: str, variation: Variation | None) -> tuple[Part, ...]:
    subtracted = events.analysis.subtracted_from(events.analysis.samples[sample])
    parts = transferred(
        events, sample, region, [*events.analysis.named("data"), *subtracted], variation
    ).parts
    return tuple(replace(part, weight=-part.weight) if part.sample in subtracted else part for part in parts)


def _factor(events: Events, sample: str, part: Part, variation: Variation | None) -> float | Floats:
    factor, scale = events.analysis.samples[sample].factor, _scale(events, sample, variation)
    if isinstance(factor, Ratio):
        return ratio(events, sample, variation)[0] * scale
    if not isinstance(factor, str):
        return (factor or 1.0) * scale
    values = View(events, (part,)).column(columns.factor(factor), np.float64)
    if np.isnan(values).any():
        message = (
            f"is absent or infinite for events of {part.sample!r} in the source region; use fill(x, value)"
        )
        raise SettingsError.at(("samples", sample, "factor"), message)
    return values * scale


def transferred(
    events: Events, sample: str, region: str, others: Sequence[str], variation: Variation | None = None
) -> View:
    """Other samples' events in the source of a background from data, weighted by its factor."""
    if (source := events.analysis.samples[sample].from_regions.get(region)) is None:
        return View(events, ())
    parts = events.together(others, source, variation).parts
    return View(
        events, tuple(replace(p, weight=p.weight * _factor(events, sample, p, variation)) for p in parts)
    )


def ratio(events: Events, sample: str, variation: Variation | None = None) -> tuple[float, float]:
    """A `factor: {ratio: ...}` and its statistical error."""
    settings = events.analysis.samples[sample]
    assert isinstance(settings.factor, Ratio)
    totals, relative = [], []
    for region in settings.factor.ratio:
        data = events.together(events.analysis.named("data"), region).weight
        simulated = events.together(events.analysis.subtracted_from(settings), region, variation).weight
        totals.append(float(data.sum() - simulated.sum()))
        if totals[-1] <= 0:
            message = (
                f"data less simulation is {totals[-1]:.4g} in {region!r}, "
                "so there is no ratio; check the region"
            )
            raise SettingsError.at(("samples", sample, "factor"), message)
        relative.append(math.sqrt(np.square(data).sum() + np.square(simulated).sum()) / totals[-1])
    return totals[0] / totals[1], totals[0] / totals[1] * math.hypot(*relative)


def estimate_shares(analysis: Analysis) -> dict[Variation, float]:
    """The statistical error of each measured ratio, as one more variation."""
    samples = analysis.samples.items()
    return {ratio_variation(name): 1.0 for name, sample in samples if isinstance(sample.factor, Ratio)}


def _scale(events: Events, sample: str, variation: Variation | None) -> float:
    if variation == ratio_variation(sample):
        value, error = ratio(events, sample)
        return 1 + error / value
    return scale_of(events.analysis, sample, variation)


def ratio_variation(sample: str) -> Variation:
    # No systematic of the user's has this name, since names are stripped.
    return Variation(f" ratio of {sample}", "up")
