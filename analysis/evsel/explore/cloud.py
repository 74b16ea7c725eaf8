"""Weighted events as points, and subsamples that stand in for them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.records.exploration import Map
from evsel.stats.metrics import effective_size

SHOWN = 2000
"""The most events on a map."""
JUDGED = 4000
"""The most events in a measure that compares all pairs."""


@dataclass(frozen=True)
class Cloud:
    """Events, one a row."""

    x: Floats
    """Scaled, with no missing value."""
    raw: Floats
    """The features as they are."""
    weight: Floats
    priority: Floats
    """The weight over a uniform random number. A subsample takes the highest, so subsamples nest."""
    process: Integers
    rows: Integers
    """The position of each event in the cloud that this one was drawn from."""
    score: Floats | None
    columns: list[str]
    features: list[str]
    processes: list[str]

    def __len__(self) -> int:
        return len(self.weight)

    def thinned(self, size: int) -> Cloud:
        """At most `size` events, in their order, with weights that keep every expected sum.

        This is priority sampling (Duffield, Lund and Thorup, J. ACM 54, 2007).
        """
        n_left_out = len(self) - size
        bar = np.partition(self.priority, n_left_out - 1)[n_left_out - 1] if n_left_out > 0 else 0.0
        rows = np.flatnonzero(self.priority > bar)
        return replace(
            self,
            x=self.x[rows],
            raw=self.raw[rows],
            weight=np.maximum(self.weight[rows], bar),
            priority=self.priority[rows],
            process=self.process[rows],
            rows=rows,
            score=None if self.score is None else self.score[rows],
        )

    def unweighted(self, size: int) -> Cloud:
        """A subsample whose density follows the weights: of no more events than those are worth."""
        weight = self.weight[self.weight > 0]
        return self.thinned(min(size, round(effective_size(weight))))

    def map(self, plane: Floats, titles: tuple[str, str], group: Integers) -> Map:
        """Some of the events, given the place and the group of each."""
        few = self.unweighted(SHOWN)
        x, y = plane[few.rows, :2].T.tolist()
        return Map(titles, x, y, group[few.rows].tolist(), None if few.score is None else few.score.tolist())


def quantiles(values: Floats, weight: Floats, levels: list[float]) -> list[float] | None:
    """Weighted quantiles of the values that are present; None if none is."""
    present = ~np.isnan(values) & (weight > 0)
    if not present.any():
        return None
    return list(np.quantile(values[present], levels, weights=weight[present], method="inverted_cdf").tolist())
