"""The costly checks: each shuffles features or trains again, on a subsample."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import xgboost

from evsel.arrays import Floats
from evsel.config.classifiers import Classifier
from evsel.learn.dataset import TrainingSet
from evsel.learn.diagnosis import has_both_classes
from evsel.learn.fitting import Task
from evsel.learn.scoring import FoldModels
from evsel.learn.store import is_plain_xgboost
from evsel.learn.training import train
from evsel.learn.turns import Turns
from evsel.parallel import in_threads
from evsel.records.checks import Importance, LearningCurve, Points, Separation
from evsel.records.comparison import Difference
from evsel.stats import metrics
from evsel.stats.comparison import Bootstrap, Resampled
from evsel.stats.roc import area

Retrained = Callable[[], FoldModels]
"""Gives models that were trained on the task's own events, which several checks need."""

SHAP_EVENTS = 200
"""For each fold; TreeSHAP on a deep forest takes milliseconds an event."""
NEGLIGIBLE_AUC = 5e-4
_TELLS_DATA_APART = Classifier(
    model="boosting",
    params={"n_estimators": 50, "max_depth": 3, "learning_rate": 0.1, "min_child_weight": 10},
)


def importance(task: Task, models: FoldModels, retrained: Retrained) -> Importance:
    """What the `models` lose without each feature, on the task's events."""
    data, bootstrap = task.data, Bootstrap(len(task.data.weight), task.data.event, seed=task.seed)
    losses = _shuffled(data, models, bootstrap, task.turns.cores)
    idle = [name for name, (loss, error) in list(losses.items())[1:] if loss < max(3 * error, NEGLIGIBLE_AUC)]
    is_constrained = any("constraints" in name for name in task.settings.params)
    droppable, change = (
        _droppable(task, idle, bootstrap, retrained()) if idle and not is_constrained else (idle, None)
    )
    return Importance(losses, _shap(data, models, task.seed), droppable, change)


def _droppable(
    task: Task, idle: list[str], bootstrap: Bootstrap, with_all: FoldModels
) -> tuple[list[str], Difference | None]:
    """Train without the idle features. They may stand in for each other, so if that costs, keep half."""
    data = task.data

    def auc(models: FoldModels) -> Resampled:
        return bootstrap.auc(
            models.score(data.columns, data.fold, cores=task.turns.cores), data.is_signal, data.weight
        )

    whole = auc(with_all)
    while idle:
        fewer = data.with_features([name for name in data.features if name not in idle])
        change = auc(train(replace(task, data=fewer))).less(whole)
        if change and change.high > -NEGLIGIBLE_AUC:
            return idle, change
        idle = idle[(len(idle) + 1) // 2 :]
    return [], None


def _shuffled(
    data: TrainingSet, models: FoldModels, bootstrap: Bootstrap, cores: int
) -> dict[str, tuple[float, float]]:
    columns, order = data.columns, np.random.default_rng(0).permutation(len(data.weight))
    whole = bootstrap.auc(models.score(columns, data.fold), data.is_signal, data.weight)

    def loss(name: str) -> tuple[float, float]:
        score = models.score(columns | {name: columns[name][order]}, data.fold)
        shuffled = bootstrap.auc(score, data.is_signal, data.weight)
        difference = whole.less(shuffled)
        return whole.value - shuffled.value, difference.error if difference else 1.0

    losses = dict(zip(data.features, in_threads(loss, data.features, cores=cores), strict=True))
    return dict(sorted(losses.items(), key=lambda item: -item[1][0]))


def _shap(data: TrainingSet, models: FoldModels, seed: int) -> dict[str, float]:
    few, model = data.thinned(SHAP_EVENTS * data.n_folds, seed), models.pipelines[0][-1]
    is_lightgbm = len(models.pipelines[0]) == 1 and hasattr(model, "booster_") and len(model.classes_) == 2
    if not (is_lightgbm or all(map(is_plain_xgboost, models.pipelines))):
        return {}
    sizes = np.zeros(few.x.shape)
    for fold in np.unique(few.fold):
        own, model = few.fold == fold, models.pipelines[fold][-1]
        if is_lightgbm:
            values = model.booster_.predict(few.x.T[own], pred_contrib=True)
        else:
            values = model.get_booster().predict(xgboost.DMatrix(few.x.T[own], nthread=1), pred_contribs=True)
        sizes[:, own] = np.abs(values[:, :-1].T)
    weight = metrics.equalised(few.is_signal.view(np.uint8), np.abs(few.weight))
    return {name: metrics.mean(row, weight) for name, row in zip(few.features, sizes, strict=True)}


def learning_curve(task: Task, retrained: Retrained) -> LearningCurve | None:
    """Train on an eighth, a quarter, a half and all of the training folds, and test on the same events."""
    data, lots = task.data, task.data.lots(task.seed, 4)
    sizes, points, scores = [], [], []
    for share in (0.125, 0.25, 0.5, 1):
        part = data.subset(np.flatnonzero(lots < share))
        if all(has_both_classes(part.subset(np.flatnonzero(part.trains(k)))) for k in range(data.n_folds)):
            models = train(replace(task, data=part)) if share < 1 else retrained()
            seen = models.score(part.columns, part.next_fold, cores=task.turns.cores)
            scores.append(models.score(data.columns, data.fold, cores=task.turns.cores))
            sizes.append(float(np.count_nonzero(part.trains(0))))
            points.append(
                [area(seen, part.is_signal, part.weight), area(scores[-1], data.is_signal, data.weight)]
            )
    if len(sizes) < 2:
        return None
    bootstrap = Bootstrap(len(data.weight), data.event, seed=task.seed)
    half, whole = (bootstrap.auc(score, data.is_signal, data.weight) for score in scores[-2:])
    curves = [Points(sizes, *values.tolist()) for values in np.transpose(points, (1, 2, 0))]
    return LearningCurve(curves[0], curves[1], whole.less(half))


def separation(data: TrainingSet, *, seed: int, cores: int) -> Separation | None:
    """Try to tell data, as the signal class, from the prediction.

    The error is √2 times DeLong's, which is the scatter of a cross-validated AUC where there is nothing
    to learn.
    """
    if not all(has_both_classes(data.subset(np.flatnonzero(data.fold == k))) for k in range(data.n_folds)):
        return None
    models = train(Task(data, _TELLS_DATA_APART, "reweight", seed, Turns(cores)))
    score: Floats = models.score(data.columns, data.fold)
    auc, error = area(score, data.is_signal, data.weight)
    bootstrap = Bootstrap(len(data.weight), data.event, seed=seed)
    return Separation(auc, math.sqrt(2) * error, _shuffled(data, models, bootstrap, cores))
