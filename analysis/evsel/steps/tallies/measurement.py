"""The signal region after the cut, as templates, and their fit."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.analysis import Analysis
from evsel.events.derived import SIGNAL_INJECTED, has_leak
from evsel.events.normalisation import signal_totals
from evsel.events.recipe import Variation
from evsel.events.reweighting import SIGNAL_ABSORBED
from evsel.events.variations import uncertainties
from evsel.events.view import View
from evsel.parallel import forked_pool
from evsel.records.measurement import Inference
from evsel.stats.binning import bin_numbers, plot_edges
from evsel.stats.candidates import inflation
from evsel.stats.scan import guard_of
from evsel.stats.templates import Channel, Templates, merged
from evsel.steps.tallies.distributions import distributions
from evsel.steps.tallies.region import Quantity, Region

Pending = Callable[[], Inference | None]
Cells = tuple[View, Integers]
Start = Callable[[Region], Pending]

_SHARE_OF_FLOOR = 0.5
"""A bin needs half the cut's floor: each fold meets the whole of it on the other folds, not on its own."""
_ENOUGH_EVENTS = 100
"""Data with so many events show how many candidates those have."""


@contextmanager
def fitter(analysis: Analysis, cores: int) -> Iterator[Start]:
    """Give a function that starts the fits of a region, and returns another that waits for them.

    With a second core, a worker imports pyhf and fits while the caller does other things.
    """
    if not _is_measurable(analysis):
        yield lambda _: lambda: None
    elif cores == 1:
        yield lambda region: _start(region, partial)
    else:
        with forked_pool(1) as pool:
            pool.submit(_import_pyhf)
            yield lambda region: _start(region, lambda *call: pool.submit(*call).result)


def _is_measurable(analysis: Analysis) -> bool:
    signals = [analysis.samples[name] for name in analysis.named("signal")]
    return bool(signals and analysis.named("background")) and not any(s.has_unknown_yield for s in signals)


def _import_pyhf() -> None:
    importlib.import_module("evsel.stats.measurement")


def _infer(templates: Templates, notes: list[str], cross_section_pb: float | None) -> Inference:
    from evsel.stats.measurement import infer

    return infer(templates, notes, cross_section_pb)


def _start(region: Region, defer: Callable[..., Callable[[], Inference]]) -> Pending:
    events, analysis = region.events, region.events.analysis
    templates, notes = merged_templates(region)
    if not templates.total(signal=True) > 0:
        warning = "No signal is left to measure: after the selection, its yield is not positive."
        return lambda: Inference({}, [], None, None, [], [], [warning] if templates.has_data else [])
    total, _ = signal_totals(analysis, events.catalogue, events.normalisations)
    wait = defer(_infer, templates, notes, total)
    before_fit = {
        name: distributions(channel, [Quantity(analysis.fit.variable)])[0][0]
        for name, channel in region.channels().items()
        if analysis.fit
    }
    return lambda: replace(wait(), before_fit=before_fit)


def merged_templates(region: Region) -> tuple[Templates, list[str]]:
    """The bins of the likelihood, and a sentence on those that were merged."""
    # A subtracted signal would stay at its nominal strength, whatever the fit finds.
    region = replace(region, events=region.events.with_signal_left_in())
    return merged(_templates(region), _SHARE_OF_FLOOR * region.events.analysis.cut.min_background_events)


