"""Selected events as NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from benchmarks.peers.job import N_FOLDS, Job

NOMINAL = "nominal"
REGIONS = ("signal", "control")
SIGNAL_REGION = 0


@dataclass
class Table:
    """The selected events of one sample under one variation."""

    values: np.ndarray
    """(events, variables), float32."""
    weight: np.ndarray
    fold: np.ndarray
    region: np.ndarray
    """An index into the names of the regions."""
    score: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray) -> Table:
        return Table(*(None if column is None else column[rows] for column in vars(self).values()))

    def inside(self, region: int) -> Table:
        """The rows of one region."""
        return self[self.region == region]


Tables = dict[str, dict[str, Table]]
"""By variation and sample. Data is only nominal."""


def join(tables: Iterable[Table]) -> Table:
    """The rows of several tables."""
    columns = zip(*(vars(table).values() for table in tables), strict=True)
    return Table(*(None if parts[0] is None else np.concatenate(parts) for parts in columns))


def normalise(job: Job, pieces: Iterable[tuple[str, str, Table]], sums: dict[str, float]) -> Tables:
    """Join pieces of (variation, sample, table), and turn their weights into expected events."""
    grouped = {}
    for variation, sample, table in pieces:
        grouped.setdefault((variation, sample), []).append(table)
    tables = {}
    for (variation, sample), parts in grouped.items():
        table = tables.setdefault(variation, {})[sample] = join(parts)
        table.weight = table.weight.astype(np.float64) * job.normalisation(sample, sums.get(sample, 0))
    return tables


def yields(tables: Tables, regions: tuple[str, ...] = REGIONS) -> dict[str, dict[str, float]]:
    """The nominal yields by region and sample."""
    return {
        region: {name: float(t.weight[t.region == index].sum()) for name, t in tables[NOMINAL].items()}
        for index, region in enumerate(regions)
    }


def training_set(job: Job, tables: Tables) -> tuple[Table, np.ndarray]:
    """The signal region without its negative weights and with balanced classes, and its labels."""
    classes = []
    for role in ("signal", "background"):
        events = join(positive(tables[NOMINAL][name].inside(SIGNAL_REGION)) for name in job.named(role))
        events.weight /= events.weight.sum()
        classes.append(events)
    events = join(classes)
    events.weight /= events.weight.mean()
    events.values = events.values[:, : job.n_features]
    return events, np.arange(len(events.weight)) < len(classes[0].weight)


def features_by_fold(job: Job, tables: Tables) -> list[np.ndarray]:
    """For each fold, the features of all its rows in all tables, so that a model is called once."""
    return [
        np.concatenate([table.values[table.fold == fold, : job.n_features] for table in _each(tables)])
        for fold in range(N_FOLDS)
    ]


def attach_scores(tables: Tables, scores_by_fold: Iterable[np.ndarray]) -> None:
    """Hand the scores of the rows of `features_by_fold` back to their tables."""
    for table in _each(tables):
        table.score = np.empty(len(table.weight), np.float32)
    for fold, scores in enumerate(scores_by_fold):
        start = 0
        for table in _each(tables):
            rows = np.flatnonzero(table.fold == fold)
            table.score[rows] = scores[start : start + len(rows)]
            start += len(rows)


def _each(tables: Tables) -> list[Table]:
    return [table for samples in tables.values() for table in samples.values()]


def positive(table: Table) -> Table:
    """The rows of positive weight, scaled to the signed sum of all."""
    kept = table[table.weight > 0]
    kept.weight *= table.weight.sum() / kept.weight.sum()
    return kept
