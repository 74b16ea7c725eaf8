"""From views of the events to what a model learns from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evsel.config.analysis import SIGNAL_REGION
from evsel.config.classifiers import FoldsBy, HeldFold, Learning
from evsel.events import columns
from evsel.events.folds import FoldRule, folds_by_value, stratified_folds
from evsel.events.hashing import places
from evsel.events.view import View
from evsel.events.views import Events
from evsel.learn.dataset import TrainingSet
from evsel.learn.fitting import Task
from evsel.learn.sampling import standing_in
from evsel.learn.turns import Turns
from evsel.steps.plan import Plan

_BYTES_PER_EVENT, _BYTES_PER_VALUE = 100, 50
"""What training holds in memory, with the copies of the folds that train at once."""


def fold_rule(events: Events, region: str = SIGNAL_REGION) -> FoldRule:
    """Folds that share each simulated sample's events in a region equally."""
    analysis, held = events.analysis, events.analysis.holdout
    own = {name: sample for name, sample in analysis.samples.items() if sample.replaces is None}
    simulated = [name for name, sample in own.items() if sample.is_simulated]
    if isinstance(analysis.folds, FoldsBy):
        names = [name for name, sample in own.items() if sample.role != "data"]
        names = simulated if region == columns.PRESELECTION else names
        given = events.together(names, region).column(columns.FOLD, np.int64)
        return folds_by_value(given, analysis.seed, held.fold if isinstance(held, HeldFold) else None)
    keys = {name: events.view(name, region).column(columns.KEY, np.uint64) for name in simulated}
    files = {name: {file.identity for file in events.catalogue.samples[name].files} for name in simulated}
    rule = stratified_folds(
        keys, files, analysis.folds, analysis.seed, held if isinstance(held, float) else 0
    )
    sources = {name: analysis.source_of(name) for name in analysis.samples}
    return replace(rule, edges={name: rule.edges[s] for name, s in sources.items() if s in rule.edges})


def classifier_set(events: Events, name: str) -> TrainingSet:
    """The signal region, as one classifier sees it: before any factor of `normalise_in`."""
    analysis, events = events.analysis, events.with_factors({})
    signals, backgrounds = analysis.trained_on("signal"), analysis.trained_on("background")
    views = {sample: events.view(sample, SIGNAL_REGION) for sample in [*signals, *backgrounds]}
    return training_set(
        events, views, signals, analysis.features_of(name), analysis.classifiers[name].decorrelate
    )


def training_set(
    events: Events,
    views: dict[str, View],
    signals: Sequence[str],
    features: Sequence[str],
    spectators: Sequence[str] = (),
    target: str | None = None,
) -> TrainingSet:
    """The events of each sample's view or, past the memory budget, fewer that stand for them."""
    analysis, rule, notes = events.analysis, events.fold_rule, []
    assert rule is not None
    sample = np.repeat(np.arange(len(views)), list(map(len, views.values())))
    is_signal = np.array([name in signals for name in views])[sample]
    view = View(events, tuple(part for each in views.values() for part in each.parts))
    weight, keys = view.weight, view.column(columns.KEY, np.uint64)
    most = int(analysis.training_memory_gb * 1e9 / (_BYTES_PER_EVENT + _BYTES_PER_VALUE * len(features)))
    if len(view) > most:
        rows, weight = standing_in(weight, is_signal, places(keys, analysis.seed + 2**31), most)
        notes.append(
            f"To fit into training_memory_gb ({analysis.training_memory_gb:g}), the training took "
            f"{len(rows):,} of {len(view):,} events, drawn by their weight and reweighted. All are scored."
        )
        view = view.where(np.bincount(rows, minlength=len(view)) > 0)
        sample, is_signal, keys = sample[rows], is_signal[rows], keys[rows]
    x = np.empty((len(features), len(view)), np.float32)
    for row, feature in zip(x, features, strict=True):
        row[:] = view.values(feature)
    data = TrainingSet(list(features), x, is_signal, weight, sample, view.fold(), rule.n_folds, list(views))
    return replace(
        data,
        processes=[analysis.process_of(name) if name in analysis.samples else name for name in views],
        holdout=rule.holdout,
        event=keys,
        spectators={name: view.values(name) for name in spectators},
        categorical=list(analysis.categorical),
        target=view.column(target, np.float64) if target else None,
        notes=notes,
    )


def task_of(plan: Plan, data: TrainingSet, settings: Learning, cores: int) -> Task:
    """A model to be learnt under the analysis's rules."""
    analysis = plan.analysis
    return Task(
        data, settings, analysis.negative_weights, analysis.seed, Turns(cores), tuple(plan.settings.folders)
    )
