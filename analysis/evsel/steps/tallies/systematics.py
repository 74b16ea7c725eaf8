"""What each systematic does to the signal region."""

from __future__ import annotations

from evsel.events.recipe import Variation
from evsel.records.systematics import Shift
from evsel.steps.tallies.region import Region


def systematic_yields(region: Region) -> dict[str, Shift]:
    """The yield of each signal and background under each systematic."""
    analysis = region.events.analysis

    def side(variation: Variation | None) -> dict[str, float]:
        return {name: float(region.view([name], variation).weight.sum()) for name in region.predicted}

    nominal, shifts = side(None), {}
    unknown = {name: None for name, sample in analysis.samples.items() if sample.has_unknown_yield}
    for name, systematic in analysis.systematics.items():
        up = side(Variation(name, "up")) if systematic.up or systematic.scale is not None else None
        down = side(Variation(name, "down")) if systematic.down or systematic.scale is not None else None
        mirrored = {sample: 2 * nominal[sample] - value for sample, value in (up or down or {}).items()}
        shifts[name] = Shift({**(up or mirrored), **unknown}, {**(down or mirrored), **unknown})
    return shifts
