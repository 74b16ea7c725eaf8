"""Simulation reweighted to the data: which events are matched, and the factors that were fitted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evsel.config.analysis import Analysis
from evsel.config.estimates import reweighted_by
from evsel.events.derived import TRACE, TRACE_STRENGTH, excess
from evsel.events.recipe import Variation
from evsel.events.view import Part, View

if TYPE_CHECKING:
    from evsel.events.views import Events

SIGNAL_ABSORBED = Variation(" signal absorbed by reweighting")
"""Adds once more what the reweightings take up of a unit of signal strength: that is its uncertainty.

It is proportional to the signal strength, so it acts on the signal's template and is not in
`Events.variations`.
"""
_STRENGTHS: dict[Variation | None, float] = {TRACE: TRACE_STRENGTH, SIGNAL_ABSORBED: 1.0}


def undone(name: str) -> Variation:
    """Leaves a reweighting out."""
    return Variation(f" reweighting {name}")


def reweighting_shares(analysis: Analysis) -> dict[Variation, float]:
    """Each correction is its own uncertainty."""
    return {undone(name): 1.0 for name in analysis.reweight}


def reweighted(events: Events, part: Part) -> Part:
    """Rows of a simulated sample, with the factors of each reweighting that is fitted so far."""
    weight = part.weight
    for name, factors in events.reweightings.items():
        if part.variation != undone(name) and part.sample in reweighted_by(events.analysis, name):
            weight = weight * factors.of(part.sample, part.variation)[part.rows]
            if part.variation in _STRENGTHS and name in events.absorptions:
                share = events.absorptions[name](View(events, (part,)))
                weight = weight * (1 + _STRENGTHS[part.variation] * share)
    return Part(part.sample, part.variation, part.rows, weight)


def sides(events: Events, name: str, variation: Variation | None = None) -> tuple[View, View]:
    """The samples to reweight in the control region, and the data less all other backgrounds there.

    Where a background from data subtracts these samples, that part of it moves with them.
    """
    analysis = events.analysis
    own = reweighted_by(analysis, name)
    predicted = [
        other
        for other, sample in analysis.counted.items()
        if sample.role == "background" or (other in own and not sample.has_unknown_yield)
    ]
    parts = excess(events, analysis.reweight[name].region, predicted, variation).parts
    original = View(events, tuple(part for part in parts if part.sample in own)).scaled(-1.0)
    return original, View(events, tuple(part for part in parts if part.sample not in own))
