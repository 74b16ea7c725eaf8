"""One region, before or after the cut: its yields and its histograms with systematics."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evsel.arrays import Floats
from evsel.events.recipe import Variation
from evsel.events.variations import systematic_variance, uncertainties
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.counts import Stage, Yield, Yields
from evsel.stats.agreement import Binned
from evsel.stats.binning import bin_numbers
from evsel.stats.intervals import yield_of


@dataclass(frozen=True)
class Quantity:
    """A variable or, with `is_score`, the score of the classifier of this name."""

    name: str
    is_score: bool = False

    def __call__(self, view: View) -> Floats:
        return view.score(self.name) if self.is_score else view.values(self.name)


Axis = tuple[Callable[[View], Floats], Floats]
"""What to histogram, and the inner edges."""


@dataclass(frozen=True)
class Filled:
    """Histograms whose last bin holds the events without a value."""

    total: Binned
    samples: dict[str, Floats]
    """For each signal and background, the sums of weights and of their squares."""
    data_scale: float = 1.0
    """What a data event weighs: 1, except in a trial."""

    @property
    def as_read(self) -> Binned:
        """The total, in units in which the data are Poisson counts."""
        total, scale = self.total, self.data_scale
        return Binned(
            total.data / scale, total.prediction / scale, total.variance / scale**2, total.shifts / scale
        )


@dataclass(frozen=True)
class Region:
    """The events of a region, after the cut of `classifier` if one is given."""

    events: Events
    name: str
    stage: Stage = "before"
    classifier: str | None = None
    is_masked: bool = False
    """Leaves out of the prediction too what is blinded in data."""
    category: int | None = None
    score_bin: int | None = None
    """Given these, only the events of one category and of one bin of the score."""

    @property
    def predicted(self) -> list[str]:
        """The samples that make up the prediction."""
        samples = self.events.analysis.counted
        return [
            name for name, sample in samples.items() if sample.role != "data" and not sample.has_unknown_yield
        ]

    def view(self, samples: Sequence[str], variation: Variation | None = None) -> View:
        """The events of some samples."""
        view = self.events.together(samples, self.name, variation)
        if self.category is not None:
            view = view.where(view.category() == self.category)
        if self.classifier and self.score_bin is not None:
            view = view.where(view.score_bin(self.classifier) == self.score_bin)
        else:
            view = view.after_cut(self.classifier)
        return view.where(~view.is_hidden()) if self.is_masked else view

    def channels(self) -> dict[str, Region]:
        """One region for each category and score bin, by its label; this region alone without those."""
        found = {}
        for number, name in enumerate(self.events.analysis.categories or [""]):
            whole = replace(self, category=number if name else None)
            n_bins = (
                len(self.events.cuts[self.classifier].categories[number].edges[0]) if self.classifier else 1
            )
            if n_bins == 1:
                found[name or "selected"] = whole
            for place in range(n_bins) if n_bins > 1 else ():
                found[f"{name}, bin {place + 1}".removeprefix(", ")] = replace(whole, score_bin=place)
        return found

    def data(self) -> View:
        """The data that may be seen."""
        return self.view(self.events.analysis.named("data"))

    def data_scale(self) -> float:
        """The variance of the visible data over their sum: 1, except in a trial."""
        events = self.events
        if not events.analysis.max_events:
            return 1.0
        if len(weight := self.data().weight):
            return float(np.square(weight).sum() / weight.sum())
        files = [
            file for name in events.analysis.named("data") for file in events.catalogue.samples[name].files
        ]
        return max((file.scale for file in files), default=1.0)

    def masked(self) -> Region:
        """The part of the signal region in which data are visible."""
        return replace(self, is_masked=True)

    def count(self, samples: Sequence[str]) -> Yield | None:
        """The yield of some samples together; None if there are none, or if they hold blinded events."""
        view = self.view(samples)
        if not samples or view.is_partial:
            return None
        is_unknown = any(self.events.analysis.samples[name].has_unknown_yield for name in samples)
        return Yield(len(view), None, None) if is_unknown else yield_of(view.weight)

    def shifts(self, samples: Sequence[str]) -> dict[Variation, float]:
        """By how much each variation moves the yield of some samples."""
        nominal = self.view(samples).weight.sum()
        return {v: float(self.view(samples, v).weight.sum() - nominal) for v in self.events.variations}

    def yields(self) -> Yields:
        """The yields by sample, by process and by role."""
        analysis = self.events.analysis
        variance = systematic_variance(self.events, self.shifts(self.predicted).__getitem__)
        return Yields(
            samples={name: self.count([name]) for name in analysis.counted},
            processes={process: self.count(names) for process, names in analysis.processes.items()},
            signal=self.count(analysis.named("signal")),
            background=self.count(analysis.named("background")),
            prediction=self.count(self.predicted),
            prediction_systematic=math.sqrt(variance),
            data=self.count(analysis.named("data")),
        )

    def fill(self, axes: Sequence[Axis]) -> list[Filled]:
        """Histogram several quantities, making each variation's view only once."""
        if not axes:
            return []
        analysis = self.events.analysis
        names = [name for name, sample in analysis.counted.items() if sample.role != "data"]
        by_sample = {name: _histograms(self.view([name]), axes, squares=True) for name in names}
        varied = {v: _histograms(self.view(self.predicted, v), axes) for v in self.events.variations}
        filled, scale = [], self.data_scale()
        for number, (data,) in enumerate(_histograms(self.data(), axes)):
            samples = {name: histograms[number] for name, histograms in by_sample.items()}
            total, variance = sum((samples[name] for name in self.predicted), np.zeros((2, len(data))))
            moved = {variation: histograms[number][0] - total for variation, histograms in varied.items()}
            shifts = np.array(
                [row for each in uncertainties(self.events) for row in each.rows(moved.__getitem__)]
            )
            filled.append(
                Filled(Binned(data, total, variance, shifts.reshape(-1, len(data))), samples, scale)
            )
        return filled


def _histograms(view: View, axes: Sequence[Axis], *, squares: bool = False) -> list[Floats]:
    weights = [view.weight, np.square(view.weight)] if squares else [view.weight]
    histograms = []
    for quantity, inner_edges in axes:
        numbers = bin_numbers(quantity(view), inner_edges).astype(np.intp)
        histograms.append(np.array([np.bincount(numbers, w, len(inner_edges) + 2) for w in weights], float))
    return histograms
