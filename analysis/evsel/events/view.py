"""Weighted rows of the event tables."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.events import columns
from evsel.events.decisions import decide, first_met
from evsel.events.hashing import event_keys
from evsel.events.recipe import Variation
from evsel.stats.candidates import by_event, count_pairs, covariance_of_bins, has_repeats, inflation

if TYPE_CHECKING:
    from evsel.events.views import Events


@dataclass(frozen=True)
class Part:
    """Rows of one sample's table."""

    sample: str
    variation: Variation | None
    rows: Integers
    weight: Floats

    def where(self, keep: Mask) -> Part:
        """Some of the rows."""
        kept = np.flatnonzero(keep)
        return replace(self, rows=self.rows[kept], weight=self.weight[kept])


@dataclass(frozen=True)
class View:
    """Weighted events. A background from data has one part for each sample that it is made of."""

    events: Events
    parts: tuple[Part, ...]
    is_partial: bool = False
    """Blinded data are left out, so the number of events says nothing."""

    @functools.cached_property
    def weight(self) -> Floats:
        """The expected count that each event stands for."""
        return self._join(lambda part: part.weight, np.float64)

    @functools.cached_property
    def event(self) -> Integers | None:
        """The number of each row's event, from 0; None unless an event has several rows, or one twice."""
        names = [part.sample for part in self.parts if len(part.rows)]
        if len(set(names)) == len(names) and self.events.candidates.samples.isdisjoint(names):
            return None
        ids = self.ids()
        return np.unique(ids, return_inverse=True)[1] if has_repeats(ids) else None

    @functools.cached_property
    def is_candidate(self) -> Mask:
        """False for a row without weight, and for one that the view holds already."""
        rows = np.flatnonzero(self.weight)
        keys = event_keys([self.ids(), self.column(columns.ENTRY, np.int64).astype(np.uint64)])
        return np.bincount(rows[np.unique(keys[rows], return_index=True)[1]], minlength=len(self)) > 0

    @property
    def event_weight(self) -> Floats:
        """The weight of each event, with all its candidates."""
        return by_event(self.weight, self.event)

    @property
    def variance(self) -> float:
        """Of the sum of the weights."""
        return float(np.square(self.event_weight).sum())

    @property
    def inflation(self) -> float:
        """`variance`, over what it would be if all rows were independent."""
        return inflation(self.weight, self.event)

    def count_pairs(self, value: Floats | float = 1.0) -> float:
        """What candidates add to the variance of the count that these rows predict, or of a sum of values."""
        return 0.0 if self.event is None else count_pairs(self.weight, self.event, self.is_candidate, value)

    def histogram(self, bins: Integers, n_bins: int) -> Floats:
        """The sum of the weights in each bin, and its variance, given the bin of each row."""
        if self.event is None:
            variance: Floats = np.bincount(bins, np.square(self.weight), n_bins).astype(float)
        else:
            variance = covariance_of_bins(self.weight, self.event, bins, n_bins).diagonal()
        return np.array([np.bincount(bins, self.weight, n_bins), variance], float)

    def ids(self) -> Integers:
        """A number that the candidates of one event share, in every view."""
        return self._join(lambda part: self.events.candidates.ids(part.sample, part.rows), np.uint64)

    def __len__(self) -> int:
        return sum(len(part.rows) for part in self.parts)

    def column(self, name: str, dtype: type = np.float32) -> Array:
        """A column of the tables."""
        table = self.events.table
        return self._join(lambda part: table(part.sample).column(name, part.variation)[part.rows], dtype)

    def values(self, expression: str) -> Floats:
        """A feature or a plotted variable; NaN where it is absent."""
        return self.column(columns.value(expression))

    def fold(self) -> Integers:
        """The fold of each event."""
        return self._join(lambda part: self.events.folds(part.sample)[part.rows], np.uint8)

    def score(self, classifier: str) -> Floats:
        """The out-of-fold score."""
        scores = self.events.scores[classifier]
        return self._join(lambda part: scores.of(part.sample, part.variation)[part.rows], np.float32)

    def meets(self, category: str) -> Mask:
        """Whether each event meets the expression of a category."""
        return np.asarray(self.column(columns.category(category), np.uint8) == columns.PASSES)

    def category(self) -> Integers:
        """The number of each event's category."""
        return first_met(list(map(self.meets, self.events.analysis.categories)), len(self))

    def score_bin(self, classifier: str) -> Integers:
        """The bin of each event's score, from 0; -1 if it fails the cut."""
        return decide(self.events.cuts[classifier], self.score(classifier), self.fold(), self.category())

    def passes(self, classifier: str) -> Mask:
        """Whether each event passes the threshold of its fold and category."""
        return self.score_bin(classifier) >= 0

    def where(self, keep: Mask) -> View:
        """Some of the events."""
        masks = np.split(keep, np.cumsum([len(part.rows) for part in self.parts]))
        return replace(
            self, parts=tuple(part.where(mask) for part, mask in zip(self.parts, masks, strict=False))
        )

    def scaled(self, factor: float) -> View:
        """The same events, with all weights multiplied."""
        if factor == 1:
            return self
        return replace(self, parts=tuple(replace(p, weight=p.weight * factor) for p in self.parts))

    def sliced(self, rows: slice) -> View:
        """The same slice of each part."""
        return replace(
            self, parts=tuple(replace(p, rows=p.rows[rows], weight=p.weight[rows]) for p in self.parts)
        )

    def after_cut(self, classifier: str | None) -> View:
        """The events that pass; all of them in a cut-based analysis."""
        return self if classifier is None else self.where(self.passes(classifier))

    def is_hidden(self) -> Mask:
        """For events of the signal region, whether data would be blinded there."""
        events = self.events
        if events.analysis.blinding == "expression":
            return np.asarray(self.column(columns.BLIND, np.uint8) != columns.FAILS)
        if events.analysis.blinding == "above_cut" and events.cuts:
            return np.asarray(np.any([self.passes(name) for name in events.analysis.classifiers], axis=0))
        return np.full(len(self), events.analysis.blinding != "none")

    def _join(self, values: Callable[[Part], Array], dtype: type) -> Array:
        parts = [values(part) for part in self.parts if len(part.rows)]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


PerRow = Callable[[View], Floats]
"""Gives a number for each row of a view."""
