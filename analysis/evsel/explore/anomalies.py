"""Rank all events by their oddness, and find the runs that hold too many odd ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.config.explore import Exploration
from evsel.explore.cloud import Cloud, quantiles
from evsel.records.exploration import Anomalies, Anomaly, Oddity, Origin, RunRate
from evsel.stats.intervals import fraction

N_ODDITIES = 3
N_BINS = 30
PIECE = 50_000
SUSPECT_P_VALUE = 0.001
_QUARTILES_APART = 1.349
"""Of a unit Gaussian."""


@dataclass(frozen=True)
class Register:
    """What is known of a cloud's events beyond their values."""

    origins: Callable[[Integers], list[Origin]]
    data_rows: Integers
    """The events of data that have a run."""
    runs: Array


def find_anomalies(
    model: Any, cloud: Cloud, fitted: Cloud, settings: Exploration, register: Register
) -> Anomalies:
    """Fit to a subsample, and score every event."""
    model.fit(fitted.x)
    score = np.concatenate([model.oddness(cloud.x[i : i + PIECE]) for i in range(0, len(cloud), PIECE)])
    # An event that the model holds is not its own neighbour.
    score[fitted.rows] = getattr(model, "fitted_oddness_", score[fitted.rows])
    level = quantiles(score, cloud.weight, [1 - settings.flagged])
    assert level
    threshold = getattr(model, "threshold", level[0])
    is_flagged, top = score > threshold, np.argsort(-score, kind="stable")[: settings.top]
    ranked = zip(register.origins(top), score[top].tolist(), _oddities(cloud, top), strict=True)
    low, high = np.quantile(score, [0, 0.9995])
    edges = np.histogram_bin_edges([], N_BINS, (low, max(high, threshold)))
    shapes = {}
    for number, process in enumerate(cloud.processes):
        own = cloud.process == number
        counts = np.histogram(score[own].clip(max=edges[-1]), edges, weights=cloud.weight[own])[0]
        shapes[process] = (counts / (counts.sum() or 1)).tolist()
    return Anomalies(
        threshold,
        int(is_flagged.sum()),
        [Anomaly(*each) for each in ranked],
        edges.tolist(),
        shapes,
        rates_per_run(register.runs, is_flagged[register.data_rows]),
    )


def rates_per_run(run: Array, is_flagged: Mask) -> list[RunRate]:
    """Compare each run with all others by Fisher's exact test, one-sided, with Bonferroni's correction."""
    runs, position, sizes = np.unique(run, return_inverse=True, return_counts=True)
    counts = np.bincount(position[is_flagged], minlength=len(runs))
    chances = np.minimum(len(runs) * stats.hypergeom.sf(counts - 1, len(run), counts.sum(), sizes), 1)
    return [
        RunRate(number, n, k, fraction(k, k, n - k, n - k), p)
        for number, n, k, p in zip(*(each.tolist() for each in (runs, sizes, counts, chances)), strict=True)
    ]


def suspect_runs(anomalies: Anomalies) -> Iterator[str]:
    """A sentence on each of the runs that stand out most."""
    n_events, n_flagged = sum(r.n_events for r in anomalies.runs), sum(r.n_flagged for r in anomalies.runs)
    for run in sorted(anomalies.runs, key=lambda run: run.p_value)[:5]:
        if run.p_value < SUSPECT_P_VALUE:
            others = (n_flagged - run.n_flagged) / (n_events - run.n_events)
            yield (
                f"flags {run.n_flagged:,} of the {run.n_events:,} events of run {run.run}, against "
                f"{100 * others:.2g} % in the other runs. Check the detector in that run."
            )


def _oddities(cloud: Cloud, rows: Integers) -> Iterator[list[Oddity]]:
    """A missing value deviates as far as a Gaussian value that is as rare."""
    usual, values = cloud.thinned(100_000), cloud.raw[rows].astype(np.float64)
    deviations = np.column_stack(
        [_deviations(own, column, usual.weight) for own, column in zip(values.T, usual.raw.T, strict=True)]
    )
    for value, deviation in zip(values.tolist(), deviations, strict=True):
        yield [
            Oddity(cloud.features[i], None if np.isnan(value[i]) else value[i], float(deviation[i]))
            for i in np.argsort(-np.abs(deviation), kind="stable")[:N_ODDITIES]
        ]


def _deviations(values: Floats, usual: Floats, weight: Floats) -> Floats:
    absent = max(np.average(np.isnan(usual), weights=weight), 1 / len(usual))
    low, median, high = quantiles(usual, weight, [0.25, 0.5, 0.75]) or (0, 0, 0)
    spread = np.sqrt(np.average(np.nan_to_num(usual - median).astype(np.float64) ** 2, weights=weight))
    width = (high - low) / _QUARTILES_APART or spread or 1
    return np.where(np.isnan(values), stats.norm.isf(absent / 2), (values - median) / width)
