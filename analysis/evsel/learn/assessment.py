"""How good a calibration is."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from evsel.arrays import Floats
from evsel.config.calibrations import Calibration, Resampling
from evsel.config.classifiers import Learning
from evsel.learn.diagnosis import ranges_of
from evsel.learn.fitting import Task
from evsel.learn.scoring import FoldModels, column_names, transformed
from evsel.parallel import in_threads
from evsel.records.calibration import Accuracy, BiasVariance, CalibrationResult
from evsel.records.checks import Points
from evsel.records.training import SearchResult
from evsel.stats.binning import thinned
from evsel.stats.metrics import effective_size, finite, mean

INTERCEPT = "(intercept)"
LARGEST_INFLATION = 100
"""A column is collinear if the others explain all but one part in so many of its variance."""
MOST_TESTED = 20_000


def assess(task: Task, models: FoldModels, search: SearchResult | None, last: Learning) -> CalibrationResult:
    """The record of a calibration. `last` are the settings of the last fold's model."""
    data, truth, settings = task.data, task.data.target, task.settings
    assert truth is not None and isinstance(settings, Calibration)
    miss = models.score(data.columns, data.fold, cores=task.turns.cores) - truth
    means = np.array([mean(truth[rows], data.weight[rows]) for rows in map(data.trains, range(data.n_folds))])
    arrays, is_held = (
        np.array([miss, means[data.fold] - truth, truth, data.weight]),
        data.fold == data.holdout,
    )
    coefficients = _coefficients(models)
    return CalibrationResult(
        settings.model,
        len(truth),
        models.notes,
        _accuracy(*arrays[:, ~is_held]),
        _accuracy(*arrays[:, is_held]) if is_held.any() else None,
        *_profiles(truth, miss, data.weight),
        coefficients,
        _collinear(models, data.x[:, thinned(len(truth), MOST_TESTED)]) if coefficients else [],
        _bias_variance(task, settings.bootstrap, last),
        search,
        ranges_of(data),
    )


def _accuracy(miss: Floats, miss_of_mean: Floats, truth: Floats, weight: Floats) -> Accuracy:
    squared, squared_of_mean = (max(mean(each**2, weight), 0) for each in (miss, miss_of_mean))
    variance = mean((truth - mean(truth, weight)) ** 2, weight)
    figures = [mean(np.abs(miss), weight), math.sqrt(squared), 1 - squared / (variance or math.nan)]
    return Accuracy(*map(finite, [*figures, mean(np.abs(miss_of_mean), weight), math.sqrt(squared_of_mean)]))


def _profiles(truth: Floats, miss: Floats, weight: Floats) -> tuple[Points, Points]:
    edges = np.quantile(truth, np.linspace(0, 1, int(np.clip(len(truth) // 30, 1, 15)) + 1)[1:-1])
    bins, rows = np.searchsorted(edges, truth, side="right"), []
    for own in (bins == number for number in np.unique(bins)):
        if weight[own].sum() > 0:
            centre, root = mean(miss[own], weight[own]), math.sqrt(effective_size(weight[own]))
            width = math.sqrt(max(mean((miss[own] - centre) ** 2, weight[own]), 0))
            rows.append(
                [mean(truth[own], weight[own]), centre, width / root, width, width / root / math.sqrt(2)]
            )
    x, *columns = np.reshape(rows, (-1, 5)).T.tolist()
    return Points(x, *columns[:2]), Points(x, *columns[2:])


def _coefficients(models: FoldModels) -> dict[str, tuple[float, float]]:
    """In the features' own units, unless later steps mix the scaled ones."""
    folds = []
    for pipeline in models.pipelines:
        if not hasattr(pipeline[-1], "coef_"):
            return {}
        slopes, intercept = np.array(pipeline[-1].coef_, float), float(pipeline[-1].intercept_)
        names, scaler = column_names(pipeline, models.features), pipeline[0]
        if len(pipeline) == 2:
            size = len(scaler.numeric_)
            slopes[:size] /= scaler.scale_
            intercept -= float(slopes[:size] @ scaler.mean_)
            names[:size] = [models.features[number] for number in scaler.numeric_]
        folds.append(dict(zip(names, slopes.tolist(), strict=True)) | {INTERCEPT: intercept})
    values = {name: [fold.get(name, 0.0) for fold in folds] for own in folds for name in own}
    return {name: (float(np.mean(each)), float(np.std(each))) for name, each in values.items()}


def _collinear(models: FoldModels, x: Floats) -> list[str]:
    names, x = column_names(models.pipelines[0], models.features), transformed(models.pipelines[0], x)
    varying = np.flatnonzero(np.ptp(x, axis=1) > 0)
    if len(varying) < 2:
        return []
    inflation = np.diag(np.linalg.inv(np.corrcoef(x[varying]) + 1e-10 * np.eye(len(varying))))
    # The flags of a categorical feature always sum to 1.
    return [names[n] for n in varying[inflation > LARGEST_INFLATION].tolist() if not names[n].startswith("(")]


def _bias_variance(task: Task, how: Resampling, settings: Learning) -> BiasVariance | None:
    """Each replica draws from the training events of the last fold's model, and predicts that fold."""
    data, fold = task.data, task.data.n_folds - 1
    pool = np.flatnonzero(data.trains(fold) & (data.weight > 0))
    test = data.subset(np.flatnonzero(data.fold == fold)).thinned(MOST_TESTED, task.seed)
    if how.replicas < 2 or not test.weight.sum() > 0:
        return None
    size = min(how.events, len(pool))

    def predict(number: int) -> Floats:
        drawn = data.subset(np.random.default_rng([task.seed, number]).choice(pool, size))
        return task.outputs.score(
            replace(task, data=drawn).fit(np.ones(size, bool), settings).pipeline, test.x
        )

    predictions = np.array(in_threads(predict, range(how.replicas), cores=task.turns.cores), float)
    variance = mean(predictions.var(axis=0, ddof=1), test.weight)
    bias = mean((predictions.mean(axis=0) - test.target) ** 2, test.weight) - variance / how.replicas
    return BiasVariance(how.replicas, size, bias, variance)
