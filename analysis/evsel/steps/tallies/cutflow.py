"""The cutflow of each sample."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from evsel.config.analysis import SIGNAL_REGION
from evsel.events import columns
from evsel.events.views import Events
from evsel.records.counts import CutflowRow, Yield
from evsel.stats.candidates import inflation
from evsel.stats.intervals import efficiency


def cutflow(events: Events, name: str) -> list[CutflowRow]:
    """While anything is blinded, data has no numbers: a subtraction would reveal the hidden count."""
    analysis, sample, tables = events.analysis, events.analysis.samples[name], events.catalogue.samples[name]
    cuts = ["all", *analysis.cut_names]
    if sample.role == "data" and analysis.blinding != "none":
        return [CutflowRow(cut, None, None, None) for cut in cuts]
    n_events, n_unknown = tables.counts()
    sums = [tables.sums(row) if sample.is_simulated else tables.sums_of_data(row) for row in range(len(cuts))]
    variances = _variances(events, name, [sum_w2 for _, sum_w2 in sums])
    factor, rows = events.normalisations[name].factor, []
    for cut, n, unknown, (sum_w, _), variance in zip(cuts, n_events, n_unknown, sums, variances, strict=True):
        error = share = None
        if variance is not None:
            error = math.sqrt(variance) * factor
            share = None if variances[0] is None else efficiency(sum_w, variance, sums[0][0], variances[0])
        count = Yield(n, None, None) if sample.has_unknown_yield else Yield(n, sum_w * factor, error)
        rows.append(CutflowRow(cut, count, unknown, share))
    return rows


def _variances(events: Events, name: str, squares: list[float]) -> Sequence[float | None]:
    """Of the raw sums. Candidates of simulation that are stored apart are known only in the last row."""
    pairs = events.candidates.pairs_in_cutflow(name, events.folder)
    variances: list[float] = np.maximum(pairs + squares, 0).tolist()
    if events.analysis.samples[name].is_simulated and name in events.candidates.samples:
        view = events.unblinded(name, columns.PRESELECTION)
        scales = events.catalogue.samples[name].scales(view.parts[0].rows)
        last = inflation(view.column(columns.WEIGHT, np.float64) * scales, view.event) * squares[-1]
        if not math.isclose(last, variances[-1], abs_tol=1e-9 * squares[-1]):
            return [*(None for _ in variances[1:]), last]
    return variances


def cutflow_in_words(events: Events, name: str) -> str:
    """The numbers of a signal's or a background's events, down to the signal region, on one line."""
    rows = cutflow(events, name) if name in events.catalogue.samples else []
    counts = [f"{row.cut} {row.count.n_events:,}" for row in rows if row.count]
    return " -> ".join([*counts, f"signal region {len(events.view(name, SIGNAL_REGION)):,}"])
