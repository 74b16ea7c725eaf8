"""What a cut decides for each event."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.records.selection import Cut


def first_met(conditions: Sequence[Mask], n_events: int) -> Integers:
    """The number of the first category that each event meets.

    Categories cover the signal region. An event elsewhere that meets none is in the last.

    >>> first_met([np.array([True, False, False]), np.array([True, True, False])], 3).tolist()
    [0, 1, 1]
    """
    numbers = np.full(n_events, max(len(conditions) - 1, 0), np.int8)
    for number in reversed(range(len(conditions) - 1)):
        numbers[conditions[number]] = number
    return numbers


def decide(cut: Cut, score: Floats, fold: Integers, category: Integers) -> Integers:
    """The score bin of each event, from 0, by the edges of its fold and category; -1 if it fails."""
    rows = [each.edges for each in cut.categories]
    edges = np.full((max(len(row[0]) for row in rows), len(rows), len(rows[0])), np.inf)
    for number, row in enumerate(rows):
        edges[: len(row[0]), number] = np.transpose(row)
    bins = np.full(len(score), -1, np.int8)
    for edge in edges:
        bins += score >= (edge[category, fold] if rows[1:] else edge[0].take(fold))
    return bins
