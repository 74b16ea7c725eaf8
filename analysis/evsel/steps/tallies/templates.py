"""The signal region after the cut, as the templates of a likelihood."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.events.derived import SIGNAL_INJECTED, has_leak, misclosure_variation
from evsel.events.recipe import Variation
from evsel.events.reweighting import SIGNAL_ABSORBED
from evsel.events.variations import uncertainties
from evsel.events.view import View
from evsel.stats.binning import bin_numbers, plot_edges
from evsel.stats.candidates import inflation
from evsel.stats.scan import guard_of
from evsel.stats.templates import Channel, Templates, merged, positive_factors
from evsel.steps.tallies.region import Region

Cells = tuple[View, Integers]
Nuisances = dict[str, Floats]
"""The shifts of each parameter, indexed by side, channel, process and bin."""

_SHARE_OF_FLOOR = 0.5
"""A bin needs half the cut's floor: each fold meets the whole of it on the other folds, not on its own."""
_ENOUGH_EVENTS = 100
"""Data with so many events show how many candidates those have."""


def merged_templates(region: Region) -> tuple[Templates, list[str]]:
    """The bins of the likelihood, and a sentence on those that were merged."""
    # A subtracted signal would stay at its nominal strength, whatever the fit finds.
    grid = _Grid(replace(region, events=region.events.with_signal_left_in()))
    return merged(_templates(grid), _SHARE_OF_FLOOR * grid.analysis.cut.min_background_events)


class _Grid:
    """The channels and bins of the fit, and the nominal prediction in them."""

    def __init__(self, region: Region) -> None:
        analysis, fit = region.events.analysis, region.events.analysis.fit
        self.region, self.events, self.analysis = region, region.events, analysis
        self.channels = list(region.channels())
        self.processes = {name: samples for name, samples in analysis.processes.items() if name != "data"}
        self.is_signal = np.array([analysis.samples[n[0]].role == "signal" for n in self.processes.values()])
        self.edges = plot_edges(analysis.variables[fit.variable], []) if fit else np.array([0.0, 1.0])
        self.sums = self.fill()

    def cells(self, names: Sequence[str], variation: Variation | None = None) -> Cells:
        """The rows that enter the fit, and the channel and bin of each as one number.

        The outer bins hold the flows, as in plots. Events without a value are in no bin.
        """
        view = self.events.together(names, self.region.name, variation)
        cell, n_bins = self.region.channel_of(view), len(self.edges) - 1
        if fit := self.analysis.fit:
            bins = bin_numbers(view.values(fit.variable), self.edges[1:-1])
            cell = np.where((cell < 0) | (bins == n_bins), -1, cell * n_bins + bins)
        return view.where(cell >= 0), cell[cell >= 0]

    def histogram(self, cell: Integers, weight: Floats) -> Floats:
        """Indexed by channel and bin."""
        shape = len(self.channels), len(self.edges) - 1
        return np.bincount(cell, weight, math.prod(shape)).reshape(shape).astype(float)

    def fill(self, variation: Variation | None = None, power: int = 1) -> Floats:
        """Indexed by channel, process and bin."""
        found = (self.cells(names, variation) for names in self.processes.values())
        return np.stack([self.histogram(cell, view.weight**power) for view, cell in found], axis=1)

    def shift(self, variation: Variation) -> Floats:
        """Varied minus nominal."""
        return self.fill(variation) - self.sums

    def gain(self, variation: Variation) -> Floats:
        """What a variation adds to the background."""
        return np.asarray(self.shift(variation)[:, ~self.is_signal].sum(axis=1))

    def purity(self) -> Floats:
        """The signal's share in each cell."""
        roles = self.is_signal, ~self.is_signal
        signal, background = (np.maximum(self.sums[:, role].sum(axis=1), 0) for role in roles)
        return np.asarray(signal / np.maximum(signal + background, 1e-300)).ravel()


