"""The cutflow of each sample."""

from __future__ import annotations

import math

from evsel.config.analysis import SIGNAL_REGION
from evsel.events.columns import PRESELECTION
from evsel.events.views import Events
from evsel.records.counts import CutflowRow, Yield
from evsel.stats.intervals import efficiency


def cutflow(events: Events, name: str) -> list[CutflowRow]:
    """While anything is blinded, data has no numbers: a subtraction would reveal the hidden count."""
    analysis, sample, tables = events.analysis, events.analysis.samples[name], events.catalogue.samples[name]
    cuts = ["all", *analysis.cut_names]
    if sample.role == "data" and analysis.blinding != "none":
        return [CutflowRow(cut, None, None, None) for cut in cuts]
    n_events, n_unknown = tables.counts()
    sums = [tables.sums(row) if sample.is_simulated else tables.sums_of_data(row) for row in range(len(cuts))]
    if name in events.candidates.samples:
        # The tables hold no row that fails, so each cut is taken to leave as many candidates as the last.
        inflation = events.unblinded(name, PRESELECTION).inflation
        sums = [(sum_w, sum_w2 * inflation) for sum_w, sum_w2 in sums]
    factor = events.normalisations[name].factor
    return [
        CutflowRow(
            cut,
            Yield(n, None, None)
            if sample.has_unknown_yield
            else Yield(n, sum_w * factor, math.sqrt(sum_w2) * factor),
            unknown,
            efficiency(sum_w, sum_w2, *sums[0]),
        )
        for cut, n, unknown, (sum_w, sum_w2) in zip(cuts, n_events, n_unknown, sums, strict=True)
    ]


def cutflow_in_words(events: Events, name: str) -> str:
    """The numbers of a signal's or a background's events, down to the signal region, on one line."""
    rows = cutflow(events, name) if name in events.catalogue.samples else []
    counts = [f"{row.cut} {row.count.n_events:,}" for row in rows if row.count]
    return " -> ".join([*counts, f"signal region {len(events.view(name, SIGNAL_REGION)):,}"])
