"""From scored events to the AUC, the cut and the histograms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from benchmarks.peers.job import N_FOLDS, Job, Outcome
from benchmarks.peers.tables import NOMINAL, SIGNAL_REGION, Table, Tables, join

MIN_BACKGROUND_EVENTS = 10
MIN_BACKGROUND_YIELD = 1
N_BINS = 30


@dataclass(frozen=True)
class Histogram:
    """Data and prediction of one variable in one region."""

    name: str
    edges: np.ndarray
    stack: dict[str, np.ndarray]
    error: np.ndarray
    """Of the prediction: statistical and systematic."""
    data: np.ndarray | None
    """None in the signal region, which is blinded."""


def conclude(job: Job, tables: Tables, outcome: Outcome) -> None:
    """Fill in the AUC, and the yields after the cut on S/sqrt(B) under each variation."""
    simulated = job.named("signal", "background")
    parts = {name: tables[NOMINAL][name].inside(SIGNAL_REGION) for name in simulated}
    events = join(parts.values())
    is_signal = np.concatenate([np.full(len(t.weight), n in job.named("signal")) for n, t in parts.items()])
    order = np.argsort(-events.score)
    score, fold, weight = events.score[order], events.fold[order], events.weight[order]
    signal, background = weight * is_signal[order], weight * ~is_signal[order]
    outcome.auc = float(background @ np.cumsum(signal) / (signal.sum() * background.sum()))
    others = (fold != held_out for held_out in range(N_FOLDS))
    thresholds = np.array([_best_threshold(score[rows], signal[rows], background[rows]) for rows in others])
    passes = score >= thresholds[fold]
    outcome.figure_of_merit = float(signal[passes].sum() / np.sqrt(background[passes].sum()))
    outcome.selected = {
        variation: {name: _selected(samples[name], thresholds) for name in simulated}
        for variation, samples in tables.items()
    }


def histograms(job: Job, tables: Tables, region: int, title: str) -> list[Histogram]:
    """Each variable and the score in one region."""
    inside = {
        variation: {name: table.inside(region) for name, table in samples.items()}
        for variation, samples in tables.items()
    }
    return [
        _histogram(job, inside, column, f"{name}, {title}", blinded=region == SIGNAL_REGION)
        for column, name in [*enumerate(job.variables), (None, "score")]
    ]


def _best_threshold(score: np.ndarray, signal: np.ndarray, background: np.ndarray) -> float:
    """The best cut on all folds but one, whose events come with falling scores."""
    scale = N_FOLDS / (N_FOLDS - 1)
    s, b, variance = (scale * np.cumsum(terms) for terms in (signal, background, background**2))
    allowed = (b >= MIN_BACKGROUND_YIELD) & (b**2 >= MIN_BACKGROUND_EVENTS * variance)
    return score[allowed][np.argmax(s[allowed] / np.sqrt(b[allowed]))]


def _selected(table: Table, thresholds: np.ndarray) -> float:
    return float(
        table.weight[(table.region == SIGNAL_REGION) & (table.score >= thresholds[table.fold])].sum()
    )


def _histogram(job: Job, tables: Tables, column: int | None, name: str, *, blinded: bool) -> Histogram:
    def values(table: Table) -> np.ndarray:
        return table.score if column is None else table.values[:, column]

    def fill(table: Table, power: int = 1) -> np.ndarray:
        x = values(table)
        bins = np.nan_to_num((x - low) * (N_BINS / (high - low))).clip(0, N_BINS - 1).astype(np.intp)
        return np.bincount(bins, table.weight**power * ~np.isnan(x), N_BINS)

    nominal, simulated = tables[NOMINAL], job.named("background") + job.named("signal")
    low, high = np.nanquantile(np.concatenate([values(nominal[n]) for n in simulated]), [0.002, 0.998])
    high = high if high > low else low + 1
    stack = {sample: fill(nominal[sample]) for sample in simulated}
    variance = sum(fill(nominal[sample], 2) for sample in simulated)
    for variation in job.variations:
        variance += sum(fill(tables[variation.name][sample]) - stack[sample] for sample in simulated) ** 2 / 2
    data = None if blinded else sum(fill(nominal[sample]) for sample in job.named("data"))
    return Histogram(name, np.linspace(low, high, N_BINS + 1), stack, np.sqrt(variance), data)
