"""The histograms behind the plots."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from evsel.arrays import Floats, Mask
from evsel.config.analysis import SIGNAL_REGION, Variable
from evsel.records.counts import Distribution, Shapes
from evsel.stats.binning import bin_numbers, plot_edges
from evsel.stats.intervals import poisson_interval
from evsel.steps.tallies.region import Filled, Quantity, Region

Blinding = Literal["none", "all", "bins", "events"]


def distributions(region: Region, quantities: Sequence[Quantity]) -> tuple[list[Distribution], list[Shapes]]:
    """Data against prediction and, in the signal region before the cut, signal against background."""
    quantities = [
        q for q in quantities if q.is_score or not region.events.is_extrapolated(q.name, region.name)
    ]
    edges = {quantity: _edges(region, quantity) for quantity in quantities}
    filled = _fill(region, edges)
    masked = _fill(region.masked(), {q: e for q, e in edges.items() if _blinding(region, q) == "events"})
    records = [_distribution(region, q, edges[q], masked.get(q, filled[q])) for q in quantities]
    if region.name != SIGNAL_REGION or region.stage != "before":
        return records, []
    return records, [shapes for q in quantities if (shapes := _shapes(region, q, edges[q], filled[q]))]


def _fill(region: Region, edges: dict[Quantity, Floats]) -> dict[Quantity, Filled]:
    return dict(zip(edges, region.fill([(quantity, e[1:-1]) for quantity, e in edges.items()]), strict=True))


def _edges(region: Region, quantity: Quantity) -> Floats:
    """The same before and after the cut, and from data only where the prediction cannot give them."""
    analysis, before = region.events.analysis, replace(region, classifier=None)
    variable = analysis.variables.get("score" if quantity.is_score else quantity.name, Variable())
    if quantity.is_score or variable.range or isinstance(variable.bins, list):
        return plot_edges(variable, [], (0.0, 1.0))
    views = [before.view(analysis.named(role)) for role in ("signal", "background") if analysis.named(role)]
    is_sideband = region.name != SIGNAL_REGION and not before.view(analysis.named("background"))
    if is_sideband or not any(views):  # In sidebands, the signal's tails are no guide to the data's range.
        views.append(before.data())
    return plot_edges(variable, [quantity(view) for view in views])


def _blinding(region: Region, quantity: Quantity) -> Blinding:
    analysis = region.events.analysis
    if region.name != SIGNAL_REGION or analysis.blinding == "none":
        return "none"
    if analysis.blinding == "above_cut" and region.stage == "before":
        return "bins" if quantity.is_score and len(analysis.classifiers) == 1 else "events"
    if analysis.blinding != "expression":
        return "all"
    is_window = not quantity.is_score and re.search(
        rf"(?<![\w.]){re.escape(quantity.name)}(?!\w)", analysis.blind
    )
    return "bins" if is_window and region.predicted else "events"


def _hidden_bins(region: Region, quantity: Quantity, edges: Floats) -> Mask:
    """The bins that hold blinded events, judged by the prediction alone."""
    before = replace(region, classifier=None)
    view = before.view(
        [name for name, sample in region.events.analysis.counted.items() if sample.role != "data"]
    )
    numbers = bin_numbers(quantity(view.where(view.is_hidden())), edges[1:-1])
    return np.bincount(numbers, minlength=len(edges))[:-1] > 0


def _distribution(region: Region, quantity: Quantity, edges: Floats, filled: Filled) -> Distribution:
    analysis, total, blinding = region.events.analysis, filled.total, _blinding(region, quantity)
    processes, errors = {}, {}
    for process, names in analysis.processes.items():
        if names[0] in filled.samples:
            counts, variance = np.sum([filled.samples[name][:, :-1] for name in names], axis=0)
            is_shape = analysis.samples[names[0]].has_unknown_yield and np.sum(counts) > 0
            processes[process] = np.asarray(counts / np.sum(counts) if is_shape else counts).tolist()
            errors[process] = (np.sqrt(variance) / (np.sum(counts) if is_shape else 1)).tolist()
    hidden = _hidden_bins(region, quantity, edges) if blinding == "bins" else np.zeros(len(edges) - 1, bool)

    def shown(values: Floats) -> list[float | None] | None:
        if blinding == "all" or not analysis.named("data"):
            return None
        return [None if is_hidden else float(value) for value, is_hidden in zip(values, hidden, strict=True)]

    unit = filled.data_scale * filled.as_read.own_dispersion[:-1]
    low, high = np.multiply(poisson_interval(total.data[:-1] / unit), unit)
    counted = total.prediction if region.predicted else total.data
    return Distribution(
        variable=quantity.name,
        is_score=quantity.is_score,
        region=region.name,
        stage=region.stage,
        edges=edges.tolist(),
        processes=processes,
        prediction=total.prediction[:-1].tolist() if region.predicted else None,
        prediction_error=np.sqrt(total.statistical_variance + total.systematic_variance)[:-1].tolist()
        if region.predicted
        else None,
        data=shown(total.data[:-1]),
        data_low=shown(low),
        data_high=shown(high),
        blinding=blinding,
        absent_share=float(counted[-1] / counted.sum()) if counted.sum() > 0 else 0.0,
        process_errors=errors,
    )


def _shapes(region: Region, quantity: Quantity, edges: Floats, filled: Filled) -> Shapes | None:
    lists = []
    for role in ("signal", "background"):
        names = region.events.analysis.named(role)
        counts, variance = sum(
            (filled.samples[name][:, :-1] for name in names), np.zeros((2, len(edges) - 1))
        )
        if not counts.sum() > 0:
            return None
        lists += [(counts / counts.sum()).tolist(), (np.sqrt(variance) / counts.sum()).tolist()]
    return Shapes(quantity.name, quantity.is_score, edges.tolist(), *lists)
