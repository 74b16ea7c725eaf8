"""The histograms that enter the likelihood, and the merging of those that cannot carry it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evsel.arrays import Floats, Mask

_SMALLEST_FACTOR, _LARGEST_FACTOR = 0.01, 10.0
"""Beyond these, HistFactory's interpolation of a factor need not stay positive and monotonic."""


@dataclass(frozen=True)
class Channel:
    """A category and score bin. The last axis of each array runs over the bins of the fitted variable."""

    name: str
    edges: Floats
    sums: Floats
    """Of weights, for each process."""
    variances: Floats
    shifts: Floats
    """Varied minus nominal: for each nuisance parameter, up and down, for each process."""
    data: Floats
    """Zeros unless the templates have data."""


@dataclass(frozen=True)
class Templates:
    """The prediction, its uncertainties and the data."""

    channels: list[Channel]
    processes: list[str]
    is_signal: Mask
    nuisances: list[str]
    guard: float
    """The variance of one more event of each background sample, which every bin adds to its own."""
    has_data: bool
    free: Sequence[str] = ()
    dispersion: float = 1.0
    """The variance of the data over a Poisson count's, as predicted: above 1 with candidates of one event."""
    data_dispersion: float | None = None
    """The same, where the data have a say in it."""

    @property
    def unit(self) -> float:
        """How many rows the likelihood counts as one."""
        return self.data_dispersion or self.dispersion

    def as_poisson(self) -> Templates:
        """With all counts divided by `unit`, which gives them the variance of Poisson counts."""
        unit = self.unit
        channels = [
            Channel(c.name, c.edges, c.sums / unit, c.variances / unit**2, c.shifts / unit, c.data / unit)
            for c in self.channels
        ]
        return replace(
            self, channels=channels, guard=self.guard / unit**2, dispersion=1.0, data_dispersion=None
        )

    def background(self, channel: Channel) -> Floats:
        """The background in each bin, and its variance without the guard."""
        return np.array([values[~self.is_signal].sum(axis=0) for values in (channel.sums, channel.variances)])

    def total(self, *, signal: bool) -> float:
        """The signal or the background of all bins."""
        return float(sum(channel.sums[self.is_signal == signal].sum() for channel in self.channels))


def positive_factors(factors: Floats) -> list[tuple[Floats, Floats]]:
    """The factors up and down of nuisance parameters that together stand for some factors and their mirror.

    A factor K that is too large for one parameter is shared by n independent ones of K^(1/sqrt(n)) each,
    whose logarithms add up to one Gaussian of width log K.

    >>> [(up.tolist(), down.tolist()) for up, down in positive_factors(np.array([1.5, 4.0]))]
    [([1.5, 4.0], [0.5, 0.01])]
    >>> [up.round(6).tolist() for up, _ in positive_factors(np.array([81.0]))]
    [[9.0], [9.0], [9.0], [9.0]]
    """
    width = math.log(factors.max(initial=_LARGEST_FACTOR), _LARGEST_FACTOR)
    number = math.ceil(width**2 - 1e-6)
    up = np.maximum(factors, _SMALLEST_FACTOR) ** number**-0.5
    return [(up, np.maximum(2 - up, _SMALLEST_FACTOR))] * number


def merged(templates: Templates, min_events: float) -> tuple[Templates, list[str]]:
    """Merge neighbours until each bin has a positive background of `min_events` effective events.

    The data play no part. Also gives a sentence on what was merged.
    """

    def is_enough(held: Floats) -> bool:
        return bool(held[0] > 0 and held[0] ** 2 >= min_events * (held[1] + templates.guard))

    def runs(background: Floats) -> list[int]:
        """Where each run of bins starts, and where the last ends. A poor rest joins the last runs."""
        starts, held = [0], np.zeros(2)
        for number, column in enumerate(background.T, 1):
            held += column
            if is_enough(held):
                starts.append(number)
                held[:] = 0
        # A rest of negative or heavy weights can spoil the run that it joins.
        while len(starts) > 1 and not is_enough(background[:, starts[-1] :].sum(axis=1)):
            starts.pop()
        return [*starts, background.shape[1]]

    channels, names = [], []
    totals = np.array([templates.background(channel).sum(axis=1) for channel in templates.channels])
    for first, end in pairwise(runs(totals.T)):
        channel = _added(templates.channels[first:end])
        names += [channel.name] if end - first > 1 else []
        starts = runs(templates.background(channel))
        spans = [f"{channel.edges[a]:g} to {channel.edges[b]:g}" for a, b in pairwise(starts) if b - a > 1]
        if spans:
            names.append(", ".join(spans) + (f" in {channel.name}" if len(totals) > 1 else ""))
        arrays = {key: np.add.reduceat(getattr(channel, key), starts[:-1], axis=-1) for key in _ARRAYS}
        channels.append(Channel(channel.name, channel.edges[starts], **arrays))
    note = (
        f"Merged, so that each bin has a positive background of {min_events:g} effective events: "
        f"{'; '.join(names)}."
    )
    return replace(templates, channels=channels), [note] if names else []


_ARRAYS = ("sums", "variances", "shifts", "data")


def _added(channels: Sequence[Channel]) -> Channel:
    arrays = {key: np.sum([getattr(channel, key) for channel in channels], axis=0) for key in _ARRAYS}
    return Channel(" + ".join(channel.name for channel in channels), channels[0].edges, **arrays)
