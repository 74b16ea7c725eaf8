"""Fit each reweighting out of fold, and store its factor for every row of its samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.estimates import reweighted_by
from evsel.errors import SettingsError
from evsel.events.catalogue import Catalogue
from evsel.events.folds import FoldRule
from evsel.events.reweighting import sides
from evsel.events.scores import write_scores
from evsel.events.view import View
from evsel.events.views import Events
from evsel.learn.reweighting import fit_density_ratio
from evsel.parallel import in_threads
from evsel.stats.metrics import effective_size
from evsel.steps.inputs import open_events
from evsel.steps.plan import REWEIGHTED, Plan
from evsel.storage import atomically, digest, save

_FOLDS = FoldRule(n_folds=5, seed=0, edges={}, other_edges=[0.2, 0.4, 0.6, 0.8])
"""Not those of the classifiers, so that no histogram before the cut depends on the training."""
_FEWEST_EVENTS = 100


def run(plan: Plan, *, cores: int) -> None:
    """Each reweighting sees those before it."""
    assert plan.reweighted is not None
    with atomically(plan.reweighted) as scratch:
        for name in plan.analysis.reweight:
            events = open_events(plan, reweighted=scratch)
            events.fold_rule = _FOLDS
            _fit(events, name, scratch / digest(name), cores)
        save(list(plan.analysis.reweight), scratch / REWEIGHTED)


def _fit(events: Events, name: str, folder: Path, cores: int) -> None:
    variables = events.analysis.reweight[name].variables
    original, wanted = sides(events, name)
    _refuse_few(name, events.analysis.reweight[name].region, original, wanted)
    both = View(events, original.parts + wanted.parts)
    x, fold, weight = np.array([both.values(variable) for variable in variables]), both.fold(), both.weight
    is_original = np.arange(len(both)) < len(original)
    models = in_threads(
        lambda k: fit_density_ratio(x[:, fold != k], is_original[fold != k], weight[fold != k]),
        list(range(_FOLDS.n_folds)),
        cores=cores,
        title="Reweighting",
    )

    def ratios(values: Floats, folds: Integers) -> Floats:
        found = np.ones(len(folds))
        for number in np.unique(folds):
            found[folds == number] = models[number](values[:, folds == number])
        return found

    kept = original.weight.sum() / (original.weight @ ratios(x[:, is_original], fold[is_original]))
    if not kept > 0:
        message = "negative weights outweigh the rest once reweighted; use fewer variables or a larger region"
        raise SettingsError.at(("reweight", name), message)

    def factors(values: Mapping[str, Floats], folds: Integers) -> Floats:
        return np.asarray(kept * ratios(np.array([values[variable] for variable in variables]), folds))

    own = Catalogue({each: events.catalogue.samples[each] for each in reweighted_by(events.analysis, name)})
    variations = list(events.variations)
    write_scores(
        factors,
        variables,
        _FOLDS,
        replace(events.shelf, catalogue=own),
        variations,
        folder=folder,
        cores=cores,
    )


def _refuse_few(name: str, region: str, original: View, wanted: View) -> None:
    for view, subject in ((original, "the samples have"), (wanted, "data less the other backgrounds has")):
        total = float(view.weight.sum())
        effective = effective_size(view.weight) if total > 0 else 0.0
        if effective < _FEWEST_EVENTS:
            message = (
                f"in {region!r}, {subject} a yield of {total:.4g}, worth {effective:.0f} unweighted events, "
                f"but {_FEWEST_EVENTS} are needed; choose a larger region that these samples dominate"
            )
            raise SettingsError.at(("reweight", name, "region"), message)
