"""Choose the cut of each classifier."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evsel.config.analysis import SIGNAL_REGION
from evsel.config.samples import Role
from evsel.errors import SettingsError
from evsel.events.recipe import Variation
from evsel.events.variations import systematic_variance
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.selection import Cut
from evsel.stats.cut import choose_cut, working_points
from evsel.stats.merit import needs_systematics
from evsel.stats.scan import Change, Scan, Scored
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.selection import reference


def set_cuts(events: Events) -> dict[str, tuple[Scan, Cut]]:
    """Choose the cut of each classifier, and give it to the events."""
    analysis, whole, cuts = events.analysis, Region(events, SIGNAL_REGION), {}
    refuse_gaps_in_categories(events)
    for name in analysis.classifiers:
        scan = _scan(whole, name)
        parts = {label: _scan(part, name) for label, part in whole.channels().items() if analysis.categories}
        cuts[name] = scan, choose_cut(scan, analysis.cut, parts)
    wanted = analysis.usable
    if analysis.cut.criterion == "purity" and wanted and not any(cuts[name][1].reached for name in wanted):
        scan, cut = cuts[wanted[0]]
        (best,) = working_points(scan, [cut.pooled_threshold], reference(events), analysis.cut)
        reached = f"; within the floors, {best.purity.value:.3g} is the most" if best.purity else ""
        where = " in every category" if analysis.categories else reached
        raise SettingsError.at(("cut", "value"), f"no cut on {wanted[0]!r} has this purity{where}")
    events.cuts = {name: cut for name, (_, cut) in cuts.items()}
    return cuts


def refuse_gaps_in_categories(events: Events) -> None:
    """Each predicted event of the signal region needs a category, and each category both classes."""
    analysis = events.analysis
    if not analysis.categories:
        return
    for name in [*analysis.named("signal"), *analysis.named("background")]:
        view = events.view(name, SIGNAL_REGION)
        if n_left := np.count_nonzero(~np.any(list(map(view.meets, analysis.categories)), axis=0)):
            message = (
                f"{n_left:,} events of {name!r} in the signal region are in none; "
                "add a last one such as 'others: true', or tighten the region"
            )
            raise SettingsError.at(("categories",), message)
    for label, part in Region(events, SIGNAL_REGION).channels().items():
        for role in ("signal", "background"):
            if not part.view(analysis.named(role)).weight.sum() > 0:
                message = f"has no {role} in the signal region; widen it, or move it ahead of wider ones"
                raise SettingsError.at(("categories", label), message)


def _scan(region: Region, classifier: str) -> Scan:
    events, analysis, rule = region.events, region.events.analysis, region.events.fold_rule
    assert rule is not None
    signal, background = (_samples(region, classifier, role) for role in ("signal", "background"))
    scan = Scan(signal, background, rule.n_folds, rule.holdout)
    if needs_systematics(analysis.cut) and events.variations:
        shifts = {v: scan.shifts(_changes(region, classifier, v)) for v in events.variations}
        scan.systematics = lambda of: systematic_variance(events, lambda v: of(shifts[v]))
    return scan


def _samples(region: Region, classifier: str, role: Role) -> list[Scored]:
    views = [region.view([name]) for name in region.events.analysis.named(role)]
    samples = [_scored(view, classifier) for view in views]
    joined = View(region.events, tuple(part for view in views for part in view.parts))
    if joined.event is None:
        return samples
    ends = np.cumsum([len(view) for view in views[:-1]], dtype=int)
    pieces = zip(samples, np.split(joined.event, ends), np.split(joined.is_candidate, ends), strict=True)
    return [replace(sample, event=event, is_candidate=marks) for sample, event, marks in pieces]


def _scored(view: View, classifier: str) -> Scored:
    return Scored(view.score(classifier), view.weight, view.fold())


def _changes(region: Region, classifier: str, variation: Variation) -> Iterator[Change]:
    """A background from data changes part by part, since its parts can cancel."""
    for role in ("signal", "background"):
        for number, name in enumerate(region.events.analysis.named(role)):
            sides = region.view([name]), region.view([name], variation)
            if len(sides[0].parts) != len(sides[1].parts):
                yield Change(role == "signal", number, *(_scored(side, classifier) for side in sides))
                continue
            for old, new in zip(sides[0].parts, sides[1].parts, strict=True):
                before, after = (_scored(View(region.events, (part,)), classifier) for part in (old, new))
                if old.sample == new.sample:
                    before, after = replace(before, row=old.rows), replace(after, row=new.rows)
                if not (np.array_equal(old.weight, new.weight) and np.array_equal(before.score, after.score)):
                    yield Change(role == "signal", number, before, after)