def _templates(grid: _Grid) -> Templates:
    """The prediction by category, score bin and process; and the data, unless any are hidden or unread."""
    events, analysis, region = grid.events, grid.analysis, grid.region
    observed = analysis.named("data") if analysis.blinding == "none" and not analysis.max_events else []
    seen, cell = grid.cells(observed)
    data, variances = grid.histogram(cell, seen.weight), grid.fill(power=2)
    dispersion, data_dispersion = 1.0, None
    if any(events.together(names, region.name).event is not None for names in (region.predicted, observed)):
        variances *= _inflations(grid)[:, None]
        dispersion, data_dispersion = _dispersions(grid, (seen, cell))
    sums, nuisances = grid.sums, _nuisances(grid)
    if has_leak(analysis):
        sums, nuisances = _without_leak(grid, nuisances)
    shifts = np.reshape(list(nuisances.values()), (len(nuisances), 2, *sums.shape))
    return Templates(
        channels=[
            Channel(name, grid.edges, sums[number], variances[number], shifts[:, :, number], data[number])
            for number, name in enumerate(grid.channels)
        ],
        processes=list(grid.processes),
        is_signal=grid.is_signal,
        nuisances=list(nuisances),
        guard=guard_of(events.view(name, region.name).event_weight for name in analysis.named("background")),
        has_data=bool(observed),
        free=analysis.fit.free if analysis.fit else (),
        dispersion=dispersion,
        data_dispersion=data_dispersion,
    )


def _inflations(grid: _Grid) -> Floats:
    """For each process, the factor by which candidates raise the variance of its role.

    The fit weighs each row by its bin's purity, so this holds the correlations between bins too.
    """
    roles = grid.cells(grid.analysis.named("signal")), grid.cells(grid.analysis.named("background"))
    signal, background = (inflation(view.weight * grid.purity()[cell], view.event) for view, cell in roles)
    return np.where(grid.is_signal, signal, background)


def _dispersions(grid: _Grid, data: Cells) -> tuple[float, float]:
    """The factor by which candidates raise the data's variance: as predicted, and with a look at the data.

    Limits and the significance rest on the variance without signal, so that counts if it is the larger.
    """
    purity = grid.purity()
    every = grid.cells(grid.region.predicted), grid.cells(grid.analysis.named("background")), data
    poisson, pairs = np.transpose(
        [((view.weight * purity[cell] ** 2).sum(), view.count_pairs(purity[cell])) for view, cell in every]
    )
    pairs, poisson = np.maximum(pairs, 0), np.where(poisson > 0, poisson, np.inf)
    expected, seen = (1 + (pairs / poisson)[:2].max(), 1 + pairs[2] / poisson[2])
    # A source that is wider than the signal region has more pairs. The background has at most the data's.
    most = 1 + pairs[2] / poisson[1] if len(data[0].event_weight) >= _ENOUGH_EVENTS else np.inf
    return float(expected), float(max(seen, min(expected, most)))


def _nuisances(grid: _Grid) -> Nuisances:
    unclosed = {misclosure_variation(name).systematic: name for name in grid.events.misclosures}
    found: Nuisances = {}
    for each in uncertainties(grid.events):
        if each.name in unclosed:
            parts = list(_non_closure(grid, unclosed[each.name]))
            found |= {f"{each.name} {n}" if parts[1:] else each.name: p for n, p in enumerate(parts, 1)}
        else:
            found |= {name: np.array(sides) for name, sides in each.nuisances(grid.shift).items()}
    return found


def _non_closure(grid: _Grid, sample: str) -> Iterator[Floats]:
    """The shifts of each parameter that stands for a failed closure. None makes the estimate negative."""
    view, cell = grid.cells([sample])
    is_own = np.array([sample in names for names in grid.processes.values()])
    for sides in positive_factors(1 + grid.events.misclosures[sample](view)):
        shifts = np.array([grid.histogram(cell, view.weight * (factor - 1)) for factor in sides])
        yield shifts[:, :, None] * is_own[:, None]


def _without_leak(grid: _Grid, nuisances: Nuisances) -> tuple[Floats, Nuisances]:
    """Signal in a control region was taken for background, so an excess shows only the rest of it.

    The signals share the leak by their yields, and a systematic moves it as it moves their total.
    """
    if not (total := grid.sums[:, grid.is_signal].sum()) > 0:
        return grid.sums, nuisances

    def shares(values: Floats) -> Floats:
        """Of the signal's total, by process."""
        return np.asarray(values.sum(axis=(-3, -1), keepdims=True) * grid.is_signal[:, None] / total)

    leak = grid.gain(SIGNAL_INJECTED)[:, None]
    nuisances = {name: shifts - leak * shares(shifts) for name, shifts in nuisances.items()}
    if grid.events.absorptions:
        doubt = grid.gain(SIGNAL_ABSORBED)[:, None] * shares(grid.sums)
        nuisances[SIGNAL_ABSORBED.systematic] = np.array([-doubt, doubt])
    return grid.sums - leak * shares(grid.sums), nuisances
