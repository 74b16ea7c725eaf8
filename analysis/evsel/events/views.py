"""The one way in which later steps get events: normalised, without copies, and blinded."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.samples import Ratio
from evsel.errors import SettingsError
from evsel.events import columns
from evsel.events.catalogue import Catalogue
from evsel.events.folds import FoldRule
from evsel.events.normalisation import normalise
from evsel.events.recipe import Variation
from evsel.events.scores import Scores
from evsel.events.tables import Table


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

    def passes(self, classifier: str) -> Mask:
        """Whether each event passes the threshold of its fold."""
        return self.score(classifier) >= np.asarray(self.events.thresholds[classifier])[self.fold()]

    def where(self, keep: Mask) -> View:
        """Some of the events."""
        masks = np.split(keep, np.cumsum([len(part.rows) for part in self.parts]))
        return replace(
            self, parts=tuple(part.where(mask) for part, mask in zip(self.parts, masks, strict=False))
        )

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
        if events.analysis.blinding == "above_cut" and events.thresholds:
            return np.asarray(np.any([self.passes(name) for name in events.analysis.classifiers], axis=0))
        return np.full(len(self), events.analysis.blinding != "none")

    def _join(self, values: Callable[[Part], Array], dtype: type) -> Array:
        parts = [values(part) for part in self.parts if len(part.rows)]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


class Events:
    """The events of an analysis, with their scores and thresholds as far as those exist yet."""

    def __init__(
        self,
        analysis: Analysis,
        catalogue: Catalogue,
        folder: Path,
        scores: Mapping[str, Scores] | None = None,
        fold_rule: FoldRule | None = None,
    ) -> None:
        self.analysis, self.catalogue, self.folder = analysis, catalogue, folder
        self.scores, self.fold_rule = scores or {}, fold_rule
        self.thresholds: Mapping[str, Sequence[float]] = {}
        """For each classifier, the threshold of each fold. Until they are set, `above_cut` hides all."""
        self.normalisations = {
            name: normalise(analysis, name, tables) for name, tables in catalogue.samples.items()
        }
        self.table = functools.cache(self._open)
        self.folds = functools.cache(self._assign_folds)
        self._part = functools.lru_cache(maxsize=256)(self._select)

    def view(self, sample: str, region: str, variation: Variation | None = None) -> View:
        """The events of a sample in a region."""
        settings = self.analysis.samples[sample]
        if settings.from_regions:
            return View(self, self._derive(sample, region, variation))
        view = View(self, (self._part(sample, region, variation if settings.is_simulated else None),))
        if settings.role == "data" and region == SIGNAL_REGION and self.analysis.blinding != "none":
            return replace(view.where(~view.is_hidden()), is_partial=True)
        return view

    def together(self, samples: Sequence[str], region: str, variation: Variation | None = None) -> View:
        """The events of several samples, one after the other."""
        views = [self.view(sample, region, variation) for sample in samples]
        return View(
            self, tuple(part for view in views for part in view.parts), any(v.is_partial for v in views)
        )

    def transferred(
        self, sample: str, region: str, others: Sequence[str], variation: Variation | None = None
    ) -> View:
        """Other samples' events in the source of a background from data, weighted by its factor."""
        if (source := self.analysis.samples[sample].from_regions.get(region)) is None:
            return View(self, ())
        parts = self.together(others, source, variation).parts
        return View(
            self, tuple(replace(p, weight=p.weight * self._factor(sample, p, variation)) for p in parts)
        )

    @functools.cached_property
    def variations(self) -> dict[Variation, float]:
        """Each variation, and the share with which its squared effect enters a variance.

        The two sides of a systematic count half each. A lone side stands for its mirror image too, and
        so does the upper side of a `scale`. The statistical error of a measured ratio is one more.
        """
        shares: dict[Variation, float] = {}
        for name, systematic in self.analysis.systematics.items():
            sides = [Variation(name, "up")] if systematic.up or not systematic.down else []
            sides += [Variation(name, "down")] if systematic.down else []
            shares |= dict.fromkeys(sides, 1 / len(sides))
        for name, sample in self.analysis.samples.items():
            if isinstance(sample.factor, Ratio):
                shares[_ratio_variation(name)] = 1.0
        return shares

    def refuse_overlap(self) -> None:
        """A control region would show the blinded events that it shares with the signal region."""
        if self.analysis.blinding == "none":
            return
        for sample in self.catalogue.samples:
            signal = View(self, (self._part(sample, SIGNAL_REGION, None),))
            hidden = signal.where(signal.is_hidden()) if self.analysis.blinding == "expression" else signal
            for region in self.analysis.all_regions:
                if (
                    region != SIGNAL_REGION
                    and (hidden.column(columns.region(region), np.uint8) == columns.PASSES).any()
                ):
                    implied = (
                        ""
                        if SIGNAL_REGION in self.analysis.regions
                        else ", which is all events until you define it"
                    )
                    raise SettingsError.at(
                        ("regions", region),
                        f"shares events with the blinded region 'signal'{implied}; make them exclusive, "
                        "as with 'x > 30' and 'x <= 30'",
                    )

    def n_duplicates(self) -> int:
        """The data events that were removed as copies, those of a blinded signal region not counted."""
        count = 0
        for name in self.analysis.named("data"):
            tables = self.catalogue.samples[name]
            count += sum(tables.copies_by_stage.values())
            if tables.copies and self.analysis.blinding != "none":
                codes = self.table(name).column(columns.region(SIGNAL_REGION))[tables.copies]
                count -= int(np.count_nonzero(codes == columns.PASSES))
        return count

    def ratio(self, sample: str, variation: Variation | None = None) -> tuple[float, float]:
        """A `factor: {ratio: ...}` and its statistical error."""
        settings = self.analysis.samples[sample]
        assert isinstance(settings.factor, Ratio)
        totals, relative = [], []
        for region in settings.factor.ratio:
            data = self.together(self.analysis.named("data"), region).weight
            simulated = self.together(self.analysis.subtracted_from(settings), region, variation).weight
            totals.append(float(data.sum() - simulated.sum()))
            if totals[-1] <= 0:
                message = (
                    f"data less simulation is {totals[-1]:.4g} in {region!r}, "
                    "so there is no ratio; check the region"
                )
                raise SettingsError.at(("samples", sample, "factor"), message)
            relative.append(math.sqrt(data.sum() + np.square(simulated).sum()) / totals[-1])
        return totals[0] / totals[1], totals[0] / totals[1] * math.hypot(*relative)

    def _open(self, sample: str) -> Table:
        return Table([piece.path(self.folder) for piece in self.catalogue.samples[sample].pieces])

    def _assign_folds(self, sample: str) -> Integers:
        assert self.fold_rule is not None
        return self.fold_rule.assign(sample, self.table(sample))

    def _select(self, sample: str, region: str, variation: Variation | None) -> Part:
        table = self.table(sample)
        inside = table.column(columns.region(region), variation) == columns.PASSES
        inside[self.catalogue.samples[sample].copies] = False
        rows = np.flatnonzero(inside)
        if not self.analysis.samples[sample].is_simulated:
            return Part(sample, None, rows, np.ones(len(rows)))
        factor = self.normalisations[sample].factor * self._scale(sample, variation)
        return Part(sample, variation, rows, table.column(columns.WEIGHT, variation)[rows] * factor)

    def _scale(self, sample: str, variation: Variation | None) -> float:
        if variation == _ratio_variation(sample):
            ratio, error = self.ratio(sample)
            return 1 + error / ratio
        systematic = variation and self.analysis.systematics.get(variation.systematic)
        if not (
            variation and systematic and systematic.scale and sample in self.analysis.touched_by(systematic)
        ):
            return 1.0
        return 1 + systematic.scale if variation.side == "up" else 1 - systematic.scale

    def _derive(self, sample: str, region: str, variation: Variation | None) -> tuple[Part, ...]:
        subtracted = self.analysis.subtracted_from(self.analysis.samples[sample])
        parts = self.transferred(sample, region, [*self.analysis.named("data"), *subtracted], variation).parts
        return tuple(
            replace(part, weight=-part.weight) if part.sample in subtracted else part for part in parts
        )

    def _factor(self, sample: str, part: Part, variation: Variation | None) -> float | Floats:
        factor, scale = self.analysis.samples[sample].factor, self._scale(sample, variation)
        if isinstance(factor, Ratio):
            return self.ratio(sample, variation)[0] * scale
        if not isinstance(factor, str):
            return (factor or 1.0) * scale
        values = View(self, (part,)).column(columns.factor(factor), np.float64)
        if np.isnan(values).any():
            message = (
                f"is absent or infinite for events of {part.sample!r} in "
                "the source region; use fill(x, value)"
            )
            raise SettingsError.at(("samples", sample, "factor"), message)
        return values * scale


def _ratio_variation(sample: str) -> Variation:
    # No systematic of the user's has this name, since names are stripped.
    return Variation(f" ratio of {sample}", "up")
