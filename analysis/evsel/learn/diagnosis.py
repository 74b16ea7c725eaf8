"""What trained models show of themselves, on a subsample and at little cost."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.config.classifiers import Classifier
from evsel.learn.dataset import TrainingSet
from evsel.learn.fitting import Task
from evsel.learn.scoring import FoldModels, column_names, transformed
from evsel.records.checks import Diagnosis, Losses, Overlay, Points
from evsel.records.training import Classification, HoldoutResult, Training
from evsel.stats import metrics
from evsel.stats.intervals import shares_in_bins
from evsel.stats.roc import area

MOST_EVENTS = 20_000
SCORE_EDGES = np.linspace(0, 1, 21)
FEWEST_PER_CLASS = 5


def describe(task: Task, models: FoldModels) -> Training:
    """The record of a classifier's training."""
    data, n_signal = task.data, int(task.data.is_signal.sum())
    training = Training(
        task.settings.model, data.features, n_signal, len(data.weight) - n_signal, models.notes
    )
    last = [(pipeline[-1], column_names(pipeline, data.features)) for pipeline in models.pipelines]
    if task.settings.model == "tree":
        incomplete = [
            name for name, column in zip(data.features, data.x, strict=True) if np.isnan(column).any()
        ]
        rules = [tree.rules(names, models.outputs.classes, incomplete) for tree, names in last]
        training = replace(training, rules=rules)
    if task.settings.model == "cuts":
        training = replace(training, bounds=[model.bounds(names) for model, names in last])
    assert isinstance(task.settings, Classifier)
    return replace(
        training,
        classification=_classification(task, models) if task.settings.classes == "process" else None,
        holdout=_holdout(data, models, task.turns.cores),
        diagnosis=_diagnose(task, models),
    )


def has_both_classes(data: TrainingSet) -> bool:
    """Whether there is enough of each class to compute anything from."""
    classes = data.weight[data.is_signal], data.weight[~data.is_signal]
    return all(len(weight) >= FEWEST_PER_CLASS and weight.sum() > 0 for weight in classes)


def ranges_of(data: TrainingSet) -> dict[str, tuple[float, float]]:
    """The lowest and the highest value of each feature that has any."""
    ends = zip(data.features, np.fmin.reduce(data.x, axis=1), np.fmax.reduce(data.x, axis=1), strict=True)
    return {name: (float(low), float(high)) for name, low, high in ends if not np.isnan(low)}


def _classification(task: Task, models: FoldModels) -> Classification:
    data, classes = task.data, task.classes
    assert classes is not None
    chances = models.probabilities(data.columns, data.fold, cores=task.turns.cores)
    weight = metrics.equalised(classes.label, data.weight) if task.is_balanced else data.weight
    folds = [data.fold == fold for fold in range(data.n_folds)]
    matrices = [metrics.confusion(chances[own], classes.label[own], weight[own]) for own in folds]
    total = np.sum(matrices, axis=0)
    return Classification(
        classes.names,
        [[float(cell / row.sum()) if row.sum() > 0 else None for cell in row] for row in total],
        [metrics.finite(metrics.accuracy(matrix)) for matrix in matrices],
        [metrics.finite(metrics.f1(matrix)) for matrix in matrices],
    )


def _holdout(data: TrainingSet, models: FoldModels, cores: int) -> HoldoutResult | None:
    if data.holdout is None:
        return None
    parts = [data.subset(np.flatnonzero((data.fold == data.holdout) == is_held)) for is_held in (True, False)]
    if not all(map(has_both_classes, parts)):
        return None
    held, others = (
        area(models.score(part.columns, part.fold, cores=cores), part.is_signal, part.weight)
        for part in parts
    )
    return HoldoutResult(data.holdout, len(parts[0].weight), *held, *others)


