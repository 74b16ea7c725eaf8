"""The events that a classifier learns from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.learn import sampling


@dataclass(frozen=True)
class TrainingSet:
    """The events that a model learns from."""

    features: list[str]
    x: Floats
    """float32, of shape (n_features, n_rows). NaN is a missing value."""
    is_signal: Mask
    weight: Floats
    """Signed expected counts."""
    sample: Integers
    """The number of the sample that each row is from."""
    fold: Integers
    n_folds: int
    sample_names: list[str] | None = None
    """The name of each sample number, for the notes."""
    processes: list[str] | None = None
    """The process of each sample number. Omitted: each sample is one."""
    holdout: int | None = None
    """The fold that no model trains on."""
    event: Integers | None = None
    """A hash that the candidates of one event share. Omitted: each row is an event."""
    spectators: dict[str, Floats] = field(default_factory=dict)
    """The variables of `decorrelate`."""
    categorical: list[str] = field(default_factory=list)
    target: Floats | None = None
    """What a calibration is to predict."""
    notes: list[str] = field(default_factory=list)
    """Sentences on how the events were chosen."""

    @property
    def columns(self) -> dict[str, Floats]:
        """All that the trained models need to score these events."""
        return self.spectators | dict(zip(self.features, self.x, strict=True))

    def trains(self, fold: int) -> Mask:
        """The rows that the model of a fold may learn from."""
        others: Mask = self.fold != fold
        return others if self.holdout is None else others & (self.fold != self.holdout)

    @property
    def next_fold(self) -> Integers:
        """For each row, a fold whose model trained on it. Each but the holdout gets one fold's rows."""
        ordinary = [fold for fold in range(self.n_folds) if fold != self.holdout]
        following = np.arange(self.n_folds, dtype=np.uint8)
        following[ordinary] = np.roll(ordinary, -1)
        return following[self.fold]

    def subset(self, rows: Integers) -> TrainingSet:
        """Some of the rows, with their weights as they are."""
        return replace(
            self,
            x=self.x.take(rows, axis=1),
            is_signal=self.is_signal[rows],
            weight=self.weight[rows],
            sample=self.sample[rows],
            fold=self.fold[rows],
            target=None if self.target is None else self.target[rows],
            event=None if self.event is None else self.event[rows],
            spectators={name: values[rows] for name, values in self.spectators.items()},
        )

    def with_features(self, features: Sequence[str]) -> TrainingSet:
        """The same rows with some of the features."""
        if list(features) == self.features:
            return self
        return replace(self, features=list(features), x=self.x[list(map(self.features.index, features))])

    def thinned(self, n_rows: int, seed: int) -> TrainingSet:
        """About so many rows that stand for all; see `sampling.standing_in`."""
        if len(self.weight) <= n_rows:
            return self
        rows, weight = sampling.standing_in(self.weight, self.is_signal, self.lots(seed, n_rows), n_rows)
        return replace(self.subset(rows), weight=weight)

    def lots(self, *seed: int) -> Floats:
        """A random number in [0, 1) for each event, to split the rows without parting candidates."""
        random = np.random.default_rng(seed)
        if self.event is None:
            return random.random(len(self.weight))
        factor = random.integers(2**64, dtype=np.uint64) | np.uint64(1)
        return (self.event.astype(np.uint64) * factor >> np.uint64(11)) * 2.0**-53

    def classes(self, *, by_process: bool) -> Classes:
        """What the model is to tell apart."""
        if not by_process:
            return Classes(["background", "signal"], [False, True], [1.0, 1.0], self.is_signal.view(np.uint8))
        present, first = np.unique(self.sample, return_index=True)
        of_sample = self.processes or self.sample_names or [f"sample {n}" for n in range(present[-1] + 1)]
        roles = {of_sample[n]: bool(self.is_signal[row]) for n, row in zip(present, first, strict=True)}
        label = np.array([list(roles).index(name) if name in roles else 0 for name in of_sample])[self.sample]
        totals, is_signal = np.bincount(label, self.weight).clip(min=0), np.array(list(roles.values()))
        shares = totals / np.where(is_signal, totals[is_signal].sum(), totals[~is_signal].sum())
        return Classes(list(roles), is_signal.tolist(), shares.round(9).tolist(), label)


@dataclass(frozen=True)
class Classes:
    """The classes of a model."""

    names: list[str]
    is_signal: list[bool]
    shares: list[float]
    """Each class's share of the signal's yield, or of the background's."""
    label: Integers
    """For each row, its place in `names`."""
