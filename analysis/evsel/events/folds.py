"""Which fold each event is in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evsel.arrays import Integers
from evsel.config.classifiers import MAX_FOLDS
from evsel.errors import SettingsError, listing
from evsel.events import columns
from evsel.events.hashing import places
from evsel.events.tables import Table


@dataclass(frozen=True)
class FoldRule:
    """The rule is stored with the models, so that any event can be given to the right one."""

    n_folds: int
    seed: int
    edges: dict[str, list[float]]
    """Where each simulated sample cuts [0, 1)."""
    values: list[int] | None = None
    """With `folds: {by: ...}`, the value of each fold."""
    holdout: int | None = None
    """The fold that no model trains on. It counts in `n_folds`."""
    other_edges: list[float] = field(default_factory=list)
    """Where any other sample cuts [0, 1)."""

    def assign(self, sample: str, table: Table) -> Integers:
        """The fold of each row of a sample's table."""
        if table.n_rows == 0:
            return np.empty(0, np.uint8)
        if self.values is not None:
            return self._by_value(sample, table.column(columns.FOLD))
        place = places(table.column(columns.KEY), self.seed)
        fold = np.zeros(len(place), np.uint8)
        for edge in self.edges.get(sample) or self.other_edges:
            fold += place >= edge
        return fold

    def _by_value(self, sample: str, given: Integers) -> Integers:
        values = np.asarray(self.values)
        fold = np.searchsorted(values, given).clip(max=len(values) - 1)
        if (strangers := given[values[fold] != given]).size:
            message = (
                f"is {strangers[0]} for an event of {sample!r}, but only "
                f"{listing(map(str, values))} in training"
            )
            raise SettingsError.at(("folds", "by"), message)
        return fold.astype(np.uint8)


def folds_by_value(given: Integers, seed: int, held: int | None = None) -> FoldRule:
    """The rule for the values that `by` takes in the training events."""
    values = np.unique(given).tolist()
    if not 2 <= len(values) <= MAX_FOLDS:
        raise SettingsError.at(
            ("folds", "by"), f"takes {len(values)} value(s), but needs 2 to {MAX_FOLDS}: try 'event % 5'"
        )
    if held is not None and (held not in values or len(values) < 3):
        message = f"needs this value and two others, but the folds are {listing(map(str, values), 12)}"
        raise SettingsError.at(("holdout", "fold"), message)
    return FoldRule(len(values), seed, {}, values, None if held is None else values.index(held))


def stratified_folds(
    keys: Mapping[str, Integers], files: Mapping[str, set[str]], n_folds: int, seed: int, held: float = 0
) -> FoldRule:
    """Give each fold an equal share of each sample's training events, whose keys are given.

    Samples that hold candidates of the same events, such as the matched and the unmatched ones of
    one file, get the same edges: otherwise an event could lie in two folds. A share `held`
    makes one more fold, the holdout.
    """
    groups: list[list[str]] = []
    for name in keys:
        joined = [
            group
            for group in groups
            if any(files[name] & files[other] and np.isin(keys[name], keys[other]).any() for other in group)
        ]
        groups = [group for group in groups if group not in joined] + [
            [name, *(n for g in joined for n in g)]
        ]
    edges: dict[str, list[float]] = {}
    shares = np.arange(1, n_folds + bool(held)) * (1 - held) / n_folds
    for group in groups:
        place = np.sort(places(np.concatenate([keys[name] for name in group]).astype(np.uint64), seed))
        if len(place) >= n_folds:
            edges |= dict.fromkeys(group, place[(shares * len(place) + 1e-9).astype(int)].tolist())
    return FoldRule(len(shares) + 1, seed, edges, None, n_folds if held else None, shares.tolist())