def _templates(region: Region) -> Templates:
    """The prediction by category, score bin and process; and the data, unless any are hidden or unread."""
    events, analysis, channels = region.events, region.events.analysis, region.channels()
    processes = {name: samples for name, samples in analysis.processes.items() if name != "data"}
    is_signal = np.array([analysis.samples[names[0]].role == "signal" for names in processes.values()])
    edges = (
        plot_edges(analysis.variables[analysis.fit.variable], []) if analysis.fit else np.array([0.0, 1.0])
    )

    shape = len(channels), len(edges) - 1

    def cells(names: Sequence[str], variation: Variation | None = None) -> Cells:
        return _cells(region, events.together(names, region.name, variation), edges)

    def fill(groups: Sequence[Sequence[str]], variation: Variation | None = None, power: int = 1) -> Floats:
        """Indexed by channel, group and bin."""
        found = (cells(names, variation) for names in groups)
        sums = [
            np.bincount(cell, view.weight**power, math.prod(shape)).reshape(shape) for view, cell in found
        ]
        return np.stack(sums, axis=1).astype(float)

    groups = list(processes.values())
    sums, variances = fill(groups), fill(groups, power=2)
    has_data = bool(analysis.named("data")) and analysis.blinding == "none" and not analysis.max_events
    observed = analysis.named("data") if has_data else []
    dispersion, data_dispersion = 1.0, None
    if any(events.together(names, region.name).event is not None for names in (region.predicted, observed)):
        signal, background = (np.maximum(sums[:, role].sum(axis=1), 0) for role in (is_signal, ~is_signal))
        purity = (signal / np.maximum(signal + background, 1e-300)).ravel()
        for role, own in ((analysis.named("signal"), is_signal), (analysis.named("background"), ~is_signal)):
            # The fit weighs each row by its bin's purity, so this holds the correlations between bins too.
            view, cell = cells(role)
            variances[:, own] *= inflation(view.weight * purity[cell], view.event)
        dispersion, data_dispersion = _dispersions(
            cells(region.predicted), cells(analysis.named("background")), cells(observed), purity
        )
    shifts = {
        name: sides
        for uncertainty in uncertainties(events)
        for name, sides in uncertainty.nuisances(lambda variation: fill(groups, variation) - sums).items()
    }

    def gain(variation: Variation) -> Floats:
        """What a variation adds to the background."""
        return np.asarray((fill(groups, variation) - sums)[:, ~is_signal].sum(axis=1))

    if events.absorptions and (total := sums[:, is_signal].sum()) > 0:
        doubt = gain(SIGNAL_ABSORBED)[:, None] * (sums.sum(axis=(0, 2)) * is_signal / total)[:, None]
        shifts[SIGNAL_ABSORBED.systematic] = -doubt, doubt
    varied = np.reshape(list(shifts.values()), (len(shifts), 2, *sums.shape))
    if has_leak(analysis):
        # The doubt about the leak is no systematic of the signal, so it does not move the leak once more.
        moving = varied[: len(shifts) - (SIGNAL_ABSORBED.systematic in shifts)]
        _subtract_leak(gain(SIGNAL_INJECTED), sums, moving, np.flatnonzero(is_signal).tolist())
    data = fill([observed])[:, 0]
    return Templates(
        channels=[
            Channel(name, edges, sums[number], variances[number], varied[:, :, number], data[number])
            for number, name in enumerate(channels)
        ],
        processes=list(processes),
        is_signal=is_signal,
        nuisances=list(shifts),
        guard=guard_of(events.view(name, region.name).event_weight for name in analysis.named("background")),
        has_data=has_data,
        free=analysis.fit.free if analysis.fit else (),
        dispersion=dispersion,
        data_dispersion=data_dispersion,
    )


def _cells(region: Region, view: View, edges: Floats) -> Cells:
    """The rows that enter the fit, and the channel and bin of each as one number.

    The outer bins hold the flows, as in plots. Events without a value are in no bin.
    """
    cell, fit, n_bins = region.channel_of(view), view.events.analysis.fit, len(edges) - 1
    if fit:
        bins = bin_numbers(view.values(fit.variable), edges[1:-1])
        cell = np.where((cell < 0) | (bins == n_bins), -1, cell * n_bins + bins)
    return view.where(cell >= 0), cell[cell >= 0]


def _dispersions(predicted: Cells, background: Cells, data: Cells, purity: Floats) -> tuple[float, float]:
    """The factor by which candidates raise the data's variance: as predicted, and with a look at the data.

    Limits and the significance rest on the variance without signal, so that counts if it is the larger.
    """
    poisson, pairs = np.transpose(
        [
            ((view.weight * purity[cell] ** 2).sum(), view.count_pairs(purity[cell]))
            for view, cell in (predicted, background, data)
        ]
    )
    pairs, poisson = np.maximum(pairs, 0), np.where(poisson > 0, poisson, np.inf)
    expected, seen = (1 + (pairs / poisson)[:2].max(), 1 + pairs[2] / poisson[2])
    # A source that is wider than the signal region has more pairs. The background has at most the data's.
    most = 1 + pairs[2] / poisson[1] if len(data[0].event_weight) >= _ENOUGH_EVENTS else np.inf
    return float(expected), float(max(seen, min(expected, most)))


def _subtract_leak(leak: Floats, sums: Floats, shifts: Floats, signals: list[int]) -> None:
    """Signal in a control region was taken for background, so an excess shows only the rest of it.

    The signals share the leak by their yields, and a systematic moves it as it moves their total.
    """
    total = sums[:, signals].sum()
    for index in signals if total > 0 else ():
        moved = shifts[:, :, :, index].sum(axis=(2, 3), keepdims=True)
        shifts[:, :, :, index] -= leak * moved / total
        sums[:, index] -= leak * sums[:, index].sum() / total