def _diagnose(task: Task, models: FoldModels) -> Diagnosis | None:
    """Each event is scored by its own model, and by one that trained on it.

    The overlays take one score from each half of the events, as their test needs independent samples.
    """
    few = task.data.thinned(MOST_EVENTS, task.seed)
    unseen = few.subset(np.flatnonzero(few.fold != few.holdout))
    is_first = unseen.lots(task.seed, 3) < 0.5
    if not all(has_both_classes(unseen.subset(np.flatnonzero(half))) for half in (is_first, ~is_first)):
        return None
    seen = replace(unseen, fold=unseen.next_fold)
    train, test = (models.score(part.columns, part.fold) for part in (seen, unseen))
    overlays, weight = {}, unseen.weight
    for role, own in (("signal", unseen.is_signal), ("background", ~unseen.is_signal)):
        first, second = own & is_first, own & ~is_first
        overlays[role] = _overlay(train[first], weight[first], test[second], weight[second])
    return Diagnosis(
        area(train, seen.is_signal, weight)[0],
        area(test, unseen.is_signal, weight)[0],
        overlays,
        _losses(task, models, seen, unseen),
        None if models.decorrelate else _calibration(test, unseen, _as_trained(task, unseen)),
        ranges_of(task.data),
    )


def _as_trained(task: Task, data: TrainingSet) -> Floats:
    return metrics.equalised(data.is_signal.view(np.uint8), data.weight) if task.is_balanced else data.weight


def _score_bins(score: Floats) -> Integers:
    return np.searchsorted(SCORE_EDGES[1:-1], score, side="right")


def _overlay(train: Floats, train_weight: Floats, test: Floats, test_weight: Floats) -> Overlay:
    def fractions(score: Floats, weight: Floats, power: int = 1) -> list[float]:
        sums = np.bincount(_score_bins(score), (weight / weight.sum()) ** power, len(SCORE_EDGES) - 1)
        return list((np.sqrt(sums) if power == 2 else sums).tolist())

    return Overlay(
        fractions(train, train_weight),
        fractions(test, test_weight),
        fractions(test, test_weight, 2),
        *metrics.kolmogorov_smirnov(train, train_weight, test, test_weight),
    )


def _calibration(score: Floats, data: TrainingSet, weight: Floats) -> Points:
    bins = _score_bins(score) // 2
    shares, errors = shares_in_bins(bins, data.is_signal, weight, 10)
    known = np.flatnonzero(np.isfinite(shares))
    centres = [metrics.mean(score[bins == number], np.abs(weight[bins == number])) for number in known]
    return Points(centres, shares[known].tolist(), errors[known].tolist())


def _losses(task: Task, models: FoldModels, seen: TrainingSet, unseen: TrainingSet) -> Losses | None:
    first = models.pipelines[0][-1]
    if epochs := getattr(first, "train_loss_", None):
        return Losses("Epoch", list(range(1, len(epochs) + 1)), epochs, first.validation_loss_)
    if not hasattr(first, "staged_scores") or not models.outputs.is_binary:
        return None
    curves = [_staged_losses(models, part, _as_trained(task, part)) for part in (seen, unseen)]
    steps = sorted(curves[0].keys() & curves[1].keys())
    return Losses("Trees", steps, *([curve[step] for step in steps] for curve in curves)) if steps else None


def _staged_losses(models: FoldModels, data: TrainingSet, weight: Floats) -> dict[int, float]:
    """A fold whose model has stopped keeps its last scores."""
    folds = [(pipeline, data.fold == fold) for fold, pipeline in enumerate(models.pipelines)]
    staged = [(own, p[-1].staged_scores(transformed(p, data.x[:, own]), 20)) for p, own in folds if own.any()]
    score, losses = np.full(len(weight), 0.5), {}
    for step in sorted({step for _, scores in staged for step in scores}):
        for own, scores in staged:
            score[own] = scores.get(step, score[own])
        losses[step] = metrics.log_loss(np.where(data.is_signal, score, 1 - score), weight)
    return losses
