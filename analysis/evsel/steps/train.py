"""Train the classifiers that are not cached, and score every event."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import numpy as np

from evsel.config.analysis import SIGNAL_REGION
from evsel.config.classifiers import FoldsBy
from evsel.errors import EvselError, SettingsError
from evsel.events import columns
from evsel.events.folds import FoldRule, folds_by_value, stratified_folds
from evsel.events.scores import write_scores
from evsel.events.views import Events
from evsel.learn import store
from evsel.learn.models import check_params
from evsel.learn.training import TrainingSet, train
from evsel.records.training import Training
from evsel.steps.inputs import Trained, open_events
from evsel.steps.plan import MODELS, SCORES, TABLES, TRAINED, Plan
from evsel.steps.tallies.cutflow import cutflow_in_words
from evsel.storage import atomically, save


def run(plan: Plan, *, cores: int) -> None:
    """Fill the folder of each classifier."""
    analysis = plan.analysis
    if problems := [
        p for name, classifier in analysis.classifiers.items() for p in check_params(name, classifier)
    ]:
        raise SettingsError(problems)
    events = open_events(plan)
    _refuse_empty_classes(events)
    events.fold_rule = _fold_rule(events)
    data = _training_set(events, events.fold_rule)
    for name, folder in plan.classifiers.items():
        if not folder.exists():
            with atomically(folder) as scratch:
                _train_one(events, data, name, scratch, cores)
    save(list(plan.classifiers.values()), plan.trained)


def _train_one(events: Events, data: TrainingSet, name: str, folder: Path, cores: int) -> None:
    analysis, rule = events.analysis, events.fold_rule
    assert rule is not None
    classifier = analysis.classifiers[name]
    try:
        models = train(
            data, classifier, negative_weights=analysis.negative_weights, seed=analysis.seed, cores=cores
        )
    except EvselError as error:
        raise SettingsError.at(("classifiers", name), str(error)) from error
    store.save(models, folder / MODELS, fold_rule=asdict(rule))
    variations = list(events.variations)
    write_scores(
        models.score,
        data.features,
        rule,
        events.catalogue,
        variations,
        tables=TABLES,
        folder=folder / SCORES,
        cores=cores,
    )
    n_signal = int(data.is_signal.sum())
    training = Training(classifier.model, data.features, n_signal, len(data.weight) - n_signal, models.notes)
    save(Trained(training, rule), folder / TRAINED)


def _refuse_empty_classes(events: Events) -> None:
    for role in ("signal", "background"):
        names = events.analysis.named(role)
        view = events.together(names, SIGNAL_REGION)
        if not view.weight.sum() > 0:
            found = f"a {role} yield of {view.weight.sum():.4g}" if len(view) else f"no {role} event"
            flows = "\n".join(f"  {name}: {cutflow_in_words(events, name)}" for name in names)
            message = f"the signal region has {found} to train on; loosen the cut that removes them:\n{flows}"
            raise SettingsError.at(("classifiers",), message)


def _fold_rule(events: Events) -> FoldRule:
    analysis = events.analysis
    if isinstance(analysis.folds, FoldsBy):
        training = events.together([*analysis.named("signal"), *analysis.named("background")], SIGNAL_REGION)
        return folds_by_value(training.column(columns.FOLD, np.int64), analysis.seed)
    simulated = [name for name, sample in analysis.samples.items() if sample.is_simulated]
    keys = {name: events.view(name, SIGNAL_REGION).column(columns.KEY, np.uint64) for name in simulated}
    files = {name: {file.identity for file in events.catalogue.samples[name].files} for name in simulated}
    return stratified_folds(keys, files, analysis.folds, analysis.seed)


def _training_set(events: Events, rule: FoldRule) -> TrainingSet:
    analysis = events.analysis
    names = [*analysis.named("signal"), *analysis.named("background")]
    sample = np.repeat(np.arange(len(names)), [len(events.view(name, SIGNAL_REGION)) for name in names])
    view = events.together(names, SIGNAL_REGION)
    x = np.empty((len(analysis.features), len(view)), np.float32)
    for row, feature in zip(x, analysis.features, strict=True):
        row[:] = view.values(feature)
    is_signal = sample < len(analysis.named("signal"))
    return TrainingSet(
        list(analysis.features), x, is_signal, view.weight, sample, view.fold(), rule.n_folds, names
    )
