"""One region, before or after the cut: its yields and its histograms with systematics."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.events.recipe import Variation
from evsel.events.variations import systematic_variance, uncertainties
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.counts import Stage, Yield, Yields
from evsel.stats.agreement import Binned
from evsel.stats.binning import bin_numbers
from evsel.stats.candidates import covariance_of_bins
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
    """For each signal and background, the sums of weights and their variances."""
    data_scale: float = 1.0
    """What a data event weighs: 1, except in a trial."""

    @property
    def as_read(self) -> Binned:
        """The total, in units in which the data are counts of rows."""
        return self.total.scaled(1 / self.data_scale, 1 / self.data_scale)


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

    def channel_of(self, view: View) -> Integers:
        """The place in `channels` of each row of a view; -1 if it fails the cut."""
        category = view.category().astype(np.intp)
        if self.classifier is None:
            return category
        sizes = [len(each.edges[0]) for each in self.events.cuts[self.classifier].categories]
        score_bin = view.score_bin(self.classifier)
        return np.where(score_bin < 0, -1, np.cumsum([0, *sizes])[category] + score_bin)

    def data(self) -> View:
        """The data that may be seen."""
        return self.view(self.events.analysis.named("data"))

    def data_scale(self) -> float:
        """What a row of the visible data weighs: 1, except in a trial."""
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
        return Yield(len(view), None, None) if is_unknown else yield_of(view.weight, view.event)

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
        by_sample = {
            name: [view.histogram(*bins) for bins in _bins(view, axes)]
            for name in names
            for view in [self.view([name])]
        }
        varied = {v: _sums(self.view(self.predicted, v), axes) for v in self.events.variations}
        filled, scale, seen = [], self.data_scale(), self.data()
        # Most regions have no candidates, and are spared one more view after the cut.
        whole = self.events.together(self.predicted, self.name)
        covariances = _covariances(whole if whole.event is None else self.view(self.predicted), axes)
        data_covariances = _covariances(seen, axes)
        for number, data in enumerate(_sums(seen, axes)):
            samples = {name: histograms[number] for name, histograms in by_sample.items()}
            total, variance = sum((samples[name] for name in self.predicted), np.zeros((2, len(data))))
            moved = {variation: histograms[number] - total for variation, histograms in varied.items()}
            shifts = np.array(
                [row for each in uncertainties(self.events) for row in each.rows(moved.__getitem__)]
            )
            pairs = (
                None if each is None else each - np.diag(own)
                for each, own in ((covariances[number], variance), (data_covariances[number], data * scale))
            )
            binned = Binned(data, total, variance, shifts.reshape(-1, len(data)), *pairs)
            filled.append(Filled(binned, samples, scale))
        return filled


def _covariances(view: View, axes: Sequence[Axis]) -> list[Floats | None]:
    """Of the histogram along each axis; None where the rows are independent."""
    if view.event is None:
        return [None] * len(axes)
    return [covariance_of_bins(view.weight, view.event, *bins) for bins in _bins(view, axes)]


def _bins(view: View, axes: Sequence[Axis]) -> Iterator[tuple[Integers, int]]:
    for quantity, inner_edges in axes:
        yield bin_numbers(quantity(view), inner_edges).astype(np.intp), len(inner_edges) + 2


def _sums(view: View, axes: Sequence[Axis]) -> list[Floats]:
    return [np.bincount(bins, view.weight, size).astype(float) for bins, size in _bins(view, axes)]
