"""What each systematic does to the signal region."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from evsel.arrays import Floats
from evsel.events.recipe import Variation
from evsel.events.variations import Uncertainty, uncertainties
from evsel.records.systematics import Effect, Shift
from evsel.steps.tallies.region import Region


class Shifts:
    """The yield of each signal and background in a region, under each variation."""

    def __init__(self, region: Region) -> None:
        self.region, self.analysis = region, region.events.analysis
        self.names = [name for name, sample in self.analysis.counted.items() if sample.role != "data"]
        self._yields = functools.cache(self._count)

    def by_sample(self) -> dict[str, Shift]:
        """The yields up and down under each systematic. An envelope is taken for each sample alone."""

        def named(shifts: Floats) -> dict[str, float | None]:
            values = zip(self.names, (self._yields(None) + shifts).tolist(), strict=True)
            return {name: value if name in self.region.predicted else None for name, value in values}

        return {
            each.name: Shift(*map(named, each.sides(self._shift)))
            for each in uncertainties(self.region.events)
            if each.name in self.analysis.systematics
        }

    def ranking(self) -> list[Effect]:
        """All uncertainties but the simulation's statistics, the largest first."""
        return sorted(map(self._effect, uncertainties(self.region.events)), key=_size, reverse=True)

    def _count(self, variation: Variation | None) -> Floats:
        return np.array([self.region.view([name], variation).weight.sum() for name in self.names], float)

    def _shift(self, variation: Variation) -> Floats:
        return self._yields(variation) - self._yields(None)

    def _effect(self, uncertainty: Uncertainty) -> Effect:
        def relative(names: Sequence[str]) -> list[float | None]:
            among = np.isin(self.names, names)
            nominal = self._yields(None)[among].sum()
            sides = uncertainty.sides(lambda variation: self._shift(variation)[among].sum())
            return [float(side / nominal) if nominal > 0 else None for side in sides]

        signals = self.analysis.named("signal")
        signal = float(self._yields(None)[np.isin(self.names, signals)].sum())
        error = math.sqrt(uncertainty.variance(lambda variation: self._shift(variation).sum()))
        has_yield = signal > 0 and set(signals) <= set(self.region.predicted)
        signal_up, signal_down = relative(signals)
        up, down = relative(self.analysis.named("background"))
        return Effect(
            uncertainty.name.strip(), signal_up, signal_down, up, down, error / signal if has_yield else None
        )


def _size(effect: Effect) -> tuple[float, float]:
    changes = (effect.signal_up, effect.signal_down, effect.background_up, effect.background_down)
    return effect.on_signal_strength or 0.0, max(abs(change or 0.0) for change in changes)
