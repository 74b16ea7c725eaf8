"""The one way in which later steps get events: normalised, without copies, and blinded."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evsel.arrays import Integers
from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.backgrounds import Sidebands
from evsel.config.estimates import normalised_in
from evsel.config.samples import Sample
from evsel.events import columns
from evsel.events.candidates import Candidates
from evsel.events.catalogue import Catalogue
from evsel.events.derived import SIGNAL_INJECTED, derive, misclosure_variation, ratio_shares, with_leak
from evsel.events.factors import count_shares, solve_factors
from evsel.events.folds import FoldRule
from evsel.events.normalisation import normalise
from evsel.events.overlaps import refuse_data_used_twice, refuse_unblinding
from evsel.events.recipe import Variation
from evsel.events.reweighting import reweighted, reweighting_shares
from evsel.events.scores import Scores, Shelf
from evsel.events.variations import raw_weight, scale_of, stand_ins, systematic_shares
from evsel.events.view import Part, PerRow, View
from evsel.records.selection import Cut

if TYPE_CHECKING:
    from evsel.events.extrapolation import Extrapolation


class Events:
    """The events of an analysis, with their scores and thresholds as far as those exist yet."""

    def __init__(
        self,
        analysis: Analysis,
        catalogue: Catalogue,
        folder: Path,
        scores: Mapping[str, Scores] | None = None,
        fold_rule: FoldRule | None = None,
        beside: Sequence[Path] = (),
    ) -> None:
        self.analysis, self.catalogue, self.folder = analysis, catalogue, folder
        self.scores, self.fold_rule = scores or {}, fold_rule
        self.cuts: Mapping[str, Cut] = {}
        """For each classifier. Until they are set, `above_cut` hides all."""
        self.normalisations = {
            name: normalise(analysis, name, tables) for name, tables in catalogue.samples.items()
        }
        self.reweightings: Mapping[str, Scores] = {}
        """The factors of each entry of `reweight`. They must be set before the first view."""
        self.absorptions: Mapping[str, PerRow] = {}
        """For each of those, the share by which a unit of signal strength in its region raises a weight."""
        self.misclosures: Mapping[str, PerRow] = {}
        """For a background from data that fails a closure test, the share by which a weight may be off."""
        self.fixed_factors: Mapping[str, float] | None = None
        """If set, these stand for the factors of `normalise_in`; a region that is missing has 1."""
        self._normalised_in = normalised_in(analysis)
        self._forget_estimates()
        self.shelf = Shelf(catalogue, folder, beside)
        self.table = functools.cache(self.shelf.table)
        self.candidates = Candidates(analysis, catalogue, self.table)
        self.folds = functools.cache(self._assign_folds)
        self._part = functools.lru_cache(maxsize=256)(self._select)

    def view(self, sample: str, region: str, variation: Variation | None = None) -> View:
        """The events of a sample in a region."""
        if variation == SIGNAL_INJECTED:
            return with_leak(self, sample, region)
        view = self._unnormalised(sample, region, variation)
        if control := self._normalised_in.get(sample):
            return view.scaled(self.factors(variation).get(control, 1.0))
        return view

    def unblinded(self, sample: str, region: str) -> View:
        """All rows of a sample's table in a region, without the factors of `normalise_in`."""
        return View(self, (self._part(sample, region, None),))

    def factors(self, variation: Variation | None) -> Mapping[str, float]:
        """The factor that each region of `normalise_in` gives its processes."""
        return self._factors(variation) if self.fixed_factors is None else self.fixed_factors

    def replaced(self, **changes: object) -> Events:
        """The same events with other attributes. They share their tables, and the factors and fits so far."""
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def with_factors(self, factors: Mapping[str, float]) -> Events:
        """The same events with other normalisation factors."""
        return self.replaced(fixed_factors=factors)

    def with_misclosures(self, misclosures: Mapping[str, PerRow]) -> Events:
        """The same events, with one more variation for each background that does not close."""
        variations = self.variations | dict.fromkeys(map(misclosure_variation, misclosures), 1.0)
        return self.replaced(misclosures=misclosures, variations=variations)

    def with_samples(self, changed: Mapping[str, Sample]) -> Events:
        """The same events with other settings of some backgrounds from data."""
        samples = {**self.analysis.samples, **changed}
        return self.replaced(analysis=self.analysis.model_copy(update={"samples": samples}))

    def with_signal_left_in(self) -> Events:
        """The same events, as if no background from data subtracted a signal."""
        analysis, signals = self.analysis, self.analysis.named("signal")
        changed = {
            name: sample.model_copy(update={"subtract": [n for n in names if n not in signals]})
            for name, sample in analysis.samples.items()
            if sample.subtract and set(names := analysis.subtracted_from(sample)) & set(signals)
        }
        if not changed:
            return self
        other = self.with_samples(changed)
        other._forget_estimates()
        return other

    def _forget_estimates(self) -> None:
        self._factors = functools.cache(functools.partial(solve_factors, self))
        self.extrapolation = functools.cache(self._fit_sidebands)
        self.is_extrapolated = functools.cache(self._is_extrapolated)

    def _is_extrapolated(self, variable: str, region: str) -> bool:
        """Whether a background from sidebands has values of a variable that belong outside the region."""
        for sample in self.analysis.samples.values():
            if isinstance(sample.factor, Sidebands) and region in sample.from_regions:
                from evsel.events.sidebands import follows

                source = self.together(self.analysis.named("data"), sample.from_regions[region])
                if follows(source, variable, sample.factor):
                    return True
        return False

    def _fit_sidebands(self, sample: str, region: str) -> Extrapolation:
        from evsel.events.sidebands import fit_sidebands

        return fit_sidebands(self, sample, region)

    def _unnormalised(self, sample: str, region: str, variation: Variation | None) -> View:
        settings = self.analysis.samples[sample]
        if settings.from_regions:
            return derive(self, sample, region, variation)
        if alternatives := stand_ins(self.analysis, sample, variation):
            return View(self, tuple(self._part(name, region, None) for name in alternatives))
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

    @functools.cached_property
    def variations(self) -> dict[Variation, float]:
        """Each variation, and the share with which its squared effect enters a variance."""
        kinds = (systematic_shares, ratio_shares, count_shares, reweighting_shares)
        return {variation: share for kind in kinds for variation, share in kind(self.analysis).items()}

    def refuse_overlap(self) -> None:
        """Refuse a control region that shares events with the signal region, where that does harm."""
        refuse_unblinding(self)
        refuse_data_used_twice(self)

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

    @functools.cached_property
    def with_candidates(self) -> dict[str, bool]:
        """The samples of which a visible row shares its event with another; True if of another sample."""
        names = [name for name in self.analysis.counted if name in self.catalogue.samples]
        shares, crosses = np.zeros((2, len(names)), bool)
        for region in self.analysis.all_regions:
            if (view := self.together(names, region)).event is not None:
                rows = (np.bincount(view.event, view.is_candidate)[view.event] > 1) & (view.weight != 0)
                owner = np.repeat(np.arange(len(names)), [len(part.rows) for part in view.parts])
                event, owner = np.divmod(np.unique(view.event[rows] * len(names) + owner[rows]), len(names))
                shares[owner] = crosses[owner[np.bincount(event)[event] > 1]] = True
        return {names[number]: bool(crosses[number]) for number in np.flatnonzero(shares)}

    def _assign_folds(self, sample: str) -> Integers:
        assert self.fold_rule is not None
        return self.fold_rule.assign(sample, self.table(sample))

    def _select(self, sample: str, region: str, variation: Variation | None) -> Part:
        table = self.table(sample)
        inside = table.column(columns.region(region), variation) == columns.PASSES
        inside[self.catalogue.samples[sample].copies] = False
        rows = np.flatnonzero(inside)
        scales = self.catalogue.samples[sample].scales(rows)
        if not self.analysis.samples[sample].is_simulated:
            return Part(sample, None, rows, np.full(len(rows), scales))
        factor = self.normalisations[sample].factor * scale_of(self.analysis, sample, variation) * scales
        part = Part(sample, variation, rows, raw_weight(self, sample, variation, rows) * factor)
        return reweighted(self, part)
