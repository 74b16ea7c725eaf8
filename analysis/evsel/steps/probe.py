"""Run the costly checks that `checks` switches on, with the stored models."""

from __future__ import annotations

import functools
from collections import Counter
from dataclasses import replace

import numpy as np

from evsel.config.classifiers import Learning
from evsel.errors import EvselError, SettingsError
from evsel.events.views import Events
from evsel.learn import probing, store
from evsel.learn.diagnosis import has_both_classes
from evsel.learn.libraries import reproducibly
from evsel.learn.search import settings_of
from evsel.learn.training import train
from evsel.records.checks import Probes, Separation
from evsel.steps.inputs import Trained, open_events
from evsel.steps.plan import MODELS, TRAINED, Plan
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.validation import is_tested
from evsel.steps.training_sets import classifier_set, task_of, training_set
from evsel.storage import load, save


def run(plan: Plan, *, cores: int) -> None:
    """Write the probes. Which classifier is the best is not known yet, so `use: best` probes them all."""
    analysis, events, probes = plan.analysis, open_events(plan, scored=True), Probes()
    checks = analysis.checks
    wanted = [*analysis.usable, *checks.classifiers]
    with reproducibly():
        for name in dict.fromkeys(wanted) if checks.importance or checks.learning_curve else ():
            try:
                _probe_classifier(plan, events, name, probes, cores)
            except EvselError as error:
                message = f"{name!r} fails on the subsample, which a larger 'max_events' may mend: {error}"
                raise SettingsError.at(("checks",), message) from error
        for region in (Region(events, name) for name in analysis.all_regions):
            if checks.data_classifier and is_tested(region) and (found := _separation(region, cores)):
                probes.separations[region.name] = found
    assert plan.probes is not None
    save(probes, plan.probes)


def _probe_classifier(plan: Plan, events: Events, name: str, probes: Probes, cores: int) -> None:
    analysis, whole = plan.analysis, classifier_set(events, name)
    # What is decided by these checks must not have seen the holdout.
    whole = whole if whole.holdout is None else whole.subset(np.flatnonzero(whole.fold != whole.holdout))
    data = whole.thinned(analysis.checks.max_events, analysis.seed)
    if not has_both_classes(data):
        return
    task = task_of(plan, data, _usual_settings(plan, name), cores)
    retrained = functools.cache(functools.partial(train, task))
    if analysis.checks.importance:
        models = store.load(
            plan.classifiers[name] / MODELS, trust=task.settings.trusted, folders=task.folders
        )
        probes.importances[name] = probing.importance(task, models, retrained)
    if analysis.checks.learning_curve and (curve := probing.learning_curve(task, retrained)):
        probes.learning_curves[name] = replace(curve, is_subsample=data is not whole)


def _usual_settings(plan: Plan, name: str) -> Learning:
    """A classifier's settings, with the candidate that most folds chose."""
    settings = plan.analysis.classifiers[name]
    if search := load(Trained, plan.classifiers[name] / TRAINED).training.search:
        ((best, _),) = Counter(choice.best for choice in search.choices).most_common(1)
        return settings_of(settings, search.candidates[best])
    return settings


def _separation(region: Region, cores: int) -> Separation | None:
    analysis, data = region.events.analysis, region.events.analysis.named("data")
    views = {name: region.view([name]) for name in [*data, *region.predicted]}
    both = replace(training_set(region.events, views, data, analysis.all_features), holdout=None)
    few = both.thinned(analysis.checks.max_events, analysis.seed)
    return probing.separation(few, seed=analysis.seed, cores=cores)
